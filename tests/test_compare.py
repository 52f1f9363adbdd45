import json

import pytest
from helpers import run, write_photo
from playwright.sync_api import expect

import rbkeras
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
