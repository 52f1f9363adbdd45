"""Run `rbkeras cross-validate` on the public photos, probe its folds further, and write WORK/figures.json.

python tools/cross_validate.py DATA WORK
"""

import argparse
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import probes
import visits
from other_eyes import manifests

import rbkeras
from rbkeras.io.csv_file import csv_bytes
from rbkeras.io.examples import find_examples
from rbkeras.io.files import write_bytes, write_json
from rbkeras.io.sources import find_sources
from rbkeras.model.bundle import Bundle
from rbkeras.training.calibration import calibrated


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds manifest.csv, other_eyes/, vessels/ and hemorrhage/")
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    data, work = arguments.data.resolve(), arguments.work.resolve()
    manifest, others = manifests(data, work)
    validated = rbkeras.cross_validate(
        [manifest, others], work, start="imagenet", vessel_data=data / "hemorrhage/train", say=print
    )
    bundles, held_out, runs = validated.bundles, validated.held_out, list(validated.results.values())
    pooled = calibrated(Bundle(work, {}), [photo for photos in held_out.values() for photo in photos])
    figures = {
        "thresholds": {fold: asdict(bundle.thresholds) for fold, bundle in (bundles | {"all": pooled}).items()},
        "calibration": pooled.calibration,
        "healthy_with_seeds": probes.healthy_with_seeds(held_out, bundles),
        "spoiled_refused": probes.spoiled_refused(held_out, bundles),
    }
    del held_out, validated
    write_json(work / "figures.json", figures | measure(data, work, bundles, runs))
    print(json.dumps(json.loads((work / "figures.json").read_text()), indent=1))


def _without_scale(manifest: Path, work: Path, bundles: Mapping[str, Bundle]) -> list[Path]:
    """Other eyes are judged each on its own, and without the scale that only training was given."""
    sources = find_sources([manifest])
    for fold, bundle in bundles.items():
        listed = work / f"fold-{fold}/other.csv"
        write_bytes(listed, csv_bytes({"path": source.file} for source in sources if source.row.fold == fold))
        rbkeras.predict(listed, listed.with_suffix(""), models=bundle.folder)
    return [work / f"fold-{fold}/other" for fold in bundles]


def measure(data: Path, work: Path, bundles: Mapping[str, Bundle], runs: Sequence[Path]) -> dict[str, Any]:
    manifest, other_eyes = manifests(data, work)
    other_runs = _without_scale(other_eyes, work, bundles)
    evaluation = rbkeras.evaluate(runs, manifest, work / "patients-evaluation")
    others = rbkeras.evaluate(other_runs, other_eyes, work / "other-evaluation")
    blood = []
    for fold in bundles:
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
