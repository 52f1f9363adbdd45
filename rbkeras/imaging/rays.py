"""Paper 2's eight-direction intensity search, which proposes where to look for seeds."""

import cv2
import numpy as np

from rbkeras.core.geometry import (
    VIEW_SIZE,
    Array,
    View,
    above,
    all_filled,
    equal_area_circle,
)

SECTOR_DEG = 45.0
_DIRECTIONS = np.arange(8) * np.pi / 4
_REACH_PX = 2 * VIEW_SIZE[0]


def seed_regions(view: View, tumor: Array, side_px: int, width_deg: float = SECTOR_DEG) -> list[tuple[int, int]]:
    """The top left corners of the squares that hold a stretch brighter than the darkest direction's mean.

    The paper looks along eight thin rays; here each is as wide as its sector, since seeds lie between them.
    """
    centre = equal_area_circle(tumor).xy if tumor.any() else view.field.xy
    grey = cv2.cvtColor(view.rgb, cv2.COLOR_RGB2GRAY)
    free = view.retina & ~tumor
    rays = (centre + np.arange(_REACH_PX)[:, None] * _towards(_DIRECTIONS)[:, None]).astype(np.float32)
    levels, counted = (cv2.remap(image, rays[..., 0], rays[..., 1], cv2.INTER_NEAREST) for image in (grey, free))
    means = [ray[on > 0].mean() for ray, on in zip(levels, counted, strict=True) if on.any()]
    bright = above(grey, min(means, default=0)) & free
    if width_deg < SECTOR_DEG:
        half = np.radians(width_deg / 2) * np.array([-1, 1])
        wedges = [[centre, *(centre + _REACH_PX * _towards(angle + half))] for angle in _DIRECTIONS]
        bright &= all_filled(wedges, VIEW_SIZE)
    return [
        (left, top)
        for top in range(0, VIEW_SIZE[1], side_px)
        for left in range(0, VIEW_SIZE[0], side_px)
        if cv2.countNonZero(bright[top : top + side_px, left : left + side_px])
    ]


def _towards(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles)])
