"""Retinoblastoma as the camera sees it, from a translucent spot to a mass that fills the view."""

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array, round_kernel
from rbkeras.drawing.scene import Kind, Patch, Scene
from rbkeras.drawing.texture import blur, branch, fractal, log_uniform, lumps, noise, ramp, tint, wander

_FLESH = ((255, 235, 180), (250, 240, 225), (250, 210, 180), (255, 215, 130), (215, 210, 185), (235, 225, 160))
_CHALK = ((255, 245, 170), (255, 250, 215), (255, 220, 120), (250, 250, 240), (240, 185, 110))
_GREY = ((205, 198, 197), (215, 195, 190), (198, 202, 200))
_DETACHED = ((240, 160, 60), (250, 200, 95), (225, 135, 60), (240, 210, 160), (205, 190, 150), (235, 170, 125))


def lit(rng: Generator, patch: Patch, colour: Array, low: float, high: float) -> Array:
    """A colour made this many times brighter than the ground, and tinged by the same light."""
    ground = patch.ground()
    colour = colour * (ground / ground.mean()) ** rng.uniform(0.0, 0.35)
    level = min(float(ground.mean()) * log_uniform(rng, low, high) + 12, rng.uniform(205, 275))
    return np.asarray(colour * max(level, ground.mean() * 1.15) / colour.mean(), np.float32)


def dome(
    rng: Generator, scene: Scene, centre: Array, radius_px: float, *, translucent: bool, plain: bool = False
) -> None:
    """An untreated tumor. A plain one is an exact circle, for measuring."""
    patch = scene.patch(centre, radius_px * 1.9 + 4)
    distance = patch.blob(rng, radius_px, 0.0 if plain else rng.uniform(0.01, 0.09))
    lobed = not plain and radius_px > 1.2 * scene.px_per_mm and rng.random() < 0.45
    for _ in range(rng.integers(1, 4) if lobed else 0):
        lobe = patch.blob(rng, radius_px * rng.uniform(0.4, 0.75), 0.06, rng.uniform(-0.65, 0.65, 2) * radius_px)
        distance = np.minimum(distance, lobe)
    height = cv2.sqrt(np.maximum(1 - distance**2, 0))
    softness = max(1.0 / radius_px, rng.uniform(0.08, 0.3) if translucent else log_uniform(rng, 0.015, 0.14))
    edge = ramp(distance, 1 + softness, 1 - softness)
    alpha = edge * (rng.uniform(0.25, 0.7) + 0.3 * height if translucent else rng.uniform(0.8, 0.9) + 0.1 * height)
    colour = lit(rng, patch, tint(rng, *_FLESH), *((1.25, 2.0) if translucent else (1.5, 3.2)))

    # On a pale fundus a tumor is no brighter than the retina: only greyer, and set off by its shadow.
    grey = translucent and radius_px > 0.7 * scene.px_per_mm and patch.ground().mean() > 115 and rng.random() < 0.7
    if grey:
        colour = tint(rng, *_GREY) / 200 * min(patch.ground().mean(), 215) * rng.uniform(0.92, 1.15)
        alpha = edge * rng.uniform(0.75, 0.95)
    if rng.random() < (0.6 if grey else 0.3):
        patch.absorb((0.75, 0.72, 0.72), ramp(distance, rng.uniform(1.15, 1.4), 1.0) * rng.uniform(0.2, 0.9))
    slope = rng.normal(0, 0.09, 2).astype(np.float32) / np.float32(radius_px)
    shade = 1 + rng.uniform(0.1, 0.5) * (height - 0.7) + patch.x * slope[0] + patch.y * slope[1]
    shade += rng.uniform(0.005, 0.05) * fractal(rng, patch.shape, radius_px * rng.uniform(0.15, 0.5))
    patch.paint(colour, alpha, shade)
    if rng.random() < 0.4:
        patch.absorb((1.0, 0.82, 0.8), edge * ramp(noise(rng, patch.shape, radius_px * 0.35), 0, 2))
    if radius_px > 0.9 * scene.px_per_mm and rng.random() < (0.55 if translucent else 0.3):
        _flecks(rng, patch, distance, radius_px)
    if radius_px > 0.5 * scene.px_per_mm and rng.random() < 0.65:
        _vessels(rng, patch, radius_px, scene.px_per_mm, ramp(distance, 1.8 if rng.random() < 0.5 else 1.1, 0.9))
    patch.mark(distance < 1, Kind.TUMOR)


def regressing(rng: Generator, scene: Scene, centre: Array, radius_px: float) -> None:
    """Bright calcium in dim, glassy tissue. The dim part is the living one, and is easily left out."""
    patch = scene.patch(centre, radius_px * 1.7 + 4)
    distance = patch.blob(rng, radius_px, rng.uniform(0.03, 0.1))
    glass = patch.ground() * tint(rng, (145, 125, 115), (135, 130, 115), (150, 120, 100)) * rng.uniform(0.0092, 0.0118)
    shade = 1.05 - 0.12 * distance**2 + 0.04 * fractal(rng, patch.shape, radius_px * 0.4)
    patch.paint(glass, ramp(distance, rng.uniform(1.03, 1.15), 0.88) * rng.uniform(0.75, 0.95), shade)
    if rng.random() < 0.6:
        _vessels(rng, patch, radius_px, scene.px_per_mm, ramp(distance, 1.5, 0.9) * 0.6)
    for _ in range(2):
        _flecks(rng, patch, distance, radius_px)
    patch.mark(distance < 1, Kind.TUMOR)


def remnant(rng: Generator, scene: Scene, centre: Array, radius_px: float) -> None:
    """What is left of a tumor on white scar: hardly brighter, and set off by a line of pigment and its own shading."""
    patch = scene.patch(centre, radius_px * 1.5 + 3)
    distance = patch.blob(rng, radius_px, rng.uniform(0.02, 0.07))
    white = np.array(cv2.mean(patch.rgb, (distance < 1).astype(np.uint8))[:3], np.float32)
    colour = white * tint(rng, (114, 114, 126), (100, 96, 104), (108, 106, 116), (92, 88, 92)) / 100
    shade = 1.08 - rng.uniform(0.03, 0.18) * distance**2 + 0.025 * fractal(rng, patch.shape, radius_px * 0.3)
    patch.paint(colour, ramp(distance, 1 + 2 / radius_px, 1 - 2 / radius_px), shade)
    ragged = distance + 0.03 * fractal(rng, patch.shape, radius_px * 0.12, 0.8)
    thickness = ramp(noise(rng, patch.shape, radius_px * 0.7), -0.3, 1.5)
    line = ramp(np.abs(ragged - 1.03 - 0.06 * thickness) - rng.uniform(0, 0.12) * thickness, 2 / radius_px + 0.02, 0)
    patch.absorb((0.5, 0.45, 0.35), line * (rng.uniform(0.05, 0.35) + rng.uniform(0.1, 0.65) * thickness))
    if rng.random() < 0.5:
        _flecks(rng, patch, distance, radius_px)
    patch.mark(distance < 1, Kind.TUMOR)


def veiled(rng: Generator, scene: Scene, centre: Array, radius_px: float) -> None:
    """A large, pale mound seen through its own seeds: out of focus, and with an edge on one side only."""
    patch = scene.patch(centre, radius_px * 1.7)
    distance = patch.blob(rng, radius_px, rng.uniform(0.03, 0.1))
    softness = rng.uniform(0.03, 0.1) + 0.18 * ramp(noise(rng, patch.shape, radius_px), -0.5, 1)
    colour = lit(rng, patch, tint(rng, (250, 240, 220), (225, 215, 170), (205, 190, 140)), 1.4, 3.0)
    shade = (
        1.05
        - rng.uniform(0.05, 0.25) * distance**2
        + rng.uniform(0.01, 0.06) * fractal(rng, patch.shape, radius_px * 0.3)
    )
    patch.paint(colour, ramp((1 - distance) / softness, -1, 1), shade)
    patch.mark(distance < 1, Kind.TUMOR)


def _flecks(rng: Generator, patch: Patch, distance: Array, radius_px: float) -> None:
    """Calcium inside living tumor."""
    grain = fractal(rng, patch.shape, radius_px * rng.uniform(0.08, 0.25), 0.7)
    chalk = ramp(grain - 4 * distance + rng.uniform(0.3, 2.8), 0, 0.5) * ramp(distance, 0.95, 0.8)
    colour = lit(rng, patch, tint(rng, *_CHALK), 2.0, 3.5)
    patch.paint(colour, blur(chalk, radius_px * 0.12) * 0.5)
    patch.paint(colour, chalk, 1 + 0.05 * grain)


def _vessels(rng: Generator, patch: Patch, radius_px: float, px_per_mm: float, where: Array) -> None:
    ink = np.zeros(patch.shape, np.uint8)
    side = rng.uniform(0, 2 * np.pi)
    for angle in side + rng.normal(0, 0.9, rng.integers(1, 5)):
        start = patch.centre + radius_px * rng.uniform(0.9, 1.6) * np.array([np.cos(angle), np.sin(angle)])
        twist = rng.uniform(0.15, 0.45)
        path = wander(rng, start, angle + np.pi + rng.normal(0, 0.35), radius_px * rng.uniform(1.0, 2.2), twist)
        branch(rng, ink, path, px_per_mm * rng.uniform(0.04, 0.13), twist, depth=1)
    strength = rng.uniform(0.3, 1.0) / 255
    patch.absorb((0.88, 0.5, 0.45), blur(ink.astype(np.float32), rng.uniform(0.5, 1.3)) * where * strength)


def calcified(rng: Generator, scene: Scene, centre: Array, radius_px: float, vessels: bool = True) -> None:
    """A regressed tumor: a chalky heap with a knobbly edge. Its shade is warm, where a scar's pigment is dark."""
    patch = scene.patch(centre, radius_px * 1.7 + 4)
    lump_px = scene.px_per_mm * log_uniform(rng, 0.2, 0.65)
    heap, knobs = lumps(rng, patch.shape, lump_px), lumps(rng, patch.shape, lump_px * rng.uniform(1.8, 3))
    distance = patch.blob(rng, radius_px, rng.uniform(0.03, 0.2))
    distance += (1.2 - heap - knobs) * min(0.22, rng.uniform(0.25, 0.9) * lump_px / radius_px)
    softness = rng.uniform(0.7, 1.8) / radius_px
    colour = lit(rng, patch, tint(rng, *_CHALK), 1.8, 4.5)
    patch.paint(colour, ramp(distance, 1.35, 0.9) ** 2 * rng.uniform(0, 0.25))

    inside = ramp(distance, 1 + softness, 1 - softness)
    creases = ramp(np.minimum(heap + 0.15, knobs + 0.3), 0.65, -0.1)
    loose = radius_px < 2.5 * scene.px_per_mm and rng.random() < 0.35  # the retina shows between its nodules
    shade = (
        1.06 + rng.uniform(0.01, 0.05) * fractal(rng, patch.shape, lump_px, 0.8) - rng.uniform(0, 0.15) * distance**2
    )
    patch.paint(colour, inside * (1 - creases * loose * rng.uniform(0.5, 0.9)), shade)
    slope = rng.normal(0, 0.25, 2).astype(np.float32) / np.float32(radius_px)
    warmth = rng.uniform(0, 0.6) * distance**2 + patch.x * slope[0] + patch.y * slope[1]
    warmth += creases * (log_uniform(rng, 0.08, 0.7) + rng.uniform(0, 0.7) * ramp(distance, 0.5, 1))
    filtered = (0.88, 0.7, 0.45) if rng.random() < 0.75 else (0.75, 0.72, 0.66)
    patch.absorb(filtered, inside * np.clip(warmth, 0, 1.2))
    if vessels and rng.random() < 0.5:
        _vessels(rng, patch, radius_px, scene.px_per_mm, inside)
    patch.mark(distance < 1, Kind.TUMOR)


def fragments(rng: Generator, scene: Scene, centre: Array, radius_px: float) -> None:
    """Broken calcium with no living tissue around it, so that the tumor ends where the chalk does."""
    patch = scene.patch(centre, radius_px * 1.9 + 4)
    mm = scene.px_per_mm
    grain = fractal(rng, patch.shape, radius_px * rng.uniform(0.25, 0.5), 0.55)
    heap = lumps(rng, patch.shape, mm * rng.uniform(0.2, 0.45))
    distance = patch.blob(rng, radius_px, 0.15) + rng.uniform(0.15, 0.3) * grain + 0.15 * (0.6 - heap)
    inside = ramp(distance, 1 + 1.5 / radius_px, 1 - 1.5 / radius_px)
    patch.absorb((1.25, 1.18, 1.05), blur(inside, radius_px * 0.6) * rng.random())
    shade = 1 + rng.uniform(0.03, 0.12) * noise(rng, patch.shape, mm * 0.5) + rng.uniform(0.05, 0.3) * (heap - 0.7)
    patch.paint(lit(rng, patch, tint(rng, *_CHALK), 1.4, 3.2), inside * rng.uniform(0.75, 1), shade)
    solid = cv2.morphologyEx((distance < 1).astype(np.uint8), cv2.MORPH_OPEN, round_kernel(5))
    patch.mark(solid > 0, Kind.TUMOR)


def filling(rng: Generator, scene: Scene) -> None:
    """Lobes of tumor and detached retina, one before another, with little or no healthy retina left."""
    colour = tint(rng, *_DETACHED) * rng.uniform(0.7, 1.05)
    whole = scene.whole(scene.spot(rng))
    if rng.random() < 0.75:
        folds = rng.uniform(0.7, 0.9) + rng.uniform(0.03, 0.1) * fractal(rng, whole.shape, 2.5 * scene.px_per_mm, 0.3)
        whole.paint(colour * np.array([1, 0.88, 0.8], np.float32), np.ones(whole.shape, np.float32), folds)
        _vessels(rng, whole, 7 * scene.px_per_mm, scene.px_per_mm, np.ones(whole.shape, np.float32))
        whole.kinds[:] = Kind.TUMOR
    count = rng.integers(2, 5)
    for lobe in range(count):
        radius_px = scene.px_per_mm * rng.uniform(3.5, 8)
        patch = scene.patch(scene.spot(rng), radius_px * 1.5)
        distance = patch.blob(rng, radius_px, rng.uniform(0.02, 0.08))
        height = cv2.sqrt(np.maximum(1 - distance**2, 0))
        # A lobe stands clear on one side and runs into its neighbour on the other.
        clear = ramp(noise(rng, patch.shape, radius_px), -1, 0.6)
        softness = log_uniform(rng, 0.015, 0.12) + 0.2 * (1 - clear)
        inside = ramp((1 - distance) / softness, -1, 1)
        patch.absorb((0.8, 0.68, 0.6), ramp(distance, rng.uniform(1.08, 1.35), 1.0) * clear * rng.uniform(0.2, 1))
        own = colour * (rng.uniform(0.85, 1.0) + 0.2 * lobe / count) + np.array([0, 12, 18]) * rng.uniform(0, lobe + 1)
        shade = 1 + rng.uniform(0.15, 0.45) * (height - 0.75) + 0.02 * noise(rng, patch.shape, radius_px * 0.2)
        patch.paint(own.astype(np.float32), inside, shade)
        if rng.random() < 0.6:
            _vessels(rng, patch, radius_px, scene.px_per_mm * 1.2, inside * rng.uniform(0.4, 1))
        patch.mark(distance < 1, Kind.TUMOR)
    rim = scene.whole(np.array(whole.shape[::-1]) / 2)
    rim.absorb((0.7, 0.5, 0.35), ramp(rim.blob(rng, 9.5 * scene.px_per_mm, 0.1), 0.5, 1.1) * rng.random())
    scene.rgb[:] = blur(scene.rgb, rng.uniform(0.5, 2.2))
    scene.fovea = None
