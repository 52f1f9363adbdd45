"""Paper 2's search for seeds: rays propose squares, and a second detector searches them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.classes import SEED_LABELS
from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, View, square_kernel
from rbkeras.core.lesion import Lesion
from rbkeras.core.networks import INPUT_SIZES
from rbkeras.core.thresholds import Thresholds
from rbkeras.imaging.prominence import prominence
from rbkeras.imaging.rays import seed_regions
from rbkeras.model.networks import suppress
from rbkeras.model.runner import Runner

_SIDE_PX = INPUT_SIZES["seeds"][0]
_LOWEST_SCORE, _MOST_SEEDS, _APART_PX = 0.2, 200, 7
_CLEARANCE = square_kernel(9)  # nearer than this, a speck is a knob of the lesion
_KIND_SHARE = 0.62  # of the two kinds' scores, which one must have to be named
_CLEAR = 3.0  # the prominence from which a seed keeps its whole score


def seed_candidates(runner: Runner, view: View, tumors: Array, disc: Circle | None) -> list[Lesion]:
    """Best first. `tumors` is their mask."""
    tiles = seed_regions(view, tumors, _SIDE_PX)
    found = _search(runner, view.rgb, tiles) if tiles else []

    taken = tumors | ~view.retina
    taken = cv2.dilate(taken | disc.mask(VIEW_SIZE) if disc else taken, _CLEARANCE)
    kept: list[Lesion] = []
    centres: list[list[float]] = []
    for seed in sorted(found, key=lambda seed: -seed.score):
        x, y = centre = np.clip(seed.circle.xy, 0, np.array(VIEW_SIZE) - 1).tolist()
        if not taken[int(y), int(x)] and all(math.dist(centre, other) > _APART_PX for other in centres):
            kept.append(seed)
            centres.append(centre)
    return kept[:_MOST_SEEDS]


def accept_seeds(candidates: Sequence[Lesion], thresholds: Thresholds) -> list[Lesion]:
    """Faint specks are seeds in the company of a clear one, and dust on their own."""
    seeds = [replace(s, sure=s.score >= thresholds.seed_sure) for s in candidates if s.score >= thresholds.seed]
    return seeds if any(seed.sure for seed in seeds) else []


def _search(runner: Runner, rgb: Array, tiles: Sequence[tuple[int, int]]) -> list[Lesion]:
    """`tiles` are top left corners in `rgb`."""
    found = runner.run("seeds", [rgb[top : top + _SIDE_PX, left : left + _SIDE_PX] for left, top in tiles])
    corners = np.concatenate([f["boxes"][:, [1, 0, 3, 2]] + tile * 2 for f, tile in zip(found, tiles, strict=True)])
    by_kind = np.concatenate([f["scores"] for f in found])
    scores = 1 - np.prod(1 - by_kind, axis=1)  # of being a seed of any kind
    seeds = []
    for index in suppress(corners, scores, _LOWEST_SCORE, 0.15):
        left, top, right, bottom = corners[index].tolist()
        circle = Circle((left + right - 1) / 2, (top + bottom - 1) / 2, (right - left + bottom - top) / 2)
        # The network knows a seed's shape better than how faint is too faint.
        score = float(scores[index] * min(prominence(rgb, circle.xy) / _CLEAR, 1.0) ** 0.3)
        seeds.append(Lesion.speck(_label(by_kind[index]), circle, round(score, 2)))
    return seeds


def _label(scores: Array) -> str:
    """The first score is that of a seed whose kind was not labelled, and says nothing of the kind."""
    named = np.flatnonzero(scores[1:] > _KIND_SHARE * scores[1:].sum())
    return SEED_LABELS[1 + named[0]] if len(named) else "seed"
