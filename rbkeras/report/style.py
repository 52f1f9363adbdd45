"""The layers' colours, from Okabe and Ito's palette, which stays distinct in colour blindness."""

import numpy as np

from rbkeras.core.geometry import Array
from rbkeras.core.results import Scale

COLOURS = {
    "tumor": "#56B4E9",
    "scar": "#009E73",
    "seeds": "#CC79A7",
    "disc": "#FFFFFF",
    "fovea": "#F0E442",
    "vessels": "#0072B2",
    "blood": "#D55E00",
    "soft": "#56B4E9",
    "boxes": "#E69F00",
}


def rgb_of(layer: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(COLOURS[layer][1:]))


def bar_mm(scale: Scale, width_px: float) -> int:
    """The length of a scale bar that suits a picture: 3 mm, the rules' own limit, where that fits."""
    return 3 if 3 / scale.mm_per_px < width_px / 2 else 1


def as_points(outline: Array) -> Array:
    return np.round(outline).astype(np.int32)
