"""Knowing a photo again after it was recompressed, resized, relit, mirrored or turned."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import ArrayLike

from rbkeras.core.geometry import Array, View, resized

_RINGS, _INNER_RINGS, _ANGLES, _HARMONICS = 16, 6, 96, slice(3, 27)
LENGTH = _RINGS * (_HARMONICS.stop - _HARMONICS.start)
_REACH = 0.72  # of the field's radius, which is as far as a cut field goes in every direction
_NOISE = 0.05  # a strength that JPEG's blocks can give
_STEPS = 24  # of a stored byte, for one standard deviation
_SAME_PHOTO = 0.7  # correlation; docs/accuracy.md gives what copies and other photos reach
_AT_ONCE = 256


def signature_of(view: View) -> Array:
    """How strongly the brightness waves around each of some rings. Neither turning nor mirroring changes that."""
    grey = np.log(resized(cv2.cvtColor(view.rgb, cv2.COLOR_RGB2GRAY), (160, 120)) + np.float32(10))
    field, size = view.field.resized(0.25), (_INNER_RINGS + _RINGS, _ANGLES)
    flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    polar = cv2.warpPolar(cv2.GaussianBlur(grey, (0, 0), 1), size, (field.x, field.y), _REACH * field.radius_px, flags)
    strengths = np.log(np.abs(np.fft.rfft(polar[:, _INNER_RINGS:], axis=0))[_HARMONICS] + _NOISE)
    # What all photos share, that strength falls with frequency and varies with the radius, is taken out.
    strengths -= cv2.blur(strengths, (1, 5))
    strengths -= strengths.mean(1, keepdims=True)
    return np.asarray(np.clip(strengths.ravel() / (strengths.std() + 1e-3) * _STEPS, -127, 127), np.int8)


class Known:
    """A set of photos, by their signatures."""

    def __init__(self, signatures: ArrayLike) -> None:
        self._rows = _of_length_one(signatures)

    def copies(self, signatures: ArrayLike) -> Iterator[tuple[int, int]]:
        """For each pair that is one photo, its index among these signatures and its index in the set."""
        rows = _of_length_one(signatures)
        for start in range(0, len(rows), _AT_ONCE):
            for row, column in np.argwhere(rows[start : start + _AT_ONCE] @ self._rows.T > _SAME_PHOTO).tolist():
                yield start + row, column

    def holds(self, signature: Array) -> bool:
        """Without BLAS, whose threads would spin on every core after each photo."""
        return bool((np.einsum("ij,j->i", self._rows, _of_length_one(signature)[0]) > _SAME_PHOTO).any())


def _of_length_one(signatures: ArrayLike) -> Array:
    """So that their products are correlations."""
    rows = np.asarray(signatures, np.float32).reshape(-1, LENGTH)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6))
