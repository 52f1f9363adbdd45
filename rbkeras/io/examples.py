"""Finding the labelled photos of a manifest or a folder."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.core.source import Source
from rbkeras.io.class_list import class_list_for
from rbkeras.io.documents import latest_edit, read_documents
from rbkeras.io.example import Example
from rbkeras.io.labelme import Document
from rbkeras.io.layout import MARKER
from rbkeras.io.manifest import parse_row
from rbkeras.io.masks import MaskFile, find_masks, is_mask
from rbkeras.io.photo_index import PhotoIndex, frame_in
from rbkeras.io.results import load_results
from rbkeras.io.sources import find_sources, is_manifest, is_photo
from rbkeras.io.walk import walk


def find_examples(
    data: Path, problems: list[str], notes: list[str] | None = None, class_list: Path | None = None
) -> list[Example]:
    """Every photo of a manifest or folder, with its labels. What is wrong goes into `problems`."""
    data = Path(os.path.abspath(data))
    if not data.exists():
        raise RbkerasError(f"{data}: no such file or folder.")
    root, listed = data if data.is_dir() else data.parent, is_manifest(data)
    named: list[Path] = []
    if listed:
        sources = find_sources([data])
        named = [root / cell.replace("\\", "/") for s in sources if (cell := s.row.cells.get("labels"))]
        files = named or list(filter(PhotoIndex(sources).may_be_labelled_by, walk(root)))
    else:
        files = walk(root)
        sources = [Source(f, f.relative_to(root).as_posix()) for f in files if is_photo(f) and not is_mask(f, root)]
        files = files if data.is_dir() else [data]
    index, classes = PhotoIndex(sources), class_list_for(data, class_list)
    documents: dict[Source, Document] = {}
    for document in sorted(
        map(latest_edit, read_documents(files, problems, classes)), key=lambda each: not each.touched
    ):
        source = index.find(document, nearby_only=listed and not named)
        if source is None and not listed:
            source = _source_elsewhere(document, root, problems)
        first = documents.setdefault(source, document) if source else document
        if source and first.file != document.file and document.touched:  # a draft gives way
            problems.append(f"{document.file}: {source.name} is also labelled in {first.file}.")
    sources = list(dict.fromkeys([*sources, *documents]))
    examples = paired(sources, documents, find_masks(sources, root, problems, classes), [] if notes is None else notes)
    is_study = not listed and (root / MARKER).is_dir() and (root / "results.json").is_file()
    return _with_patients(examples, root) if is_study else examples


def _with_patients(examples: Sequence[Example], study: Path) -> list[Example]:
    """A study's label files do not say whose photo each is, and its results do."""
    results = load_results(study)
    whose = {
        name: (eye.patient or eye.child, eye.side, eye.exam or eye.day) for eye in results.eyes for name in eye.photos
    }
    by_pixels = {photo.pixels: whose[photo.path] for photo in results.photos if photo.path in whose}

    def named(example: Example) -> Example:
        origin, source = example.document and example.document.origin, example.source
        known = whose.get(source.name) or (origin and by_pixels.get(origin.pixels))
        if not known:
            return example
        cells = {column: cell for column, cell in zip(("patient", "side", "exam"), known, strict=True) if cell}
        return replace(example, source=replace(source, row=parse_row({**source.row.cells, **cells})))

    return list(map(named, examples))


def paired(
    sources: Sequence[Source],
    documents: dict[Source, Document],
    masks: dict[Source, tuple[MaskFile, ...]],
    notes: list[str],
) -> list[Example]:
    """An export lists photos that nobody labelled, and drops shapes that it cannot hold. Such an entry says nothing."""
    examples, silent = [], 0
    for source in sources:
        document = documents.get(source)
        if document and document.format != "labelme" and not document.labels.shapes:
            if source.row.is_tumor_free:
                document = replace(document, labels=replace(document.labels, covers=document.labels.covers | {"tumor"}))
            elif not masks.get(source):
                document, silent = None, silent + 1
        examples.append(Example(source, document, masks.get(source, ())))
    if silent:
        notes.append(
            f"{silent} photos are listed in a label file without any shape, which says nothing of them. "
            "If they are healthy, give them the group 'normal' in a manifest."
        )
    return examples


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
        return Source(file, origin.name, frame_in(origin.name), row) if origin else Source(file, file.name)
    if document.embeds_photo:
        return Source(document.file, name)
    problems.append(f"{document.file}: its photo {document.photo or ''} is missing, or several have that name.")
    return None
