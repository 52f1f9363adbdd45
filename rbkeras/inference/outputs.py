"""Asking the networks about a view, and putting their answers into its pixels."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.findings import Box, SeedKind, Speck
from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, View, halved, resized
from rbkeras.core.networks import CLASSES, INPUT_SIZES, LOGIT_STEPS, MAPS
from rbkeras.core.settings import Thresholds
from rbkeras.inference.runner import Runner
from rbkeras.vision.specks import prominence

_CHANCE = (1 / (1 + np.exp((128 - np.arange(256)) / LOGIT_STEPS))).astype(np.float32)
_APART_PX, _MOST_SEEDS = 7, 200
_SECOND_LOOK = 0.15
_KIND_SHARE = 0.62
_CLEAR = 3.0  # the prominence from which a seed keeps its whole score


def chances(runner: Runner, network: str, view: View) -> dict[str, Array]:
    """Each map as probabilities, at the network's own size."""
    image = resized(view.rgb, INPUT_SIZES[network])
    maps = runner.run(network, [image])[0]["maps"]
    # Anything that might be a lesion gets a second look, in the mirror. Healthy photos are spared the time.
    if network == "refiner" and _CHANCE[maps[..., 0].max()] > _SECOND_LOOK:
        maps = cv2.addWeighted(maps, 0.5, cv2.flip(runner.run(network, [cv2.flip(image, 1)])[0]["maps"], 1), 0.5, 0)
    return {name: cv2.LUT(plane, _CHANCE) for name, plane in zip(MAPS[network], cv2.split(maps), strict=True)}


def marked(chance: Array, level: float, view: View) -> Array:
    """Where on the retina a map is over a level."""
    if chance.max() <= level:
        return np.zeros_like(view.retina)
    return cv2.compare(cv2.resize(chance, VIEW_SIZE), level, cv2.CMP_GT) & view.retina


def detect_boxes(runner: Runner, view: View, thresholds: Thresholds) -> list[Box]:
    size = INPUT_SIZES["detector"]
    found = runner.run("detector", [resized(view.rgb, size)])[0]
    corners = np.clip(found["boxes"][:, [1, 0, 3, 2]] * (VIEW_SIZE[0] / size[0]), 0, VIEW_SIZE * 2)
    return [
        Box(label, float(scores[index]), *corners[index].tolist())
        for label, scores in zip(CLASSES["detector"], found["scores"].T, strict=True)
        for index in _suppress(corners, scores, thresholds.box_shown, 0.35)
    ]


def detect_seeds(runner: Runner, view: View, tiles: Sequence[tuple[int, int]], thresholds: Thresholds) -> list[Speck]:
    """`tiles` are top left corners. A second search at half size makes large soft seeds look like specks."""
    if not tiles:
        return []
    half, side = halved(view.rgb), INPUT_SIZES["seeds"][0]
    coarse = {(left // (2 * side) * side, min(top // (2 * side) * side, len(half) - side)) for left, top in tiles}
    specks = _specks(runner, _crisp(view), tiles, thresholds)
    specks += [replace(s, circle=s.circle.resized(2)) for s in _specks(runner, half, sorted(coarse), thresholds)]
    kept: list[Speck] = []
    for speck in sorted(specks, key=lambda speck: -speck.score):
        if all(math.dist(speck.circle.xy, other.circle.xy) > _APART_PX for other in kept[:_MOST_SEEDS]):
            kept.append(speck)
    return kept[:_MOST_SEEDS]


def _crisp(view: View) -> Array:
    """Enlarging a small photo smears its seeds until they are too faint to count. This undoes some of that."""
    zoom = view.placement.zoom
    if zoom < 1.4:
        return view.rgb
    return cv2.addWeighted(view.rgb, 2, cv2.GaussianBlur(view.rgb, (0, 0), 0.6 * zoom), -1, 0)


def _specks(runner: Runner, rgb: Array, tiles: Sequence[tuple[int, int]], thresholds: Thresholds) -> list[Speck]:
    side = INPUT_SIZES["seeds"][0]
    found = runner.run("seeds", [rgb[top : top + side, left : left + side] for left, top in tiles])
    corners = np.concatenate([f["boxes"][:, [1, 0, 3, 2]] + tile * 2 for f, tile in zip(found, tiles, strict=True)])
    by_kind = np.concatenate([f["scores"] for f in found])
    scores = 1 - np.prod(1 - by_kind, axis=1)  # of being a seed of any kind
    specks = []
    for index in _suppress(corners, scores, thresholds.seed, 0.15):
        left, top, right, bottom = corners[index].tolist()
        circle = Circle((left + right - 1) / 2, (top + bottom - 1) / 2, (right - left + bottom - top) / 2)
        # The network knows a seed's shape better than how faint is too faint.
        score = float(scores[index] * min(prominence(rgb, circle.xy) / _CLEAR, 1.0) ** 0.3)
        if score >= thresholds.seed:
            specks.append(Speck(circle, round(score, 2), score >= thresholds.seed_sure, _kind(by_kind[index])))
    return specks


def _kind(scores: Array) -> SeedKind:
    vitreous, subretinal = scores[1:] > _KIND_SHARE * scores[1:].sum()  # a seed without a kind says nothing of it
    return "vitreous" if vitreous else "subretinal" if subretinal else "undetermined"


def _suppress(corners: Array, scores: Array, floor: float, overlap: float) -> Sequence[int]:
    rectangles = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).astype(float)
    return cv2.dnn.NMSBoxes(rectangles.tolist(), scores.tolist(), floor, overlap)
