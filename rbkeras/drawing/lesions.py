"""What comes with a tumor: scars, seeds, clouds of seeds, and blood."""

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array, Circle
from rbkeras.drawing.scene import Kind, Patch, Scene
from rbkeras.drawing.texture import blur, fractal, log_uniform, lumps, noise, ramp, stroke, tint, wander
from rbkeras.drawing.tumors import lit

_SCLERA = ((255, 240, 175), (245, 235, 205), (240, 200, 130), (215, 205, 150))
_ATROPHY = ((250, 175, 100), (240, 195, 125), (235, 160, 105))
_FLUFF = ((235, 230, 195), (200, 205, 165), (250, 240, 220), (220, 200, 140))


def scar(rng: Generator, scene: Scene, centre: Array, radius_px: float) -> None:
    """Flat bare sclera or thinned pigment, with dark clumps and the choroid's vessels showing."""
    patch = scene.patch(centre, radius_px * 1.8 + 4)
    mm = scene.px_per_mm
    distance = patch.blob(rng, radius_px, rng.uniform(0.05, 0.22))
    spots = lumps(rng, patch.shape, mm * rng.uniform(0.5, 1.2))
    distance += (0.6 - spots) * min(0.25, rng.uniform(0, 0.7) * mm / radius_px)
    softness = rng.uniform(1, 3) / radius_px
    inside = ramp(distance, 1 + softness, 1 - softness)
    bare = rng.random() < 0.65
    colour = lit(rng, patch, tint(rng, *(_SCLERA if bare else _ATROPHY)), *((1.4, 3.8) if bare else (1.25, 1.8)))
    shade = 1 + rng.uniform(0.01, 0.07) * fractal(rng, patch.shape, radius_px * 0.5, 0.6)
    if not bare:
        shade += rng.uniform(0.05, 0.14) * noise(rng, patch.shape, mm * 0.07)
    patch.paint(colour, inside * rng.uniform(0.7, 1.0), shade)

    style = rng.random()
    if style < 0.45:  # laser burns side by side, run together in places
        joints = ramp(spots, 0.55, -0.1) * ramp(noise(rng, patch.shape, radius_px * 0.5), -1, 0.7)
        patch.absorb((0.6, 0.55, 0.5), inside * joints * rng.uniform(0.3, 1))
    elif style < 0.75:
        _choroid(rng, patch, radius_px, inside)
    grain = fractal(rng, patch.shape, mm * log_uniform(rng, 0.12, 0.7), 0.75)
    rim = ramp(np.abs(distance - rng.uniform(0.85, 1.05)), 0.22, 0) * rng.uniform(0, 2.0)
    pigment = ramp(grain + rim - rng.uniform(0.3, 2.0), 0, rng.uniform(0.9, 2.2)) * ramp(distance, 1.2, 1.0)
    patch.absorb((0.5, 0.45, 0.38), pigment * log_uniform(rng, 0.25, 1))
    if rng.random() < 0.3:  # a hot burn heals with pigment in its middle, or as a dark halo
        where = (
            ramp(distance + 0.15 * grain, 0.65, 0.25) if rng.random() < 0.5 else ramp(np.abs(distance - 1.1), 0.2, 0)
        )
        patch.absorb((0.5, 0.46, 0.45), where * rng.uniform(0.25, 0.8))
    patch.rgb[:] = cv2.blendLinear(blur(patch.rgb, rng.uniform(0.4, 1.6)), patch.rgb, inside, 1 - inside)
    patch.mark(distance < 1, Kind.SCAR)


def burns(rng: Generator, scene: Scene, centre: Array, radius_px: float) -> None:
    """Round patches of smooth white sclera that have run together. Only seams and specks of pigment show it is flat."""
    patch = scene.patch(centre, radius_px * 1.7 + 4)
    mm = scene.px_per_mm
    nearest, second = patch.blob(rng, radius_px * 0.72, 0.07), np.full(patch.shape, 9, np.float32)
    for angle in rng.uniform(0, 2 * np.pi) + rng.normal(0, 1.3, rng.integers(1, 7)):
        shift = radius_px * rng.uniform(0.55, 0.95) * np.array([np.cos(angle), np.sin(angle)])
        burn = patch.blob(rng, radius_px * rng.uniform(0.2, 0.5), 0.09, shift)
        nearest, second = np.minimum(nearest, burn), np.minimum(second, np.maximum(nearest, burn))
    grain = fractal(rng, patch.shape, mm * rng.uniform(0.1, 0.3), 0.9)
    distance = nearest + grain * (rng.uniform(0.01, 0.05) * mm / radius_px)
    inside = ramp(distance, 1 + 2 / radius_px, 1 - 2 / radius_px)
    colour = lit(rng, patch, tint(rng, *_SCLERA), 1.6, 3.6)
    if rng.random() < 0.5:
        patch.absorb((1.4, 1.25, 1.0), ramp(distance, 1.5, 1.0) * ramp(grain, -1, 1.5) * rng.random())
    shade = 1 + rng.uniform(0.04, 0.15) * noise(rng, patch.shape, 2.5 * mm) + rng.uniform(0.005, 0.02) * grain
    patch.paint(colour, inside, shade)

    broken = ramp(noise(rng, patch.shape, mm * 0.7), -0.8, 0.8)
    seams = ramp(second - nearest + 0.03 * grain, rng.uniform(0.15, 0.4) * mm / radius_px, 0) * inside
    specks = ramp(grain + 1.6 * ramp(distance, 0.7, 1) + 2 * broken, rng.uniform(3.6, 5.2), 6.0) * ramp(
        distance, 1.15, 1
    )
    patch.absorb((0.45, 0.42, 0.32), np.maximum(seams * broken * rng.uniform(0.4, 1), specks))
    if rng.random() < 0.35:
        _choroid(rng, patch, radius_px, inside * broken * ramp(distance, 0.4, 1))
    patch.mark(distance < 1, Kind.SCAR)


def _choroid(rng: Generator, patch: Patch, radius_px: float, inside: Array) -> None:
    ink = np.zeros(patch.shape, np.uint8)
    heading = rng.uniform(0, 2 * np.pi)
    for start in patch.centre + rng.uniform(-radius_px, radius_px, (int(radius_px * 0.6) + 3, 2)):
        stroke(ink, wander(rng, start, heading + rng.normal(0, 0.3), radius_px * 0.7, 0.2), rng.uniform(0.6, 2.2))
    patch.absorb((0.75, 0.52, 0.4), blur(ink.astype(np.float32), 0.6) * inside * (rng.uniform(0.4, 1) / 255))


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
    colour = lit(rng, patch, tint(rng, *(_FLUFF if floats else _SCLERA)), 1.25, 2.6)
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
