"""Circles and ellipses through points on the rim of what is lit."""

import cv2
import numpy as np

from rbkeras.core.geometry import Array, square_kernel

_SIDE_PX = 320
_OVER_BLACK = (20, 50)  # levels on the field finder's log scale


def fit_circles(points: Array) -> Array:
    """Least-squares circles as x, y and radius, one for each set of points."""
    solved = _solve(np.concatenate([2 * points, np.ones_like(points[..., :1])], axis=2), (points**2).sum(2))
    return np.column_stack([solved[:, :2], np.sqrt(np.abs(solved[:, 2] + (solved[:, :2] ** 2).sum(1)))])


def voted_circle(points: Array, tolerance_px: float) -> tuple[Array, Array]:
    """The circle that most points lie on, and which those are. A tumor or a caption on the rim cannot pull it."""
    trials = fit_circles(points[_spread(len(points), 3)])
    misses = np.abs(np.linalg.norm(points - trials[:, None, :2], axis=2) - trials[:, 2:])
    best = np.minimum(misses, tolerance_px).sum(1).argmin()
    return trials[best], misses[best] < tolerance_px


def voted_aspect(points: Array) -> float | None:
    """Width over height of the upright ellipse that most points lie on."""
    scaled = (points - points.mean(0)) / np.ptp(points, axis=0).max()
    terms = np.column_stack([scaled**2, scaled])  # of a x² + b y² + c x + d y = 1
    samples = terms[_spread(len(points), 4)]
    trials = _solve(samples, np.ones(samples.shape[:2]))
    trials = trials[(trials[:, :2] > 0).all(1)]
    if not len(trials):
        return None
    misses = np.abs(trials @ terms.T - 1)
    on_rim = terms[misses[np.minimum(misses, 0.03).sum(1).argmin()] < 0.03]
    across, down = _solve(on_rim[None], np.ones((1, len(on_rim))))[0, :2]
    return float(np.sqrt(down / across)) if min(across, down) > 0 else None


def rim_points(light: Array) -> list[Array]:
    """For two levels of darkness, points on the hull of all that is lit, away from the picture's own edges."""
    step = max(1, round(max(light.shape) / _SIDE_PX))
    small, found = light[::step, ::step], []
    for level in _OVER_BLACK:
        lit = cv2.morphologyEx((small > int(small.min()) + level).astype(np.uint8), cv2.MORPH_OPEN, square_kernel(5))
        borders, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        points = max(borders, key=cv2.contourArea)[::3, 0] if borders else np.zeros((0, 2), int)
        points = points[((points > 1) & (points < np.array(small.shape[::-1]) - 2)).all(1)]
        found += [points.astype(float) * step] if len(points) >= 20 else []
    return found


def _spread(count: int, size: int) -> Array:
    """Sets of indices that lie far apart around a rim."""
    return (np.arange(0, count, 2)[:, None] + np.arange(size) * (count // (size + 1))) % count


def _solve(terms: Array, values: Array) -> Array:
    normal = terms.transpose(0, 2, 1)
    return np.linalg.solve(normal @ terms + 1e-6 * np.eye(terms.shape[2]), normal @ values[..., None])[..., 0]
