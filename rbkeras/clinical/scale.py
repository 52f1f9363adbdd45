"""Millimetres a pixel of the view, from the best ruler that a photo has."""

from rbkeras.core.photo import Photo, Scale
from rbkeras.core.settings import DISC_MM, FIELD_MM, Settings

# Discs differ between children, and a wide-field lens magnifies unevenly. A given scale removes only the first.
UNCERTAINTY = 0.2
GIVEN_UNCERTAINTY = 0.1
LENS_UNCERTAINTY = 0.4
# The retina that a camera's angle takes in grows with the eye's length behind its second principal point.
_PRINCIPAL_POINT_MM = 1.82
_REFERENCE_AXIAL_MM = 20.0
_BELIEVABLE_FIELD_MM = (4.0, 35.0)  # from a little under a 30 degree lens to well over a 130 degree one


def choose_scale(photo: Photo, settings: Settings, borrowed: Scale | None = None) -> Scale:
    """`borrowed` is the scale that the disc in a registered photo implies for this one."""
    source, frame = photo.source, photo.framed
    given = (
        (source.row.mm_per_px, "the manifest's scale"),
        (settings.mm_per_px, "the scale given"),
        (source.tags.mm_per_px, "the DICOM pixel spacing"),
    )
    for mm_per_px, basis in given:
        if mm_per_px:
            return Scale(mm_per_px / frame.placement.zoom, "user", GIVEN_UNCERTAINTY, basis)
    field_px = frame.field.diameter_px
    narrow_mm = frame.narrow_field_mm if settings.field_mm == FIELD_MM else None  # a user's own width is believed
    if (axial_mm := source.row.axial_length_mm) and not narrow_mm:
        growth = (axial_mm - _PRINCIPAL_POINT_MM) / (_REFERENCE_AXIAL_MM - _PRINCIPAL_POINT_MM)
        basis = f"the field in an eye {axial_mm:g} mm long"
        return Scale(settings.field_mm * growth / field_px, "user", UNCERTAINTY, basis)
    if photo.disc and not photo.disc_cut:
        mm_per_px = DISC_MM / max(photo.disc.diameter_px, 1)
        if _BELIEVABLE_FIELD_MM[0] < mm_per_px * field_px < _BELIEVABLE_FIELD_MM[1]:
            return Scale(mm_per_px, "disc", UNCERTAINTY, f"the optic disc, taken as {DISC_MM} mm")
    if borrowed:
        return borrowed
    if narrow_mm:
        return Scale(
            narrow_mm / field_px, "field", LENS_UNCERTAINTY, f"a narrow field, judged to be {narrow_mm:.0f} mm"
        )
    return Scale(settings.field_mm / field_px, "field", UNCERTAINTY, f"the field, taken as {settings.field_mm:g} mm")
