"""The rows of a CSV file or a workbook, from its header on."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from itertools import islice
from pathlib import Path

import charset_normalizer

from rbkeras.core.errors import RbkerasError
from rbkeras.io.csv_file import unguarded
from rbkeras.io.files import read_limited

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
SUFFIXES = {".csv", ".tsv", *WORKBOOK_SUFFIXES}
MAX_ROWS = 200_000
_TITLE_ROWS = 30

Line = tuple[int, list[str]]  # a row's number, and its cells


def read_table(file: Path, is_header: Callable[[list[str]], bool]) -> tuple[list[str], list[Line]] | None:
    """The first header under any delimiter or on any sheet, and the rows below it."""
    for rows in _sheets(file) if file.suffix.lower() in WORKBOOK_SUFFIXES else _delimited(file):
        lines = _lines(file, rows)
        for _, cells in islice(lines, _TITLE_ROWS):
            if is_header(cells):
                return cells, [line for line in lines if line[1] != cells]
    return None


def _lines(file: Path, rows: Iterable[list[str]]) -> Iterator[Line]:
    number = 0
    try:
        for number, row in enumerate(rows, 1):
            if number > MAX_ROWS:
                raise RbkerasError(f"{file}: the table is over the limit of {MAX_ROWS:,} rows.")
            if any(cells := [unguarded(cell.strip()) for cell in row]):
                yield number, cells
    except csv.Error as error:
        raise RbkerasError(f"{file}: row {number + 1}: {error}.") from error


def _delimited(file: Path) -> Iterator[Iterable[list[str]]]:
    text = charset_normalizer.from_bytes(
        read_limited(file), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if text is None:
        raise RbkerasError(f"{file}: this is not text. Save it as 'CSV UTF-8'.")
    for delimiter in ",;\t|":
        yield csv.reader(io.StringIO(str(text), newline=""), delimiter=delimiter, skipinitialspace=True)


def _sheets(file: Path) -> Iterator[Iterable[list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(read_limited(file)))
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False, nrows=MAX_ROWS + 1)
            yield ([_text(cell) for cell in row] for row in rows)
    except CalamineError as error:
        raise RbkerasError(
            f"{file}: the workbook cannot be read ({error}). Save it again, without a password."
        ) from error


def _text(cell: object) -> str:
    """As the spreadsheet shows it: it holds 7 as 7.0, and a day as its midnight."""
    if isinstance(cell, date):
        return (cell.date() if isinstance(cell, datetime) else cell).isoformat()
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
