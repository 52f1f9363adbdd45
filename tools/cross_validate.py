"""Repeat the cross-validation behind docs/accuracy.md, and write every figure to WORK/figures.json.

python tools/cross_validate.py DATA WORK
"""

import argparse
import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import probes
import visits
from recipe import FOLDS, train_bundle

import rbkeras
from rbkeras.io.examples import find_examples
from rbkeras.io.files import write_json
from rbkeras.io.results import write_csv


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds manifest.csv, vessels/ and hemorrhage/")
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    data, work = arguments.data.resolve(), arguments.work.resolve()
    manifest = data / "manifest.csv"
    examples = find_examples(manifest, [])

    analyzers, runs = {}, []
    for fold in FOLDS:
        home = work / f"fold-{fold}"
        bundle = train_bundle(data, work, fold)
        analyzers[fold] = rbkeras.Analyzer(bundle.folder)
        held_out = [example.source for example in examples if example.source.row.fold == fold]
        write_csv(home / "test.csv", [{"path": source.file, **source.row.cells} for source in held_out])
        runs.append(rbkeras.predict(home / "test.csv", home / "results", models=bundle.folder))
        rbkeras.predict(data / "hemorrhage/test/photos", home / "hemorrhage", models=bundle.folder)
    evaluation = rbkeras.evaluate([work / f"fold-{fold}/results" for fold in FOLDS], manifest, work / "evaluation")
    blood = [rbkeras.evaluate(work / f"fold-{fold}/hemorrhage", data / "hemorrhage/test") for fold in FOLDS]
    rbkeras.label(manifest, work / "drafts")
    rbkeras.label(data / "retinoblastoma", work / "paper-drafts", healthy=data / "infant", method="paper")

    photos = {Path(photo.path).stem: photo for run in runs for photo in run.photos}
    cases = [probes.Case(example, analyzers[str(example.source.row.fold)]) for example in examples]
    tumor_free = [case for case in cases if case.source.row.patient and not case.labels.named("tumor")]
    figures: dict[str, Any] = {
        "measures": {key: asdict(measure) for key, measure in evaluation.measures.items()},
        "detection": {level: asdict(table.rows["Tumor detected"]) for level, table in evaluation.tables.items()},
        "under_grouped": evaluation.tables["photo"].under_grouped,
        "infant_findings": Counter(str(photos[c.name].finding) for c in cases if not c.source.row.patient),
        "tumor_free": {case.name: [photos[case.name].finding, bool(case.labels.named("scar"))] for case in tumor_free},
        "clouds": {case.name: bool(photos[case.name].clouds) for case in cases if case.labels.named("seed_cloud")},
        "bleeds_mm2": {
            c.name: photos[c.name].features["hemorrhage_mm2"] for c in cases if c.labels.named("hemorrhage")
        },
        "hemorrhage_test_dice": [asdict(result.measures["hemorrhage_dice"]) for result in blood],
        "draft_dice": {
            name: asdict(rbkeras.evaluate(work / name, manifest).measures["tumor_dice"])
            for name in ("drafts", "paper-drafts")
        },
        "seed_coverage": probes.seed_coverage(cases),
        "alone_and_together": probes.alone_and_together(cases),
        "flagged_alone": sum(
            case.analysis.result.finding in ("tumor", "suspicious") for case in cases if case.labels.named("tumor")
        ),
        "painted": probes.painted(cases),
        "stability": probes.stability(cases),
        "visits": visits.measure(cases, work),
    }
    write_json(work / "figures.json", figures)
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
