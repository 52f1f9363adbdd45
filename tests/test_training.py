"""Each network trains for a few steps on drawn photos. That proves the plumbing, and nothing about accuracy."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import dice, run, shape, snapshot, training_items, true_shapes, write_labelme, write_photo
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import rbkeras
from rbkeras.core.geometry import Circle, resized
from rbkeras.core.networks import MAPS
from rbkeras.core.thresholds import Thresholds
from rbkeras.drawing.cases import at_mm, drawn_eye
from rbkeras.drawing.scene import Kind
from rbkeras.io.examples import find_examples
from rbkeras.io.photos import read_photo
from rbkeras.model.bundle import Part, load_bundle
from rbkeras.model.runner import LocalRunner
from rbkeras.training.calibration import calibrated
from rbkeras.training.comparison import compare_bundles
from rbkeras.training.completion import complete
from rbkeras.training.held_out import observe
from rbkeras.training.options import GardenOptions, TrainOptions
from rbkeras.training.run import Run
from rbkeras.training.synthesis import Synthesizer, untouched
from rbkeras.training.targets import map_targets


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
    with pytest.raises(rbkeras.RbkerasError, match="All 12 usable label files are drafts"):
        rbkeras.train("refiner", tmp_path / "drafts", tmp_path / "model")
    for file in (tmp_path / "drafts/labels").rglob("*.json"):
        file.write_text(
            json.dumps(json.loads(file.read_text("utf-8")) | {"flags": {"accepted": "p5" not in file.parts}})
        )
    options = ["--fold", "1", "--steps", "3", "--batch-size", "2", "--learning-rate", "0.0001"]
    done = run("train", "refiner", tmp_path / "drafts", "--out", tmp_path / "model", *options)
    assert done.stderr == ""
    assert all(text in done.stdout for text in ("Training on the", "Left out 2 photos whose drafts", "Tumor Dice"))
    part = load_bundle(tmp_path / "model").parts["refiner"]
    assert (part.recipe["batch"], part.recipe["learning_rate"], part.comparison["patients"]) == (2, 0.0001, 2)
    split = json.loads((tmp_path / "model/split.json").read_text("utf-8"))
    assert {name[:2] for name in split["test"]} == {"p1", "p4"}
    assert {"loss", "dice", "labels_beside_prediction"} <= logged(tmp_path / "model/logs/validation")
    assert len(load_bundle(tmp_path / "model").trained_on - load_bundle().trained_on) == 6

    done = run("predict", tmp_path / "model/test.csv", "--models", tmp_path / "model", "--out", tmp_path / "unseen")
    assert "could not be measured" in done.stdout
    assert "could not be measured" in (tmp_path / "unseen/report.html").read_text("utf-8")
    assert rbkeras.evaluate(tmp_path / "unseen", dataset).patients == 2
    rbkeras.segment(dataset.parent / "p0", tmp_path / "seen", models=tmp_path / "model")
    copy = write_photo(tmp_path / "copy.jpg", read_photo(dataset.parent / "p0/0.png")[::2, ::-2], quality=70)
    assert rbkeras.predict(copy, tmp_path / "copy", models=tmp_path / "model").seen_in_training == ("copy.jpg",)
    assert "trained on these photos" in run("evaluate", tmp_path / "seen", "--truth", dataset, status=2).stderr
    assert not rbkeras.evaluate(tmp_path / "seen", dataset, include_seen=True).unseen
    with pytest.raises(rbkeras.RbkerasError, match="holds a trained bundle"):
        Run("refiner", TrainOptions([dataset], tmp_path / "model"))


def with_green_patch(seed):
    """A lesion that the shipped weights have never met, and its outline."""
    scene, rng = drawn_eye(seed), np.random.default_rng(seed)
    patch = Circle.around(at_mm(scene, *rng.uniform((-5, 1), (-2, 4))), 5 * scene.px_per_mm)
    scene.rgb[patch.mask((640, 480)) > 0] *= (0.25, 0.8, 0.7)
    return scene, patch


def test_an_own_class_is_learnt_drawn_and_scored(tmp_path, sick):
    for folder, seed in [*(("data", seed) for seed in range(6)), ("unseen", 99)]:
        scene, patch = with_green_patch(seed)
        write_photo(tmp_path / f"{folder}/{seed}.png", scene.picture())
        write_labelme(tmp_path / f"{folder}/{seed}.json", [*true_shapes(scene), shape("Green Spot", patch.outline())])
    (tmp_path / "data/classes.csv").write_text("label,becomes\ngreen spot,new\n")
    bundle = rbkeras.train(
        "refiner", tmp_path / "data", tmp_path / "model", steps=60, batch_size=4, learning_rate=1e-3, use_all=True
    )

    (photo,) = rbkeras.predict(tmp_path / "unseen", tmp_path / "out", models=bundle.folder).photos
    assert (photo.tumors, photo.findings.regions("other")[0].own_class) == ((), "green_spot")
    assert "L1 green spot" in (tmp_path / "out/report.html").read_text("utf-8")
    measures = rbkeras.evaluate(tmp_path / "out", tmp_path / "unseen", classes=bundle.folder / "classes.csv").measures
    assert measures["other:green_spot:dice"].value > 0.8
    assert rbkeras.Analyzer(bundle.folder).analyze(sick).result.finding == "tumor"


def test_a_training_that_does_harm_says_so(tmp_path, dataset):
    job = Run("refiner", TrainOptions([dataset], tmp_path / "model", fold="1", say=(said := []).append))
    job.load((384, 288))
    job.base = replace(job.base, thresholds=replace(job.base.thresholds, lesion=0.9999))
    harmed = job.finish(job.base.contents("refiner"), "")
    compared = compare_bundles("refiner", load_bundle(), harmed, find_examples(dataset, []), None)
    assert (compared.verdict, compared.scores["flagged"].parent, compared.patients) == ("worse", 1, 6)
    assert "WORSE" in compared.warnings(Part())[0]
    assert "could not be measured" in said[-1]
    assert compare_bundles("refiner", harmed, harmed, find_examples(dataset, []), None).verdict == "unmeasured"
    same = compare_bundles("refiner", load_bundle(), load_bundle(), find_examples(dataset, []), None)
    assert (same.verdict, same.warnings(Part(warnings=["earlier"]))) == ("as good", ["earlier"])


def test_the_best_weights_are_kept_unless_the_test_would_choose_them(tmp_path, dataset):
    import keras

    from rbkeras.training.best import Best

    for fold, kept in ((None, 2), ("1", 3)):
        job = Run("refiner", TrainOptions([dataset], tmp_path / str(fold), fold=fold))
        job.load((384, 288))
        model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, use_bias=False)])
        for step, merit in ((1, 0.1), (2, 0.9), (3, 0.5)):
            model.set_weights([np.full((1, 1), step)])
            Best(job).offer(model, merit, step)
        Best(job).restore(model, 3)
        assert model.get_weights()[0].item() == kept


def test_a_cloud_that_tumor_masks_leave_out_is_not_taught_as_absent(tmp_path, healthy):
    write_photo(tmp_path / "set/a.png", healthy)
    write_photo(tmp_path / "set/masks/a.png", Circle(200, 200, 60).mask((640, 480)))
    (item,) = training_items(tmp_path / "set", (640, 480))
    maps = {name: np.zeros((72, 96), np.float32) for name in MAPS["refiner"]}
    maps["lesion"][40:60, 40:60], maps["lesion"][40:60, 60:80], maps["seed_cloud"][40:] = 0.9, 0.3, 1
    (completed,) = complete([item], lambda _: maps, None)
    targets = map_targets(untouched(completed, (384, 288)))
    lesion, cloud, known = 0, MAPS["refiner"].index("seed_cloud"), len(MAPS["refiner"])
    assert targets[50, 50, [lesion, cloud, known]].tolist() == [1, 1, 1]
    assert (targets[50, 70, known], targets[20, 70, known]) == (0, 1)


def test_cross_validation_scores_each_patient_once_and_resumes(tmp_path, dataset):
    arguments = ["cross-validate", dataset, "--out", tmp_path, "--part", "quality", "--steps", "1", "--folds", "2"]
    assert "group: D" in run(*arguments, "--by", "group").stdout
    folds = json.loads((tmp_path / "cross-validation.json").read_text("utf-8"))["folds"]
    assert [len({name[:2] for name in names}) for names in folds.values()] == [3, 3]
    assert json.loads((tmp_path / "fold-0/quality/split.json").read_text("utf-8"))["train"] == folds["1"]
    trained = snapshot(tmp_path / "fold-0/quality")
    again = rbkeras.cross_validate(dataset, tmp_path, parts=["quality"], steps=1, folds=2).evaluation
    assert (again.photos, again.patients, again.unseen, snapshot(tmp_path / "fold-0/quality")) == (12, 6, True, trained)
    with pytest.raises(rbkeras.RbkerasError, match="other data or options"):
        rbkeras.cross_validate(dataset, tmp_path, parts=["quality"], steps=2, folds=2)
    with pytest.raises(rbkeras.RbkerasError, match="trained on some of these photos"):
        rbkeras.cross_validate(dataset, tmp_path / "next", start=tmp_path / "fold-0/bundle")


def test_the_refiner_reloads_in_plain_keras(tmp_path, sick):
    image = resized(sick, (384, 288))
    rbkeras.load_refiner().save(tmp_path / "refiner.keras")
    np.save(tmp_path / "image.npy", image[None].astype(np.float32))
    script = "import keras, numpy; model = keras.saving.load_model('refiner.keras'); "
    script += "numpy.save('maps', model(numpy.load('image.npy'))['maps'])"
    subprocess.run([sys.executable, "-I", "-c", script], cwd=tmp_path, check=True, capture_output=True)
    shipped = LocalRunner(load_bundle()).run("refiner", [image])[0]["maps"]
    assert dice(np.load(tmp_path / "maps.npy")[0, ..., 0] > 0, shipped[..., 0] > 128) > 0.98


def test_box_coder_weights_enter_the_decoding(sick):
    from rbkeras.networks.detector import build_detector, detector_forward, parse_config
    from rbkeras.training.stored import stored_model

    config = parse_config("detector", load_bundle().contents("detector")["detector.yaml"])
    detector = stored_model(load_bundle(), "detector", lambda: build_detector(config))
    image = resized(sick, (256, 192))[None].astype(np.float32)
    plain = detector_forward(detector, config)(image)["boxes"].numpy()
    config.task.model.detection_generator.box_coder_weights = [10.0, 10.0, 5.0, 5.0]
    *others, kernel, bias = detector.head._box_regressor.get_weights()
    gains = np.resize([10, 10, 5, 5], len(bias))
    detector.head._box_regressor.set_weights([*others, kernel * gains, bias * gains])
    assert np.allclose(detector_forward(detector, config)(image)["boxes"], plain, atol=0.01)


@pytest.mark.parametrize("strategy", ["tpu", "TPU", "parameter_server", "multi_worker_mirrored"])
def test_a_strategy_that_needs_other_machines_is_refused_before_garden_sees_it(
    tmp_path, dataset, monkeypatch, strategy
):
    from rbkeras.training import detector

    monkeypatch.setattr(detector.distribute_utils, "get_distribution_strategy", lambda *_: pytest.fail("Garden saw it"))
    with pytest.raises(rbkeras.RbkerasError, match="choose one of one_device, mirrored, off"):
        rbkeras.train("detector", dataset, tmp_path / "model", strategy=strategy)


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
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.985


def test_pooled_attention_is_the_exact_one_where_each_square_of_patches_is_even():
    from rbkeras.networks.attention import attend

    rng = np.random.default_rng(0)
    tokens = rng.normal(0, 0.4, (769, 3, 6, 64)).astype(np.float32)
    squares = rng.normal(0, 0.4, (12, 16, 2, 6, 64))
    tokens[1:, 1:] = squares.repeat(2, 0).repeat(2, 1).reshape(768, 2, 6, 64)
    queries, keys, values = tokens.transpose(1, 2, 0, 3)
    weights = np.exp(queries @ keys.transpose(0, 2, 1))
    exact = (weights / weights.sum(2, keepdims=True) @ values).transpose(1, 0, 2)
    pooled = np.asarray(attend(tokens.reshape(1, 769, -1)))
    assert np.corrcoef(pooled.ravel(), exact.ravel())[0, 1] > 0.99  # one square in 192 is left out


def test_the_quality_network_trains_without_labels_of_its_own(tmp_path, dataset):
    run("train", "quality", dataset, "--out", tmp_path / "model", "--steps", "2", "--all")
    assert load_bundle(tmp_path / "model").parts["quality"].files != load_bundle().parts["quality"].files


def test_fine_tuning_on_drafts_keeps_the_parent_s_discs(tmp_path, dataset):
    rbkeras.label(dataset, tmp_path / "drafts")
    job = Run("refiner", TrainOptions([tmp_path / "drafts"], tmp_path / "model", use_all=True, include_drafts=True))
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

    train, garden = getattr(detector, f"train_{name}"), GardenOptions(strategy=strategy)
    out = tmp_path / "run 1, seed [0]"
    options, said = TrainOptions([dataset], out, steps=2, fold="1"), []
    with pytest.raises(KeyboardInterrupt):
        train(replace(options, say=interrupt_at(2)), garden)
    bundle = train(replace(options, say=said.append), garden)
    assert "Resuming at step 2." in said
    assert {"cls_loss", "box_loss"} <= logged(out / "logs/train")
    tags = logged(out / "logs/validation")
    assert "AP50" in tags
    assert any(tag.startswith("image/") for tag in tags)
    assert bundle.parts[name].files != load_bundle().parts[name].files
    result = rbkeras.Analyzer(bundle.folder).analyze(dataset.parent / "p1/0.png").result
    assert (result.finding, bool(result.seeds)) == ("tumor", True)


def test_the_tree_is_fitted_to_the_manifest_s_groups(tmp_path, dataset):
    assert "Group agreement" in run("train", "tree", dataset, "--out", tmp_path / "model", "--fold", "1").stdout
    assert (tmp_path / "model/tree.png").exists()
    analyzer = rbkeras.Analyzer(tmp_path / "model", rbkeras.Settings(grader="tree"))
    assert [analyzer.analyze(dataset.parent / f"p{patient}/0.png").result.group for patient in (0, 2, 5)] == [
        "D",
        "B",
        "normal",
    ]


def test_synthesis_is_seeded_and_draws_every_kind(dataset):
    synthesizer = Synthesizer(training_items(dataset, (640, 480)), (384, 288))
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
    from rbkeras.training.machine import explained
    from rbkeras.training.records import Record, write_records

    (tmp_path / "train.partial").symlink_to("/dev/full")
    noise = np.random.default_rng(0).integers(0, 255, (192, 256, 3), np.uint8)
    with pytest.raises(rbkeras.RbkerasError, match="No space left"), explained():
        write_records(tmp_path / "train.tfrecord", [Record(noise, [], [])] * 20)
