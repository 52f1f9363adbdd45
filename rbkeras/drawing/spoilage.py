"""What makes a photo useless, and pictures that are no fundus at all."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array
from rbkeras.drawing.scene import Scene
from rbkeras.drawing.texture import any_turn, blur, fractal, log_uniform, noise, ramp

# Public-domain and CC0 photos that scikit-image brings along.
_EVERYDAY = ("astronaut", "astronaut", "coffee", "coffee", "chelsea", "rocket", "camera", "brick", "grass")


def spoiled(rng: Generator, scene: Scene, magnification: float) -> Array:
    """The scene's picture with no retina to be seen: out of focus, behind a veil, too dark, or in glare."""
    lit = scene.retina.astype(np.float32) / 255

    def defocused(sigma_px: float) -> Array:
        return np.asarray(blur(scene.rgb * lit[..., None], sigma_px) / (blur(lit, sigma_px)[..., None] + 1e-3))

    how = rng.random()
    if how < 0.1:  # the rim is blurred too
        return blur(scene.rgb * lit[..., None], log_uniform(rng, 5, 25) * magnification)
    if how < 0.65:
        return defocused(log_uniform(rng, 4.5, 25) * magnification)
    if how < 0.85:
        veil = defocused(40) if rng.random() < 0.5 else np.exp(rng.normal(np.log((160, 140, 120)), 0.25))
        return np.asarray(veil + (defocused(rng.uniform(0.5, 4)) - veil) * rng.uniform(0, 0.13), np.float32)
    if how < 0.94:
        return scene.rgb * np.float32(rng.uniform(2, 13) / (cv2.mean(scene.rgb, scene.retina)[0] + 5))
    return np.maximum(
        scene.rgb, rng.uniform(225, 255, 3).astype(np.float32) * np.float32(scene.rgb.max() / 225 + 0.1) ** 0.2
    )


def no_fundus(rng: Generator, shape: tuple[int, ...]) -> Array:
    """Part of an everyday photo in other colours, or drawn clutter."""
    if rng.random() < 0.3:
        return _clutter(rng, shape)
    photo = _everyday_photo(_EVERYDAY[rng.integers(len(_EVERYDAY))])
    linear, size = any_turn(rng, log_uniform(rng, 0.7, 2)), np.array(shape[::-1])
    matrix = np.column_stack([linear, size / 2 - linear @ (rng.uniform(0.15, 0.85, 2) * photo.shape[1::-1])])
    rgb = cv2.warpAffine(photo, matrix, size.tolist(), borderMode=cv2.BORDER_REFLECT)
    order = rng.permutation(3) if rng.random() < 0.5 else np.arange(3)
    return np.asarray(rgb[..., order] * np.exp(rng.normal(0, 0.15, 3)), np.float32, order="C")


@cache
def _everyday_photo(name: str) -> Array:
    from skimage import data  # slow to import

    pixels = getattr(data, name)()
    return np.asarray(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3))


def _clutter(rng: Generator, shape: tuple[int, ...]) -> Array:
    """Flat shapes, stripes and textures in any colours, as in a room, a document or a screen."""
    height, width = shape
    grey = rng.uniform(0, 0.9)

    def colour() -> list[float]:
        return (grey * rng.uniform(0, 255) + (1 - grey) * rng.uniform(0, 255, 3)).tolist()

    rgb = np.full((height, width, 3), colour(), np.float32)
    reach = log_uniform(rng, 8, 90)
    for _ in range(int(np.clip(rng.uniform(1, 3) * height * width / reach**2, 6, 250))):
        corners = (rng.uniform(0, (width, height)) + rng.normal(0, 0.6 * reach, (4, 2))).astype(np.int32)
        first, second = corners[:2].tolist()
        kind = rng.random()
        if kind < 0.35:
            cv2.rectangle(rgb, first, second, colour(), -1)
        elif kind < 0.6:
            cv2.fillPoly(rgb, [corners], colour())
        elif kind < 0.8:
            cv2.line(rgb, first, second, colour(), int(rng.integers(1, 6)))
        else:
            cv2.ellipse(rgb, (first, rng.uniform(0.3, 1.5, 2) * reach, rng.uniform(0, 180)), colour(), -1)
    texture = fractal(rng, shape, log_uniform(rng, 3, 40), rng.uniform(0.4, 1)) * ramp(noise(rng, shape, 40), -1, 1)
    return blur(rgb * (1 + rng.uniform(0, 0.25) * texture[..., None]).astype(np.float32), log_uniform(rng, 0.4, 2))
