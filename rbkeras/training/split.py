"""Splitting photos so that no patient is on two sides."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from rbkeras.core.errors import RbkerasError
from rbkeras.core.source import Source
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


def split_by_patient(
    sources: Sequence[Source], sick: Sequence[bool], seed: int, fold: str | None = None, calibrate: bool = True
) -> Split:
    """A fold is the test. No threshold may be fitted to it, so `calibrate` holds out more patients."""
    if fold is not None:
        split = _by_fold(sources, fold)
        rest = split.train
        inner = split_by_patient([sources[i] for i in rest], [sick[i] for i in rest], seed)
        if not calibrate or len(inner.validation) < _FEWEST_TO_CALIBRATE:
            return split
        return Split(
            sorted(rest[i] for i in (*inner.train, *inner.test)), [rest[i] for i in inner.validation], split.test
        )
    patients, note = _patients(sources)
    rng = np.random.default_rng(seed)
    parts: dict[str, list[int]] = {"test": [], "validation": []}
    # Sick and healthy patients are dealt separately, so that each part gets both.
    for state in (True, False):
        waiting = [photos for photos in patients if any(sick[i] for i in photos) == state]
        waiting = [waiting[i] for i in rng.permutation(len(waiting))]
        total = sum(map(len, waiting))
        for name, share in _SHARES.items():
            target = len(parts[name]) + share * total
            while len(parts[name]) < target and len(waiting) > 1:
                parts[name] += waiting.pop()
    held = {*parts["test"], *parts["validation"]}
    train = [index for index in range(len(sources)) if index not in held]
    return Split(train, sorted(parts["validation"]), sorted(parts["test"]), note)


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


def _patients(sources: Sequence[Source]) -> tuple[list[list[int]], str | None]:
    """Without a patient's id, the coarsest guess that still leaves enough groups: too coarse leaks nothing."""
    guesses = {
        "their top folder": lambda path: path.parts[0],
        "their folder and their name without its counter": lambda path: re.sub(
            r"[\W_]*\d+\W*$", "", str(path.with_suffix(""))
        ),
        "nothing: each counts as a patient": str,
    }
    for how, guess in guesses.items():
        groups: dict[object, list[int]] = defaultdict(list)
        for index, source in enumerate(sources):
            path = PurePosixPath(source.name)
            in_folder = len(path.parts) > 1 or how != "their top folder"
            groups[source.patient or (guess(path) if in_folder else "", source.row.fold)].append(index)
        if len(groups) >= 5:
            break
    guessed = sum(not source.patient for source in sources)
    note = f"{guessed} photos name no patient and were kept together by {how}. A manifest's patient column is surer."
    return list(groups.values()), note if guessed else None


def save_split(split: Split, sources: Sequence[Source], labels: Mapping[int, Path], folder: Path) -> None:
    """split.json names every photo's part; test.csv is a manifest of the test photos, for predict and evaluate."""
    parts = {"train": split.train, "validation": split.validation, "test": split.test}
    write_json(folder / "split.json", {"format": 1} | {p: [sources[i].name for i in part] for p, part in parts.items()})
    rows = [
        {"path": relative_path(sources[i].file, folder), **sources[i].row.cells}
        | {"labels": relative_path(labels[i], folder) if i in labels else ""}
        for i in split.test
    ]
    if rows:
        text = io.StringIO()
        writer = csv.DictWriter(text, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows(rows)
        write_bytes(folder / "test.csv", text.getvalue().encode("utf-8-sig"))
