"""Things that are not disease, though they are bright or pale."""

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array, equal_area_circle
from rbkeras.drawing.scene import Kind, Scene
from rbkeras.drawing.texture import blur, log_uniform, noise, ramp, tint

_VEILS = ((150, 130, 110), (110, 135, 130), (150, 175, 225), (190, 170, 150), (120, 120, 135), (130, 110, 70))


def haze(rng: Generator, scene: Scene) -> None:
    """Scattered light: a smooth veil, often thicker to one side."""
    patch = scene.whole(scene.spot(rng))
    thickness = rng.uniform(0.05, 0.45) + rng.uniform(0, 0.16) * noise(rng, patch.shape, 7 * scene.px_per_mm)
    patch.paint(tint(rng, *_VEILS) * rng.uniform(0.6, 1.3), np.clip(thickness, 0, 0.68))


def shadow(rng: Generator, scene: Scene) -> None:
    """Uneven light, and the dark patch that a narrow pupil casts. Both fall on a lesion as on the retina."""
    patch = scene.whole(scene.spot(rng))
    dark = cv2.exp(-(patch.blob(rng, scene.px_per_mm * rng.uniform(2.5, 6), 0.08) ** 2)) * max(0, rng.uniform(-0.6, 1))
    uneven = rng.uniform(0.1, 0.35) * noise(rng, patch.shape, 5 * scene.px_per_mm)
    patch.absorb((0.4, 0.48, 0.52), np.clip(dark + uneven, -0.3, 1))


def bloom(rng: Generator, scene: Scene) -> None:
    """Whatever is bright glows onto its surroundings, which are no part of it."""
    glow = blur(scene.rgb, scene.px_per_mm * log_uniform(rng, 0.3, 1.2))
    share = rng.uniform(0.1, 0.4)
    scene.rgb = cv2.addWeighted(scene.rgb, 1 - share, glow, share, 0)


def pale(rng: Generator, scene: Scene) -> None:
    """A blond fundus under cold light: milky blue, with the retina's pink showing where it is best lit."""
    pixels = (scene.kinds == Kind.DISC).astype(np.uint8)
    patch = scene.whole(equal_area_circle(pixels).xy if pixels.any() else scene.spot(rng))
    clear = cv2.exp(-(patch.blob(rng, scene.px_per_mm * rng.uniform(3, 6), 0.08) ** 2))
    ground = patch.ground()
    patch.rgb *= (tint(rng, (225, 175, 175), (200, 160, 165)) * rng.uniform(0.7, 1.05) / ground).astype(np.float32)
    veil = tint(rng, (150, 180, 235), (130, 165, 175), (175, 195, 240), (85, 100, 140))
    patch.paint(veil, rng.uniform(0.45, 0.7) - 0.4 * clear)


def glare(rng: Generator, scene: Scene) -> None:
    """A glow with no edge, or a crescent on the rim."""
    height, width = scene.retina.shape
    colour = tint(rng, (255, 245, 215), (255, 215, 150), (220, 230, 255), (235, 215, 190))
    if rng.random() < 0.6:
        radius_px = scene.px_per_mm * rng.uniform(2.5, 7)
        patch = scene.patch(scene.spot(rng), radius_px * 2.6)
        patch.paint(colour, cv2.exp(-1.6 * patch.blob(rng, radius_px, 0.03) ** 2) * rng.uniform(0.15, 0.6))
    else:
        patch = scene.whole(np.array([width, height]) / 2 + rng.normal(0, 1.2 * scene.px_per_mm, 2))
        distance = patch.blob(rng, scene.px_per_mm * 9.5, 0.005)
        patch.paint(colour, ramp(distance, rng.uniform(0.8, 0.97), 1.15) * rng.uniform(0.4, 1))


def bubble(rng: Generator, scene: Scene) -> None:
    """Air in the coupling gel: a ring with the retina still showing through."""
    radius_px = scene.px_per_mm * log_uniform(rng, 0.5, 3.5)
    patch = scene.patch(scene.spot(rng), radius_px * 1.4 + 3)
    distance = patch.blob(rng, radius_px, 0.005)
    ring = ramp(np.abs(distance - 1), max(rng.uniform(0.04, 0.15), 1.5 / radius_px), 0)
    ring *= ramp(noise(rng, patch.shape, radius_px), -1.5, 1)
    patch.paint(patch.ground() * 0.6 + 110, ring * rng.uniform(0.1, 0.6) + ramp(distance, 1, 0.9) * rng.uniform(0, 0.1))


def sheen(rng: Generator, scene: Scene) -> None:
    """The wet-silk reflex of a young retina, in arcs around the macula."""
    radius_px = scene.px_per_mm * rng.uniform(1.2, 3.5)
    patch = scene.patch(scene.spot(rng) if scene.fovea is None else scene.fovea, radius_px * 1.8)
    arcs = ramp(np.abs(patch.blob(rng, radius_px, 0.1) - 1), 0.25, 0) * ramp(
        noise(rng, patch.shape, radius_px / 2), -0.3, 1
    )
    streaks = ramp(noise(rng, patch.shape, scene.px_per_mm * rng.uniform(0.07, 0.25)), rng.uniform(-2, 0), 1.2)
    arcs = ramp(arcs, 0.1, rng.uniform(0.3, 1)) * (patch.kinds == Kind.RETINA)
    patch.paint(patch.ground() * 0.9 + rng.uniform(40, 100), arcs * streaks * rng.uniform(0.3, 0.8))


def mottling(rng: Generator, scene: Scene) -> None:
    """Thin pigment, through which the choroid shows as a fine orange net."""
    reach_px = scene.px_per_mm * rng.uniform(2, 6)
    patch = scene.patch(scene.spot(rng), reach_px * 2)
    net = ramp(np.abs(noise(rng, patch.shape, scene.px_per_mm * rng.uniform(0.1, 0.3))), 0.6, 0)
    where = cv2.exp(-(patch.blob(rng, reach_px, 0.15) ** 2)) * (patch.kinds == Kind.RETINA)
    patch.absorb((1.35, 1.25, 1.1), where * (net - 0.2) * rng.uniform(0.3, 1))


def bright_disc(rng: Generator, scene: Scene) -> None:
    """An overexposed optic disc, in the glow that a pale fundus gives it."""
    pixels = (scene.kinds == Kind.DISC).astype(np.uint8)
    if not pixels.any():
        return
    disc = equal_area_circle(pixels)
    reach_px = disc.diameter_px * rng.uniform(1.2, 3)
    patch = scene.patch(disc.xy, reach_px * 2.2)
    glow = cv2.exp(-(patch.blob(rng, reach_px, 0.1) ** 2)) * rng.uniform(0.1, 0.7)
    glow *= 1 + rng.uniform(0, 0.25) * noise(rng, patch.shape, scene.px_per_mm * 0.15)
    core = blur((patch.kinds == Kind.DISC).astype(np.float32), 1.0) * rng.uniform(0.1, 1.1)
    patch.rgb *= cv2.merge([1 + glow + core, 1 + glow * 0.85 + core * 1.2, 1 + glow * 0.7 + core * 1.2])


def redaction(rng: Generator, scene: Scene) -> None:
    """The black box over a caption, on every kind of photo, so that it gives nothing away."""
    height, width = scene.retina.shape
    box_width, box_height = int(width * rng.uniform(0.15, 0.3)), int(height * rng.uniform(0.05, 0.12))
    rows = np.s_[-box_height:] if rng.random() < 0.75 else np.s_[:box_height]
    scene.retina[rows, np.s_[-box_width:] if rng.random() < 0.6 else np.s_[:box_width]] = 0


def caption(rgb: Array, lines: tuple[str, str]) -> Array:
    """A photo with two white lines where a RetCam writes them."""
    height, width = rgb.shape[:2]
    written = rgb.copy()
    for line, baseline in zip(lines, (0.958, 0.99), strict=True):
        origin = (int(width * 0.79), int(height * baseline))
        cv2.putText(written, line, origin, cv2.FONT_HERSHEY_SIMPLEX, width / 1500, (255, 255, 255), 1 + width // 1000)
    return written
