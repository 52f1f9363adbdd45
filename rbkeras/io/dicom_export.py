"""Outlines as DICOM Segmentations, and a note as an encapsulated PDF. These carry their source's identity.

Every UID is made from what the object holds, so that sending the same results twice adds nothing to a PACS.
"""

import io
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import highdicom as hd
import numpy as np
import pydicom
from highdicom.base import SOPClass
from pydicom import DataElement, Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from rbkeras import __version__
from rbkeras.core.classes import CLASSES, base_label, own_class_in, own_title
from rbkeras.core.geometry import Array, filled
from rbkeras.io.coco_export import Outline
from rbkeras.io.dicom_tags import frame_count
from rbkeras.io.files import file_digest, short_digest
from rbkeras.io.schema import EyeResult

_MAKER: dict[str, Any] = {
    "manufacturer": "rbkeras",
    "manufacturer_model_name": "rbkeras",
    "software_versions": __version__,
}
_PHOTO_SERIES, _SEGMENTATION_SERIES, _NOTE_SERIES = 901, 902, 903
_UTF_8 = "ISO_IR 192"
_IDENTITY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "IssuerOfPatientID"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime", "StudyDescription", "ReferringPhysicianName"),
)
_UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")
_LANDMARKS = {"disc": Code("81016008", "SCT", "Optic nerve head"), "fovea": Code("67046006", "SCT", "Fovea centralis")}
_LESIONS = {"tumor": codes.SCT.Neoplasm, "scar": codes.SCT.Scar, "hemorrhage": codes.SCT.Hemorrhage}
_SIDE_LETTERS = {"right": "R", "left": "L"}


def _uid(*parts: object) -> str:
    return uid.generate_uid(entropy_srcs=["rbkeras", repr(parts)])


def to_bytes(dataset: Dataset) -> bytes:
    stream = io.BytesIO()
    dataset.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def source_header(file: Path) -> Dataset:
    """A study or series that it does not name gets a UID, without which nothing can refer to it."""
    header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    header.decode()
    header.StudyInstanceUID = header.get("StudyInstanceUID") or _uid("study", file_digest(file))
    header.SeriesInstanceUID = header.get("SeriesInstanceUID") or _uid("series", header.StudyInstanceUID)
    return header


def _take_identity(dataset: Dataset, source: Dataset) -> None:
    for keyword in _IDENTITY:
        if source.get(keyword):
            dataset[keyword] = deepcopy(source[keyword])


def captured(rgb: Array, digest: str, eye: EyeResult, beside: Dataset | None) -> Dataset:
    """A photo that came as no DICOM, as a Secondary Capture. It joins the study of the image `beside` it."""
    patient = (eye.patient or eye.child or eye.id).replace("\\", "/")
    patient = (
        patient
        if len(patient.encode()) <= 64
        else f"{patient.encode()[:50].decode(errors='ignore')}-{short_digest(patient)[:12]}"
    )
    # Names such as `OD` or `1.jpg` recur from child to child, so only a named child's photos share a study.
    study = (
        beside.StudyInstanceUID
        if beside is not None
        else _uid("study", patient, eye.exam or eye.day, eye.child or digest)
    )
    image = hd.sc.SCImage(
        rgb,
        "RGB",
        8,
        "PATIENT",
        study,
        _uid("photos", study, eye.side),
        _PHOTO_SERIES,
        _uid("photo", study, eye.side, digest),
        1,
        patient_id=patient,
        patient_name="",
        study_date=eye.day and eye.day.replace("-", ""),
        patient_orientation=("L", "F"),
        specific_character_set=_UTF_8,
        **_MAKER,
    )
    image.Laterality = _SIDE_LETTERS.get(eye.side or "", "")
    if beside is not None:
        _take_identity(image, beside)
    return image


def segmentation(source: Dataset, frame: int, outlines: Sequence[Outline], side: str | None) -> Dataset:
    """Of one frame, counted from 0, with a segment for each outline."""
    masks = np.dstack([filled(outline.points, (source.Columns, source.Rows)) > 0 for outline in outlines])
    content = [(outline.label, outline.facts, outline.points.tolist()) for outline in outlines]
    result = hd.seg.Segmentation(
        [_plain_picture(source)],
        masks[None],
        "BINARY",
        [_described(number, outline) for number, outline in enumerate(outlines, 1)],
        _uid("outlines", source.SeriesInstanceUID),
        _SEGMENTATION_SERIES,
        _uid("segmentation", source.SOPInstanceUID, frame, content),
        frame + 1,
        device_serial_number="none",
        content_label="RBKERAS",
        series_description=f"rbkeras outlines{f', {side} eye' if side else ''}; for research use",
        specific_character_set=_UTF_8,
        **_MAKER,
    )
    result.PatientOrientation = source.get("PatientOrientation", "")
    _take_identity(result, source)

    def refer(item: Dataset, element: DataElement) -> None:
        if element.keyword == "ReferencedSOPClassUID":
            element.value = source.SOPClassUID
            if frame_count(source) > 1 and "PurposeOfReferenceCodeSequence" in item:
                item.ReferencedFrameNumber = frame + 1

    result.walk(refer)
    return result


def _plain_picture(source: Dataset) -> Dataset:
    """As a Secondary Capture. highdicom would seek an ophthalmic photo's place in the patient, which it has not."""
    picture = Dataset()
    for keyword in (*_UIDS, "Rows", "Columns"):
        setattr(picture, keyword, source.get(keyword))
    for keyword in (*_IDENTITY, "Modality"):
        setattr(picture, keyword, None)
    picture.SOPClassUID, picture.LossyImageCompression = uid.SecondaryCaptureImageStorage, "00"
    picture.update(source.group_dataset(0x0028)[0x00282110:0x00282115])  # whether and how it lost detail
    return picture


def _described(number: int, outline: Outline) -> hd.seg.SegmentDescription:
    label, facts = base_label(outline.label), outline.facts
    title = own_title(own_class_in(outline.label)) or CLASSES[label].title
    by_person = facts.get("author") == "person"
    model = hd.AlgorithmIdentificationSequence("rbkeras", codes.DCM.ArtificialIntelligence, __version__)
    return hd.seg.SegmentDescription(
        number,
        f"{facts.get('name', '')} {title}{'' if facts.get('sure', True) else ', doubtful'}".strip(),
        codes.SCT.AnatomicalStructure if label in _LANDMARKS else codes.SCT.MorphologicallyAbnormalStructure,
        _LANDMARKS.get(label) or _LESIONS.get(label) or codes.SCT.Lesion,
        "MANUAL" if by_person else "AUTOMATIC",
        None if by_person else model,
    )


def encapsulated_note(pdf: bytes, content: str, sources: Sequence[Dataset], is_signed: bool) -> Dataset:
    """In the study of its first source. `content` is a digest of what the note says."""
    study = sources[0].StudyInstanceUID
    note = SOPClass(
        study,
        _uid("notes", study),
        _NOTE_SERIES,
        _uid("note", study, content, is_signed),
        uid.EncapsulatedPDFStorage,
        1,
        "DOC",
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        series_description="rbkeras note; for research use",
        specific_character_set=_UTF_8,
        **_MAKER,
    )
    _take_identity(note, sources[0])
    attributes: dict[Any, Any] = {
        "ConversionType": "WSD",
        "BurnedInAnnotation": "YES",
        "AcquisitionDateTime": "",
        "DocumentTitle": f"Retinoblastoma exam, {'signed' if is_signed else 'unsigned'}",
        "ConceptNameCodeSequence": [],
        "VerificationFlag": "VERIFIED" if is_signed else "UNVERIFIED",
        "SourceInstanceSequence": list(map(_reference, sources)),
        "MIMETypeOfEncapsulatedDocument": "application/pdf",
        "EncapsulatedDocument": pdf + b"\0" * (len(pdf) % 2),
        "EncapsulatedDocumentLength": len(pdf),
    }
    note.update(attributes)
    return note


def _reference(source: Dataset) -> Dataset:
    reference = Dataset()
    reference.ReferencedSOPClassUID, reference.ReferencedSOPInstanceUID = source.SOPClassUID, source.SOPInstanceUID
    return reference
