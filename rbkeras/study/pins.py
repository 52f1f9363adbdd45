"""alignments.csv: three places that a person has matched in two photos, where rbkeras could not align them."""

import math
from collections import defaultdict
from pathlib import Path

from rbkeras.core.course import Pins
from rbkeras.study.marks import pixels_in
from rbkeras.study.sheet import Cells, Sheet

PINS = "alignments.csv"


def pins_sheet(folder: Path) -> Sheet:
    return Sheet(folder / PINS, "earlier_pixels")


def read_pins(folder: Path) -> dict[str | None, tuple[Pins, ...]]:
    """By the digest of the later photo's pixels."""
    pins: dict[str | None, tuple[Pins, ...]] = defaultdict(tuple)
    for later, own in pins_sheet(folder).parsed(lambda row: (pixels_in(row), _parse(row))):
        pins[later] += (own,)
    return dict(pins)


def _parse(row: Cells) -> Pins:
    try:
        there, here = (tuple(map(float, row.get(column, "").split())) for column in ("earlier_points", "points"))
    except ValueError:
        there = here = ()
    if len(there) != 6 or len(here) != 6 or not all(map(math.isfinite, there + here)):
        raise ValueError("points and earlier_points must each be six numbers: x y x y x y")
    return Pins(pixels_in(row, "earlier_pixels"), there, here)
