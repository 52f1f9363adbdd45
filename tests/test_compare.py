import json

import cv2
import numpy as np
import pytest
from helpers import run, write_photo
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

import rbkeras
from rbkeras.core.geometry import VIEW_SIZE, caliper_px, outlines
from rbkeras.drawing import tumors
from rbkeras.drawing.cases import at_mm, drawn_eye, glance
from rbkeras.drawing.scene import Kind
from rbkeras.imaging.difference import reconcile
from rbkeras.imaging.view import make_view

TUMOR = (-3.0, 2.5, 4.0)


def visits(tmp_path, before, after, turn=0.15):
    write_photo(tmp_path / "before/OD_1.png", drawn_eye(4, before).picture())
    write_photo(tmp_path / "after/OD_1.png", glance(drawn_eye(4, after), turn))
    return tmp_path / "before", tmp_path / "after", tmp_path / "out"


@pytest.mark.parametrize(
    ("before", "after", "turn", "changes"),
    [
        ([TUMOR], [TUMOR], 0.15, ["stable"]),
        ([TUMOR], [(-3.0, 2.5, 5.2)], 0.15, ["grown"]),
        ([TUMOR], [(-3.0, 2.5, 2.6)], 0.15, ["shrunk"]),
        ([TUMOR], [TUMOR, (1.0, -4.0, 2.5)], 0.15, ["new", "stable"]),
        ([TUMOR], [], 0.15, ["gone"]),
        ([(-7.0, 0.0, 2.5)], [(-7.0, 0.0, 2.5)], -0.45, ["not in view"]),
    ],
)
def test_each_kind_of_change(tmp_path, before, after, turn, changes):
    comparison = rbkeras.compare(*visits(tmp_path, before, after, turn))
    assert [tumor.change for tumor in comparison.tumors] == changes
    if changes == ["grown"]:
        assert comparison.tumors[0].diameter_change == pytest.approx(0.3, abs=0.06)


@pytest.mark.parametrize("missed", [0, 1])
def test_a_tumor_that_one_visit_s_outlines_miss_is_neither_new_nor_gone(tmp_path, missed):
    for number, photos in enumerate(visits(tmp_path, [TUMOR], [TUMOR])[:2]):
        rbkeras.predict(photos, tmp_path / str(number))
    file = tmp_path / f"{missed}/results.json"
    content = json.loads(file.read_text())
    content["photos"][0]["tumors"] = content["photos"][0]["findings"]["tumors"] = []
    file.write_text(json.dumps(content))
    (tumor,) = rbkeras.compare(tmp_path / "0", tmp_path / "1", tmp_path / "out").tumors
    assert (tumor.change, "looks the same" in tumor.text) == ("cannot tell", True)


def test_earlier_results_compare_and_the_slider_moves(tmp_path, page):
    before, after, out = visits(tmp_path, [TUMOR], [TUMOR])
    rbkeras.predict(before, tmp_path / "stored")
    assert "no change beyond" in run("compare", tmp_path / "stored", after, "--out", out).stdout
    page.goto((out / "report.html").as_uri())
    page.locator("input[type=range]").fill("20")
    expect(page.locator(".slider img + img")).to_have_css("clip-path", "inset(0px 0px 0px 20%)")
    expect(page.get_by_alt_text("Change map")).to_be_visible()


@pytest.mark.parametrize(
    ("name", "seed", "reason"), [("OD_1.png", 77, "do not align"), ("OS_1.png", 4, "different sides")]
)
def test_visits_that_cannot_be_compared_still_show_their_findings(tmp_path, name, seed, reason):
    write_photo(tmp_path / "before/OD_1.png", drawn_eye(4, [TUMOR]).picture())
    write_photo(tmp_path / "after" / name, drawn_eye(seed, [TUMOR if seed == 4 else (1, -4, 5)]).picture())
    run("compare", tmp_path / "before", tmp_path / "after", "--out", tmp_path / "out", status=2)
    content = json.loads((tmp_path / "out/compare.json").read_text())
    assert (content["aligned"], content["tumors"], reason in content["reason"]) == (False, [], True)
    assert (tmp_path / "out/report.html").read_text().count('<svg class="photo') == 2


def calcified_eye(zoom, margin_mm=0.0):
    """One knobbly tumor, magnified about its centre, and perhaps with new tissue on one side."""
    scene, eye = drawn_eye(4), drawn_eye(4)
    centre = at_mm(scene, -3.0, 2.0)
    tumors.calcified(np.random.default_rng(1), scene, centre, 2 * scene.px_per_mm)
    if margin_mm:
        radius_px = margin_mm * eye.px_per_mm
        tumors.dome(np.random.default_rng(1), eye, at_mm(eye, -1.0, 2.0), radius_px, translucent=False, plain=True)
    matrix = cv2.getRotationMatrix2D(tuple(centre), 0, zoom)
    heap = cv2.warpAffine((scene.kinds == Kind.TUMOR).astype(np.uint8), matrix, VIEW_SIZE)
    picture = np.where(heap[..., None], cv2.warpAffine(scene.picture(), matrix, VIEW_SIZE), eye.picture())
    return picture, outlines(heap | (eye.kinds == Kind.TUMOR))[0].astype(np.float32)


@settings(max_examples=8)
@given(st.floats(0.7, 0.8) | st.floats(1.22, 1.5))
def test_a_change_in_size_shows_though_the_outline_misses_it(zoom):
    (before, outline), (after, _) = calcified_eye(1), calcified_eye(zoom)
    found = reconcile(outline, outline, before, after, make_view(before).field)
    assert (found.zoom, found.alike) == (pytest.approx(zoom, abs=0.04), False)


def test_a_slip_of_the_outline_is_no_change():
    picture, outline = calcified_eye(1)
    found = reconcile(outline, calcified_eye(1.3)[1], picture, picture, make_view(picture).field)
    assert (found.zoom, found.alike) == (None, True)
    assert caliper_px(found.outline) == pytest.approx(caliper_px(outline), rel=0.04)


def test_growth_at_the_margin_of_an_unchanged_core_is_growth():
    (before, old), (after, new) = calcified_eye(1), calcified_eye(1, margin_mm=1.5)
    found = reconcile(old, new, before, after, make_view(before).field)
    assert found.zoom is None
    assert caliper_px(found.outline) == pytest.approx(caliper_px(new), rel=0.03)
    assert cv2.contourArea(found.outline) == pytest.approx(cv2.contourArea(new), rel=0.05)
    assert cv2.contourArea(new) > 1.2 * cv2.contourArea(old)
