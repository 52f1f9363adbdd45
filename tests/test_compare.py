import json

import numpy as np
import pytest
from desk import Desk, ring
from helpers import run, write_photo
from playwright.sync_api import expect

import rbkeras
from rbkeras.drawing import tumors
from rbkeras.drawing.cases import drawn_eye, glance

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
    content = json.loads(file.read_text("utf-8"))
    content["photos"][0]["tumors"] = content["photos"][0]["findings"]["tumors"] = []
    file.write_text(json.dumps(content))
    (tumor,) = rbkeras.compare(tmp_path / "0", tmp_path / "1", tmp_path / "out").tumors
    assert (tumor.change, "looks the same" in tumor.text) == ("cannot tell", True)


def test_a_correction_that_was_made_after_predict_counts(tmp_path):
    before, after, out = visits(tmp_path, [TUMOR], [TUMOR])
    rbkeras.predict(after, stored := tmp_path / "stored")
    with Desk(stored, with_drafts=True):
        file = stored / "labels/OD_1.png.json"
    content = json.loads(file.read_text("utf-8"))
    content["shapes"].append({"label": "tumor", "points": ring(420, 110, 30)})
    file.write_text(json.dumps(content))
    assert [tumor.name for tumor in rbkeras.compare(before, stored, out).tumors if not tumor.before] == ["T2"]


def test_earlier_results_compare_and_the_slider_moves(tmp_path, page):
    before, after, out = visits(tmp_path, [TUMOR], [TUMOR])
    rbkeras.predict(before, tmp_path / "stored")
    assert "Stable: T1" in run("compare", tmp_path / "stored", after, "--out", out).stdout
    page.goto((out / "report.html").as_uri())
    box = page.locator(".slider").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 5, box["y"] + 80)
    expect(page.locator(".slider img + img")).to_have_css("clip-path", "inset(0px 0px 0px 20%)")
    expect(page.get_by_alt_text("Change map")).to_be_visible()


@pytest.mark.parametrize(
    ("name", "seed", "reason"), [("OD_1.png", 77, "do not align"), ("OS_1.png", 4, "different sides")]
)
def test_visits_that_cannot_be_compared_still_show_their_findings(tmp_path, name, seed, reason):
    write_photo(tmp_path / "before/OD_1.png", drawn_eye(4, [TUMOR]).picture())
    write_photo(tmp_path / "after" / name, drawn_eye(seed, [TUMOR if seed == 4 else (1, -4, 5)]).picture())
    run("compare", tmp_path / "before", tmp_path / "after", "--out", tmp_path / "out", status=2)
    content = json.loads((tmp_path / "out/compare.json").read_text("utf-8"))
    assert (content["aligned"], content["tumors"], reason in content["reason"]) == (False, [], True)
    assert (tmp_path / "out/report.html").read_text("utf-8").count('<svg class="photo') == 2


@pytest.mark.parametrize(
    ("second", "cause"),
    [("ali/2026-02-01/OD/1.png", "2 exams"), ("sara/2026-01-05/OD/1.png", "2 children")],
)
def test_a_visit_of_two_exams_or_two_children_is_refused_before_any_work(tmp_path, sick, second, cause):
    for path in ("before/ali/2026-01-05/OD/1.png", f"before/{second}", "after/OD_1.png"):
        write_photo(tmp_path / path, sick)
    with pytest.raises(rbkeras.RbkerasError, match=cause):
        rbkeras.compare(tmp_path / "before", tmp_path / "after", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_each_eye_stands_alone_and_one_that_does_not_align_comes_first(tmp_path, healthy):
    filled = [drawn_eye(seed) for seed in (7, 8)]
    for number, scene in enumerate(filled):
        tumors.filling(np.random.default_rng(2 + number), scene)
        write_photo(tmp_path / f"after/2026-01-05/ali/OS/{number}.png", scene.picture())
    write_photo(tmp_path / "before/2026-03-05/ali/OS/1.png", healthy[:, ::-1].copy())
    write_photo(tmp_path / "before/2026-03-05/ali/OD/1.png", drawn_eye(4, [TUMOR]).picture())
    write_photo(tmp_path / "after/2026-01-05/ali/OD/1.png", glance(drawn_eye(4, [TUMOR]), 0.1))
    said = run("compare", tmp_path / "before", tmp_path / "after", "--out", tmp_path / "out", status=2).stdout
    assert (
        said.index("dates run backwards")
        < said.index("Left eye (OS): The photos do not align")
        < said.index("Right eye")
    )
    content = json.loads((tmp_path / "out/compare.json").read_text("utf-8"))
    assert [(e["side"], e["aligned"], e["worsened"]) for e in content["eyes"]] == [
        ("left", False, True),
        ("right", True, False),
    ]
    assert [(t["side"], t["name"], t["change"]) for t in content["tumors"]] == [
        ("left", "T1", "cannot tell"),
        ("right", "T1", "stable"),
    ]
