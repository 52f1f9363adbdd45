"""The optic disc and the fovea, from the refiner's maps and the detector's boxes."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.findings import Box, Point
from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, View, equal_area_circle
from rbkeras.core.settings import DISC_MM, Thresholds
from rbkeras.vision.regions import Blob, blobs, edge_of


def find_disc(
    chance: Array, boxes: Sequence[Box] | None, view: View, limits: Thresholds
) -> tuple[Circle | None, list[Box]]:
    """The likeliest disc of a believable size, and its box."""
    top = float(chance.max())
    full = cv2.resize(chance, VIEW_SIZE, interpolation=cv2.INTER_CUBIC)
    expected_px = DISC_MM * view.px_per_mm

    def scored(blob: Blob) -> Box:
        own = blob.box("disc", blob.peak(full))
        support = own.score if boxes is None else max((b.score for b in boxes if b.overlap(own) > 0.2), default=0.0)
        return replace(own, score=min(1.0, 0.6 * own.score + 0.4 * support))

    # Half of its own height outlines a faint disc at the same size as a clear one.
    peaks = blobs(cv2.compare(full, max(0.1, top / 2), cv2.CMP_GT) & view.retina)
    sized = [(scored(blob), blob) for blob in peaks if 0.4 < 2 * np.sqrt(blob.area_px / np.pi) / expected_px < 3]
    if not sized:
        return None, [replace(box, score=0.4 * box.score) for box in boxes or ()][:1]
    box, blob = max(sized, key=lambda pair: pair[0].score)
    circle = equal_area_circle(blob.pixels)
    # Every millimetre rests on this diameter, so the detector's is averaged in where it is sure of the same disc.
    widths = [b.area**0.5 for b in boxes or () if b.score > 0.5 and b.overlap(box) > 0.35]
    diameter = 0.6 * circle.diameter_px + 0.4 * widths[0] if widths else circle.diameter_px
    disc = Circle(circle.x + box.left, circle.y + box.top, diameter)
    found = box.score >= limits.disc or (
        box.score >= limits.disc_at_edge and (disc.mask(VIEW_SIZE) & edge_of(view)).any()
    )
    return disc if found else None, [box]


def find_fovea(chance: Array, disc: Circle | None, hidden: Array, view: View, limits: Thresholds) -> Point | None:
    """The map's peak, near where the disc says that it must be, unless a lesion covers it."""
    zoom = VIEW_SIZE[0] / chance.shape[1]
    rows, columns = (np.ogrid[: chance.shape[0], : chance.shape[1]][axis] * zoom + zoom / 2 - 0.5 for axis in (0, 1))
    if disc:
        across, down = np.abs(columns - disc.x) / view.px_per_mm, np.abs(rows - disc.y) / view.px_per_mm
        chance = chance * ((across > 2.5) & (across < 7) & (down < 3))
    row, column = np.unravel_index(chance.argmax(), chance.shape)
    if chance[row, column] < limits.fovea:
        return None
    near = np.hypot(rows - rows[row, 0], columns - columns[0, column]) < 1.5 * view.px_per_mm
    weights = np.maximum(chance - chance[row, column] / 2, 0) * near
    x, y = (float((weights * axis).sum() / weights.sum()) for axis in (columns, rows))
    return None if hidden[int(y), int(x)] or not view.retina[int(y), int(x)] else Point(x, y)
