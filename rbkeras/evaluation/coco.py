"""Average precision at an overlap of one half, by COCO's own evaluator.

Its two steps are taken apart, so that photos are matched once and patients can then be resampled.
"""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout

import numpy as np
from pycocotools.cocoeval import COCOeval

from rbkeras.core.geometry import Array

Rectangle = Sequence[float]  # left, top, width, height
_ANY_AREA, _ANY_COUNT = [0, np.inf], 10**9


def _evaluator() -> COCOeval:
    """For one class in one picture."""
    evaluator = COCOeval(iouType="bbox")
    options = evaluator.params
    options.imgIds, options.catIds, options.iouThrs = [0], [0], np.array([0.5])
    options.areaRng, options.maxDets = [_ANY_AREA], [_ANY_COUNT]
    evaluator._paramsEval = options
    return evaluator


def matched_rows(found: Sequence[tuple[float, Rectangle]], truths: Sequence[Rectangle]) -> list[Sequence[float]]:
    """A row for each detection, with its score and whether it hit, and a row with a score of -1 for each truth."""
    if not found and not truths:
        return []
    evaluator, plain = _evaluator(), {"area": 1, "iscrowd": 0, "ignore": 0}
    evaluator._gts[0, 0] = [plain | {"id": number, "bbox": list(box)} for number, box in enumerate(truths, 1)]
    evaluator._dts[0, 0] = [
        plain | {"id": n, "bbox": list(box), "score": score} for n, (score, box) in enumerate(found, 1)
    ]
    evaluator.ious = {(0, 0): evaluator.computeIoU(0, 0)}
    matched = evaluator.evaluateImg(0, 0, _ANY_AREA, _ANY_COUNT)
    return [*([[-1, 0]] * len(truths)), *zip(matched["dtScores"], matched["dtMatches"][0] > 0, strict=True)]


def average_precision(table: Array) -> float:
    """Of the rows that `matched_rows` gives for any number of photos."""
    found, truths = table[table[:, 0] >= 0], int((table[:, 0] < 0).sum())
    if not truths:
        return np.nan
    evaluator, hits = _evaluator(), found[None, :, 1]
    evaluator.evalImgs = [
        {
            "dtScores": found[:, 0],
            "dtMatches": hits,
            "dtIgnore": np.zeros(hits.shape, bool),
            "gtIgnore": np.zeros(truths),
        }
    ]
    with redirect_stdout(io.StringIO()):  # it reports its progress
        evaluator.accumulate()
    return float(evaluator.eval["precision"].mean())
