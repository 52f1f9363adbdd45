"""Finding a tumor's own edge and pattern again in another picture, perhaps at another size."""

from dataclasses import dataclass

import cv2
import numpy as np

from rbkeras.core.geometry import Array, resized, round_kernel
from rbkeras.imaging.texture import FINE, STEP

_MARGIN = round_kernel(7)  # so that the edge counts


def _stretch(factor: float, degrees: float) -> Array:
    along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    return np.asarray(np.eye(2) + (factor - 1) * np.outer(along, along))


_FIRST_TRIES = (
    *(np.eye(2) * 1.07**step for step in range(-8, 9)),
    *(_stretch(factor, degrees) for factor in (0.7, 0.83, 1.2, 1.42, 1.65) for degrees in range(0, 180, 30)),
)
_NUDGES = tuple(_stretch(factor, degrees) for factor in (0.96, 1.04) for degrees in range(0, 180, 45))


@dataclass(frozen=True, eq=False)
class Match:
    """`matrix` takes the pattern's points in the view to where the other picture shows them."""

    matrix: Array
    correlation: float

    @property
    def zoom(self) -> float:
        """The root of the change in area."""
        return float(np.sqrt(np.linalg.det(self.matrix[:, :2])))

    def reversed(self) -> "Match":
        return Match(cv2.invertAffineTransform(self.matrix), self.correlation)

    def __call__(self, points: Array) -> Array:
        return np.asarray(points @ self.matrix[:, :2].T + self.matrix[:, 2], np.float32)


class Pattern:
    """What a mask holds of one texture's detail, to be looked for in another that has been aligned to it."""

    def __init__(self, mask: Array, own: Array, other: Array, other_lit: Array, reach_px: float) -> None:
        region = cv2.dilate(resized(mask, FINE), _MARGIN) > 0
        left, top, width, height = cv2.boundingRect(region.astype(np.uint8))
        window = np.s_[top : top + max(height, 1), left : left + max(width, 1)]
        self._inside = region[window].astype(np.float32)
        self._pattern = own[window] * self._inside
        self._middle = np.array([left, top]) + (np.array(self._inside.shape[::-1]) - 1) / 2
        self._other, self._reach = cv2.merge([other, (other_lit > 0).astype(np.float32)]), round(reach_px / STEP)

    def unchanged(self) -> Match:
        return self._placed(np.eye(2))

    def best(self) -> Match:
        best = max(map(self._placed, _FIRST_TRIES), key=lambda match: match.correlation)
        for _ in range(3):
            nudged = (self._placed(nudge @ best.matrix[:, :2]) for nudge in _NUDGES)
            best = max((best, *nudged), key=lambda match: match.correlation)
        return best

    def _placed(self, linear: Array) -> Match:
        size = np.array(self._inside.shape[::-1]) + 2 * self._reach
        matrix = np.column_stack([linear, self._middle - linear @ (size - 1) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        other, lit = cv2.split(cv2.warpAffine(self._other, matrix, size.tolist(), flags=flags))
        own_energy = (self._pattern**2).sum()
        if lit.min() < 1:  # only what both pictures show counts, but a small part of the pattern proves little
            own_energy = np.maximum(cv2.matchTemplate(lit, self._pattern**2, cv2.TM_CCORR), 0.6 * own_energy)
        energy = cv2.matchTemplate(other**2, self._inside, cv2.TM_CCORR) * own_energy
        scores = cv2.matchTemplate(other, self._pattern, cv2.TM_CCORR) / np.sqrt(np.maximum(energy, 1.0))
        _, score, _, place = cv2.minMaxLoc(scores)
        start = (self._middle + 0.5) * STEP - 0.5
        end = start + linear @ (np.array(place) - self._reach) * STEP
        return Match(np.column_stack([linear, end - linear @ start]), float(score))
