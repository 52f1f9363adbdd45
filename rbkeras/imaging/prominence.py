"""How clearly a speck stands out from the retina around it."""

import cv2
import numpy as np

from rbkeras.core.geometry import Array

_AROUND_PX, _CORE_PX = 14, 3
# What about nineteen in twenty labelled seeds reach: grey levels, and multiples of the retina's own grain.
_FAINTEST_STEP, _FAINTEST_RATIO = 14.0, 3.8


def prominence(rgb: Array, spot: Array) -> float:
    """1 for the faintest speck that counts as a seed, in a picture at the view's scale."""
    x, y = np.clip(np.round(spot), 0, np.array(rgb.shape[1::-1]) - 1).astype(int).tolist()
    left, top = max(0, x - _AROUND_PX), max(0, y - _AROUND_PX)
    window = rgb[top : y + _AROUND_PX + 1, left : x + _AROUND_PX + 1]
    grey = cv2.GaussianBlur(cv2.transform(window.astype(np.float32), np.array([[0.4, 0.6, 0]])), (0, 0), 0.8)
    x, y, ground = x - left, y - top, np.median(grey)
    step = grey[max(0, y - _CORE_PX) : y + _CORE_PX + 1, max(0, x - _CORE_PX) : x + _CORE_PX + 1].max() - ground
    grain = np.median(np.abs(grey - ground)) + 1
    return max(0.0, float(min(step / _FAINTEST_STEP, step / grain / _FAINTEST_RATIO)))
