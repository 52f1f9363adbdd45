"""The optic disc and the fovea, from the refiner's maps and the detector's boxes."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, Box, Circle, Point, View, above, equal_area_circle
from rbkeras.imaging.regions import Blob, blobs

_SAME_BOX = 0.2  # intersection over union


def find_disc(probability: Array, boxes: Sequence[Box] | None, view: View) -> tuple[Circle | None, Box | None]:
    """The likeliest disc, however unlikely, and its box with the two networks' mean score."""
    full = cv2.resize(probability, VIEW_SIZE, interpolation=cv2.INTER_CUBIC)

    def scored(blob: Blob) -> Box:
        own = blob.box("disc", min(1.0, blob.peak(full)))
        agreeing = [box.score for box in boxes or () if box.overlap(own) > _SAME_BOX]
        return own if boxes is None else replace(own, score=(own.score + max(agreeing, default=0.0)) / 2)

    # Half of its own height outlines a faint disc at the same size as a clear one.
    peaks = [(scored(blob), blob) for blob in blobs(above(full, max(0.05, float(probability.max()) / 2)) & view.retina)]
    if not peaks:
        return None, None
    box, blob = max(peaks, key=lambda pair: pair[0].score)
    circle = equal_area_circle(blob.pixels)
    return Circle(circle.x + box.left, circle.y + box.top, circle.diameter_px), box


def find_fovea(probability: Array, view: View) -> tuple[Point | None, float]:
    """The centre of the map's highest peak, and its height."""
    _, height, _, place = cv2.minMaxLoc(probability)
    _, regions = cv2.connectedComponents(above(probability, height / 2))
    weights = cv2.moments(np.where(regions == regions[place[::-1]], probability - height / 2, 0))
    if not weights["m00"]:
        return None, 0.0
    zoom = VIEW_SIZE[0] / probability.shape[1]
    x, y = ((weights[moment] / weights["m00"] + 0.5) * zoom - 0.5 for moment in ("m10", "m01"))
    return (Point(x, y), height) if view.retina[int(y), int(x)] else (None, 0.0)
