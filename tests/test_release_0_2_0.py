"""What users stored with release 0.2.0 opens whole. `release_0_2_0/` was written by that commit, from drawn photos."""

import io
import json
import os
import shutil
import subprocess
import tarfile
from dataclasses import asdict

import pytest
from desk import Desk
from helpers import ROOT, needs_tensorflow

import rbkeras
from rbkeras.io.results import from_plain
from rbkeras.io.sources import find_sources
from rbkeras.model.bundle import load_bundle
from rbkeras.pipeline.compare import Comparison
from rbkeras.pipeline.note import write_notes
from rbkeras.training.split import save_split, split_by_patient

COMMIT = "ec9c6af"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(ROOT / "tests/release_0_2_0", tmp_path / "stored", copy_function=shutil.copy)


@pytest.fixture(scope="module")
def old_bundle(tmp_path_factory):
    if not shutil.which("git"):
        pytest.skip("Git is not on the PATH")
    archive = subprocess.run(["git", "archive", COMMIT, "exported_models"], cwd=ROOT, capture_output=True)
    if archive.returncode and not os.environ.get("CI"):
        pytest.skip("this checkout lacks the release's commit")
    folder = tmp_path_factory.mktemp("bundle")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder / "exported_models"


def holds(read, written):
    """Whether every value that was written is still there. Fields may have been added."""
    if isinstance(written, dict):
        return all(holds(read[name], value) for name, value in written.items())
    if isinstance(written, list):
        return len(read) == len(written) and all(map(holds, read, written))
    return read == written


def test_results_and_a_comparison_open_whole(stored):
    results = rbkeras.load_results(stored / "results")
    assert holds(asdict(results), json.loads((stored / "results/results.json").read_text("utf-8")))
    assert [eye.group for eye in results.eyes] == ["B", "B", "normal"]
    written = json.loads((stored / "compare.json").read_text("utf-8"))
    assert holds(asdict(from_plain(Comparison, written)), written)


def test_its_results_compare_with_a_new_visit(stored, tmp_path):
    comparison = rbkeras.compare(stored / "results", stored / "photos/a.jpg", tmp_path / "change")
    assert [tumor.change for tumor in comparison.tumors] == ["stable"]


def test_a_correction_is_in_force_and_its_folder_is_run_again(stored):
    results = (stored / "results/results.json").read_bytes()
    with Desk(stored / "results") as desk:
        shown = [desk.get("photo", name=f"photos/{name}.jpg") for name in "abc"]
    assert [(photo["state"], photo["finding"]) for photo in shown] == [
        ("new", "tumor"),
        ("accepted", "scar"),
        ("new", "no tumor seen"),
    ]
    assert len(write_notes(stored / "results", stored / "notes")) >= 2
    assert (stored / "results/results.json").read_bytes() == results
    correction = (stored / "results/labels/photos/b.jpg.json").read_bytes()
    (stored / "results/overlays/figure.jpg").write_bytes(b"mine")
    results = rbkeras.predict(stored / "manifest.csv", stored / "results")
    assert [(photo.finding, photo.corrected) for photo in results.photos] == [
        ("tumor", False),
        ("scar", True),
        ("none", False),
    ]
    assert results.photos[0].pictures["overlay"] == "overlays/photos/a.jpg.jpg"
    assert (stored / "results/labels/photos/b.jpg.json").read_bytes() == correction
    assert (stored / "results/overlays/figure.jpg").exists()


def test_a_key_keeps_its_aliases(stored, tmp_path):
    before = json.loads((stored / "key.json").read_text("utf-8"))
    (stored / "one.csv").write_text("path,patient,side,exam\nphotos/c.jpg,p2,OD,1\n")
    results = rbkeras.predict(stored / "one.csv", tmp_path / "out", anonymize=stored / "key.json")
    assert (results.photos[0].path, results.eyes[0].id) == ("photo-0003", "eye-0003")
    assert holds(json.loads((stored / "key.json").read_text("utf-8")), before)


def test_a_split_is_the_same_and_its_test_photos_are_read(stored, tmp_path):
    sources = find_sources([stored / "manifest.csv"])
    save_split(split_by_patient(sources, [True, True, False], range(3), 0, "1"), sources, {}, tmp_path)
    assert json.loads((tmp_path / "split.json").read_text("utf-8")) == json.loads(
        (stored / "split/split.json").read_text("utf-8")
    )
    (source,) = find_sources([stored / "split/test.csv"])
    assert (source.file.resolve(), source.row.patient) == ((stored / "photos/c.jpg").resolve(), "p2")


def test_its_bundle_runs(old_bundle, sick, healthy):
    analyzer = rbkeras.Analyzer(old_bundle, rbkeras.Settings(grader="tree"))
    assert (analyzer.bundle.thresholds.scar, analyzer.bundle.thresholds.seed_sure) == (0.7, 0.65)
    assert [analyzer.analyze(photo).result.group for photo in (sick, healthy, healthy // 14)] == ["B", "normal", None]


@needs_tensorflow
def test_its_weights_give_the_answers_of_its_litert_files(old_bundle, sick):
    import numpy as np

    from rbkeras.core.geometry import resized
    from rbkeras.core.networks import INPUT_SIZES
    from rbkeras.model.runner import LocalRunner
    from rbkeras.training.export import forward_of

    bundle = load_bundle(old_bundle)
    for name in ("refiner", "vessels", "detector", "seeds"):
        image = resized(sick, INPUT_SIZES[name])
        output = "maps" if name in ("refiner", "vessels") else "scores"
        again = forward_of(bundle, name)(image[None].astype(np.float32))[output][0].numpy()
        expected = LocalRunner(bundle).run(name, [image])[0][output]
        assert np.abs(np.sort(again, None) - np.sort(expected, None)).max() < (1 if output == "maps" else 1e-3)


@needs_tensorflow
def test_its_refiner_is_fine_tuned_into_one_with_two_paths(old_bundle, dataset, sick, tmp_path):
    from rbkeras.training.options import TrainOptions
    from rbkeras.training.refiner import train_refiner

    bundle = train_refiner(TrainOptions([dataset], tmp_path / "model", old_bundle, steps=1, use_all=True))
    assert "encoder" in bundle.parts
    assert set(load_bundle().parts["refiner"].trained_on) < set(bundle.parts["refiner"].trained_on)
    result = rbkeras.Analyzer(bundle.folder).analyze(sick).result
    assert (result.group, result.findings.looks is not None) == ("B", True)
