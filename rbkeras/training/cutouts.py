"""Real lesions, cut out of their photos and pasted onto others."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array, square_kernel
from rbkeras.drawing.scene import Kind, Scene, kind_mask
from rbkeras.drawing.texture import any_turn, blur, log_uniform
from rbkeras.training.item import Item


@dataclass(frozen=True, eq=False)
class Cutout:
    item: Item
    centre: Array
    radius_px: float
    region: Array  # the lesion's own mask, cropped
    corner: Array
    ground: Array
    has_tumor: bool


def cut_out(item: Item) -> list[Cutout]:
    lesion = kind_mask(item.kinds, Kind.TUMOR, Kind.BORDER, Kind.SCAR, Kind.OTHER)
    count, regions, stats, _ = cv2.connectedComponentsWithStats(lesion)
    found = []
    for index in range(1, count):
        left, top, width, height, area = stats[index].tolist()
        if 160 < area < 0.45 * lesion.size:
            around = np.s_[max(0, top - 12) : top + height + 12, max(0, left - 12) : left + width + 12]
            ground = np.maximum(cv2.mean(item.rgb[around], ~lesion[around] & item.retina[around])[:3], 15)
            corner = np.array([around[1].start, around[0].start])
            centre = np.array([left + width / 2, top + height / 2])
            region = (regions[around] == index).astype(np.uint8) * 255
            has_tumor = bool((item.kinds[around][region > 0] == Kind.TUMOR).any())
            found.append(Cutout(item, centre, float(np.hypot(width, height)) / 2, region, corner, ground, has_tumor))
    return found


def paste(rng: Generator, scene: Scene, cutout: Cutout) -> None:
    zoom = log_uniform(rng, 0.45, 1.4) * (scene.px_per_mm / cutout.item.px_per_mm) ** rng.uniform(0.6, 1)
    zoom = min(zoom, 0.7 * len(scene.kinds) / cutout.radius_px)
    patch = scene.patch(scene.spot(rng, cutout.radius_px * zoom * 0.8), cutout.radius_px * zoom + 6)
    linear = any_turn(rng, zoom)

    def warp(image: Array, origin: Array, flags: int = cv2.INTER_LINEAR) -> Array:
        matrix = np.column_stack([linear, patch.centre - linear @ (cutout.centre - origin)])
        return cv2.warpAffine(image, matrix, patch.shape[::-1], flags=flags)

    item, zero = cutout.item, np.zeros(2)
    region = warp(cutout.region, cutout.corner)
    alpha = blur(cv2.dilate(region, square_kernel(3)).astype(np.float32) / 255, 1.5)
    alpha *= blur(cv2.erode(warp(item.retina, zero), square_kernel(5)).astype(np.float32) / 255, 0.8)
    ground = patch.ground()
    # Keep the lesion's contrast with the ground around it, partly as a ratio and partly as a difference.
    gain = (ground / cutout.ground) ** rng.uniform(0.1, 0.5)
    lift = (ground - cutout.ground * gain) * rng.uniform(0.5, 1.0)
    patch.paint((warp(item.rgb, zero) * gain + lift).astype(np.float32), np.clip(alpha, 0, 1))
    pasted = (region > 127) & (alpha > 0.4)
    patch.kinds[pasted] = warp(item.kinds, zero, cv2.INTER_NEAREST)[pasted]
