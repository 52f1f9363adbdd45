"""Repeat the cross-validation behind docs/accuracy.md, and write every figure to WORK/figures.json.

python tools/cross_validate.py DATA WORK
"""

import argparse
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import probes
import visits
from recipe import FOLDS, manifests, train_bundles

import rbkeras
from rbkeras.core.thresholds import Thresholds
from rbkeras.io.csv_file import csv_bytes
from rbkeras.io.examples import Example, find_examples
from rbkeras.io.files import write_bytes, write_json
from rbkeras.model.bundle import Bundle
from rbkeras.training.calibration import calibrated
from rbkeras.training.held_out import HeldOut, observe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds manifest.csv, other_eyes/, vessels/ and hemorrhage/")
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    data, work = arguments.data.resolve(), arguments.work.resolve()
    bundles = train_bundles(data, work, FOLDS)
    held_out = observe_folds(data, work, bundles)
    for fold in FOLDS:
        others = [photo for other in FOLDS if other != fold for photo in held_out[other]]
        bundles[fold] = calibrated(bundles[fold], others)
        bundles[fold].save()
    pooled = calibrated(
        replace(bundles[FOLDS[0]], thresholds=Thresholds()), [p for fold in FOLDS for p in held_out[fold]]
    )
    figures = {
        "thresholds": {fold: asdict(bundle.thresholds) for fold, bundle in (bundles | {"all": pooled}).items()},
        "calibration": pooled.calibration,
        "healthy_with_seeds": probes.healthy_with_seeds(held_out, bundles),
        "spoiled_refused": probes.spoiled_refused(held_out, bundles),
    }
    del held_out
    write_json(work / "figures.json", figures | measure(data, work, bundles))
    print(json.dumps(json.loads((work / "figures.json").read_text()), indent=1))


def observe_folds(data: Path, work: Path, bundles: Mapping[str, Bundle]) -> dict[str, list[HeldOut]]:
    """Each fold's photos, by the networks that never saw them."""
    examples = [example for manifest in manifests(data, work) for example in find_examples(manifest, [])]
    return {fold: observe(bundles[fold], _in_fold(examples, fold)) for fold in FOLDS}


def _in_fold(examples: Sequence[Example], fold: str) -> list[Example]:
    return [example for example in examples if example.source.row.fold == fold]


def _predicted(manifest: Path, name: str, work: Path, bundles: Mapping[str, Bundle]) -> list[Path]:
    """An output folder for each fold."""
    examples = find_examples(manifest, [])
    for fold in FOLDS:
        listed = work / f"fold-{fold}/{name}.csv"
        # Other eyes are judged each on its own, and without the scale that only training was given.
        columns = ("patient", "eye", "side", "exam") if name == "results" else ()
        rows = [{"path": e.source.file} | {c: e.source.row.cells[c] for c in columns} for e in _in_fold(examples, fold)]
        write_bytes(listed, csv_bytes(rows))
        rbkeras.predict(listed, listed.with_suffix(""), models=bundles[fold].folder)
    return [work / f"fold-{fold}/{name}" for fold in FOLDS]


def measure(data: Path, work: Path, bundles: Mapping[str, Bundle]) -> dict[str, Any]:
    manifest, other_eyes = manifests(data, work)
    runs, other_runs = _predicted(manifest, "results", work, bundles), _predicted(other_eyes, "other", work, bundles)
    evaluation = rbkeras.evaluate(runs, manifest, work / "evaluation")
    others = rbkeras.evaluate(other_runs, other_eyes, work / "other-evaluation")
    blood = []
    for fold in FOLDS:
        rbkeras.predict(data / "hemorrhage/test/photos", work / f"fold-{fold}/blood", models=bundles[fold].folder)
        blood.append(
            rbkeras.evaluate(work / f"fold-{fold}/blood", data / "hemorrhage/test").measures["hemorrhage_dice"]
        )

    photos = {Path(p.path).stem: p for run in (*runs, *other_runs) for p in rbkeras.load_results(run).photos}
    analyzers = {fold: rbkeras.Analyzer(bundle.folder) for fold, bundle in bundles.items()}
    cases = [probes.Case(example, analyzers[str(example.source.row.fold)]) for example in find_examples(manifest, [])]
    patients = [case for case in cases if case.source.row.patient]
    called: dict[str, Counter[str]] = {}
    for source in (example.source for example in find_examples(other_eyes, [])):
        called.setdefault(source.row.cells["finding"], Counter())[str(photos[source.file.stem].finding)] += 1
    return {
        "measures": {key: asdict(measure) for key, measure in evaluation.measures.items()},
        "other_eyes": {key: asdict(measure) for key, measure in others.measures.items()},
        "other_eyes_called": called,
        "detection": {level: asdict(table.rows["Tumor detected"]) for level, table in evaluation.tables.items()},
        "under_grouped": evaluation.tables["photo"].under_grouped,
        "infant_findings": Counter(str(photos[c.name].finding) for c in cases if not c.source.row.patient),
        "tumor_free": {c.name: photos[c.name].finding for c in patients if not c.labels.named("tumor")},
        "alone": Counter(str(case.analysis.result.finding) for case in patients if case.labels.named("tumor")),
        "hemorrhage_test_dice": [asdict(measure) for measure in blood],
        "captions": probes.captions(cases),
        "lenses": probes.lenses(patients),
        "stability": probes.stability(patients),
        "visits": visits.measure(patients),
    }


if __name__ == "__main__":
    main()
