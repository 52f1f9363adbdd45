"""Draft tumor masks from the mixture alone: paper 1's method, and ours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from scipy.special import expit

from rbkeras.core.geometry import VIEW_SIZE, Array, View, above, resized
from rbkeras.core.labels import Shape
from rbkeras.core.networks import INPUT_SIZES
from rbkeras.imaging.mixture import clusters_of_levels, fit_histogram, histogram
from rbkeras.imaging.patches import SIZE, bright_patches, field_grey, tidied
from rbkeras.imaging.regions import Blob, blobs, simplified

Method = Literal["default", "paper"]
REFERENCES = 3


@dataclass(frozen=True)
class PatchJudge:
    """A logistic regression on a patch's measurements and their products. `tools/fit_drafts.py` fits it."""

    means: Sequence[float]
    deviations: Sequence[float]
    weights: Sequence[float] = ()
    bias: float = 0.0
    level: float = 0.5

    def terms(self, rows: Array) -> Array:
        standard = np.clip((rows - self.means) / self.deviations, -3, 3)
        first, second = np.triu_indices(len(self.means))
        return np.hstack([standard, 0.3 * standard[:, first] * standard[:, second]])

    def scores(self, rows: Array) -> Array:
        return np.asarray(expit(self.terms(rows) @ self.weights + self.bias))


def draft_shapes(
    view: View, references: Sequence[Array], method: Method, field_mm: float, judge: PatchJudge
) -> tuple[Array, list[Shape]]:
    """The draft as a mask and as shapes, in pixels of the photo."""
    placement = view.placement
    if method == "default":
        mask = draft(view, references, field_mm, judge)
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
    return above(resized(tidied(cv2.LUT(grey, suspect)), (rgb.shape[1], rgb.shape[0])), 127)


def draft(view: View, references: Sequence[Array], field_mm: float, judge: PatchJudge) -> Array:
    """In the view. Each cluster's border and mean cut out patches, and the judge keeps those like a tumor."""
    patches, rows = bright_patches(view, references, field_mm)
    return above(resized(best_patches(patches, judge.scores(rows), judge.level), VIEW_SIZE), 127) & view.retina


def best_patches(patches: Sequence[Blob], scores: Array, level: float) -> Array:
    """Patches nest, and the best of each nest stands for it."""
    mask = np.zeros(SIZE[::-1], np.uint8)
    for index in np.argsort(-scores):
        if scores[index] >= level and not patches[index].peak(mask):
            cv2.fillPoly(mask, [patches[index].border], 255)
    return mask
