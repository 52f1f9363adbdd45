"""Random textures and shapes. Textures are cut from a small bank, which is what keeps drawing fast."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array

_BANK_PX = 768
Shape2D = tuple[int, ...]


@cache
def _noise_bank(level: int) -> Array:
    cells = max(3, round(_BANK_PX / 2 ** (level / 2)))
    coarse = np.random.default_rng(level).standard_normal((cells, cells), np.float32)
    smooth = cv2.resize(cv2.GaussianBlur(coarse, (0, 0), 0.7), (_BANK_PX, _BANK_PX), interpolation=cv2.INTER_CUBIC)
    return np.asarray((smooth - smooth.mean()) / smooth.std())


@cache
def _lump_bank(level: int) -> Array:
    size = 2 ** (level / 2)
    centres = np.random.default_rng(level).random((_BANK_PX, _BANK_PX)) < 1 / size**2
    distance = cv2.distanceTransform((~centres).astype(np.uint8), cv2.DIST_L2, 5) / np.float32(size)
    return np.asarray(np.clip(1 - distance**2 * 1.6, -0.5, 1))


def _cut(bank: Array, rng: Generator, shape: Shape2D) -> Array:
    height, width = shape[:2]
    if max(height, width) >= _BANK_PX:
        return cv2.resize(bank, (width, height))
    top, left = rng.integers(_BANK_PX - height), rng.integers(_BANK_PX - width)
    return bank[top : top + height, left : left + width]


def _level(size_px: float) -> int:
    return int(np.clip(round(2 * np.log2(max(size_px, 1.0))), 0, 14))


def noise(rng: Generator, shape: Shape2D, size_px: float) -> Array:
    """Zero mean and unit deviation, with blobs about twice this size."""
    return _cut(_noise_bank(_level(size_px)), rng, shape)


def fractal(rng: Generator, shape: Shape2D, size_px: float, roughness: float = 0.5) -> Array:
    coarse, middle, fine = (noise(rng, shape, size_px / 2.8**octave) for octave in range(3))
    return coarse + roughness * middle + roughness**2 * fine


def lumps(rng: Generator, shape: Shape2D, size_px: float) -> Array:
    """Cottage cheese: 1 on each lump, falling to about 0 in the creases."""
    return _cut(_lump_bank(max(3, _level(size_px))), rng, shape)


def ramp(values: Array, low: float, high: float) -> Array:
    """0 below `low`, 1 above `high`, or the other way round if `high` is the lower."""
    return np.clip((values - np.float32(low)) * np.float32(1 / (high - low)), 0, 1)


def blur(image: Array, sigma_px: float) -> Array:
    if sigma_px < 3:
        return cv2.GaussianBlur(image, (0, 0), max(sigma_px, 0.3))
    width = int(sigma_px * 2.45) | 1
    return cv2.blur(cv2.blur(image, (width, width)), (width, width))


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def any_turn(rng: Generator, zoom: float) -> Array:
    """The 2x2 matrix of a random rotation, mirrored half of the time."""
    return np.asarray(cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), zoom)[:, :2] * [rng.choice([-1, 1]), 1])


def tint(rng: Generator, *colours: tuple[int, int, int]) -> Array:
    """A colour between two of these."""
    first, second = np.array(colours, np.float32)[rng.integers(len(colours), size=2)]
    return ((first + rng.random() * (second - first)) * rng.uniform(0.95, 1.05, 3)).astype(np.float32)


def wander(rng: Generator, start: Array, heading: float, length_px: float, twist: float, step_px: float = 4) -> Array:
    """The points of a winding path."""
    steps = max(3, int(length_px / step_px))
    wiggle = np.convolve(rng.normal(0, twist, steps + 2), [0.5, 1, 0.5], "valid")
    angles = heading + wiggle + np.cumsum(rng.normal(0, twist * 0.3, steps))
    return start + np.cumsum(step_px * np.column_stack([np.cos(angles), np.sin(angles)]), axis=0)


def stroke(ink: Array, path: Array, width_px: float) -> None:
    level = int(255 * min(1.0, width_px))
    cv2.polylines(ink, [np.round(path * 8).astype(np.int32)], False, level, max(1, int(width_px)), cv2.LINE_AA, 3)


def branch(rng: Generator, ink: Array, path: Array, width_px: float, twist: float, depth: int = 2) -> None:
    """A vessel along a path, with side branches that get thinner."""
    half = len(path) // 2
    stroke(ink, path[: half + 1], width_px)
    stroke(ink, path[half:], width_px * 0.7)
    for at in rng.integers(1, len(path), size=2 if depth else 0):
        along = path[at] - path[at - 1]
        heading = np.arctan2(along[1], along[0]) + rng.choice([-1, 1]) * rng.uniform(0.4, 1.1)
        length = np.linalg.norm(path[-1] - path[0]) * rng.uniform(0.3, 0.6)
        branch(rng, ink, wander(rng, path[at], heading, length, twist), width_px * 0.65, twist, depth - 1)
