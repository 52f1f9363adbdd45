"""Flat scars of laser, freezing and regression. They are as bright as a tumor, and differ in their pigment."""

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array
from rbkeras.drawing.scene import Kind, Patch, Scene
from rbkeras.drawing.texture import blur, fractal, log_uniform, lumps, noise, ramp, stroke, tint, wander
from rbkeras.drawing.tumors import lit

SCLERA = ((255, 240, 175), (245, 235, 205), (240, 200, 130), (215, 205, 150))
_ATROPHY = ((250, 175, 100), (240, 195, 125), (235, 160, 105))
_PIGMENT = (0.32, 0.31, 0.25)


def scar(rng: Generator, scene: Scene, centre: Array, radius_px: float) -> None:
    """Bare sclera or thinned pigment, with dark clumps and the choroid's vessels showing."""
    patch = scene.patch(centre, radius_px * 1.8 + 4)
    mm = scene.px_per_mm
    distance = patch.blob(rng, radius_px, rng.uniform(0.05, 0.22))
    spots = lumps(rng, patch.shape, mm * rng.uniform(0.5, 1.2))
    distance += fractal(rng, patch.shape, mm * 0.3, 0.8) * min(0.08, rng.uniform(0.02, 0.15) * mm / radius_px)
    softness = rng.uniform(1.5, 4) / radius_px
    inside = ramp(distance, 1 + softness, 1 - softness)
    bare = rng.random() < 0.65
    colour = _sclera(rng, patch, 1.4, 3.8) if bare else lit(rng, patch, tint(rng, *_ATROPHY), 1.25, 1.8)
    shade = 1 + rng.uniform(0.01, 0.07) * fractal(rng, patch.shape, radius_px * 0.5, 0.6)
    if not bare:
        shade += rng.uniform(0.05, 0.14) * noise(rng, patch.shape, mm * 0.07)
    patch.paint(colour, inside * rng.uniform(0.7, 1.0), shade)

    style = rng.random()
    if style < 0.45:  # laser burns side by side, run together in places
        joints = ramp(spots, 0.55, -0.1) * ramp(noise(rng, patch.shape, radius_px * 0.5), -1, 0.7)
        patch.absorb(_PIGMENT, inside * joints * rng.uniform(0.3, 0.8))
    elif style < 0.75:
        _choroid(rng, patch, radius_px, inside)
    grain = fractal(rng, patch.shape, mm * log_uniform(rng, 0.12, 0.7), 0.75)
    rim = ramp(np.abs(distance - rng.uniform(0.85, 1.05)), 0.22, 0) * rng.uniform(0, 2.0)
    pigment = ramp(grain + rim - rng.uniform(0.2, 1.6), 0, rng.uniform(0.9, 2.2)) * ramp(distance, 1.2, 1.0)
    patch.absorb(_PIGMENT, pigment * rng.uniform(0.4, 1))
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
    main = rng.uniform(0.7, 1.0)
    nearest, second = patch.blob(rng, radius_px * main, 0.07), np.full(patch.shape, 9, np.float32)
    for angle in rng.uniform(0, 2 * np.pi) + rng.normal(0, 1.3, rng.integers(0, 7)):
        shift = radius_px * rng.uniform(0.55, 0.95) * np.array([np.cos(angle), np.sin(angle)])
        burn = patch.blob(rng, radius_px * rng.uniform(0.2, 0.5), 0.09, shift)
        nearest, second = np.minimum(nearest, burn), np.minimum(second, np.maximum(nearest, burn))
    grain = fractal(rng, patch.shape, mm * rng.uniform(0.1, 0.3), 0.9)
    distance = nearest + grain * (rng.uniform(0.02, 0.09) * mm / radius_px)
    inside = ramp(distance, 1 + 2.5 / radius_px, 1 - 2.5 / radius_px)
    colour = _sclera(rng, patch, 1.6, 3.6)
    if rng.random() < 0.5:
        patch.absorb((1.4, 1.25, 1.0), ramp(distance, 1.5, 1.0) * ramp(grain, -1, 1.5) * rng.random())
    shade = 1 + rng.uniform(0.04, 0.15) * noise(rng, patch.shape, 2.5 * mm) + rng.uniform(0.005, 0.025) * grain
    patch.paint(colour, inside, shade)

    broken = ramp(noise(rng, patch.shape, mm * 0.7), -0.8, 0.8)
    seams = ramp(second - nearest + 0.03 * grain, rng.uniform(0.15, 0.4) * mm / radius_px, 0) * inside
    if rng.random() < 0.45:  # small burns, each with pigment in the corners that it leaves
        corners = ramp(lumps(rng, patch.shape, mm * rng.uniform(0.8, 1.5)) + 0.12 * grain, 0.5, -0.2)
        seams = np.maximum(seams, corners * ramp(distance, 0.4, 0.8) * inside)
    specks = ramp(grain + 1.6 * ramp(distance, 0.7, 1) + 2 * broken, rng.uniform(2.8, 4.4), 5.5)
    pigment = np.maximum(seams * broken * rng.uniform(0.6, 1), specks * ramp(distance, 1.15, 1))
    patch.absorb(_PIGMENT, blur(pigment, rng.uniform(0.3, 1.2)))
    if rng.random() < 0.5:
        _choroid(rng, patch, radius_px, inside * broken * ramp(distance, 0.4, 1))
    patch.mark(distance < 1, Kind.SCAR)


def frayed(rng: Generator, scene: Scene, centre: Array, radius_px: float) -> None:
    """Sclera that shows through ever thinner pigment, so that its edge is a stipple and not a line."""
    patch = scene.patch(centre, radius_px * 1.8 + 4)
    mm = scene.px_per_mm
    distance = patch.blob(rng, radius_px, rng.uniform(0.04, 0.16))
    grain = fractal(rng, patch.shape, mm * log_uniform(rng, 0.1, 0.35), 0.9)
    stipple = distance + grain * rng.uniform(0.03, 0.09)
    bare = ramp(stipple, rng.uniform(1.05, 1.15), rng.uniform(0.55, 0.85))
    patch.absorb((1.5, 1.2, 1.0), ramp(stipple, 1.25, 0.95) * rng.random())
    colour = _sclera(rng, patch, 1.5, 3.8)
    patch.paint(colour, bare, 1 + rng.uniform(0.02, 0.1) * noise(rng, patch.shape, radius_px * 0.5))
    clumps = fractal(rng, patch.shape, mm * rng.uniform(0.15, 0.6), 0.8) + ramp(distance, 0.5, 1)
    clumps += 4 * ramp(distance, rng.uniform(0.4, 0.75), 0.1) * (rng.random() < 0.35)
    patch.absorb(_PIGMENT, ramp(clumps, rng.uniform(0.0, 1.5), 3.2) * ramp(distance, 1.1, 0.9) * rng.uniform(0.5, 1.2))
    if rng.random() < 0.4:
        _choroid(rng, patch, radius_px, bare * ramp(distance, 0.2, 0.8))
    patch.mark(distance < 1, Kind.SCAR)


def laser(rng: Generator, scene: Scene, centre: Array, radius_px: float) -> None:
    """A field of round laser spots, like paving stones, on a ground of thinned pigment."""
    patch = scene.patch(centre, radius_px * 1.7 + 4)
    mm = scene.px_per_mm
    distance = patch.blob(rng, radius_px, rng.uniform(0.05, 0.18))
    colour = _sclera(rng, patch, 1.25, 2.3)
    thinned = ramp(distance, 1.25, 0.7) * (rng.uniform(0.3, 0.7) + 0.12 * noise(rng, patch.shape, mm * 0.06))
    patch.paint(colour * np.array([1, 0.9, 0.8], np.float32), np.clip(thinned, 0, 1))

    spot_px = mm * rng.uniform(0.22, 0.55)
    gap_px = spot_px * rng.uniform(1.8, 2.5)
    rows, columns = np.mgrid[-radius_px : radius_px : gap_px * 0.87, -radius_px:radius_px:gap_px]
    columns[::2] += gap_px / 2
    grid = np.column_stack([columns.ravel(), rows.ravel()]) + rng.normal(0, 0.17 * gap_px, (rows.size, 2))
    spots, rims = np.zeros((2, *patch.shape), np.uint8)
    for x, y in (grid + patch.centre).astype(int).tolist():
        if 0 <= y < patch.shape[0] and 0 <= x < patch.shape[1] and distance[y, x] < rng.uniform(0.6, 1.0):
            size = round(spot_px * rng.uniform(0.75, 1.15))
            cv2.circle(spots, (x, y), size, int(rng.integers(170, 256)), -1, cv2.LINE_AA)
            cv2.circle(rims, (x, y), size + 1, int(rng.integers(40, 256)), 1, cv2.LINE_AA)
    patch.paint(colour, blur(spots / np.float32(255), 0.8), 1 + 0.03 * noise(rng, patch.shape, mm * 0.1))
    patch.absorb(_PIGMENT, blur(rims / np.float32(255), 0.8) * log_uniform(rng, 0.2, 0.9))
    patch.mark(distance < 1, Kind.SCAR)


def _sclera(rng: Generator, patch: Patch, low: float, high: float) -> Array:
    """Never so bright that its pigment burns out: a blank white patch must stay a tumor."""
    colour = lit(rng, patch, tint(rng, *SCLERA), low, high)
    return colour * min(1.0, max(215.0, 1.15 * patch.ground().mean()) / float(colour.mean()))


def _choroid(rng: Generator, patch: Patch, radius_px: float, inside: Array) -> None:
    ink = np.zeros(patch.shape, np.uint8)
    heading = rng.uniform(0, 2 * np.pi)
    for start in patch.centre + rng.uniform(-radius_px, radius_px, (int(radius_px * rng.uniform(0.4, 1.4)) + 3, 2)):
        stroke(ink, wander(rng, start, heading + rng.normal(0, 0.3), radius_px * 0.7, 0.2), rng.uniform(0.6, 2.2))
    patch.absorb((0.6, 0.45, 0.35), blur(ink.astype(np.float32), 0.6) * inside * (rng.uniform(0.4, 1) / 255))
