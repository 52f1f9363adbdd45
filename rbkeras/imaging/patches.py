"""The bright patches that the mixture cuts out of a view, each with the measurements that tell a tumor from glare."""

from collections.abc import Sequence

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, View, above, resized, round_kernel, square_kernel
from rbkeras.core.settings import DISC_MM
from rbkeras.imaging.mixture import clusters_of_levels, fit_histogram, histogram
from rbkeras.imaging.regions import Blob, blobs

SIZE = (320, 240)
MEASUREMENTS = (
    *("edge", "weakest edge", "strongest edge", "size", "distance from a disc's size", "roundness", "solidity"),
    *("outline on the rim", "area on the rim", "from the centre", "grain", "grain around", "spread"),
    *("red step", "green step", "blue step", "over the median", "green", "blue", "edge beside the best"),
)
_DIMMEST = 0.85  # of the median brightness; darker clusters are never suspect
_MIN_AREA_PX, _AROUND_PX = 30, 6


def field_grey(view: View) -> tuple[Array, Array]:
    """The view in grey, and the retina in it less its rim."""
    grey = resized(cv2.cvtColor(view.rgb, cv2.COLOR_RGB2GRAY), SIZE)
    return grey, above(resized(view.retina, SIZE), 254) & above(grey, 3)


def tidied(mask: Array) -> Array:
    return cv2.morphologyEx(cv2.medianBlur(mask, 5), cv2.MORPH_CLOSE, round_kernel(7))


def bright_patches(view: View, references: Sequence[Array], field_mm: float) -> tuple[list[Blob], Array]:
    """The patches at SIZE, which nest, and a row of measurements for each. `references` are histograms."""
    grey, retina = field_grey(view)
    own = histogram(grey[retina > 0])
    level = _median(own)
    # References show how far healthy retina strays from its median. Their exposure is their own, so it is matched.
    counts = sum((_rescaled(counts, level / _median(counts)) for counts in references), own.astype(float))
    mixture = fit_histogram(counts)
    borders = np.flatnonzero(np.diff(mixture.means_[clusters_of_levels(mixture), 0]) > 0)
    bounds = np.union1d(borders, mixture.means_.astype(int))
    ruler = _Ruler(view, grey, retina, level, field_mm)
    patches = [
        blob
        for bound in bounds[bounds > level * _DIMMEST]
        for blob in blobs(cv2.morphologyEx(tidied(above(grey, int(bound)) & retina), cv2.MORPH_OPEN, round_kernel(5)))
        if blob.area_px >= _MIN_AREA_PX and not ruler.is_disc(blob)
    ]
    rows = np.reshape([ruler.measure(patch) for patch in patches], (-1, len(MEASUREMENTS) - 1))
    return patches, np.column_stack([rows, rows[:, 0] - rows[:, 0].max(initial=-np.inf)])


class _Ruler:
    """Brightness is taken in logarithms, so that no measurement depends on the exposure."""

    def __init__(self, view: View, grey: Array, retina: Array, level: float, field_mm: float) -> None:
        self._retina, self._inner = retina, cv2.erode(retina, square_kernel(11), borderValue=0)
        self._field, self._level = view.field.resized(SIZE[0] / VIEW_SIZE[0]), np.log(level + 20)
        self._disc_px = DISC_MM / field_mm * self._field.diameter_px
        self._colours = np.log(resized(view.rgb, SIZE) + np.float32(20))
        self._grey = np.log(grey + np.float32(20))
        smooth = cv2.GaussianBlur(self._grey, (0, 0), 1.5)
        self._edges = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8), cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8))
        self._grain = cv2.absdiff(self._grey, smooth)

    def is_disc(self, patch: Blob) -> bool:
        """Of a disc's size, and round."""
        diameter_px = 2 * np.sqrt(patch.area_px / np.pi)
        is_round = diameter_px > 0.72 * 2 * cv2.minEnclosingCircle(patch.border)[1]
        return bool(is_round and 0.6 < diameter_px / self._disc_px < 1.35)

    def measure(self, patch: Blob) -> list[float]:
        window = tuple(slice(max(0, side.start - _AROUND_PX), side.stop + _AROUND_PX) for side in patch.window)
        inner, inside = self._inner[window], np.zeros_like(self._inner[window])
        cv2.fillPoly(inside, [patch.border], 255, offset=(-window[1].start, -window[0].start))
        line = inside & ~cv2.erode(inside, square_kernel(3), borderValue=0)
        around = cv2.dilate(inside, square_kernel(2 * _AROUND_PX + 1)) & ~inside & self._retina[window]
        edges = np.sort(self._edges[window][(line & inner) > 0])
        quartiles = edges[np.array([2, 1, 3]) * len(edges) // 4] if len(edges) else np.zeros(3)
        area_px, (centre, radius_px) = cv2.countNonZero(inside), cv2.minEnclosingCircle(patch.border)
        size = np.log(2 * np.sqrt(area_px / np.pi) / self._disc_px)
        red, green, blue, _ = own = np.array(cv2.mean(self._colours[window], inside))
        ground = np.array(cv2.mean(self._colours[window], around)) if cv2.hasNonZero(around) else own
        brightness, spread = (value.item() for value in cv2.meanStdDev(self._grey[window], mask=inside))
        grains = [cv2.mean(self._grain[window], where & inner)[0] for where in (inside, around)]
        return [
            *np.log(quartiles + 0.002),
            size,
            min(abs(size), 0.7),
            area_px / (np.pi * radius_px**2),
            area_px / (cv2.contourArea(cv2.convexHull(patch.border)) + 1),
            1 - len(edges) / cv2.countNonZero(line),
            1 - cv2.mean(inner, inside)[0] / 255,
            np.linalg.norm(centre - self._field.xy) / self._field.radius_px,
            *np.log(np.add(grains, 0.002)),
            spread,
            *(own - ground)[:3],
            brightness - self._level,
            green - red,
            blue - red,
        ]


def _median(counts: Array) -> float:
    return max(1.0, float(np.searchsorted(np.cumsum(counts), counts.sum() / 2)))


def _rescaled(counts: Array, gain: float) -> Array:
    return np.diff(np.interp(np.arange(257) / gain, np.arange(257), np.concatenate([[0], np.cumsum(counts)])))
