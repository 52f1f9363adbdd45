"""The LabelMe files in an output folder's `labels/`: ours until a person changes one, and then theirs for good."""

import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import View
from rbkeras.core.labels import Labels
from rbkeras.io.documents import edit_beside, read_documents
from rbkeras.io.files import file_digest, read_json, relative_path, write_bytes, write_json
from rbkeras.io.labelme import Content, Document, Origin, draft_content, holds_work
from rbkeras.io.layout import LABELS_FOLDER
from rbkeras.io.pixels import write_image
from rbkeras.study.folder import PARTIAL, file_stem, remove
from rbkeras.study.history import editing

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


def draft_for(file: Path, photo: Path | None, labels: Labels, origin: Origin) -> Content:
    if photo and needs_copy(photo, origin.name):
        origin, photo = origin.model_copy(update={"photo": relative_path(photo, file.parent)}), file.with_suffix(".png")
    return draft_content(relative_path(photo, file.parent) if photo else "", labels, origin)


def write_copy(file: Path, content: Content, view: Callable[[], View]) -> None:
    """A picture of the photo's size beside a draft, where LabelMe cannot open the photo itself."""
    if content["rbkeras"].get("photo"):
        shown = view()
        write_image(file.with_suffix(".png"), shown.placement.image_to_photo(shown.rgb))


def save_draft(folder: Path, file: Path, content: Content, view: Callable[[], View]) -> None:
    """Does nothing to a file that holds a person's work."""
    if not holds_work(file):
        write_copy(file, content, view)
    with editing(folder):
        if not holds_work(file):
            write_json(file, content, indent=None)


def drop_drafts(folder: Path, keep: Collection[Path] = ()) -> None:
    """Remove the drafts that nobody has touched, apart from these."""
    labels = folder / LABELS_FOLDER
    for file in set(labels.rglob("*.json")).difference(keep):
        with editing(folder):
            for draft in (document for document in read_documents([file], []) if not document.touched):
                if draft.origin and draft.origin.photo:
                    remove(file.with_suffix(".png"), labels)
                remove(file, labels)
    for partial in list(labels.rglob(PARTIAL)):
        remove(partial, labels)


def adopt_edits(folder: Path, photos: Iterable[Path]) -> list[str]:
    """LabelMe saves an edited draft beside its photo. Each such edit is copied into `labels/` once. Returns notes."""
    edits = list(filter(None, map(edit_beside, dict.fromkeys(photos))))
    with editing(folder):
        return _adopt(folder, edits)


def _adopt(folder: Path, edits: Iterable[Document]) -> list[str]:
    listed = folder / LABELS_FOLDER / _ADOPTED
    adopted, notes = listed.read_text().split() if listed.exists() else [], []
    for edit in edits:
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
