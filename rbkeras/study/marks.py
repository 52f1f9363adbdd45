"""tumor_findings.csv: each tumor's thickness, regression type and lasting name, tied to a place in a photo."""

import math
from collections import defaultdict
from pathlib import Path

from rbkeras.core.lesion import REGRESSION_TYPES, Mark
from rbkeras.io.manifest import number_in
from rbkeras.study.sheet import Cells, Sheet

MARKS = "tumor_findings.csv"


def marks_sheet(folder: Path) -> Sheet:
    return Sheet(folder / MARKS, "pixels")


def read_marks(folder: Path) -> dict[str | None, tuple[Mark, ...]]:
    """By the digest of their photo's pixels."""
    marks: dict[str | None, tuple[Mark, ...]] = defaultdict(tuple)
    for pixels, mark in marks_sheet(folder).parsed(lambda row: (pixels_in(row), parse_mark(row))):
        marks[pixels] += (mark,)
    return dict(marks)


def pixels_cell(digest: str | None) -> str:
    """With a letter in front, or a spreadsheet would take some digests for numbers."""
    return f"p{digest}"


def pixels_in(row: Cells, column: str = "pixels") -> str:
    return row.get(column, "").removeprefix("p")


def parse_mark(row: Cells) -> Mark:
    thickness, regression = row.get("thickness_mm"), row.get("regression_type")
    if regression and regression not in map(str, range(len(REGRESSION_TYPES))):
        raise ValueError(f"regression_type is {regression!r}; write a whole number from 0 to 4")
    try:
        x, y = (math.floor(float(row.get(axis, ""))) for axis in "xy")
    except (ValueError, OverflowError) as error:
        raise ValueError("x and y must be the tumor's place in the photo, in pixels") from error
    thickness_mm = number_in("thickness_mm", thickness) if thickness else None
    return Mark(x, y, thickness_mm, int(regression) if regression else None, row.get("name") or None)
