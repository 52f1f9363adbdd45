"""Millimetres a pixel, from the best ruler that a photo has."""

from rbkeras.core.findings import Findings
from rbkeras.core.results import Scale
from rbkeras.core.settings import DISC_MM, Settings
from rbkeras.core.source import Source

# Discs differ between children, and a wide-field lens magnifies unevenly. A given scale removes only the first.
UNCERTAINTY = 0.2
GIVEN_UNCERTAINTY = 0.1
# The retina that a camera's angle takes in grows with the eye's length behind its second principal point.
_PRINCIPAL_POINT_MM = 1.82
_REFERENCE_AXIAL_MM = 20.0
_BELIEVABLE_DISC = (0.55, 2.4)  # against the size that the field implies


def choose_scale(
    findings: Findings, source: Source, settings: Settings, borrowed: tuple[float, str] | None = None
) -> Scale:
    """`borrowed` is a scale that a registered photo implies for this one, and that photo's path."""
    given = (
        (source.row.mm_per_px, "the manifest's scale"),
        (settings.mm_per_px, "the scale given"),
        (source.tags.mm_per_px, "the DICOM pixel spacing"),
    )
    for mm_per_px, basis in given:
        if mm_per_px:
            return Scale(mm_per_px, "user", GIVEN_UNCERTAINTY, basis)
    by_field = settings.field_mm / findings.field.diameter_px
    if axial := source.row.axial_length_mm:
        growth = (axial - _PRINCIPAL_POINT_MM) / (_REFERENCE_AXIAL_MM - _PRINCIPAL_POINT_MM)
        return Scale(round(by_field * growth, 6), "user", UNCERTAINTY, f"the field in an eye {axial:g} mm long")
    if findings.disc and not findings.disc_cut:
        by_disc = DISC_MM / max(findings.disc.diameter_px, 1)
        if _BELIEVABLE_DISC[0] < by_field / by_disc < _BELIEVABLE_DISC[1]:
            return Scale(round(by_disc, 6), "disc", UNCERTAINTY, f"the optic disc, taken as {DISC_MM} mm")
    if borrowed:
        return Scale(round(borrowed[0], 6), "other-photo", UNCERTAINTY, f"the optic disc in {borrowed[1]}")
    return Scale(round(by_field, 6), "field", UNCERTAINTY, f"the field, taken as {settings.field_mm:g} mm")
