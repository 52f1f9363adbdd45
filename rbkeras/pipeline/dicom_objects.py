"""The DICOM objects of a study: for each visit its photos' Segmentations and its note."""

from collections.abc import Sequence

from pydicom import Dataset

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.settings import Progress
from rbkeras.core.threads import in_threads
from rbkeras.io.coco_export import outlines_in
from rbkeras.io.dicom_export import captured, encapsulated_note, segmentation, source_header, to_bytes
from rbkeras.io.files import short_digest
from rbkeras.io.photo_index import frame_in
from rbkeras.io.photos import is_dicom, read_photo
from rbkeras.io.pixels import needed, pixel_digest
from rbkeras.io.schema import PhotoResult
from rbkeras.io.visits import Visit
from rbkeras.pipeline.note import content_digest, note_of, signed_notes
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.report.note import note_pdf
from rbkeras.study.folder import OutputFolder
from rbkeras.study.signed import signed_pdf


def write_dicom(study: OpenStudy, folder: OutputFolder, tell: Progress) -> tuple[list[str], list[str]]:
    """The files' names, and what the user should know."""
    if study.results.are_anonymous:
        raise RbkerasError(
            "These results were made with --anonymize, and a PACS needs to know the child. Run predict without it."
        )

    def write(visit: Visit) -> list[str]:
        return [
            folder.write(f"{kind}-{each.SOPInstanceUID}.dcm", to_bytes(each)) for kind, each in _objects(study, visit)
        ]

    names = [
        name for own in in_threads(write, list(study.results.visits.values()), "Writing DICOM", tell) for name in own
    ]
    names = list(dict.fromkeys(names))
    captures = sum(name.startswith("photo-") for name in names)
    notes = [
        f"{captures} photos were not DICOM, and are written as Secondary Captures. Where no DICOM photo of the exam "
        "names the child, the patient ID is the manifest's patient or the folder's name: check it before you send them."
    ]
    return names, [*notes * bool(captures), "These files carry the children's identity."]


def _objects(study: OpenStudy, visit: Visit) -> list[tuple[str, Dataset]]:
    photos = [(eye, study.results.photos[name]) for eye in visit.eyes for name in eye.photos]
    photos = [(eye, photo) for eye, photo in photos if photo.pixels and photo.file]
    pixels = {photo.path: _unchanged_pixels(study, photo) for _, photo in photos}
    files = {photo.file: study.folder / str(photo.file) for _, photo in photos}
    headers = {name: source_header(file) for name, file in files.items() if is_dicom(file)}
    if len({header.get("PatientID") for header in headers.values()} - {None, ""}) > 1:
        raise RbkerasError(f"The DICOM photos of {visit.title} have different patient IDs. Part them in the manifest.")

    objects: list[tuple[str, Dataset]] = []
    images: dict[str, Dataset] = {}
    for eye, photo in photos:
        header, frame = headers.get(photo.file), frame_in(photo.path)
        if header is None or not (header.get("SOPInstanceUID") and header.get("SOPClassUID")):
            header, frame = captured(pixels[photo.path], str(photo.pixels), eye, next(iter(headers.values()), None)), 0
            objects.append(("photo", header))
        images[header.SOPInstanceUID] = header
        if photo.findings and (outlines := list(outlines_in(photo.findings))):
            objects.append(("outlines", segmentation(header, frame, outlines, eye.side)))
    return [*objects, ("note", _note(study, visit, list(images.values())))] if images else []


def _unchanged_pixels(study: OpenStudy, photo: PhotoResult) -> Array:
    file = study.folder / str(photo.file)
    with needed(file, "DICOM objects refer to the photos, so put it back or run predict again."):
        rgb = read_photo(file, frame_in(photo.path))
    if pixel_digest(rgb) != photo.pixels:
        raise RbkerasError(f"{file} is no longer the photo that was analysed. Run predict again.")
    return rgb


def _note(study: OpenStudy, visit: Visit, sources: Sequence[Dataset]) -> Dataset:
    """The signed one, if nothing has changed since."""
    content, signed = content_digest(study, visit), signed_notes(study, visit)
    if signed and signed[-1].content == content:
        return encapsulated_note(signed_pdf(study.folder, signed[-1]), signed[-1].sha256, sources, is_signed=True)
    return encapsulated_note(
        note_pdf(note_of(study, visit)), short_digest(content, visit.eyes), sources, is_signed=False
    )
