import csv
import json
import shutil

import cv2
import numpy as np
import pytest
from helpers import dice, true_shapes, write_labelme, write_photo
from hypothesis import given, settings
from hypothesis import strategies as st

import rbkeras
from rbkeras.core.lesion import Marks
from rbkeras.core.geometry import Box
from rbkeras.core.geometry import Circle
from rbkeras.core.photo import Scale
from rbkeras.core.thresholds import Thresholds
from rbkeras.drawing import lesions
from rbkeras.drawing.cases import at_mm, drawn_eye, glance
from rbkeras.drawing.scene import Kind
from rbkeras.drawing.texture import noise
from rbkeras.clinical.measure import measure
from rbkeras.model.lesions import find_lesions
from rbkeras.model.landmarks import find_disc
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import read_mask
from rbkeras.imaging.regions import to_findings
from rbkeras.imaging.view import make_view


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
    assert tumor.diameter_mm == pytest.approx(dome[2], rel=0.1)
    assert tumor.area_mm2 == pytest.approx(np.pi * dome[2] ** 2 / 4, rel=0.2)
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
    write_photo(tmp_path / "in/OD/1.png", sick)
    write_photo(tmp_path / "in/OD/2.png", scene.picture())
    results = rbkeras.predict(tmp_path / "in", tmp_path / "out")
    assert (results.photos[1].finding, bool(results.photos[1].seeds)) == ("suspicious", True)
    assert results.eyes[0].group in ("C", "D")


@pytest.mark.parametrize(("outlined", "boxed"), [(True, False), (False, True), (True, True)])
def test_networks_that_disagree_raise_a_doubt(healthy, outlined, boxed):
    maps = {name: np.zeros((72, 96), np.float32) for name in ("lesion", "scar", "seed_cloud")}
    maps["lesion"][30:45, 30:45] = outlined
    found = find_lesions(maps, [Box("tumor", 0.95, 200, 200, 300, 300)] * boxed, None, make_view(healthy), Thresholds())
    assert (found.confirmed, bool(found.doubts)) == (outlined and boxed, outlined != boxed)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.floats(1, 12), st.floats(-2, 2))
def test_any_maps_give_masks_that_do_not_overlap(healthy, seed, grain, bias):
    rng, view = np.random.default_rng(seed), make_view(healthy)
    maps = {name: 1 / (1 + np.exp(bias - 2 * noise(rng, (72, 96), grain))) for name in ("lesion", "scar", "seed_cloud")}
    masks = find_lesions(maps, None, None, view, Thresholds()).masks
    assert (sum(mask > 0 for mask in masks.values()) <= (view.retina > 0)).all()
    assert all(region.area_px > 0 for region in to_findings(Marks(masks), view).tumors)


def lesion_maps(ring, rim):
    """A sure core of 100 px, a ring to 180 px and a rim to 200 px, with these chances of being scar."""
    distance = np.hypot(*np.ogrid[-35.5:36, -47.5:48]) * 640 / 96
    scar = np.select([distance < 50, distance < 90], [0.001, ring], rim).astype(np.float32)
    return {"lesion": (distance < 100).astype(np.float32), "scar": scar, "seed_cloud": scar * 0}


@pytest.mark.parametrize(
    ("pigment", "ring", "rim", "width_px"),
    [(True, 0.4, 0.8, 100), (True, 0.4, 0.4, 200), (False, 0.4, 0.8, 200), (False, 0.99, 0.99, 100)],
)
def test_a_doubtful_ring_is_scar_only_with_pigment_and_likely_scar(healthy, pigment, ring, rim, width_px):
    photo = cv2.circle(healthy.copy(), (320, 240), 104, (240, 220, 160), -1)
    cv2.circle(photo, (320, 240), 70, (110, 100, 60) if pigment else (235, 180, 100), 6)
    masks = find_lesions(lesion_maps(ring, rim), None, None, make_view(photo), Thresholds()).masks
    assert cv2.boundingRect(masks["tumor"])[2] == pytest.approx(width_px, abs=10)
    assert masks["scar"].any() == (width_px == 100)


def test_a_sharp_border_with_scar_is_not_trimmed(healthy):
    photo = cv2.circle(healthy.copy(), (320, 240), 104, (240, 220, 160), -1)
    cv2.circle(photo, (320, 240), 70, (110, 100, 60), 6)
    distance = np.hypot(*np.ogrid[-35.5:36, -47.5:48]) * 640 / 96
    maps = lesion_maps(0, 0) | {"scar": (1 / (1 + np.exp(np.clip((60 - distance) / 4, -8, 8)))).astype(np.float32)}
    tumor = find_lesions(maps, None, None, make_view(photo), Thresholds()).masks["tumor"]
    assert cv2.boundingRect(tumor)[2] == pytest.approx(124, abs=6)


@pytest.mark.parametrize(("scar_x", "exact", "share"), [(400, False, 0.5), (400, True, 0.2), (500, False, 0.2)])
def test_a_size_is_less_certain_where_the_tumor_runs_into_a_scar(healthy, scar_x, exact, share):
    masks = {name: Circle(x, 240, 100).mask((640, 480)) for name, x in (("tumor", 300), ("scar", scar_x))}
    found = to_findings(Marks(masks, exact=exact), make_view(healthy))
    (tumor,) = measure(found, Scale(0.03, "disc", 0.2, "")).tumors
    assert tumor.diameter_error_mm == pytest.approx(share * tumor.diameter_mm + 0.05, abs=0.01)


def test_a_box_alone_does_not_make_a_scar_a_sure_tumor(healthy):
    maps = lesion_maps(0.7, 0.7) | {"scar": np.full((72, 96), 0.7, np.float32)}
    found = find_lesions(maps, [Box("tumor", 0.95, 220, 140, 420, 340)], None, make_view(healthy), Thresholds())
    assert (found.masks["tumor"].any(), found.confirmed, bool(found.doubts)) == (True, False, True)


@pytest.mark.parametrize(("column", "found"), [(3, True), (40, False)])
def test_a_faint_disc_counts_only_at_the_edge_and_gives_no_scale(healthy, column, found):
    view = make_view(healthy)
    chance = cv2.circle(np.zeros((72, 96), np.float32), (column, 36), 3, 0.35, -1)
    disc, _ = find_disc(chance, [], view, Thresholds())
    assert (disc is not None, to_findings(Marks(disc=disc), view).disc_cut) == (found, found)


def test_a_card_from_version_0_1_0_opens(tmp_path, analyzer, sick):
    folder = shutil.copytree(analyzer.bundle.folder, tmp_path / "bundle")
    card = json.loads((folder / "card.json").read_text())
    card["thresholds"].pop("disc_at_edge", None)
    card["thresholds"] |= {"scar_beside_tumor": 0.4, "seed": 0.38}
    (folder / "card.json").write_text(json.dumps(card))
    earlier = rbkeras.Analyzer(folder)
    assert (earlier.bundle.thresholds.seed, earlier.analyze(sick).result.group) == (0.38, "B")


def test_results_follow_the_contract(clinic):
    root, results = clinic
    content = json.loads((root / "out/results.json").read_text())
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
    assert (rows["<b>sara.png"]["group"], rows["<b>sara.png"]["largest_diameter_mm"]) == ("normal", "")


def test_a_photo_without_the_disc_borrows_scale_and_distance(tmp_path):
    scene = drawn_eye(4, [(-3.0, 2.0, 5.0)])
    write_photo(tmp_path / "in/OD/1.png", scene.picture())
    write_photo(tmp_path / "in/OD/2.png", glance(scene, 0.6))
    first, second = rbkeras.predict(tmp_path / "in", tmp_path / "out").photos
    assert (second.disc, second.scale.source) == (None, "other-photo")
    assert second.tumors[0].to_disc_mm == pytest.approx(first.tumors[0].to_disc_mm, rel=0.12)


def test_a_photo_is_not_normal_where_its_neighbour_shows_a_tumor(tmp_path):
    write_photo(tmp_path / "in/OD/1.png", drawn_eye(4, [(-3.0, 2.0, 3.0)]).picture())
    write_photo(tmp_path / "in/OD/2.png", glance(drawn_eye(4), 0.1))
    second = rbkeras.predict(tmp_path / "in", tmp_path / "out").photos[1]
    assert (second.finding, second.group) == ("suspicious", None)


def test_photos_that_do_not_register_give_a_lower_bound(tmp_path, sick):
    write_photo(tmp_path / "in/OD/1.png", sick)
    write_photo(tmp_path / "in/OD/2.png", drawn_eye(31, [(2, 4, 4.0)]).picture()[::-1].copy())
    (eye,) = rbkeras.predict(tmp_path / "in", tmp_path / "out").eyes
    assert (eye.tumor_count, eye.count_is_lower_bound, len(eye.tumors), eye.montage) == (1, True, 2, None)


def test_an_eye_is_normal_only_when_every_photo_was_gradable(tmp_path, healthy):
    write_photo(tmp_path / "in/OD/1.png", healthy)
    write_photo(tmp_path / "in/OD/2.png", healthy * 0)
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
    assert (d.finding, d.group) == ("suspicious", None)


def test_the_tree_shows_its_path(sick):
    result = rbkeras.Analyzer(settings=rbkeras.Settings(grader="tree")).analyze(sick).result
    assert result.group == "B"
    assert "largest_diameter_mm" in result.rule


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
        (photo,) = json.loads((tmp_path / "out/results.json").read_text())["photos"]
        assert list(photo) == ["path", "status", "reason", "masks"]
        mask = read_photo(tmp_path / "out" / photo["masks"]["tumor"])[..., 0]
        assert (len(np.unique(mask)) > 2) == soft
        assert dice(mask > 127, drawn_eye(4, [(-3.0, 2.0, 6.0)]).kinds == Kind.TUMOR) > 0.93
        assert len(list((tmp_path / "out/masks").iterdir())) == 1


@pytest.mark.parametrize(
    ("damage", "message"), [("weights", "checksum"), ("version", "format 2"), ("path", "checksum")]
)
def test_a_damaged_or_newer_bundle_is_refused(tmp_path, analyzer, damage, message):
    folder = shutil.copytree(analyzer.bundle.folder, tmp_path / "bundle")
    card = json.loads((folder / "card.json").read_text())
    if damage == "weights":
        (folder / "refiner.tflite").write_bytes((folder / "seeds.tflite").read_bytes())
    elif damage == "version":
        card["format"] = 2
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
