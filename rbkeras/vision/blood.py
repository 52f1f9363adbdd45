"""OpenCV's part in finding vessels and blood: it holds the networks' maps to what the pixels show."""

import cv2
import numpy as np

from rbkeras.core.geometry import Array, View, square_kernel
from rbkeras.vision.regions import Blob, keep

_MIN_VESSEL_PX = 16
_MAX_VESSEL_PX = 19  # across
_MIN_SPOT_PX = 6


def sharpened(chance: Array) -> Array:
    """An unsharp mask lifts faint vessels out of the map, and parts those that run side by side."""
    return cv2.addWeighted(chance, 3, cv2.GaussianBlur(chance, (0, 0), 1.5), -2, 0)


def trace_vessels(likely: Array, sure: Array) -> Array:
    """A faint stretch counts where it joins a clear one; a dot is no vessel, and nor is a broad patch."""
    likely = likely & ~cv2.morphologyEx(likely, cv2.MORPH_OPEN, square_kernel(_MAX_VESSEL_PX))
    return keep(likely, lambda blob: max(blob.pixels.shape) >= _MIN_VESSEL_PX and blob.peak(sure) > 0)


def confirm_blood(candidates: Array, view: View) -> Array:
    """Blood is redder than what lies around it. Pigment and shadow are only darker."""

    def redness(window: tuple[slice, slice], where: Array) -> float:
        red, green, *_ = cv2.mean(view.rgb[window], where)
        return red / (green + 1)

    def is_blood(blob: Blob) -> bool:
        rows, columns = blob.window
        around = (slice(max(0, rows.start - 12), rows.stop + 12), slice(max(0, columns.start - 12), columns.stop + 12))
        ground = view.retina[around] & ~candidates[around]
        # Thick blood is deep red, so a broad patch that is only a little redder is a fold or a shadow.
        needed = float(np.interp(blob.area_px / view.px_per_mm**2, (2, 8), (1.03, 1.2)))
        return blob.area_px >= _MIN_SPOT_PX and redness(blob.window, blob.pixels) > needed * redness(around, ground)

    return keep(candidates, is_blood)
