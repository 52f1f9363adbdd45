"""Labelled data: pairing photos with their label files, and checking the pairs."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rbkeras.core.classes import SEED_LABELS
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.labels import Labels, Shape
from rbkeras.core.source import Source
from rbkeras.io import boxes, labelme, photos, pixels
from rbkeras.io.files import read_json
from rbkeras.io.labelme import Document
from rbkeras.io.manifest import parse_row
from rbkeras.io.masks import find_masks, mask_for, mask_label
from rbkeras.io.sources import find_sources, is_manifest, is_photo, walk

# The labels that a photo cannot hold, given the finding in its manifest row.
_NO_TUMOR = {"tumor", "seed_cloud"}
_RULED_OUT: dict[str | None, set[str]] = {
    "none": {*_NO_TUMOR, *SEED_LABELS, "scar", "other", "hemorrhage"},
    "scar": {*_NO_TUMOR, *SEED_LABELS},
    "other": _NO_TUMOR,
}


@dataclass(frozen=True)
class Example:
    source: Source
    document: Document | None = None
    masks: tuple[tuple[str, Path], ...] = ()  # label and file

    @property
    def labelled(self) -> bool:
        return self.document is not None or bool(self.masks) or self.source.row.finding is not None

    @property
    def rejected(self) -> bool:
        return self.document is not None and self.document.labels.verdict == "rejected"

    def read(self) -> tuple[Array, Labels]:
        """The photo and its labels, checked against each other."""
        with pixels.needed(self.source.file):
            if self.document and self.source.file == self.document.file:
                rgb = pixels.decode(labelme.embedded_photo(self.document.file))
            else:
                rgb = photos.read_photo(self.source.file, self.source.frame)
        size = (rgb.shape[1], rgb.shape[0])
        labels = labels_for(self.document, rgb) if self.document else Labels(size, covers=frozenset())
        for label, file in self.masks:
            if not labels.named(label):
                shape = Shape(label, "mask", np.array([[0, 0], size]), mask_for(file, rgb))
                labels = replace(labels, shapes=(*labels.shapes, shape), covers=labels.covers | {label})
        if self.document is None:
            labels = replace(labels, covers=labels.covers | _RULED_OUT.get(self.source.row.finding, set()))
        if self.source.row.blood and not labels.named("hemorrhage"):
            labels = replace(labels, covers=labels.covers - {"hemorrhage"})
        return rgb, labels


def labels_for(document: Document, rgb: Array) -> Labels:
    """A file's labels, once it is clear that they were drawn on this photo."""
    size, drawn_on = (rgb.shape[1], rgb.shape[0]), document.labels.size
    if all(drawn_on) and drawn_on != size:
        raise RbkerasError(
            f"{document.file}: drawn on a picture of {drawn_on[0]}x{drawn_on[1]}, "
            f"but the upright photo is {size[0]}x{size[1]}."
        )
    if document.origin and document.origin.pixels != pixels.pixel_digest(rgb):
        raise RbkerasError(f"{document.file}: drawn on another photo than the one that now has this name.")
    outside = [
        f"{document.file}: the {shape.label} at {shape.points.min(0).round().tolist()} lies outside the photo."
        for shape in document.labels.shapes
        if (shape.outline(size).max(0) < 0).any() or (shape.outline(size).min(0) >= size).any()
    ]
    if outside:
        raise RbkerasError("\n  ".join(outside))
    return replace(document.labels, size=size)


def find_examples(data: Path, problems: list[str]) -> list[Example]:
    """Every photo of a manifest or folder, with its labels. What is wrong goes into `problems`."""
    data = Path(os.path.abspath(data))
    if not data.exists():
        raise RbkerasError(f"{data}: no such file or folder.")
    root = data if data.is_dir() else data.parent
    if is_manifest(data):
        sources = find_sources([data])
        named = [root / cell.replace("\\", "/") for s in sources if (cell := s.row.cells.get("labels"))]
        files = [file for file in walk(root) if not named] + named
    else:
        files = walk(root)
        pictures = [file for file in files if is_photo(file) and not mask_label(file.parent)]
        sources = [Source(file, file.relative_to(root).as_posix()) for file in pictures]
        files = files if data.is_dir() else [data]
    index = PhotoIndex(sources)
    wanted = [file for file in files if not is_manifest(data) or index.may_be_labelled_by(file)]

    documents: dict[Source, Document] = {}
    for document in sorted(read_documents(wanted, problems), key=lambda document: not document.touched):
        source = index.find(document)
        if source is None and not is_manifest(data):
            source = _source_elsewhere(document, root, problems)
            sources += [source] if source else []
        if source and documents.setdefault(source, document) is not document and document.touched:  # a draft gives way
            problems.append(f"{document.file}: {source.name} is also labelled in {documents[source].file}.")
    return [Example(source, documents.get(source), find_masks(source, root)) for source in sources]


def read_documents(files: Iterable[Path], problems: list[str]) -> list[Document]:
    """The label files among these. JSON and XML of other kinds are passed over."""
    documents = []
    for file in dict.fromkeys(files):
        try:
            if file.suffix.lower() == ".xml":
                documents += boxes.read_voc(file, problems)
            elif file.suffix.lower() == ".json":
                content = read_json(file)
                if labelme.is_labelme(content):
                    documents.append(labelme.parse_labelme(file, content))
                elif boxes.is_coco(content):
                    documents += boxes.parse_coco(file, content, problems)
        except RbkerasError as error:
            problems.append(str(error))
    return documents


class PhotoIndex:
    """Finds the photo that a label file means, and none where two could be meant."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._by: dict[str, list[Source]] = defaultdict(list)
        for source in sources:
            file = Path(os.path.realpath(source.file))
            stem = os.path.realpath(source.file.parent / source.file.stem)
            for key in (f"path:{file}", f"stem:{stem}", f"file:{source.file.name}", f"name:{source.name}"):
                self._by[key].append(source)
        self._stems = {source.file.stem for source in sources} | {source.file.name for source in sources}

    def may_be_labelled_by(self, file: Path) -> bool:
        """Spares a manifest the faults in the label files of photos that it does not list."""
        others = any(file.with_suffix(suffix).exists() for suffix in (".jpg", ".png"))
        return file.stem in self._stems or not others

    def find(self, document: Document) -> Source | None:
        named = document.photo
        keys = [f"stem:{os.path.realpath(document.file.with_suffix(''))}"]
        keys += [f"path:{os.path.realpath(named)}"] if named else []
        if document.origin:  # which also holds the photo's digest, so a namesake is found out
            keys.append(f"name:{document.origin.name}")
        elif named and not os.path.exists(named):  # the photos have moved since
            keys.append(f"file:{named.name}")
        for key in keys:
            found = self._by.get(key, [])
            if len(found) > 1 and document.origin:  # frames of one file
                found = [source for source in found if _frame(source.name) == _frame(document.origin.name)]
            if len(found) == 1:
                return found[0]
        return None


def _frame(name: str) -> int:
    number = name.rpartition("#")[2]
    return int(number) - 1 if "#" in name and number.isdecimal() else 0


def _source_elsewhere(document: Document, root: Path, problems: list[str]) -> Source | None:
    """The photo of a label file that lies apart from it, as drafts do, or inside it."""
    origin, name = document.origin, os.path.relpath(document.file, root).replace(os.sep, "/")
    if document.photo and os.path.isfile(document.photo):
        file = Path(os.path.abspath(document.photo))
        try:
            row = parse_row(origin.cells if origin else {})
        except ValueError as error:
            problems.append(f"{document.file}: {error}.")
            return None
        return Source(file, origin.name, _frame(origin.name), row) if origin else Source(file, file.name)
    if document.embeds_photo:
        return Source(document.file, name)
    problems.append(f"{document.file}: its photo {document.photo or ''} is missing, or several have that name.")
    return None
