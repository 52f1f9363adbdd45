"""Splitting photos so that no patient, and no photo or near copy of it, is on two sides."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path, PurePosixPath

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.source import Source
from rbkeras.imaging.signature import Known
from rbkeras.io.csv_file import csv_bytes
from rbkeras.io.files import relative_path, write_bytes, write_json

_SHARES = {"test": 0.10, "validation": 0.09}  # paper 1's
_FEWEST_TO_CALIBRATE = 10  # photos


@dataclass(frozen=True)
class Split:
    """Indices into the photos. `note` says so when patients had to be guessed."""

    train: list[int]
    validation: list[int]
    test: list[int]
    note: str | None = None


def originals(sources: Sequence[Source], signatures: Sequence[Array]) -> list[int]:
    """A number for each photo, which its near copies share."""
    # Roboflow gives each augmented version of NAME.jpg the name NAME_jpg.rf.HASH.jpg.
    stems = [source.file.name.partition(".rf.")[0] if ".rf." in source.file.name else source.file for source in sources]
    named = [(stem, source.frame) for stem, source in zip(stems, sources, strict=True)]
    return _joined(len(sources), chain(Known(signatures).copies(signatures), _equal_pairs(named)))


def _equal_pairs(keys: Sequence[Hashable]) -> list[tuple[int, int]]:
    first: dict[Hashable, int] = {}
    return [(first.setdefault(key, index), index) for index, key in enumerate(keys)]


def _joined(count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    sets = DisjointSet(range(count))
    for pair in pairs:
        sets.merge(*pair)
    return [sets[index] for index in range(count)]


def split_by_patient(
    sources: Sequence[Source],
    sick: Sequence[int],
    original: Sequence[int],
    seed: int,
    fold: str | None = None,
    calibrate: bool = True,
) -> Split:
    """A fold is the test. No threshold may be fitted to it, so `calibrate` holds out more patients."""
    if fold is not None:
        split = _by_fold(sources, fold)
        tested = {original[i] for i in split.test}
        rest = [i for i in split.train if original[i] not in tested]
        if copies := len(split.train) - len(rest):
            split = replace(split, train=rest, note=f"Left out {copies} near copies of photos in fold {fold}.")
        if not (calibrate and rest):
            return split
        inner = split_by_patient([sources[i] for i in rest], [sick[i] for i in rest], [original[i] for i in rest], seed)
        if len(inner.validation) < _FEWEST_TO_CALIBRATE:
            return split
        train = sorted(rest[i] for i in (*inner.train, *inner.test))
        return replace(split, train=train, validation=[rest[i] for i in inner.validation])
    patients, note = _patients(sources, original)
    rng = np.random.default_rng(seed)
    parts: dict[str, list[int]] = {"test": [], "validation": []}
    # Patients are dealt separately by how sick they are, so that each part gets tumors, other lesions and healthy eyes.
    for state in sorted(set(sick), reverse=True):
        waiting = [photos for photos in patients if max(sick[i] for i in photos) == state]
        waiting = [waiting[i] for i in rng.permutation(len(waiting))]
        total = sum(map(len, waiting))
        for name, share in _SHARES.items():
            target = len(parts[name]) + share * total
            while len(parts[name]) < target and len(waiting) > 1:
                parts[name] += waiting.pop()
    held = {*parts["test"], *parts["validation"]}
    train = [index for index in range(len(sources)) if index not in held]
    return Split(train, sorted(parts["validation"]), sorted(parts["test"]), note)


def deal_folds(
    sources: Sequence[Source], sick: Sequence[int], original: Sequence[int], count: int, seed: int
) -> tuple[list[str], str | None]:
    """Each photo's fold, and a note where patients had to be guessed. Each fold gets its share of the sick ones."""
    patients, note = _patients(sources, original)
    if len(patients) < count:
        raise RbkerasError(f"The photos are of {len(patients)} patients, which is too few for {count} folds.")
    shuffled = [patients[i] for i in np.random.default_rng(seed).permutation(len(patients))]
    shuffled.sort(key=lambda photos: (max(sick[i] for i in photos), len(photos)), reverse=True)
    folds = {index: str(place % count) for place, photos in enumerate(shuffled) for index in photos}
    return [folds[index] for index in range(len(sources))], note


def _by_fold(sources: Sequence[Source], fold: str) -> Split:
    test = [index for index, source in enumerate(sources) if source.row.fold == fold]
    train = [index for index, source in enumerate(sources) if source.row.fold != fold]
    if not test or not train:
        folds = ", ".join(sorted({source.row.fold for source in sources if source.row.fold})) or "none"
        raise RbkerasError(f"Fold {fold} leaves nothing to {'train' if test else 'test'} on. The folds are: {folds}.")
    trained = {sources[i].patient for i in train} - {None}
    both = {sources[i].row.patient or sources[i].name for i in test if sources[i].patient in trained}
    if both:
        raise RbkerasError(f"These patients are in fold {fold} and in another: {', '.join(sorted(both))}.")
    return Split(train, test, test)


def _patients(sources: Sequence[Source], original: Sequence[int]) -> tuple[list[list[int]], str | None]:
    """Without a patient's id, the coarsest guess that still leaves enough groups: too coarse leaks nothing."""
    guesses = {
        "their top folder": lambda path: path.parts[0],
        "their folder and their name without its counter": lambda path: re.sub(
            r"[\W_]*\d+\W*$", "", str(path.with_suffix(""))
        ),
        "nothing: each counts as a patient": str,
    }
    for how, guess in guesses.items():
        keys: list[Hashable] = []
        for source in sources:
            path = PurePosixPath(source.name)
            in_folder = len(path.parts) > 1 or how != "their top folder"
            keys.append(source.patient or (guess(path) if in_folder else "", source.row.fold))
        groups: dict[int, list[int]] = defaultdict(list)
        for index, group in enumerate(_joined(len(sources), [*_equal_pairs(keys), *_equal_pairs(original)])):
            groups[group].append(index)
        if len(groups) >= 5:
            break
    guessed = sum(not source.patient for source in sources)
    note = f"{guessed} photos name no patient and were kept together by {how}. A manifest's patient column is surer."
    return list(groups.values()), note if guessed else None


def save_split(split: Split, sources: Sequence[Source], labels: Mapping[int, Path], folder: Path) -> None:
    """split.json names every photo's part; test.csv is a manifest of the test photos, for predict and evaluate."""
    parts = {"train": split.train, "validation": split.validation, "test": split.test}
    write_json(folder / "split.json", {"format": 1} | {p: [sources[i].name for i in part] for p, part in parts.items()})
    if split.test:
        write_manifest([sources[i] for i in split.test], [labels.get(i) for i in split.test], folder / "test.csv")


def write_manifest(sources: Sequence[Source], labels: Sequence[Path | None], file: Path) -> None:
    rows = [
        {"path": relative_path(source.file, file.parent), **source.row.cells}
        | {"labels": relative_path(label_file, file.parent) if label_file else ""}
        for source, label_file in zip(sources, labels, strict=True)
    ]
    write_bytes(file, csv_bytes(rows, list(dict.fromkeys(column for row in rows for column in row))))
