"""The LabelMe files that a person has accepted, rejected or redrawn."""

from collections.abc import Collection, Sequence
from pathlib import Path

from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.source import Source
from rbkeras.io.examples import PhotoIndex, read_documents
from rbkeras.io.labelme import Document
from rbkeras.io.layout import LABELS_FOLDER
from rbkeras.io.sources import walk
from rbkeras.study.folder import file_stem, prune


def read_corrections(folder: Path, sources: Sequence[Source]) -> tuple[dict[Source, Document], list[str]]:
    """Each photo's correction, and notes on the files that were not used."""
    if not folder.is_dir():
        raise RbkerasError(f"{folder}: no such folder of corrections.")
    problems: list[str] = []
    documents = [document for document in read_documents(walk(folder), problems) if document.touched]
    index = PhotoIndex(sources)
    found: dict[Source, Document] = {}
    for document in documents:
        source = index.find(document)
        if source and found.setdefault(source, document) is not document:
            problems.append(f"{document.file} and {found[source].file} correct the same photo.")
    raise_all("The corrections have faults. Mend them and run again:", problems)
    if not found:
        raise RbkerasError(f"{folder} holds no reviewed or corrected label file for these photos.")
    unused = len(documents) - len(found)
    # Turning down a mixture's draft says nothing about the networks' outlines.
    usable = {
        s: d
        for s, d in found.items()
        if not (d.labels.verdict == "rejected" and d.origin and d.origin.command == "label")
    }
    return usable, [f"{unused} corrections are of photos that were not given."] if unused else []


def draft_file(folder: Path, name: str) -> Path:
    return folder / LABELS_FOLDER / f"{file_stem(name)}.json"


def drop_drafts(folder: Path, keep: Collection[Path] = ()) -> None:
    """Remove an earlier run's drafts that nobody has touched."""

    def stale(file: Path) -> bool:
        if file.suffix == ".partial":
            return True
        return file not in keep and any(not document.touched for document in read_documents([file], []))

    prune(folder / LABELS_FOLDER, stale)
