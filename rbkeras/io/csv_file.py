"""CSV files that spreadsheets open rightly and safely."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any


def csv_bytes(rows: Iterable[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    for number, row in enumerate(rows):
        writer.writerows([row.keys()] * (number == 0) + [[_cell(value) for value in row.values()]])
    # Without the byte order mark, Excel garbles names that are not ASCII.
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def _cell(value: Any) -> Any:
    """An apostrophe stops a spreadsheet from running a name as a formula."""
    text = "; ".join(value) if isinstance(value, tuple) else value
    return f"'{text}" if isinstance(text, str) and text.lstrip(" ")[:1] in tuple("=+-@\t\r\n") else text
