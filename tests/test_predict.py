import csv
import json
import shutil

import numpy as np
import pytest
from helpers import dice, true_shapes, write_labelme, write_photo

import rbkeras
from rbkeras.drawing import lesions
from rbkeras.drawing.cases import at_mm, drawn_eye, glance
from rbkeras.drawing.scene import Kind
from rbkeras.imaging.view import make_view
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import read_mask
from rbkeras.model.runner import LocalRunner


@pytest.mark.parametrize(
    ("dome", "group", "rule"),
    [
        ((-5.5, -3.6, 2.5), "A", "no tumor is larger than 3 mm"),
        ((-5.5, -3.6, 3.5), "B", "larger than 3 mm"),
        ((-4.2, 0.0, 2.5), "B", "within 3 mm of the fovea"),
        ((6.2, -0.4, 2.5), "B", "within 1.5 mm of the optic disc"),
        ((5.5, 3.8, 2.5), "A", "no tumor is larger than 3 mm"),
    ],
)
def test_known_tumors_come_back_at_their_size_and_on_the_right_side_of_each_rule(analyzer, dome, group, rule):
    result = analyzer.analyze(drawn_eye(2, [dome]).picture()).result
    (tumor,) = result.tumors
    # A cell of the refiner's map is 0.2 mm wide.
    assert abs(tumor.diameter_mm - dome[2]) <= min(0.35, tumor.diameter_error_mm)
    assert tumor.area_mm2 == pytest.approx(np.pi * dome[2] ** 2 / 4, rel=0.25)
    assert tumor.to_disc_mm == pytest.approx(
        np.hypot(dome[0] - 3.5, dome[1] + 0.4) - dome[2] / 2 - 0.75, rel=0.1, abs=0.2
    )
    assert (result.finding, result.group, result.scale.source) == ("tumor", group, "disc")
    assert rule in result.rule


@pytest.mark.parametrize(("x", "group"), [(-0.8, "C"), (3.5, "D")])
def test_seeds_near_and_far(analyzer, x, group):
    scene = drawn_eye(4, [(-4.5, 2.5, 4.0)])
    for number in range(4):
        lesions.seed(np.random.default_rng(number), scene, at_mm(scene, x, 1.6 + 0.6 * number), "subretinal_seed")
    result = analyzer.analyze(scene.picture()).result
    assert (result.group, len(result.seeds) in (3, 4)) == (group, True)


def test_a_photo_without_a_tumor_is_searched_for_seeds_when_its_eye_has_one(tmp_path, sick):
    scene = drawn_eye(9)
    for number in range(5):
        lesions.seed(np.random.default_rng(number), scene, at_mm(scene, number - 4, 4), "subretinal_seed")
    write_photo(tmp_path / "in/ali/OD/1.png", sick)
    write_photo(tmp_path / "in/ali/OD/2.png", scene.picture())
    results = rbkeras.predict(tmp_path / "in", tmp_path / "out")
    assert (results.photos[1].finding, bool(results.photos[1].seeds)) == ("suspicious", True)
    assert results.eyes[0].group in ("C", "D")


def test_results_follow_the_contract(clinic):
    root, results = clinic
    content = json.loads((root / "out/results.json").read_text("utf-8"))
    photo = next(photo for photo in content["photos"] if photo["path"] == "ali/OD/1.png")
    assert content["format"] == 1
    assert (photo["status"], photo["reason"], photo["finding"], photo["group"]) == ("ok", None, "tumor", "B")
    assert photo["disc"] == pytest.approx({"x": 434, "y": 226, "diameter_px": 49}, abs=4)
    assert photo["masks"].keys() >= {"tumor", "scar", "vessels", "hemorrhage"}
    assert {box["label"] for box in photo["boxes"]} == {"disc", "tumor"}
    truth = drawn_eye(4, [(-3.0, 2.0, 6.0)]).kinds == Kind.TUMOR
    assert dice(read_mask(root / "out" / photo["masks"]["tumor"]), truth) > 0.93
    assert read_mask(root / "out" / photo["masks"]["vessels"]).any()
    assert read_photo(root / "out" / photo["pictures"]["overlay"]).shape == (480, 640, 3)
    assert rbkeras.load_results(root / "out") == results


def test_a_tumor_in_two_photos_counts_once(clinic):
    eye = next(eye for eye in clinic[1].eyes if eye.id == "ali/OD")
    assert (eye.side, eye.tumor_count, eye.count_is_lower_bound) == ("right", 1, False)
    assert eye.tumors[0].seen_in == ("ali/OD/1.png", "ali/OD/2.png")
    assert read_photo(clinic[0] / "out" / eye.montage).shape[1] > 580


def test_names_stay_text_in_the_tables(clinic):
    with (clinic[0] / "out/photos.csv").open(encoding="utf-8-sig") as stream:
        rows = {row["path"]: row for row in csv.DictReader(stream)}
    assert rows["'=1+1.jpg"]["status"] == "unreadable"
    assert (rows["&lt;sara.png"]["group"], rows["&lt;sara.png"]["largest_diameter_mm"]) == ("normal", "")


def test_a_photo_without_the_disc_borrows_scale_and_distance(tmp_path):
    scene = drawn_eye(4, [(-3.0, 2.0, 5.0)])
    write_photo(tmp_path / "in/ali/OD/1.png", scene.picture())
    write_photo(tmp_path / "in/ali/OD/2.png", glance(scene, 0.6))
    first, second = rbkeras.predict(tmp_path / "in", tmp_path / "out").photos
    assert (second.disc, second.scale.source) == (None, "other-photo")
    assert second.tumors[0].to_disc_mm == pytest.approx(first.tumors[0].to_disc_mm, rel=0.12)


def test_a_photo_is_not_normal_where_its_neighbour_shows_a_tumor(tmp_path):
    write_photo(tmp_path / "in/ali/OD/1.png", drawn_eye(4, [(-3.0, 2.0, 3.0)]).picture())
    write_photo(tmp_path / "in/ali/OD/2.png", glance(drawn_eye(4), 0.1))
    second = rbkeras.predict(tmp_path / "in", tmp_path / "out").photos[1]
    assert (second.finding, second.group) == ("suspicious", None)


def test_photos_that_do_not_register_give_a_lower_bound(tmp_path, sick):
    write_photo(tmp_path / "in/ali/OD/1.png", sick)
    write_photo(tmp_path / "in/ali/OD/2.png", drawn_eye(31, [(2, 4, 4.0)]).picture()[::-1].copy())
    (eye,) = rbkeras.predict(tmp_path / "in", tmp_path / "out").eyes
    assert (eye.tumor_count, eye.count_is_lower_bound, len(eye.tumors), eye.montage) == (1, True, 2, None)


def test_an_eye_is_normal_only_when_every_photo_was_gradable(tmp_path, healthy):
    write_photo(tmp_path / "in/ali/OD/1.png", healthy)
    write_photo(tmp_path / "in/ali/OD/2.png", healthy * 0)
    (eye,) = rbkeras.predict(tmp_path / "in", tmp_path / "out").eyes
    assert (eye.finding, eye.group) == (None, None)
    assert "1 of 2 photos could not be graded" in eye.rule


def test_what_the_manifest_gives_enters_the_rules(tmp_path, sick, healthy):
    for name, rgb in zip("abcd", (sick, sick, sick, healthy), strict=True):
        write_photo(tmp_path / f"{name}.png", rgb)
    rows = "a.png,2,yes,,\nb.png,,,0.01,\nc.png,,,,24\nd.png,,yes,,\n"
    (tmp_path / "m.csv").write_text("path,thickness_mm,neovascular_glaucoma,mm_per_px,axial_length_mm\n" + rows)
    results = rbkeras.predict(tmp_path / "m.csv", tmp_path / "out")
    a, b, _, d = results.eyes
    assert [grade.group for grade in a.schemes] == ["E", "E", "cT3"]
    assert {"thickness", "pressure"}.isdisjoint(a.not_assessed)
    assert {"thickness", "pressure"} <= set(b.not_assessed)
    assert [photo.tumors[0].diameter_mm for photo in results.photos[1:3]] == pytest.approx([1.96, 7.3], rel=0.06)
    assert (d.finding, d.group) == ("suspicious", "E")


def test_the_tree_shows_its_path(sick):
    result = rbkeras.Analyzer(settings=rbkeras.Settings(grader="tree")).analyze(sick).result
    assert result.group == "B"
    assert "largest diameter in mm" in result.rule and "_" not in result.rule


def test_corrected_outlines_replace_the_models(tmp_path, healthy):
    write_photo(tmp_path / "in/a.png", healthy)
    write_labelme(tmp_path / "fixed/a.json", true_shapes(drawn_eye(1, [(-5.5, -3.6, 3.5)])))
    (photo,) = rbkeras.predict(tmp_path / "in", tmp_path / "out", corrections=tmp_path / "fixed").photos
    assert (photo.corrected, photo.group) == (True, "B")
    assert photo.tumors[0].diameter_mm == pytest.approx(3.5, rel=0.04)


def test_segment_writes_hard_or_soft_masks_and_nothing_else(tmp_path, sick):
    write_photo(tmp_path / "a.png", sick)
    for soft in (False, True):
        rbkeras.segment(tmp_path / "a.png", tmp_path / "out", soft=soft)
        (photo,) = json.loads((tmp_path / "out/results.json").read_text("utf-8"))["photos"]
        assert list(photo) == ["path", "status", "reason", "masks"]
        mask = read_photo(tmp_path / "out" / photo["masks"]["tumor"])[..., 0]
        assert (len(np.unique(mask)) > 2) == soft
        assert dice(mask > 127, drawn_eye(4, [(-3.0, 2.0, 6.0)]).kinds == Kind.TUMOR) > 0.93
        assert len(list((tmp_path / "out/masks").iterdir())) == 1


@pytest.mark.parametrize(
    ("damage", "message"), [("weights", "checksum"), ("version", "format 3"), ("path", "checksum")]
)
def test_a_damaged_or_newer_bundle_is_refused(tmp_path, analyzer, damage, message):
    folder = shutil.copytree(analyzer.bundle.folder, tmp_path / "bundle")
    card = json.loads((folder / "card.json").read_text("utf-8"))
    if damage == "weights":
        (folder / "refiner.tflite").write_bytes((folder / "seeds.tflite").read_bytes())
    elif damage == "version":
        card["format"] = 3
    else:
        shutil.copy(folder / "tree.json", tmp_path)
        card["parts"]["tree"]["files"]["../tree.json"] = card["parts"]["tree"]["files"]["tree.json"]
    (folder / "card.json").write_text(json.dumps(card))
    with pytest.raises(rbkeras.RbkerasError, match=message):
        rbkeras.Analyzer(folder)


@pytest.mark.parametrize(("label", "other"), [("subretinal", "vitreous"), ("vitreous", "subretinal")])
def test_drawn_seeds_mostly_get_their_own_kind(analyzer, label, other):
    scene, rng = drawn_eye(4, [(-4.5, 2.5, 4.0)]), np.random.default_rng(0)
    for x, y in np.ndindex(6, 5):
        lesions.seed(rng, scene, at_mm(scene, x - 0.5, 1.5 + y * 0.9), f"{label}_seed")
    kinds = [seed.kind for seed in analyzer.analyze(scene.picture()).result.seeds]
    assert kinds.count(label) >= max(5, 2 * kinds.count(other))


def test_each_network_meets_a_photo_once(tmp_path, sick, healthy, monkeypatch):
    write_photo(tmp_path / "in/ali/OD/1.png", sick)
    write_photo(tmp_path / "in/ali/OD/2.png", healthy)
    asked, run = [], LocalRunner.run
    monkeypatch.setattr(LocalRunner, "run", lambda self, name, images: asked.append(name) or run(self, name, images))
    results = rbkeras.predict(tmp_path / "in", tmp_path / "out")
    assert [asked.count(name) for name in ("quality", "refiner", "detector", "vessels")] == [2] * 4
    assert results.photos[1].features["seed_count"] == 0
    assert (read_photo(tmp_path / "out" / results.photos[0].pictures["lossless"]) == make_view(sick).rgb).all()


def test_segment_gives_predict_s_mask(tmp_path, clinic):
    (photo,) = rbkeras.segment(clinic[0] / "in/ali/OD/1.png", tmp_path).photos
    assert (tmp_path / photo.masks["tumor"]).read_bytes() == (
        clinic[0] / "out/masks/ali/OD/1.png.tumor.png"
    ).read_bytes()
