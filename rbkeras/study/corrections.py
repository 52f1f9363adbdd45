"""Which correction is in force for each photo. One that began as our draft belongs to the photo's pixels."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.source import Source
from rbkeras.io.class_list import class_list_for
from rbkeras.io.documents import latest_edit, read_documents
from rbkeras.io.example import Example
from rbkeras.io.examples import paired
from rbkeras.io.labelme import Document
from rbkeras.io.layout import HISTORY, LABELS_FOLDER
from rbkeras.io.masks import find_masks, mask_label, read_masks
from rbkeras.io.photo_index import PhotoIndex
from rbkeras.io.walk import walk
from rbkeras.io.windows import real_path
from rbkeras.study.drafts import draft_file

Digests = Callable[[], Mapping[Source, str]]  # of each readable photo's pixels; slow on a first run


def find_corrections(
    out: Path, given: Path | None, sources: Sequence[Source], digests: Digests, notes: list[str]
) -> dict[Source, Example]:
    """Those in `out/labels` are always in force, and come before any in a folder that is `given`."""
    problems: list[str] = []
    labels = out / LABELS_FOLDER
    documents = [d for d in read_documents(walk(labels), problems) if d.touched] if labels.is_dir() else []
    by_draft = {draft_file(out, source.name): source for source in sources}
    own, unused = _matched(documents, sources, digests, problems, by_draft)
    found = {source: Example(source, document) for source, document in own.items()}
    if given:
        theirs, unused_there = _given(given, sources, digests, problems, notes)
        same = {
            s for s, example in theirs.items() if s in own and real_path(example.files[0]) == real_path(own[s].file)
        }
        if overruled := len(own.keys() & theirs.keys() - same):
            notes.append(f"For {overruled} photos, the correction in the output folder counts, and not the one given.")
        found, unused = theirs | found, unused | unused_there
    raise_all("The corrections have faults. Mend them and run again:", list(dict.fromkeys(problems)))
    if unused:
        notes.append(f"{len(unused)} corrections are of photos that were not given. They are kept.")
    return {source: example for source, example in found.items() if not rejects_a_mixture(example.document)}


def _given(
    folder: Path, sources: Sequence[Source], digests: Digests, problems: list[str], notes: list[str]
) -> tuple[dict[Source, Example], set[Path]]:
    if not folder.is_dir():
        raise RbkerasError(f"{folder}: no such folder of corrections.")
    classes = class_list_for(folder)
    documents = [d for d in map(latest_edit, read_documents(walk(folder), problems, classes)) if d.touched]
    documents = list({(real_path(d.file), d.photo): d for d in documents}.values())
    matched, unused = _matched(documents, sources, digests, problems)
    named = {source.name for source in sources} - {source.name for source in matched}
    problems += [
        f"{d.file}: drawn on another photo than the one that now has this name."
        for d in documents
        if d.origin and d.origin.name in named and real_path(d.file) in unused
    ]
    root = real_path(folder)
    masks = find_masks(sources, root.parent if mask_label(root) else root, problems, classes)
    masks = {
        source: tuple(m for m in listed if real_path(m.file).is_relative_to(root)) for source, listed in masks.items()
    }
    for mask in (mask for listed in masks.values() for mask in listed):
        read_masks(mask)  # so that a bad one stops the run while the earlier results still stand
    if not (matched or any(masks.values()) or problems or (folder / HISTORY).is_file()):
        raise RbkerasError(f"{folder} holds no reviewed or corrected label file for these photos.")
    return {example.source: example for example in paired(sources, matched, masks, notes) if example.files}, unused


def _matched(
    documents: Sequence[Document],
    sources: Sequence[Source],
    digests: Digests,
    problems: list[str],
    by_file: Mapping[Path, Source] | None = None,
) -> tuple[dict[Source, Document], set[Path]]:
    """Each photo's document, and the files that belong to no photo."""
    by_pixels: dict[str, list[Source]] = defaultdict(list)
    for source, digest in digests().items() if any(document.origin for document in documents) else ():
        by_pixels[digest].append(source)
    index = PhotoIndex(() if all(document.origin for document in documents) else sources)
    candidates, unused = defaultdict(list), set()
    for document in documents:
        if document.origin:
            meant = by_pixels[document.origin.pixels]
        else:
            meant = list(filter(None, [(by_file or {}).get(document.file) or index.find(document)]))
        unused |= set() if meant else {real_path(document.file)}
        for source in meant:
            candidates[source].append(document)
    matched = {}
    for source, listed in candidates.items():
        matched[source] = chosen(listed, source.name, problems)
    return matched, unused


def chosen(documents: Sequence[Document], name: str, problems: list[str]) -> Document:
    """Among the corrections of one photo's pixels. Copies of a photo may each have one of their own."""
    first, *others = [d for d in documents if d.origin and d.origin.name == name] or documents
    problems += [f"{first.file} and {other.file} correct the same photo. Remove one." for other in others]
    return first


def rejects_a_mixture(document: Document | None) -> bool:
    """Turning down a draft of `label` says nothing about the networks' outlines."""
    return bool(
        document and document.labels.verdict == "rejected" and document.origin and document.origin.command == "label"
    )
