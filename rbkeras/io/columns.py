"""What a manifest's column headings mean."""

import re
from dataclasses import fields

from rbkeras.core.source import Clinical
from rbkeras.io.words import plain

_SPELLINGS = {
    "path": "file filename file_name file_path filepath image image_path image_file image_name photo photo_path",
    "patient": "patient_id patientid patient_no patient_number child child_id mrn subject subject_id",
    "eye": "eye_id",
    "side": "laterality eye_side",
    "exam": "exam_id exam_no visit visit_id visit_no visit_number examination",
    "date": "exam_date visit_date date_of_exam date_of_visit date_of_examination examination_date study_date eua_date",
    "group": "icrb icrb_group clinical_group",
    "response": "rb_recist rb_recist_response",
    "thickness_mm": "thickness tumor_thickness tumor_height apical_height",
    "fluid_mm": "fluid subretinal_fluid srf",
    "detachment_quadrants": "quadrants quadrants_detached rd_quadrants retinal_detachment_quadrants",
    "pressure_mmhg": "pressure iop intraocular_pressure eye_pressure",
    "axial_length_mm": "axial_length",
    "mm_per_px": "scale mm_per_pixel mm_px mm_pixel",
    "over_half_globe": "over_half_the_globe more_than_half_globe",
    "neovascular_glaucoma": "nvg",
    "massive_hemorrhage": "massive_vitreous_hemorrhage",
    "anterior_invasion": "anterior_chamber_invasion anterior_segment_invasion ac_invasion",
    "touches_lens": "lens_touch touching_lens tumor_touches_lens tumor_touching_lens",
    "diffuse_infiltration": "diffuse_infiltrating",
    "phthisis": "phthisis_bulbi",
    "orbital_cellulitis": "cellulitis aseptic_orbital_cellulitis",
}
KNOWN = frozenset(
    {*_SPELLINGS, *(field.name for field in fields(Clinical))}
    | {"fold", "blood", "labels", "finding", "tumor", "confirmed", "group_reason", "original_file"}
)
_COLUMNS = {word: column for column, words in _SPELLINGS.items() for word in words.split()}

# Words in the heading of a column that we do not know: it tells of children or visits, or of one photo alone.
_IDENTITY = set(
    "date dated day month week year age visit exam session study encounter eua cycle follow followup timepoint "
    "patient child subject case name surname mrn hospital site centre center birth dob".split()
)
_PER_PHOTO = set(
    "note notes comment comments remark remarks description quality camera lens view field gaze quadrant frame file "
    "filename photo image width height size url hash by labeller annotator".split()
)


def column_names(headings: list[str]) -> list[str]:
    """A spelling gives way where the column is also there under its own name."""
    names = [
        plain(heading).replace("tumour", "tumor").replace("haem", "hem").replace("hyphaema", "hyphema")
        for heading in headings
    ]
    meant = [_COLUMNS.get(name) or _COLUMNS.get(re.sub(r"_(in_)?(mm|mmhg|mm_hg)$", "", name), name) for name in names]
    return [name if meaning in names else meaning for name, meaning in zip(names, meant, strict=True)]


def tells_identity(column: str) -> bool:
    return not is_per_photo(column) and not _IDENTITY.isdisjoint(column.split("_"))


def is_per_photo(column: str) -> bool:
    words = set(column.split("_"))
    return not _PER_PHOTO.isdisjoint(words) and "date" not in words
