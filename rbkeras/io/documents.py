"""Reading label files of any format, as a set."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.core.labels import spoken_for
from rbkeras.io import boxes, labelme
from rbkeras.io.class_list import ClassList
from rbkeras.io.files import read_json, read_limited
from rbkeras.io.labelme import Document


def read_documents(files: Iterable[Path], problems: list[str], classes: ClassList = ClassList()) -> list[Document]:
    """The label files among these. JSON and XML of other kinds are passed over.

    A set speaks only for the labels that it uses: one without seeds does not say that there are none.
    Our own drafts say themselves what they speak for.
    """
    documents = []
    for file in dict.fromkeys(files):
        try:
            if file.suffix.lower() == ".xml":
                documents += boxes.read_voc(file, problems, classes)
            elif file.suffix.lower() == ".json":
                content = read_json(file)
                if labelme.is_labelme(content):
                    documents.append(labelme.parse_labelme(file, content, classes))
                elif boxes.is_coco(content):
                    documents += boxes.parse_coco(file, content, problems, classes)
        except RbkerasError as error:
            problems.append(str(error))
    used = spoken_for(shape.label for document in documents if not document.origin for shape in document.labels.shapes)

    def within_set(document: Document) -> Document:
        # A person who saves a photo in LabelMe without a shape has looked for a tumor.
        covers = (used - {"vessels"}) | spoken_for(shape.label for shape in document.labels.shapes)
        covers |= {"tumor"} if document.format == "labelme" and not document.labels.shapes else set()
        return replace(document, labels=replace(document.labels, covers=covers))

    return [document if document.origin else within_set(document) for document in documents]


def edit_beside(photo: Path) -> Document | None:
    """A draft of ours that LabelMe has saved beside its photo, as it does by default."""
    file = photo.with_suffix(".json")
    if not (os.path.isfile(file) and b'"rbkeras"' in read_limited(file)):
        return None
    document = labelme.read_labelme(file)
    return document if document.origin and document.touched else None


def latest_edit(document: Document) -> Document:
    """The draft itself, or its later edit beside the photo."""
    beside = edit_beside(document.photo) if document.origin and document.photo and document.photo.name else None
    if beside and beside.origin and document.origin and beside.origin.pixels == document.origin.pixels:
        return max(document, beside, key=lambda each: (each.touched, each.file.stat().st_mtime_ns))
    return document
