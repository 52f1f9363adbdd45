"""Millimetres a pixel of the view, from the best ruler that a photo has."""

from dataclasses import replace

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
    by_disc, (given, typed) = disc_scale(photo) or borrowed, _given_scale(photo, settings)
    if not (given and by_disc):
        return given or by_disc or _field_scale(photo, settings)
    ratio = given.mm_per_px / by_disc.mm_per_px
    if abs(ratio - 1) <= UNCERTAINTY:
        return given
    conflict = f"{given.basis} would make the optic disc {ratio * DISC_MM:.1f} mm wide"
    if not typed:  # a file's tags are often a scanner's, or a default
        return replace(by_disc, conflict=f"{conflict}, so the disc is the ruler instead")
    conflict = f"{conflict}, so the ranges also hold the sizes that a disc of {DISC_MM} mm gives"
    return replace(given, uncertainty=round(abs(1 / ratio - 1) + GIVEN_UNCERTAINTY, 2), conflict=conflict)


def disc_scale(photo: Photo) -> Scale | None:
    if photo.disc is None or photo.disc_cut:
        return None
    mm_per_px = DISC_MM / max(photo.disc.diameter_px, 1)
    believable = _BELIEVABLE_FIELD_MM[0] < mm_per_px * photo.framed.field.diameter_px < _BELIEVABLE_FIELD_MM[1]
    return Scale(mm_per_px, "disc", UNCERTAINTY, f"the optic disc, taken as {DISC_MM} mm") if believable else None


def _given_scale(photo: Photo, settings: Settings) -> tuple[Scale | None, bool]:
    """The first scale that was given, and whether a person typed it."""
    row, tags, frame = photo.source.row, photo.source.tags, photo.framed
    for mm_per_px, basis, typed in (
        (row.mm_per_px, "the manifest's scale", True),
        (settings.mm_per_px, "the scale given", True),
        (tags.mm_per_px, "the DICOM pixel spacing", False),
    ):
        if mm_per_px:
            return Scale(mm_per_px / frame.placement.zoom, "user", GIVEN_UNCERTAINTY, basis), typed
    if (axial_mm := row.axial_length_mm or tags.axial_length_mm) and not _narrow_field_mm(photo, settings):
        field_mm = settings.field_mm * (axial_mm - _PRINCIPAL_POINT_MM) / (_REFERENCE_AXIAL_MM - _PRINCIPAL_POINT_MM)
        basis = f"the field in an eye {axial_mm:g} mm long"
        return Scale(field_mm / frame.field.diameter_px, "user", UNCERTAINTY, basis), bool(row.axial_length_mm)
    return None, False


def _field_scale(photo: Photo, settings: Settings) -> Scale:
    field_px = photo.framed.field.diameter_px
    if narrow_mm := _narrow_field_mm(photo, settings):
        return Scale(
            narrow_mm / field_px, "field", LENS_UNCERTAINTY, f"a narrow field, judged to be {narrow_mm:.0f} mm"
        )
    return Scale(settings.field_mm / field_px, "field", UNCERTAINTY, f"the field, taken as {settings.field_mm:g} mm")


def _narrow_field_mm(photo: Photo, settings: Settings) -> float | None:
    """A width that the user gave comes before the model's."""
    return photo.framed.narrow_field_mm if settings.field_mm == FIELD_MM else None
