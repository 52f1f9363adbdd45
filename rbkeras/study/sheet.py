"""One of a person's CSV files, which both the app and a spreadsheet may have written."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.io.csv_file import csv_bytes
from rbkeras.io.files import file_digest
from rbkeras.io.table import read_table
from rbkeras.io.words import plain

T = TypeVar("T")
Cells = dict[str, str]  # by column


class Sheet:
    """Columns that rbkeras does not know are kept. A missing file is an empty sheet."""

    def __init__(
        self, file: Path, key: str, names: Callable[[list[str]], list[str]] = lambda cells: list(map(plain, cells))
    ) -> None:
        """`key` is a column by which the header is known, and `names` gives each heading its column."""
        self.file = file
        table = read_table(file, lambda cells: key in names(cells)) if file.exists() else ([], [])
        if table is None:
            raise RbkerasError(f"{file}: no column is named {key!r}. Put the header row back.")
        headings, lines = table
        self.headings = {name: heading for name, heading in zip(names(headings), headings, strict=True) if name}
        self._numbers = [number for number, _ in lines]
        self.rows: list[Cells] = [dict(zip(names(headings), cells, strict=False)) for _, cells in lines]
        self._as_read = [dict(row) for row in self.rows], dict(self.headings)

    def parsed(self, parse: Callable[[Cells], T]) -> list[T]:
        """`parse` raises ValueError for a bad row."""
        values, problems = [], []
        for number, row in zip(self._numbers, self.rows, strict=True):
            try:
                values.append(parse(row))
            except ValueError as error:
                problems.append(f"row {number}: {error}")
        raise_all(f"{self.file}: mend these rows.", problems)
        return values

    def to_save(self) -> dict[Path, bytes]:
        """The file's new bytes. Where rewriting would drop something, such as a title row, a backup comes first."""
        headings = self.headings | {name: name for row in self.rows for name in row if name not in self.headings}
        files = {}
        if self.file.exists() and (old := self.file.read_bytes()) != _content(*self._as_read):
            files[self.file.with_suffix(f".{file_digest(self.file)[:8]}.bak")] = old
        return files | {self.file: _content(self.rows, headings)}


def _content(rows: Sequence[Cells], headings: dict[str, str]) -> bytes:
    named = {name: heading for name, heading in headings.items() if name}
    return csv_bytes(({heading: row.get(name) for name, heading in named.items()} for row in rows), [*named.values()])
