"""Fit the judge with which `rbkeras label` tells a tumor from other bright patches, and measure it out of fold.

python tools/fit_drafts.py DATA
"""

import argparse
import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression

from rbkeras.core.geometry import VIEW_SIZE, Array, View, above, resized
from rbkeras.core.settings import FIELD_MM
from rbkeras.drawing import tumors
from rbkeras.drawing.scene import Kind, Scene
from rbkeras.drawing.texture import log_uniform
from rbkeras.evaluation.scoring import dice
from rbkeras.imaging.drafts import PatchJudge, best_patches
from rbkeras.imaging.patches import SIZE, bright_patches
from rbkeras.imaging.regions import Blob
from rbkeras.imaging.view import make_view
from rbkeras.io.examples import find_examples
from rbkeras.io.files import write_json
from rbkeras.io.photos import read_photo
from rbkeras.pipeline.label import JUDGE_FILE

HEALTHY_MARKED = 0.1  # the share of the healthy training photos that the level lets through
_NOTHING = np.zeros(VIEW_SIZE[::-1], np.uint8)


@dataclass(frozen=True, eq=False)
class Case:
    kind: str  # tumor, treated, infant, other camera or drawn
    patient: str | None
    fold: str | None
    tumor: Array
    ignored: Array
    patches: list[Blob]
    rows: Array

    def marked(self, judge: PatchJudge) -> Array:
        return above(resized(best_patches(self.patches, judge.scores(self.rows), judge.level), VIEW_SIZE), 127)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    cases = list(read_cases(parser.parse_args().data))
    judges = {fold: fit([case for case in cases if case.fold != fold]) for fold in {case.fold for case in cases}}
    masks = {case: case.marked(judges[case.fold]) & ~case.ignored for case in cases if case.kind != "drawn"}
    print(f"Tumor Dice: {np.mean([dice(masks[case], case.tumor) for case in masks if case.kind == 'tumor']):.3f}")
    for kind in ("tumor", "treated", "infant", "other camera"):
        marked = [mask.any() for case, mask in masks.items() if case.kind == kind]
        print(f"{kind}: a tumor is drafted in {sum(marked)} of {len(marked)} photos")
    write_json(JUDGE_FILE, asdict(fit(cases)), indent=None)


def read_cases(data: Path) -> Iterator[Case]:
    """Most real tumors here are treated ones, so each infant's photo is also given drawn ones."""
    rng = np.random.default_rng(0)
    for example in find_examples(data / "manifest.csv", []):
        (rgb, labels), row = example.read(), example.source.row
        if view := make_view(rgb):
            tumor, rest = labels.mask("tumor"), labels.mask("scar", "seed_cloud", "uncertain")
            kind = "tumor" if tumor.any() else "treated" if row.patient else "infant"
            masks = map(view.placement.mask_to_view, (tumor, rest & ~tumor))
            yield _case(kind, row.patient, row.fold, view, *masks)
            for _ in range(2 * (kind == "infant")):
                yield _case("drawn", None, row.fold, *_with_tumors(rng, view))
    with (data / "other_eyes/manifest.csv").open() as stream:
        for cells in csv.DictReader(stream):
            if cells["finding"] == "healthy" and (view := make_view(read_photo(data / "other_eyes" / cells["path"]))):
                yield _case("other camera", None, cells["fold"], view)


def _case(
    kind: str, patient: str | None, fold: str | None, view: View, tumor: Array = _NOTHING, ignored: Array = _NOTHING
) -> Case:
    return Case(kind, patient, fold, tumor, ignored, *bright_patches(view, [], FIELD_MM))


def _with_tumors(rng: Generator, view: View) -> tuple[View, Array, Array]:
    scene = Scene(view.rgb.astype(np.float32), _NOTHING.copy(), view.retina, view.field.diameter_px / FIELD_MM)
    count = rng.choice(3, p=(0.1, 0.6, 0.3))
    if not count:
        tumors.filling(rng, scene)
    for kind in rng.integers(5, size=count):
        place = scene.spot(rng), scene.px_per_mm * log_uniform(rng, 0.8, 6)
        if kind < 3:
            tumors.dome(rng, scene, *place, translucent=kind == 0)
        else:
            (tumors.calcified if kind == 3 else tumors.regressing)(rng, scene, *place)
    ignored = scene.mask(Kind.SCAR, Kind.SEED_CLOUD)
    return replace(view, rgb=scene.picture()), scene.mask(Kind.TUMOR) & view.retina, ignored


def fit(cases: Sequence[Case]) -> PatchJudge:
    """To the square of each patch's Dice. A real tumor counts for more, and less where its patient has many photos."""
    photos = Counter(case.patient for case in cases if case.kind == "tumor")
    rows = np.vstack([case.rows for case in cases])
    fits, weights = np.transpose(
        [
            (overlap**2, weight * (6 * photos[case.patient] ** -0.5 if case.kind == "tumor" else 1))
            for case in cases
            for overlap, weight in _overlaps(case)
        ]
    )
    judge = PatchJudge(rows.mean(0).round(4).tolist(), rows.std(0).round(4).tolist())
    regression = LogisticRegression(C=0.1, max_iter=1000).fit(
        np.tile(judge.terms(rows), (2, 1)),
        np.repeat([1, 0], len(rows)),
        sample_weight=np.concatenate([weights * fits, weights * (1 - fits)]),
    )
    judge = replace(judge, weights=regression.coef_[0].round(4).tolist(), bias=round(regression.intercept_[0], 4))
    healthy = [judge.scores(case.rows).max(initial=0) for case in cases if case.kind in ("infant", "other camera")]
    return replace(judge, level=round(float(np.quantile(healthy, 1 - HEALTHY_MARKED)), 4))


def _overlaps(case: Case) -> Iterator[tuple[float, float]]:
    """Each patch's Dice with the tumors that it touches, and how much it counts."""
    tumor, ignored = (above(resized(mask, SIZE), 127) for mask in (case.tumor, case.ignored))
    singles = cv2.connectedComponents(tumor)[1]
    for patch in case.patches:
        whole = cv2.fillPoly(np.zeros_like(tumor), [patch.border], 255)
        scored, area_px = (whole & ~ignored) > 0, cv2.countNonZero(whole)
        touched = np.isin(singles, singles[scored & (tumor > 0)])
        yield dice(scored, touched), scored.sum() / area_px * (area_px / 1000) ** 0.25


if __name__ == "__main__":
    main()
