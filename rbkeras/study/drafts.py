"""The LabelMe files in an output folder's `labels/`: ours until a person changes one, and then theirs for good."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.labels import Labels
from rbkeras.io.documents import edit_beside, read_documents
from rbkeras.io.files import file_digest, read_json, relative_path, write_bytes, write_json
from rbkeras.io.labelme import Origin, holds_work, write_draft
from rbkeras.io.layout import LABELS_FOLDER
from rbkeras.io.pixels import write_image
from rbkeras.study.folder import PARTIAL, file_stem, remove

_OPENS_IN_LABELME = {".jpg", ".jpeg", ".png", ".bmp"}
_ADOPTED = ".adopted"  # the digests of the edits that were taken in from beside the photos


def draft_file(folder: Path, name: str, pixels: str | None = None) -> Path:
    """Given the photo's digest, a file of its own where the usual one holds work on another photo of that name."""
    file = folder / LABELS_FOLDER / f"{file_stem(name)}.json"
    others = (
        [d for d in read_documents([file], []) if d.touched and d.origin and d.origin.pixels != pixels]
        if pixels
        else []
    )
    return file.with_suffix(f".{(pixels or '')[:8]}.json") if others else file


def needs_copy(photo: Path, name: str) -> bool:
    """LabelMe opens neither DICOM nor a later frame."""
    return photo.suffix.lower() not in _OPENS_IN_LABELME or not name.endswith(photo.name)


def save_draft(file: Path, photo: Path | None, copy: Array | None, labels: Labels, origin: Origin) -> None:
    """`copy` is a picture of the photo's size for LabelMe to show, where it cannot open the photo itself."""
    if holds_work(file):
        return
    if photo and copy is not None:
        write_image(file.with_suffix(".png"), copy)
        origin, photo = origin.model_copy(update={"photo": relative_path(photo, file.parent)}), file.with_suffix(".png")
    write_draft(file, photo, labels, origin)


def drop_drafts(folder: Path, keep: Collection[Path] = ()) -> None:
    """Remove the drafts that nobody has touched, apart from these."""
    labels = folder / LABELS_FOLDER
    for document in read_documents((file for file in list(labels.rglob("*.json")) if file not in keep), []):
        if not document.touched:
            if document.origin and document.origin.photo:
                remove(document.file.with_suffix(".png"), labels)
            remove(document.file, labels)
    for partial in list(labels.rglob(PARTIAL)):
        remove(partial, labels)


def adopt_edits(folder: Path, photos: Iterable[Path]) -> list[str]:
    """LabelMe saves an edited draft beside its photo. Each such edit is copied into `labels/` once. Returns notes."""
    listed = folder / LABELS_FOLDER / _ADOPTED
    adopted, notes = listed.read_text().split() if listed.exists() else [], []
    for edit in filter(None, map(edit_beside, dict.fromkeys(photos))):
        assert edit.origin is not None
        if (digest := file_digest(edit.file)) in adopted:
            continue
        target, content = draft_file(folder, edit.origin.name, edit.origin.pixels), read_json(edit.file)
        note = f"Took in the edit that LabelMe saved beside the photo {edit.origin.name}."
        if holds_work(target):
            older, newer = sorted((target, edit.file), key=os.path.getmtime)
            backup = target.with_suffix(f".{file_digest(older)[:8]}.bak")
            write_bytes(backup, older.read_bytes())
            note = f"{edit.origin.name} was also edited beside the photo. The earlier edit is now {backup.name}."
        if not holds_work(target) or newer == edit.file:
            photo = relative_path(edit.photo, target.parent) if edit.photo else ""
            write_json(target, content | {"imagePath": photo, "imageData": None}, indent=None)
        adopted.append(digest)
        write_bytes(listed, "\n".join(adopted).encode())
        notes.append(note)
    return notes


def refuse_named_labels(folder: Path) -> None:
    """For a run that anonymizes."""
    labels = folder / LABELS_FOLDER
    drop_drafts(folder, set(labels.glob("photo-*")))
    if any(not path.name.startswith(("photo-", _ADOPTED)) for path in labels.glob("*")):
        raise RbkerasError(f"{labels} holds reviewed files under their real names. Anonymize into another folder.")
