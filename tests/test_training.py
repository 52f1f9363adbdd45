"""Each network trains for a few steps on drawn photos. That proves the plumbing, and nothing about accuracy."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import dice, run, true_shapes, write_labelme, write_photo
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import rbkeras
from rbkeras.core.geometry import Circle, resized
from rbkeras.core.source import Row, Source
from rbkeras.core.thresholds import Thresholds
from rbkeras.drawing.cases import at_mm, drawn_eye
from rbkeras.drawing.scene import Kind
from rbkeras.io.examples import find_examples
from rbkeras.model.bundle import load_bundle
from rbkeras.model.runner import LocalRunner
from rbkeras.training.calibration import calibrated
from rbkeras.training.dataset import load_dataset
from rbkeras.training.held_out import observe
from rbkeras.training.run import Run, TrainOptions
from rbkeras.training.split import split_by_patient
from rbkeras.training.synthesis import Synthesizer


def logged(folder):
    events = EventAccumulator(str(folder))
    events.Reload()
    return set(events.Tags()["tensors"])


def interrupt_at(step):
    def say(text):
        if text.startswith(f"Step {step} "):
            raise KeyboardInterrupt

    return say


def test_from_unlabelled_photos_to_a_measured_model(tmp_path, dataset):
    run("label", dataset, "--out", tmp_path / "drafts")
    done = run("train", "refiner", tmp_path / "drafts", "--out", tmp_path / "model", "--fold", "1", "--steps", "3")
    assert done.stderr == ""
    split = json.loads((tmp_path / "model/split.json").read_text())
    assert {name[:2] for name in split["test"]} == {"p1", "p4"}
    assert {"loss", "dice", "labels_beside_prediction"} <= logged(tmp_path / "model/logs/validation")
    assert len(load_bundle(tmp_path / "model").trained_on - load_bundle().trained_on) == 8

    run("predict", tmp_path / "model/test.csv", "--models", tmp_path / "model", "--out", tmp_path / "unseen")
    assert rbkeras.evaluate(tmp_path / "unseen", dataset).patients == 2
    rbkeras.segment(dataset.parent / "p0", tmp_path / "seen", models=tmp_path / "model")
    assert "trained on these photos" in run("evaluate", tmp_path / "seen", "--truth", dataset, status=2).stderr
    assert not rbkeras.evaluate(tmp_path / "seen", dataset, include_seen=True).unseen
    with pytest.raises(rbkeras.RbkerasError, match="holds a trained bundle"):
        Run("refiner", TrainOptions([dataset], tmp_path / "model"))


def with_green_patch(seed):
    """A lesion that the shipped weights have never met, labelled as a tumor."""
    scene, rng = drawn_eye(seed), np.random.default_rng(seed)
    patch = Circle.around(at_mm(scene, *rng.uniform((-5, 1), (-2, 4))), 5 * scene.px_per_mm).mask((640, 480)) > 0
    scene.rgb[patch] *= (0.25, 0.8, 0.7)
    scene.kinds[patch] = Kind.TUMOR
    return scene


def test_training_learns_something_new(tmp_path, analyzer):
    from rbkeras.training.refiner import train_refiner

    for seed in range(6):
        scene = with_green_patch(seed)
        write_photo(tmp_path / f"data/{seed}.png", scene.picture())
        write_labelme(tmp_path / f"data/{seed}.json", true_shapes(scene))
    bundle = train_refiner(TrainOptions([tmp_path / "data"], tmp_path / "model", steps=40, use_all=True))
    unseen = with_green_patch(99)
    before, after = (
        dice(each.analyze(unseen.picture()).masks["tumor"], unseen.mask(Kind.TUMOR))
        for each in (analyzer, rbkeras.Analyzer(bundle.folder))
    )
    assert (before < 0.3, after > 0.8) == (True, True), (before, after)


def test_calibration_mends_bad_thresholds_and_leaves_those_without_evidence(tmp_path, analyzer):
    for patient in range(12):
        scene = drawn_eye(patient, [(-3.5, 2.0, 3.0 + patient / 2)] if patient % 2 else [])
        write_photo(tmp_path / f"{patient}.png", scene.picture())
        write_labelme(tmp_path / f"{patient}.json", true_shapes(scene))
    bad = replace(
        analyzer.bundle, thresholds=Thresholds(lesion=0.995, visible=0.99, disc=0.999, seed=0.33), calibration={}
    )
    photos = observe(bad, find_examples(tmp_path, []))
    fitted = calibrated(bad, photos)
    assert all(0.1 < getattr(fitted.thresholds, name) < 0.9 for name in ("lesion", "visible", "disc"))
    assert (fitted.thresholds.seed, "seed" in fitted.calibration) == (0.33, False)
    assert "12 held-out photos" in fitted.calibration["lesion"]
    assert calibrated(bad, photos[:3]).thresholds == bad.thresholds


def test_a_fold_is_never_calibrated_on():
    sources = [
        Source(Path(f"{n}.png"), f"{n}.png", row=Row(patient=str(n // 2), fold=str(n // 2 % 3))) for n in range(240)
    ]
    split = split_by_patient(sources, [n % 8 < 2 for n in range(240)], 0, "1")
    parts = [{sources[index].patient for index in part} for part in (split.train, split.validation, split.test)]
    assert (all(parts), sum(map(len, parts)), {sources[i].row.fold for i in split.test}) == (True, 120, {"1"})


def test_a_photo_s_finding_says_what_its_pseudo_labels_are(tmp_path, sick, healthy):
    write_photo(tmp_path / "a.png", sick)
    write_photo(tmp_path / "b.png", healthy)
    (tmp_path / "m.csv").write_text("path,finding\na.png,retinitis\nb.png,detachment\n")
    job = Run("refiner", TrainOptions([tmp_path / "m.csv"], tmp_path / "model", use_all=True))
    found, missed = job.completed(job.load((640, 480))[0])
    assert dice(found.kinds == Kind.OTHER, drawn_eye(4, [(-3.0, 2.0, 6.0)]).mask(Kind.TUMOR)) > 0.85
    assert set(np.unique(missed.kinds)) == {Kind.UNOUTLINED, Kind.DISC}


def test_the_shipped_encoder_is_the_published_one(sick):
    from rbkeras.networks import dinov2

    encoder, image = dinov2.build_encoder(), resized(sick, (384, 288))
    encoder.set_weights(dinov2.published_weights())
    ours, theirs = LocalRunner(load_bundle()).features(image), encoder(image[None].astype(np.float32))[0].numpy()
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.97


def test_the_quality_network_trains_without_labels_of_its_own(tmp_path, dataset):
    run("train", "quality", dataset, "--out", tmp_path / "model", "--steps", "2", "--all")
    assert load_bundle(tmp_path / "model").parts["quality"].files != load_bundle().parts["quality"].files


def test_fine_tuning_on_drafts_keeps_the_parent_s_discs(tmp_path, dataset):
    rbkeras.label(dataset, tmp_path / "drafts")
    job = Run("refiner", TrainOptions([tmp_path / "drafts"], tmp_path / "model", use_all=True))
    train = job.completed(job.load((384, 288))[0])
    assert [(item.kinds == Kind.DISC).sum() for item in train] == pytest.approx([np.pi * 14.7**2] * 12, rel=0.25)


def test_starting_afresh_drops_the_parts_that_saw_the_held_out_photos(tmp_path, dataset):
    seen = Run("seeds", TrainOptions([dataset], tmp_path / "seen", use_all=True))
    seen.load((384, 288))
    seen.finish(seen.base.contents("seeds"), "")
    assert set(load_bundle().parts["seeds"].trained_on) < set(load_bundle(tmp_path / "seen").parts["seeds"].trained_on)
    afresh = Run("refiner", TrainOptions([dataset], tmp_path / "afresh", tmp_path / "seen", afresh=True, fold="0"))
    afresh.load((384, 288))
    bundle = afresh.finish(afresh.base.contents("refiner"), "")
    assert (len(bundle.parts["refiner"].trained_on), "seeds" in bundle.parts, "detector" in bundle.parts) == (
        8,
        False,
        True,
    )
    eye = rbkeras.predict(dataset.parent / "p0/0.png", tmp_path / "out", models=bundle.folder).eyes[0]
    assert "seeds" in eye.not_assessed


def test_a_resumed_training_ends_with_the_same_weights(tmp_path, dataset):
    from rbkeras.training.vessels import train_vessels

    rbkeras.segment(dataset.parent / "p0/0.png", tmp_path / "masks")
    (tmp_path / "set/vessels").mkdir(parents=True)
    (tmp_path / "set/vessels/0.png").write_bytes((tmp_path / "masks/masks/0.png.tumor.png").read_bytes())
    (tmp_path / "set/0.png").write_bytes((dataset.parent / "p0/0.png").read_bytes())
    options = TrainOptions([tmp_path / "set"], tmp_path / "resumed", steps=22, use_all=True)
    with pytest.raises(KeyboardInterrupt):
        train_vessels(replace(options, say=interrupt_at(20)))
    with pytest.raises(rbkeras.RbkerasError, match="other data or options"):
        train_vessels(replace(options, seed=1))
    said = []
    resumed, straight = (
        train_vessels(replace(options, say=said.append)),
        train_vessels(replace(options, out=tmp_path / "straight")),
    )
    assert any(text.startswith("Resuming at step") for text in said)
    first, second = (np.load(bundle.folder / "vessels.npz") for bundle in (resumed, straight))
    assert all(np.allclose(first[name], second[name], atol=2e-3) for name in first.files)


def test_imagenet_weights_give_both_encoders_the_same_features():
    from rbkeras.networks import imagenet, mobilenet  # noqa: I001
    import keras

    from rbkeras.networks.detector import build_detector, load_backbone, parse_config

    pairs = imagenet.imagenet_pairs()
    images = keras.Input((192, 256, 3))
    encoder = keras.Model(images, mobilenet.mobilenet_stages(images)[160])
    mobilenet.load_imagenet(encoder, pairs)
    detector = build_detector(parse_config("detector", load_bundle().contents("detector")["detector.yaml"]))
    load_backbone(detector, pairs)
    noise = np.random.default_rng(0).normal(size=(1, 192, 256, 3)).astype(np.float32)
    block = [layer for layer in detector.backbone.layers if layer.output_shape[-1] == 160][-1]
    theirs = type(detector.backbone)(detector.backbone.inputs, block.output)(noise, training=False)
    assert len(pairs) == 52
    assert np.allclose(encoder(noise), theirs, atol=1e-2)


def test_the_paper_s_network_trains_and_segments(tmp_path, dataset):
    from rbkeras.networks.paper import build_paper
    from rbkeras.training.paper import train_paper

    assert build_paper().count_params() == 316_704
    bundle = train_paper(TrainOptions([dataset], tmp_path / "model", steps=2), "bce", size=(24, 16))
    (photo,) = rbkeras.segment(dataset.parent / "p0/0.png", tmp_path / "out", models=bundle.folder, soft=True).photos
    assert (photo.status, bundle.parts["paper"].recipe["loss"]) == ("ok", "bce")


@pytest.mark.parametrize(("name", "strategy"), [("detector", None), ("seeds", "mirrored")])
def test_each_detector_trains_resumes_reloads_and_predicts(tmp_path, dataset, name, strategy):
    from rbkeras.training import detector

    train, garden = getattr(detector, f"train_{name}"), detector.GardenOptions(strategy=strategy)
    options, said = TrainOptions([dataset], tmp_path / "model", steps=2, fold="1"), []
    with pytest.raises(KeyboardInterrupt):
        train(replace(options, say=interrupt_at(2)), garden)
    bundle = train(replace(options, say=said.append), garden)
    assert "Resuming at step 2." in said
    assert {"cls_loss", "box_loss"} <= logged(tmp_path / "model/logs/train")
    tags = logged(tmp_path / "model/logs/validation")
    assert "AP50" in tags
    assert any(tag.startswith("image/") for tag in tags)
    assert bundle.parts[name].files != load_bundle().parts[name].files
    result = rbkeras.Analyzer(bundle.folder).analyze(dataset.parent / "p1/0.png").result
    assert (result.finding, bool(result.seeds)) == ("tumor", True)


def test_the_tree_is_fitted_to_the_manifest_s_groups(tmp_path, dataset):
    assert "held-out patients" in run("train", "tree", dataset, "--out", tmp_path / "model", "--fold", "1").stdout
    assert (tmp_path / "model/tree.png").exists()
    analyzer = rbkeras.Analyzer(tmp_path / "model", rbkeras.Settings(grader="tree"))
    assert [analyzer.analyze(dataset.parent / f"p{patient}/0.png").result.group for patient in (0, 2, 5)] == [
        "D",
        "B",
        "normal",
    ]


def test_synthesis_is_seeded_and_draws_every_kind(dataset):
    synthesizer = Synthesizer(load_dataset([dataset], (640, 480)).items, (384, 288))
    samples = [synthesizer.sample(np.random.default_rng(seed)) for seed in range(150)]
    again = synthesizer.sample(np.random.default_rng(7))
    assert (again.rgb == samples[7].rgb).all()
    assert (again.scene.kinds == samples[7].scene.kinds).all()
    assert set(np.unique([sample.scene.kinds for sample in samples])) == set(Kind) - {
        Kind.UNCERTAIN,
        Kind.OTHER,
        Kind.UNOUTLINED,
    }
    assert max(sample.scene.px_per_mm for sample in samples) > 45  # a 30 degree lens


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_under_tensorflow_gets_a_message(tmp_path):
    from rbkeras.training.faults import explained
    from rbkeras.training.records import Record, write_records

    (tmp_path / "train.partial").symlink_to("/dev/full")
    noise = np.random.default_rng(0).integers(0, 255, (192, 256, 3), np.uint8)
    with pytest.raises(rbkeras.RbkerasError, match="No space left"), explained():
        write_records(tmp_path / "train.tfrecord", [Record(noise, [], [])] * 20)
