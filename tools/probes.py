"""Out-of-fold measurements that `rbkeras evaluate` does not make."""

import io
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

import rbkeras
from rbkeras.core.geometry import Array, Circle, above, resized
from rbkeras.core.threads import cores
from rbkeras.drawing.writing import write_lines
from rbkeras.imaging.view import make_view
from rbkeras.io.example import Example
from rbkeras.io.pixels import decode, encode
from rbkeras.model.bundle import Bundle
from rbkeras.model.seeds import accept_seeds
from rbkeras.training.held_out import HeldOut

CHANGES: dict[str, Callable[[Array], Array]] = {
    "mirror": lambda rgb: rgb[:, ::-1],
    "20% brighter": lambda rgb: cv2.convertScaleAbs(rgb, alpha=1.2),
    "20% darker": lambda rgb: cv2.convertScaleAbs(rgb, alpha=0.8),
    "JPEG 70": lambda rgb: decode(io.BytesIO(encode(rgb, ".jpg", cv2.IMWRITE_JPEG_QUALITY, 70))),
    "half size": lambda rgb: resized(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2)),
}
HeldOutByFold = Mapping[str, Sequence[HeldOut]]


class Case:
    """A labelled photo, and the models that never saw its patient."""

    def __init__(self, example: Example, analyzer: rbkeras.Analyzer) -> None:
        self.source, self.name, self.analyzer = example.source, example.source.file.stem, analyzer
        self.rgb, self.labels = example.read()

    @cached_property
    def analysis(self) -> rbkeras.Analysis:
        return self.analyzer.analyze(self.rgb)


def _tally(answers: Sequence[Any]) -> list[int]:
    return [int(sum(answers)), len(answers)]


def healthy_with_seeds(held_out: HeldOutByFold, bundles: Mapping[str, Bundle]) -> list[int]:
    """Every healthy photo is searched, as it would be in an eye with a tumor."""
    healthy = [(p, bundles[fold]) for fold, photos in held_out.items() for p in photos if p.finding == "none"]
    return _tally([bool(accept_seeds(photo.seeds or (), bundle.thresholds)) for photo, bundle in healthy])


def spoiled_refused(held_out: HeldOutByFold, bundles: Mapping[str, Bundle]) -> list[int]:
    """Of a copy of each photo that was drawn out of focus, veiled, dark or in glare."""
    levels = {fold: bundle.thresholds.visible for fold, bundle in bundles.items()}
    return _tally([p.spoiled_visible_share < levels[fold] for fold, photos in held_out.items() for p in photos])


def stability(cases: Sequence[Case]) -> dict[str, Any]:
    figures = {}
    for name, change in CHANGES.items():
        with ThreadPoolExecutor(cores()) as pool:
            changed = list(pool.map(lambda case, change=change: case.analyzer.analyze(change(case.rgb)).result, cases))
        held, moves = defaultdict(list), []
        for case, after in zip(cases, changed, strict=True):
            before, kind = case.analysis.result, "tumor" if case.labels.named("tumor") else "other"
            held[kind].append((before.finding, before.group) == (after.finding, after.group))
            old, new = (result.features.get("largest_diameter_mm") for result in (before, after))
            moves += [abs((new or 0) / old - 1)] if old and kind == "tumor" else []
        figures[name] = {kind: _tally(same) for kind, same in held.items()} | {"diameter": float(np.median(moves))}
    return figures


def captions(cases: Sequence[Case]) -> dict[str, list[int]]:
    """Drawn text of any colour anywhere in the field, and photos without text of which a part is blanked."""
    blanked, spared = [], []
    for number, case in enumerate(cases):
        if (view := make_view(case.rgb)) is None:
            continue
        screen = case.analyzer.reader.screen.of_view
        written = cv2.copyTo(
            cv2.convertScaleAbs(write_lines(np.random.default_rng(number), view.rgb.astype(np.float32))[0]), view.retina
        )
        letters = above(cv2.absdiff(written, view.rgb).max(2), 20)
        plain, captioned = screen(view).view, screen(replace(view, rgb=written)).view
        assert plain and captioned
        spared.append((plain.retina == view.retina).all())
        blanked += [(letters & captioned.retina).sum() < 0.05 * letters.sum()] if letters.any() else []
    return {"blanked": _tally(blanked), "untouched without text": _tally(spared)}


def lenses(cases: Sequence[Case]) -> dict[str, Any]:
    """Circles cut out of each photo around its labelled disc and beside it, as narrower lenses would show them."""
    figures: dict[str, Any] = {}
    for field_discs in (7, 4.5):
        rulers: Counter[str] = Counter()
        errors, holds = defaultdict(list), []
        for case in cases:
            for disc in (shape.circle(case.labels.size) for shape in case.labels.named("disc")):
                middle, radius_px = np.array(case.labels.size) / 2, field_discs * disc.radius_px
                inwards = (middle - disc.xy) / max(1.0, float(np.linalg.norm(middle - disc.xy)))
                for centre in (disc.xy + inwards * 0.6 * radius_px, disc.xy + inwards * 1.4 * radius_px):
                    zoom = 300 / radius_px
                    matrix = np.column_stack([zoom * np.eye(2), 320 - zoom * centre])
                    narrow = cv2.warpAffine(case.rgb, matrix, (640, 640), flags=cv2.INTER_CUBIC)
                    scale = case.analyzer.analyze(
                        cv2.copyTo(narrow, Circle(320, 320, 600).mask((640, 640)))
                    ).result.scale
                    rulers[scale.source if scale else "refused"] += 1
                    if scale:
                        error = abs(1.5 / (disc.diameter_px * zoom) / scale.mm_per_px - 1)
                        errors[scale.source].append(error)
                        holds.append(error <= scale.uncertainty)
        medians = {ruler: float(np.median(listed)) for ruler, listed in errors.items()}
        figures[f"{field_discs} discs wide"] = {"rulers": rulers, "median error": medians, "holds": _tally(holds)}
    return figures
