"""Telling a change in a tumor from a change in how it was outlined."""

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, filled, outlines, resized, round_kernel
from rbkeras.vision.texture import texture_of

_SAME_TEXTURE = 0.3  # correlation
_SQUARE_PX = 41
_ALIKE = 0.4
_SAME_LEVEL = 0.35  # of the way from the retina's brightness to the tumor's


def reconcile(old: Array, new: Array, before: Array, after: Array, field: Circle) -> tuple[Array, bool]:
    """The later outline, less its departures from the earlier one where the two pictures show the same tissue.

    With it comes whether the tumor and its surroundings look alike in both.
    All is in the earlier view, to which `new` and `after` have been aligned.
    """
    was, now = filled(old, VIEW_SIZE), filled(new, VIEW_SIZE)
    around = cv2.dilate(was | now, round_kernel(31)) & ~(was | now)
    details = [resized(texture_of(rgb, field).detail, VIEW_SIZE) for rgb in (before, after)]
    levels = [_level(rgb, was & now, around) for rgb in (before, after)]

    # Judged in small squares, as one departure may hold both real change and a slip of the outline.
    def nearby(image: Array) -> Array:
        return cv2.blur(image, (_SQUARE_PX, _SQUARE_PX))

    first, second = details
    correlation = nearby(first * second) / np.sqrt(np.maximum(nearby(first**2) * nearby(second**2), 1e-6))
    same = (correlation > _SAME_TEXTURE) & (np.abs(nearby(levels[0] - levels[1])) < _SAME_LEVEL)
    settled = np.where(same, was, now)
    found = outlines(cv2.morphologyEx(settled, cv2.MORPH_OPEN, round_kernel(5)))
    alike = _correlation(*(detail[(was | now | around) > 0] for detail in details)) > _ALIKE
    return found[0].astype(np.float32) if found else new, alike


def _correlation(first: Array, second: Array) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))


def _level(rgb: Array, tumor: Array, around: Array) -> Array:
    """0 at the brightness of the retina around, and 1 at the tumor's."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    high, low = (cv2.mean(grey, where & cv2.compare(grey, 4, cv2.CMP_GT))[0] for where in (tumor, around))
    return (grey - np.float32(low)) / np.float32(max(high - low, 10))
