"""Filling in the labels that a data set lacks, so that fine-tuning does not unlearn them."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.geometry import resized
from rbkeras.core.networks import INPUT_SIZES, MAPS
from rbkeras.drawing.scene import Kind
from rbkeras.inference.bundle import Bundle
from rbkeras.inference.runner import LocalRunner
from rbkeras.training.dataset import Item

COMPLETED = frozenset({"disc", "fovea", "scar"})
_EVEN = 128  # the byte of a chance of one half


def complete(items: Sequence[Item], parent: Bundle) -> list[Item]:
    """Drafts outline tumors alone. Without the parent's discs, the scale of every measurement would drift."""
    runner = LocalRunner(parent, threads=2)
    return [_complete(item, runner) if COMPLETED - item.covers else item for item in items]


def _complete(item: Item, runner: LocalRunner) -> Item:
    size = (item.rgb.shape[1], item.rgb.shape[0])
    stack = resized(runner.run("refiner", [resized(item.rgb, INPUT_SIZES["refiner"])])[0]["maps"], size)
    maps = dict(zip(MAPS["refiner"], cv2.split(stack), strict=True))
    kinds, fovea, used = item.kinds.copy(), item.fovea, set(item.used)
    for kind, level in ((Kind.DISC, maps["disc"]), (Kind.SCAR, np.minimum(maps["lesion"], maps["scar"]))):
        # As among labels, the disc wins an overlap: a draft may have marked the glow around it.
        found = (level > _EVEN) & (kinds < kind) & (item.retina > 0)
        if kind.name.lower() not in item.covers and found.any():
            kinds[found] = kind
            used.add(kind.name.lower())
    _, peak, _, place = cv2.minMaxLoc(maps["fovea"], item.retina)
    if "fovea" not in item.covers and peak > _EVEN:
        fovea = np.array(place, float)
    return replace(item, kinds=kinds, fovea=fovea, used=frozenset(used), covers=item.covers | COMPLETED)
