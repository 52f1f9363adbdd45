"""Out-of-fold measurements of registration and of `rbkeras compare`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from probes import Case

import rbkeras
from rbkeras.core.geometry import Array, equal_area_circle, outlines
from rbkeras.imaging.registration import MIN_EVIDENCE, align
from rbkeras.imaging.texture import between_views, texture_of
from rbkeras.io.pixels import write_image


def measure(cases: Sequence[Case], work: Path) -> dict[str, Any]:
    patients = [case for case in cases if case.source.row.patient and case.analysis.result.findings]
    return {
        "alignment": _alignment(patients),
        "repeatability": _repeatability(patients, work),
        "copies": _copies(patients, work),
    }


def _alignment(cases: Sequence[Case]) -> dict[str, Any]:
    """Registration is given no disc, so the labelled disc is a landmark that it did not use."""
    views = {case: view for case in cases if (view := case.analysis.reading.view)}
    textures = {
        case: texture_of(view.rgb, view.field, [tumor.points for tumor in case.analysis.reading.photo.tumors])
        for case, view in views.items()
    }
    same, strangers = [], []
    for first, second in combinations(cases, 2):
        rows = first.source.row, second.source.row
        discs = [shape.circle(case.labels.size) for case in (first, second) for shape in case.labels.named("disc")[:1]]
        lesions = all(case.labels.named("tumor", "scar") for case in (first, second))
        if rows[0].patient != rows[1].patient:
            strangers.append(align(textures[first], textures[second])[1])
        elif rows[0].eye == rows[1].eye and len(discs) == 2 and lesions:
            rotation, evidence = align(textures[first], textures[second])
            before, after = (
                views[case].placement.circle_to_view(d) for case, d in zip((first, second), discs, strict=True)
            )
            miss = np.linalg.norm(
                between_views(rotation, views[first].field, views[second].field)(before.xy) - after.xy
            )
            same.append("refused" if evidence < MIN_EVIDENCE else "right" if miss <= after.radius_px else "off")
    aligned = sum(evidence >= MIN_EVIDENCE for evidence in strangers)
    return {
        "same_eye": Counter(same),
        "different_patients": [aligned, len(strangers)],
        "their_most_evidence": max(strangers),
    }


def _compared(case: Case, before: Path, after: Path, work: Path) -> Any:
    return rbkeras.compare(before, after, work / "compare", models=case.analyzer.bundle.folder)


def _repeatability(cases: Sequence[Case], work: Path) -> dict[str, Any]:
    """Tumors that cannot have changed: those of one exam, and the calcified ones of P12 and P05 over visits."""
    changes = []
    for first, second in combinations((case for case in cases if case.labels.named("tumor")), 2):
        row, other = first.source.row, second.source.row
        if row.eye == other.eye and ((row.exam and row.exam == other.exam) or row.patient in ("P12", "P05")):
            comparison = _compared(first, first.source.file, second.source.file, work)
            whole = [
                t
                for t in comparison.tumors
                if t.before and t.after and not (t.before.cut_by_field or t.after.cut_by_field)
            ]
            changes += whole
    figures: dict[str, Any] = {"called": Counter(tumor.change for tumor in changes)}
    for name, alike in (("alike", True), ("different", False)):
        sizes = [abs(tumor.diameter_change) for tumor in changes if tumor.looks_alike == alike]
        figures[name] = {
            "pairs": len(sizes),
            "median, 90th and 100th percentile": np.percentile(sizes or [0], (50, 90, 100)).tolist(),
        }
    return figures


def _copies(cases: Sequence[Case], work: Path) -> dict[str, Counter[str]]:
    """Each photo with a whole tumor against a turned and shifted copy, with the tumor as it is and 30% wider."""
    called: dict[str, Counter[str]] = defaultdict(Counter)
    for case in cases:
        result = case.analysis.result
        if not (case.labels.named("tumor") and result.tumors and not result.tumors[0].cut_by_field):
            continue
        assert result.findings
        outlined, field = result.findings.tumors[0].points, result.findings.field.mask(case.labels.size)
        labelled = outlines(case.labels.mask("tumor"))[0]
        for name, outline, growth in (
            ("untouched", outlined, 1.0),
            ("outline enlarged", outlined, 1.3),
            ("label enlarged", labelled, 1.3),
        ):
            write_image(work / "copy.png", _warped(_enlarged(case.rgb, outline, growth, field)))
            matched = [t for t in _compared(case, case.source.file, work / "copy.png", work).tumors if t.before]
            verdict = max(matched, key=lambda t: (t.change == "grown", t.before.area_mm2), default=None)
            called[name][verdict.change if verdict else "not aligned"] += 1
    return called


def _enlarged(rgb: Array, outline: Array, growth: float, field: Array) -> Array:
    size = rgb.shape[1::-1]
    mask = cv2.dilate(cv2.fillPoly(np.zeros(rgb.shape[:2], np.uint8), [outline.astype(np.int32)], 255), np.ones((9, 9)))
    matrix = cv2.getRotationMatrix2D(tuple(equal_area_circle(mask).xy), 0, growth)
    alpha = cv2.GaussianBlur(cv2.warpAffine(mask, matrix, size) & field, (0, 0), 2)[..., None] / 255
    return np.asarray(cv2.warpAffine(rgb, matrix, size) * alpha + rgb * (1 - alpha), np.uint8)


def _warped(rgb: Array) -> Array:
    height, width = rgb.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 6, 0.97) + [[0, 0, width / 80], [0, 0, 0]]
    return np.asarray(cv2.warpAffine(rgb, matrix, (width, height)))
