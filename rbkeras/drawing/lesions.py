"""What comes with a tumor: seeds, clouds of seeds, and blood."""

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array, Circle
from rbkeras.drawing.scars import SCLERA
from rbkeras.drawing.scene import Kind, Scene
from rbkeras.drawing.texture import blur, fractal, log_uniform, noise, ramp, tint
from rbkeras.drawing.tumors import lit

_FLUFF = ((235, 230, 195), (200, 205, 165), (250, 240, 220), (220, 200, 140))


def cloud(rng: Generator, scene: Scene, centre: Array, radius_px: float) -> None:
    """Diffuse vitreous seeding: cotton wool, or dust."""
    patch = scene.patch(centre, radius_px * 1.6)
    mm = scene.px_per_mm
    distance = patch.blob(rng, radius_px, rng.uniform(0.1, 0.25))
    behind = patch.kinds == Kind.TUMOR  # a tumor shows through the cloud that it sheds
    inside = ramp(distance, 1.12, 0.85) * (1 - 0.75 * blur(behind.astype(np.float32), 0.15 * mm))
    colour = lit(rng, patch, tint(rng, *_FLUFF), 1.15, 2.4)
    woolly = rng.random() < 0.87
    if woolly:
        wool = fractal(rng, patch.shape, mm * rng.uniform(0.8, 3.0), rng.uniform(0.25, 0.6))
        patch.rgb[:] = cv2.blendLinear(blur(patch.rgb, 0.25 * mm), patch.rgb, inside, 1 - inside)
        patch.absorb((0.55, 0.65, 0.65), inside * ~behind * rng.random())  # it also shades the retina behind it
        patch.paint(colour, inside * (0.25 + 0.7 * ramp(wool, rng.uniform(-2, -0.5), 1.0)), 1 + 0.06 * wool)
    if not woolly or rng.random() < 0.5:
        dust = ramp(noise(rng, patch.shape, mm * rng.uniform(0.05, 0.13)), rng.uniform(0.7, 1.4), 2.6)
        patch.paint(colour * 1.2, inside * (0.08 + 0.7 * dust))
    hidden = woolly | (patch.kinds == Kind.RETINA)
    patch.mark((distance < 1) & hidden & ~behind, Kind.SEED_CLOUD)


def seed(rng: Generator, scene: Scene, centre: Array, label: str) -> None:
    """A vitreous seed floats out of focus; a subretinal one is sharp, flat and yellower."""
    floats = label == "vitreous_seed"
    radius_px = max(1.2, scene.px_per_mm * log_uniform(rng, 0.045, 0.24 if rng.random() < 0.3 else 0.11))
    patch = scene.patch(centre, radius_px * 2.5 + 3)
    softness = rng.uniform(0.45, 0.9) if floats else max(0.15, 0.7 / radius_px)
    alpha = ramp(patch.blob(rng, radius_px, 0.1 if floats else 0.2), 1 + softness, 1 - softness)
    colour = lit(rng, patch, tint(rng, *(_FLUFF if floats else SCLERA)), 1.25, 2.6)
    patch.paint(colour, alpha * rng.uniform(0.4, 1))
    scene.seeds.append((label, Circle.around(centre, 2 * radius_px)))


def bleed(rng: Generator, scene: Scene, centre: Array, radius_px: float) -> None:
    patch = scene.patch(centre, radius_px * 1.8 + 3)
    distance = patch.blob(rng, radius_px, rng.uniform(0.04, 0.25))
    if rng.random() < 0.25:  # blood settles under a level top
        distance = np.maximum(distance, 1 - (patch.y / np.float32(radius_px) + rng.uniform(0, 0.5)))
    softness = max(1 / radius_px, log_uniform(rng, 0.04, 0.3))
    inside = ramp(distance, 1 + softness, 1 - softness)
    red = min(245.0, patch.ground()[0] * rng.uniform(0.6, 1.25))
    colour = np.array([red, red * rng.uniform(0.1, 0.3), red * rng.uniform(0.02, 0.18)], np.float32)
    patch.paint(colour, inside * rng.uniform(0.7, 1), 1 + 0.04 * noise(rng, patch.shape, radius_px * 0.4))
    hides = radius_px > 1.5 * scene.px_per_mm  # a spot of blood on a tumor is still tumor
    patch.mark((distance < 1) & (hides | (patch.kinds != Kind.TUMOR)), Kind.HEMORRHAGE)
