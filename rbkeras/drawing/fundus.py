"""A healthy eye drawn from nothing."""

import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array, Circle, Size
from rbkeras.core.settings import FIELD_MM
from rbkeras.drawing.scene import Kind, Scene
from rbkeras.drawing.texture import blur, branch, fractal, noise, ramp, tint

_FUNDI = ((170, 85, 45), (140, 75, 45), (190, 110, 60), (125, 90, 60), (180, 70, 35))


def healthy_eye(rng: Generator, size: Size, disc_mm: Array, fovea_mm: Array) -> Scene:
    """Positions are in mm from the centre of the field, which is cut off above and below."""
    width, height = size
    field = Circle((width - 1) / 2, (height - 1) / 2, width * 0.97)
    mm = field.diameter_px / FIELD_MM
    disc, fovea = field.xy + disc_mm * mm, field.xy + fovea_mm * mm
    scene = Scene(
        np.zeros((height, width, 3), np.float32), np.zeros((height, width), np.uint8), field.mask(size), mm, fovea
    )

    whole = scene.whole(field.xy)
    light = 1.05 - rng.uniform(0.1, 0.45) * whole.blob(rng, field.radius_px, 0.02) ** 2
    light += 0.03 * fractal(rng, whole.shape, 3 * mm, 0.4) + rng.uniform(0.003, 0.02) * noise(
        rng, whole.shape, 0.1 * mm
    )
    whole.paint(tint(rng, *_FUNDI), np.ones(whole.shape, np.float32), light)

    macula = scene.patch(fovea, 3 * mm)
    macula.absorb((0.8, 0.74, 0.74), np.exp(-(macula.blob(rng, 0.8 * mm, 0.02) ** 2)) * rng.uniform(0.5, 1))
    head = scene.patch(disc, 2 * mm)
    distance = head.blob(rng, 0.75 * mm, 0.015)
    colour = tint(rng, (250, 180, 110), (245, 205, 140), (235, 150, 95))
    head.paint(colour, ramp(distance, 1.1, 0.9), 1 + 0.14 * ramp(distance, 0.6, 0.1))
    head.mark(distance < 1, Kind.DISC)

    ink = np.zeros(whole.shape, np.uint8)
    towards = np.arctan2(*(fovea - disc)[::-1])
    for side in (-1, 1):
        for start, bend, length_mm in ((1.5, -1.5, 12), (1.3, -1.45, 10), (2.1, 0.1, 9), (2.7, 0.0, 8)):
            steps = np.linspace(0, 1, 40)
            angles = towards + side * (start + rng.normal(0, 0.1) + bend * (1 - np.exp(-2.8 * steps)))
            angles += np.convolve(rng.normal(0, 0.14, 42), [0.5, 1, 0.5], "valid")
            path = disc + np.cumsum(length_mm * mm / 40 * np.column_stack([np.cos(angles), np.sin(angles)]), axis=0)
            branch(rng, ink, np.vstack([disc, path]), mm * rng.uniform(0.05, 0.09), 0.15, depth=1)
    whole.absorb((0.84, 0.58, 0.58), blur(ink.astype(np.float32), 0.025 * mm) * (rng.uniform(0.55, 0.9) / 255))
    return scene


def any_healthy_eye(rng: Generator, size: Size) -> Scene:
    fovea = rng.uniform((-4, -3), (4, 3))
    return healthy_eye(rng, size, fovea + np.array([rng.choice([-4.3, 4.3]), rng.normal(-0.3, 0.4)]), fovea)
