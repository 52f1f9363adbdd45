"""CSV files that spreadsheets open rightly and safely."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_STARTS_A_FORMULA = tuple("=+-@\t\r\n")


def csv_bytes(rows: Iterable[Mapping[str, Any]], header: Sequence[str] = ()) -> bytes:
    """Without a `header`, the first row's keys are that."""
    rows, text = list(rows), io.StringIO()
    header = header or (list(rows[0]) if rows else ())
    csv.writer(text).writerows([map(_cell, header), *([_cell(row.get(name)) for name in header] for row in rows)])
    # Without the byte order mark, Excel garbles names that are not ASCII.
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def flat_cell(value: Any) -> Any:
    return "; ".join(value) if isinstance(value, tuple) else value


def _cell(value: Any) -> Any:
    """An apostrophe stops a spreadsheet from running a name as a formula."""
    text = flat_cell(value)
    return f"'{text}" if isinstance(text, str) and text.lstrip(" ")[:1] in _STARTS_A_FORMULA else text


def unguarded(cell: str) -> str:
    """A cell as it was before `csv_bytes` put an apostrophe in front."""
    return cell[1:] if cell[:1] == "'" and cell[1:2] in _STARTS_A_FORMULA else cell
