"""Draft tumor masks from the mixture alone: paper 1's method, and ours."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, View, above, resized, round_kernel, square_kernel
from rbkeras.core.labels import Shape
from rbkeras.core.networks import INPUT_SIZES
from rbkeras.core.settings import DISC_MM
from rbkeras.imaging.mixture import clusters_of_levels, fit_histogram, histogram
from rbkeras.imaging.regions import Blob, blobs, simplified

Method = Literal["default", "paper"]
REFERENCES = 3
_SIZE = (320, 240)
_DIMMEST = 0.85  # of the median brightness; darker clusters are never suspect
_WEAKEST = 0.45  # of the clearest outline in the photo
_MIN_EDGE = 0.006  # the median step in log brightness, a pixel, along a lesion's outline
_MIN_AREA_PX = 30


def draft_shapes(view: View, references: Sequence[Array], method: Method, field_mm: float) -> tuple[Array, list[Shape]]:
    """The draft as a mask and as shapes, in pixels of the photo."""
    placement = view.placement
    if method == "default":
        mask = draft(view, references, field_mm)
        polygons = [placement.to_photo(simplified(blob.border)) for blob in blobs(mask)]
        return placement.mask_to_photo(mask), [Shape("tumor", "polygon", polygon) for polygon in polygons]
    # The paper's regions have holes, which a polygon cannot hold.
    mask = paper_draft(placement.image_to_photo(view.rgb), references)
    corners = [(blob, np.reshape(blob.box("", 0).corners - (0, 0, 1, 1), (2, 2))) for blob in blobs(mask)]
    return mask, [Shape("tumor", "mask", points, blob.pixels) for blob, points in corners]


def reference_histogram(view: View, method: Method) -> Array:
    if method == "paper":
        return histogram(paper_grey(view.placement.image_to_photo(view.rgb)))
    grey, retina = field_grey(view)
    return histogram(grey[retina > 0])


def paper_grey(rgb: Array) -> Array:
    return resized(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), INPUT_SIZES["paper"])


def paper_draft(rgb: Array, references: Sequence[Array]) -> Array:
    """To the letter, at the photo's size: every cluster but the largest is suspect. `references` are histograms."""
    grey = paper_grey(rgb)
    counts = sum(references, histogram(grey))
    clusters = clusters_of_levels(fit_histogram(counts))
    suspect = np.where(clusters != np.bincount(clusters, counts).argmax(), 255, 0).astype(np.uint8)
    return above(resized(_tidied(cv2.LUT(grey, suspect)), (rgb.shape[1], rgb.shape[0])), 127)


def field_grey(view: View) -> tuple[Array, Array]:
    """The view in grey, and the retina in it less its rim."""
    grey = resized(cv2.cvtColor(view.rgb, cv2.COLOR_RGB2GRAY), _SIZE)
    return grey, above(resized(view.retina, _SIZE), 254) & above(grey, 3)


def draft(view: View, references: Sequence[Array], field_mm: float) -> Array:
    """In the view. Each cluster's border and mean cut out regions; a lesion has a clear edge, and glare has none."""
    grey, retina = field_grey(view)
    own = histogram(grey[retina > 0])
    level = _median(own)
    # References show how far healthy retina strays from its median. Their exposure is their own, so it is matched.
    counts = sum((_rescaled(counts, level / _median(counts)) for counts in references), own.astype(float))
    mixture = fit_histogram(counts)
    borders = np.flatnonzero(np.diff(mixture.means_[clusters_of_levels(mixture), 0]) > 0)
    bounds = np.union1d(borders, mixture.means_.astype(int))

    smooth = cv2.GaussianBlur(np.log(grey.astype(np.float32) + 20), (0, 0), 1.5)
    edges = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8), cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8))
    inner = cv2.erode(retina, square_kernel(11), borderValue=0)
    disc_px = DISC_MM / field_mm * view.field.diameter_px * _SIZE[0] / VIEW_SIZE[0]
    scored = [
        (_edge_strength(blob, edges, inner), blob)
        for bound in bounds[bounds > level * _DIMMEST]
        for blob in blobs(cv2.morphologyEx(_tidied(above(grey, int(bound)) & retina), cv2.MORPH_OPEN, round_kernel(5)))
        if blob.area_px >= _MIN_AREA_PX
    ]
    mask = np.zeros_like(grey)
    best = 0.0
    # Regions nest, and the clearest of each nest stands for it. A little favour to size keeps a tumor's dim rim.
    for strength, blob in sorted(scored, key=lambda pair: -pair[0] * pair[1].area_px ** 0.3):
        if strength >= max(_MIN_EDGE, _WEAKEST * best) and not blob.peak(mask) and not _is_disc(blob, disc_px):
            best = max(best, strength)
            cv2.fillPoly(mask, [blob.border], 255)
    return above(resized(mask, VIEW_SIZE), 127) & view.retina


def _tidied(mask: Array) -> Array:
    return cv2.morphologyEx(cv2.medianBlur(mask, 5), cv2.MORPH_CLOSE, round_kernel(7))


def _median(counts: Array) -> float:
    return max(1.0, float(np.searchsorted(np.cumsum(counts), counts.sum() / 2)))


def _rescaled(counts: Array, gain: float) -> Array:
    return np.diff(np.interp(np.arange(257) / gain, np.arange(257), np.concatenate([[0], np.cumsum(counts)])))


def _edge_strength(blob: Blob, edges: Array, inner: Array) -> float:
    """0 for a region that is mostly the lens's rim."""
    line = np.zeros_like(inner)
    cv2.polylines(line, [blob.border], True, 255)
    along = edges[(line & inner) > 0]
    return float(np.median(along)) if len(along) and blob.mean(inner) > 100 else 0.0


def _is_disc(blob: Blob, disc_px: float) -> bool:
    """Of a disc's size, and round."""
    diameter = 2 * np.sqrt(blob.area_px / np.pi)
    return bool(0.6 < diameter / disc_px < 1.35 and diameter > 0.72 * 2 * cv2.minEnclosingCircle(blob.border)[1])
