"""Asking a bundle's networks about a view. No threshold is applied here, so calibration can try many on one answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, Box, View, resized
from rbkeras.core.networks import BOX_LABELS, INPUT_SIZES, LOGIT_STEPS, MAPS, SUMMARY
from rbkeras.model.bundle import Bundle
from rbkeras.model.runner import Runner

Maps = dict[str, Array]  # probabilities, at the network's own size
LOWEST_BOX_SCORE = 0.05
_PROBABILITY = (1 / (1 + np.exp((128 - np.arange(256)) / LOGIT_STEPS))).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the networks say of one view. None stands for a network that was not asked, or that the bundle lacks."""

    maps: Maps
    summary: dict[str, float] | None = None
    boxes: Sequence[Box] | None = None
    fine_maps: Maps | None = None  # the vessel network's


class Networks:
    def __init__(self, bundle: Bundle, runner: Runner) -> None:
        self.bundle, self.runner = bundle, runner

    def refine(self, view: View) -> Evidence:
        """The refiner's part of the evidence."""
        (outputs,) = self.runner.run("refiner", [resized(view.rgb, INPUT_SIZES["refiner"])])
        summary = dict(zip(SUMMARY, outputs["summary"].tolist(), strict=True)) if "summary" in outputs else None
        return Evidence(decode_maps(outputs["maps"], (*MAPS["refiner"], *self.bundle.own_labels)), summary)

    def ask_all(self, view: View) -> Evidence:
        refined, parts = self.refine(view), self.bundle.parts
        boxes = self.boxes(view) if "detector" in parts else None
        return Evidence(
            refined.maps, refined.summary, boxes, self.maps("vessels", view) if "vessels" in parts else None
        )

    def maps(self, network: str, view: View) -> Maps:
        return decode_maps(
            self.runner.run(network, [resized(view.rgb, INPUT_SIZES[network])])[0]["maps"], MAPS[network]
        )

    def boxes(self, view: View) -> list[Box]:
        size = INPUT_SIZES["detector"]
        (found,) = self.runner.run("detector", [resized(view.rgb, size)])
        corners = np.clip(found["boxes"][:, [1, 0, 3, 2]] * (VIEW_SIZE[0] / size[0]), 0, VIEW_SIZE * 2)
        return [
            Box(label, float(scores[index]), *corners[index].tolist())
            for label, scores in zip(BOX_LABELS["detector"], found["scores"].T, strict=True)
            for index in suppress(corners, scores, LOWEST_BOX_SCORE, 0.35)
        ]


def decode_maps(maps: Array, names: Sequence[str]) -> Maps:
    """Bytes into probabilities. A map that an earlier release's network does not give is 0."""
    planes = dict(zip(names, cv2.split(cv2.LUT(maps, _PROBABILITY)), strict=False))
    return {name: planes.get(name, np.zeros(maps.shape[:2], np.float32)) for name in names}


def marked(probability: Array, level: float, view: View) -> Array:
    """Where on the retina a map is over a level."""
    if probability.max() <= level:
        return np.zeros_like(view.retina)
    return cv2.compare(resized(probability, VIEW_SIZE), level, cv2.CMP_GT) & view.retina


def suppress(corners: Array, scores: Array, floor: float, overlap: float) -> Sequence[int]:
    """The indices of the boxes that no better one overlaps."""
    rectangles = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).astype(float)
    return cv2.dnn.NMSBoxes(rectangles.tolist(), scores.tolist(), floor, overlap)
