"""A real tumor made larger, or given a nodule, to see whether a change is noticed."""

import cv2
import numpy as np

from rbkeras.core.geometry import Array, brightest, filled, square_kernel


def pasted(rgb: Array, source: Array, outline: Array, linear: Array, centre: Array | None = None) -> Array:
    """The picture, with what an outline holds of `source` stretched about its middle and laid over it."""
    size, middle = rgb.shape[1::-1], (outline.min(0) + outline.max(0)) / 2
    matrix = np.column_stack([linear, (middle if centre is None else centre) - linear @ middle])
    cover = cv2.warpAffine(cv2.dilate(filled(outline, source.shape[1::-1]), square_kernel(5)), matrix, size)
    alpha = (cv2.GaussianBlur(cover, (0, 0), 1.5) / 255 * (brightest(rgb) > 8))[..., None]
    return np.asarray(rgb * (1 - alpha) + cv2.warpAffine(source, matrix, size, flags=cv2.INTER_CUBIC) * alpha, np.uint8)


def widening(outline: Array, factor: float) -> Array:
    """The stretch across an outline's long axis."""
    across = np.linalg.svd(outline - outline.mean(0))[2][1]
    return np.asarray(np.eye(2) + (factor - 1) * np.outer(across, across))
