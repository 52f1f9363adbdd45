"""The few DICOM tags that tell eyes apart and give a scale."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset, uid

from rbkeras.core.errors import NotAPhoto
from rbkeras.core.source import Side, Tags
from rbkeras.io.dates import day_in
from rbkeras.io.files import short_digest
from rbkeras.io.words import plain, side_named

# The span of retina, in mm across the picture, that a believable pixel spacing implies.
BELIEVABLE_SPAN_MM = (5.0, 50.0)
# SNOMED CT's codes for the side and for the eye of that side, and the older ones for the side.
_CODED_SIDES: dict[str, Side] = {
    **dict.fromkeys(("24028007", "18944008", "G-A100"), "right"),
    **dict.fromkeys(("7771000", "8966001", "G-A101"), "left"),
}
_ANATOMY = (
    "AnatomicRegionSequence",
    "AnatomicRegionModifierSequence",
    "PrimaryAnatomicStructureSequence",
    "PrimaryAnatomicStructureModifierSequence",
    "SharedFunctionalGroupsSequence",
    "FrameAnatomySequence",
)

# pydicom's warnings quote the offending value, which may be a name or a date.
warnings.filterwarnings("ignore", module="pydicom")


def read_tags(file: Path) -> tuple[Tags, int]:
    """The tags and the number of frames."""
    header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    _refuse_other_objects(header)
    number, name, born, study, day = (
        str(header.get(tag) or "").strip()
        for tag in ("PatientID", "PatientName", "PatientBirthDate", "StudyInstanceUID", "StudyDate")
    )
    # A name is spelt in many ways, so it counts only where there is no number, and then only within its study.
    patient = (number, born) if number else None
    visit = (study or day,) if number else (study, plain(name), born) if study else None
    spacing = _pair(header, "PixelSpacing")
    aspect = spacing or _pair(header, "PixelAspectRatio") or (1, 1)
    mm_per_px = math.sqrt(math.prod(spacing)) if spacing else 0.0
    axial_mm = float(header.get("OphthalmicAxialLength") or 0)
    tags = Tags(
        patient=short_digest(patient) if patient else None,
        study=short_digest(visit) if visit and any(visit) else None,
        sides=tuple(dict(_sides(header)).items()),
        mm_per_px=mm_per_px
        if BELIEVABLE_SPAN_MM[0] <= mm_per_px * int(header.get("Columns") or 0) <= BELIEVABLE_SPAN_MM[1]
        else None,
        stretch=aspect[0] / aspect[1] if 0.02 < abs(math.log(aspect[0] / aspect[1])) < math.log(4) else 1.0,
        day=day_in(day),
        axial_length_mm=axial_mm if 12 <= axial_mm <= 35 else None,
    )
    return tags, frame_count(header)


def read_child(file: Path) -> tuple[str, str]:
    """The patient's name and number, for a person who is importing the file to confirm."""
    header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    name = str(header.get("PatientName") or "").split("=")[0]
    return " ".join(name.replace("^", " ").split()), str(header.get("PatientID") or "").strip()


def frame_count(header: Dataset) -> int:
    return max(1, int(header.get("NumberOfFrames") or 1))


def _refuse_other_objects(header: Dataset) -> None:
    """A study also holds documents, reports, presentation states and video."""
    kind = uid.UID(header.get("SOPClassUID") or header.file_meta.get("MediaStorageSOPClassUID") or "")
    if "Video" in kind.name or header.file_meta.get("TransferSyntaxUID") in uid.MPEGTransferSyntaxes:
        raise NotAPhoto("a DICOM video; export its frames as photos", may_hold_photos=True)
    if kind.keyword and "Image" not in kind.name:
        raise NotAPhoto(f"a DICOM object that is no photo ({kind.name})")


def _pair(header: Dataset, tag: str) -> tuple[float, float] | None:
    """Down, then across."""
    values = np.ravel(np.array(header.get(tag) or [], float))
    return (
        (float(values[0]), float(values[1]))
        if len(values) == 2 and (values > 0).all() and np.isfinite(values).all()
        else None
    )


def _sides(item: Dataset) -> Iterator[tuple[str, Side]]:
    """Each tag that names a side."""
    for tag in ("ImageLaterality", "Laterality", "FrameLaterality"):
        if side := side_named(str(item.get(tag) or "")):
            yield f"the DICOM tag {tag}", side
    if side := _CODED_SIDES.get(str(item.get("CodeValue"))):
        yield "the DICOM anatomy code", side
    for inner in (inner for tag in _ANATOMY for inner in item.get(tag) or ()):
        yield from _sides(inner)
