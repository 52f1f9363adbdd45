"""A user's class list, which says of each of her labels whether it is a new class, one of ours, or to be ignored."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rbkeras.core.classes import LABELS
from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.io.csv_file import csv_bytes
from rbkeras.io.table import read_table
from rbkeras.io.words import LONGEST_CLASS_NAME, label_named, plain

CLASS_LIST = "classes.csv"
_NEW, _IGNORE = ("new", "add"), ("ignore", "ignored")


@dataclass(frozen=True, eq=False)
class ClassList:
    meanings: Mapping[str, str | None] = field(default_factory=dict)  # by the label's plain spelling; None is ignored

    def knows(self, text: str) -> bool:
        return self._listed(text) is not None or label_named(text) is not None

    def label_for(self, text: str) -> str | None:
        """None for a label that is ignored."""
        if not self.knows(text):
            raise ValueError(
                f"unknown label {text!r}; the labels are {', '.join(LABELS)}. A {CLASS_LIST} can add, map or ignore it"
            )
        listed = self._listed(text)
        return label_named(text) if listed is None else self.meanings[listed]

    def _listed(self, text: str) -> str | None:
        return next((word for word in (plain(text), plain(text).removesuffix("s")) if word in self.meanings), None)

    def as_csv(self) -> bytes:
        return csv_bytes({"label": label, "becomes": meaning or _IGNORE[0]} for label, meaning in self.meanings.items())


def class_list_for(data: Path, given: Path | None = None) -> ClassList:
    """The one that is given, or else the one in the data's folder."""
    beside = (data if data.is_dir() else data.parent) / CLASS_LIST
    return read_class_list(given or beside) if given or beside.is_file() else ClassList()


def merged(lists: Iterable[ClassList]) -> ClassList:
    return ClassList({label: meaning for classes in lists for label, meaning in classes.meanings.items()})


def read_class_list(file: Path) -> ClassList:
    table = read_table(file, lambda cells: {"label", "becomes"} <= set(map(plain, cells)))
    if table is None:
        raise RbkerasError(f"{file}: a class list needs the columns 'label' and 'becomes'. See docs/labels.md.")
    columns = list(map(plain, table[0]))
    rows = [(number, dict(zip(columns, [*cells, *[""] * len(columns)], strict=False))) for number, cells in table[1]]
    added = {plain(row["label"]) for _, row in rows if plain(row["becomes"]) in _NEW}
    meanings: dict[str, str | None] = {}
    problems = []
    for number, row in rows:
        try:
            meaning = _meaning(row["label"], row["becomes"], added)
            if meanings.setdefault(plain(row["label"]), meaning) != meaning:
                raise ValueError(f"{row['label']!r} is listed above with another meaning")
        except ValueError as error:
            problems.append(f"row {number}: {error}")
    raise_all(f"{file}: mend these rows.", problems)
    return ClassList(meanings)


def _meaning(label: str, becomes: str, added: set[str]) -> str | None:
    if not plain(label):
        raise ValueError("the label is empty")
    if plain(becomes) in _IGNORE:
        return None
    name = label if plain(becomes) in _NEW else becomes
    if plain(name) in added and (ours := label_named(name)):
        raise ValueError(f"{name!r} cannot be new, as it is the class {ours}")
    if plain(name) in added and len(plain(name)) > LONGEST_CLASS_NAME:
        raise ValueError(f"a new class's name may have {LONGEST_CLASS_NAME} letters, and {name!r} has more")
    if meaning := label_named(f"other:{name}" if plain(name) in added else name):
        return meaning
    raise ValueError(f"becomes is {becomes!r}; write new, ignore, a new class, or one of {', '.join(LABELS)}")
