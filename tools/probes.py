"""Out-of-fold measurements that `rbkeras evaluate` does not make."""

import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

import rbkeras
from rbkeras.core.lesion import Marks
from rbkeras.core.geometry import Array, resized
from rbkeras.core.networks import INPUT_SIZES
from rbkeras.drawing.artefacts import caption
from rbkeras.evaluation.scoring import match_boxes
from rbkeras.evaluation.statistics import average_precision
from rbkeras.model.finder import Finder
from rbkeras.model.networks import detect_boxes
from rbkeras.model.runner import LocalRunner
from rbkeras.io.examples import Example
from rbkeras.io.pixels import decode, encode
from rbkeras.pipeline.batch import cores
from rbkeras.imaging.rays import seed_regions
from rbkeras.imaging.regions import to_findings

CHANGES: dict[str, Callable[[Array], Array]] = {
    "mirror": lambda rgb: rgb[:, ::-1],
    "20% brighter": lambda rgb: cv2.convertScaleAbs(rgb, alpha=1.2),
    "20% darker": lambda rgb: cv2.convertScaleAbs(rgb, alpha=0.8),
    "JPEG 70": lambda rgb: decode(io.BytesIO(encode(rgb, ".jpg", cv2.IMWRITE_JPEG_QUALITY, 70))),
    "half size": lambda rgb: resized(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2)),
}


class Case:
    """A labelled photo, and the models that never saw its patient."""

    def __init__(self, example: Example, analyzer: rbkeras.Analyzer) -> None:
        self.source, self.name, self.analyzer = example.source, example.source.file.stem, analyzer
        self.rgb, self.labels = example.read()

    @cached_property
    def analysis(self) -> rbkeras.Analysis:
        return self.analyzer.analyze(self.rgb)


def _rerun(cases: Sequence[Case], change: Callable[[Array], Array]) -> list[rbkeras.PhotoResult]:
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(lambda case: case.analyzer.analyze(change(case.rgb)).result, cases))


def stability(cases: Sequence[Case]) -> dict[str, Any]:
    figures = {}
    for name, change in CHANGES.items():
        held, moves = defaultdict(list), []
        for case, after in zip(cases, _rerun(cases, change), strict=True):
            before, kind = case.analysis.result, "tumor" if case.labels.named("tumor") else "other"
            held[kind].append((before.finding, before.group) == (after.finding, after.group))
            old, new = (result.features.get("largest_diameter_mm") for result in (before, after))
            moves += [abs((new or 0) / old - 1)] if old and kind == "tumor" else []
        figures[name] = {kind: [sum(same), len(same)] for kind, same in held.items()} | {
            "diameter": float(np.median(moves))
        }
    return figures


def painted(cases: Sequence[Case]) -> dict[str, list[int]]:
    """How many of the infant photos stay `none` with what only tumor patients' photos had."""

    def box(rgb: Array) -> Array:
        boxed = rgb.copy()
        boxed[int(0.929 * len(rgb)) :, int(0.781 * rgb.shape[1]) :] = 0
        return boxed

    infants = [case for case in cases if not case.source.row.patient]
    changes = {"black box": box, "caption": lambda rgb: caption(rgb, ("ID 20260417-0093", "17/04/2026 10:42"))}
    return {
        name: [sum(r.finding == "none" for r in _rerun(infants, change)), len(infants)]
        for name, change in changes.items()
    }


def seed_coverage(cases: Sequence[Case]) -> dict[str, float]:
    """The share of labelled seeds inside the proposed squares, for rays of each width."""
    side = INPUT_SIZES["seeds"][0]
    covered: dict[str, list[bool]] = defaultdict(list)
    for case in cases:
        view, marks = case.analysis.view, case.analysis.marks
        for width in (1, 15, 45) if view and marks and case.labels.named("seed") else ():
            assert view and marks
            tiles = seed_regions(view, marks.masks["tumor"], side, width)
            spots = [view.placement.to_view(seed.points[0]) for seed in case.labels.named("seed")]
            covered[f"{width} degrees"] += [tuple(spot // side * side) in tiles for spot in spots]
    return {name: float(np.mean(hits)) for name, hits in covered.items()}


def alone_and_together(cases: Sequence[Case]) -> dict[str, Any]:
    """AP50 of the detector's boxes, of the boxes around the refiner's outlines, and of the two fused."""
    rows: dict[tuple[str, str], list[Sequence[float]]] = defaultdict(list)
    runners = {id(case.analyzer): LocalRunner(case.analyzer.bundle) for case in cases}
    for case in cases:
        view, bundle, runner = case.analysis.view, case.analyzer.bundle, runners[id(case.analyzer)]
        if view is None:
            continue
        refiner = Finder(replace(bundle, parts={"refiner": bundle.parts["refiner"]}), runner)
        detected = Marks(boxes=tuple(detect_boxes(runner, view, bundle.thresholds)))
        boxes = {"detector": to_findings(detected, view).boxes, "refiner": to_findings(refiner.find(view), view).boxes}
        for who, found in (boxes | {"both": case.analysis.result.boxes}).items():
            for label in ("disc", "tumor"):
                rows[who, label] += match_boxes([box for box in found if box.label == label], case.labels, label)
    return {f"{who}, {label}": average_precision(np.array(listed, float)) for (who, label), listed in rows.items()}
