"""The layers of a picture, and their colours."""

import numpy as np

from rbkeras.core.classes import CLASSES, REGION_LABELS
from rbkeras.core.geometry import Array
from rbkeras.core.photo import Scale

COLOURS = {row.layer: row.colour for row in CLASSES.values() if row.layer} | {
    "soft": CLASSES["tumor"].colour,
    "boxes": "#BBBBBB",
}
HIDDEN_AT_FIRST = ("vessels", "soft", "boxes")  # and on paper, unless they are ticked
DRAWN_REGIONS = sorted((CLASSES[label] for label in REGION_LABELS), key=lambda row: row.code)  # the topmost last


def rgb_of(layer: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(COLOURS[layer][1:]))


def bar_mm(scale: Scale, width_px: float) -> int:
    """The length of a scale bar that suits a picture: 3 mm, the rules' own limit, where that fits."""
    return 3 if 3 / scale.mm_per_px < width_px / 2 else 1


def as_points(outline: Array) -> Array:
    return np.round(outline).astype(np.int32)
