"""Blood. As in paper 2, OpenCV holds the networks' maps to what the pixels show."""

import cv2

from rbkeras.core.geometry import Array, View
from rbkeras.core.thresholds import Thresholds
from rbkeras.imaging.regions import Blob, keep
from rbkeras.model.networks import Evidence, marked

_SMALLEST_SPOT_PX, _AROUND_PX = 6, 12


def find_blood(evidence: Evidence, view: View, thresholds: Thresholds) -> Array:
    """The refiner marks large bleeds, and the vessel network spots. Blood is redder than what lies around it."""
    candidates = marked(evidence.maps["hemorrhage"], 0.5, view)
    if evidence.fine_maps:
        candidates |= marked(evidence.fine_maps["hemorrhage"], thresholds.blood, view)

    def redness(window: tuple[slice, ...], where: Array) -> float:
        red, green, *_ = cv2.mean(view.rgb[window], where)
        return red / (green + 1)

    def is_blood(blob: Blob) -> bool:
        around = tuple(slice(max(0, side.start - _AROUND_PX), side.stop + _AROUND_PX) for side in blob.window)
        ground = view.retina[around] & ~candidates[around]
        return blob.area_px >= _SMALLEST_SPOT_PX and redness(blob.window, blob.pixels) > redness(around, ground)

    return keep(candidates, is_blood)
