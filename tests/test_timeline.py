import csv
import json
import shutil
from datetime import date

import pytest
from desk import Desk, ring, serving
from helpers import run, snapshot, write_photo
from playwright.sync_api import expect

import rbkeras
from rbkeras.drawing.cases import drawn_eye, glance

DAYS = ("2026-01-12", "2026-02-09", "2026-03-09")


@pytest.fixture(scope="module")
def photos(tmp_path_factory, healthy):
    """The smaller of Zoe's two tumors outgrows the other."""
    root = tmp_path_factory.mktemp("visits")
    for number, (day, width_mm) in enumerate(zip(DAYS, (2.6, 2.6, 5.0), strict=True)):
        write_photo(
            root / f"Zoe/{day}/OD/1.png",
            glance(drawn_eye(4, [(-4.0, 2.5, 4.0), (-1.5, -3.8, width_mm)]), 0.05 * number),
        )
    write_photo(root / f"Zoe/{DAYS[2]}/OS/1.png", healthy[:, ::-1].copy())
    write_photo(root / "loose.png", healthy)
    (root / "treatments.csv").write_text("Patient;Eye;Date;Treatment;Remark\nzoe;OD;13.01.2026;laser;Zoe was brave")
    return root


@pytest.fixture(scope="module")
def followed(photos, tmp_path_factory):
    out = tmp_path_factory.mktemp("timeline")
    return out, run("timeline", photos, "--out", out).stdout


def tumor_rows(out):
    return list(csv.DictReader((out / "tumors.csv").read_text("utf-8-sig").splitlines()))


def test_a_tumor_has_one_name_and_one_size_everywhere(followed, page):
    out, said = followed
    assert "Grown: T2; stable: T1." in said and "1 eyes lack a child or a date" in said
    rows = tumor_rows(out)
    assert [(r["patient"], r["side"], r["exam"], r["tumor"], r["change"]) for r in rows] == [
        ("Zoe", "right", day, name, change)
        for day, changes in zip(DAYS, (("", ""), ("stable", "stable"), ("stable", "grown")), strict=True)
        for name, change in zip(("T1", "T2"), changes, strict=True)
    ]
    size = f"{float(rows[-1]['diameter_mm']):.1f}"
    assert f"T2 {size} mm" in (out / "report.html").read_text("utf-8")
    page.goto((out / "timeline.html").as_uri())
    page.get_by_role("link", name="Zoe").first.click()
    expect(page.locator(".strip").last.locator("figcaption").last).to_contain_text(size)
    expect(page.locator(".stacks tbody tr").first).to_contain_text(size)
    expect(page.locator(".curve .treated")).to_have_count(2)
    expect(page.locator("svg.chart")).to_have_count(2)


def test_a_second_run_and_a_run_on_the_results_give_the_same(photos, followed, tmp_path):
    out = shutil.copytree(followed[0], followed[0].with_name("again"))
    pages = {name: (out / name).read_bytes() for name in snapshot(out) if name.startswith("children")}
    rbkeras.timeline(photos, out)
    assert {name: (out / name).read_bytes() for name in snapshot(out) if name.startswith("children")} == pages
    rbkeras.timeline(out, tmp_path)
    assert tumor_rows(tmp_path) == tumor_rows(out)


def test_anonymizing_keeps_a_child_together_and_moves_all_dates_alike(photos, tmp_path):
    for _ in range(2):
        rbkeras.timeline(photos, tmp_path / "out", anonymize=True)
    rows = tumor_rows(tmp_path / "out")
    (back,) = {
        (date.fromisoformat(day) - date.fromisoformat(row["exam"])).days
        for day, row in zip(DAYS, rows[::2], strict=True)
    }
    assert json.loads((tmp_path / "out.key.json").read_text("utf-8"))["days_back"][rows[0]["patient"]] == back >= 30
    assert len({row["patient"] for row in rows}) == 1
    shifted = {row["exam"] for row in rows}
    for name in (name for name in snapshot(tmp_path / "out") if name.endswith((".html", ".csv", ".json"))):
        text = (tmp_path / "out" / name).read_text("utf-8-sig")
        assert not any(word in text for word in ("Zoe/", "Zoe ", ">Zoe", *(set(DAYS) - shifted)))
    assert "laser" in next((tmp_path / "out/children").iterdir()).read_text("utf-8")


def test_in_the_app_names_outlast_edits_and_a_person_relinks(followed):
    out = shutil.copytree(followed[0], followed[0].with_name("edited"))
    photo = f"Zoe/{DAYS[2]}/OD/1.png"
    with Desk(out) as desk:
        drawn = desk.edit(photo, "draw", label="tumor", points=ring(500, 350, 25))
        assert [tag["text"][:2] for tag in drawn["tags"]] == ["T2", "T1", "T3"]
        desk.settled()
        eye = desk.visit("Zoe", DAYS[2])["eyes"][0]
        assert [(t["name"], t["change"]) for t in eye["since"]["tumors"]] == [
            ("T2", "grown"),
            ("T3", "cannot tell"),  # nothing has changed where it was drawn
            ("T1", "stable"),
        ]
        desk.post(
            "finding", eye=eye["id"], tumor="T2", diameter=eye["tumors"][1]["diameter"], column="name", value="new"
        )
        desk.settled()
        assert [tumor["id"] for tumor in desk.visit("Zoe", DAYS[2])["eyes"][0]["tumors"]] == ["T1", "T3", "T4"]
    assert not (out / "timeline.html").exists()  # it would be outdated


def test_three_points_align_what_the_pictures_do_not(tmp_path, page):
    for day, seed, width_mm in zip(DAYS, (4, 77), (3.0, 6.0), strict=False):
        write_photo(tmp_path / f"photos/{day}.png", drawn_eye(seed, [(-4.0, 2.5, width_mm)]).picture())
    rows = (f"photos/{day}.png,Zoe,{day},OD" for day in DAYS[:2])
    (tmp_path / "manifest.csv").write_text("\n".join(["path,patient,exam,side", *rows]))
    with serving("app", tmp_path) as (address, _):
        page.goto(address)
        page.locator("tbody tr", has_text=DAYS[1]).click()
        expect(page.locator(".since")).to_contain_text("do not align", timeout=30_000)
        page.get_by_role("button", name="Align by three points").click()
        for title in ("Earlier", "This exam"):
            for x, y in ((150, 100), (400, 200), (200, 350)):
                page.get_by_role("img", name=title).click(position={"x": x, "y": y})
        page.get_by_role("button", name="Align", exact=True).click()
        expect(page.locator(".since tr")).to_contain_text("T1Grown", timeout=30_000)
        page.get_by_text("Over time").click()
        frame = page.frame_locator("iframe")
        frame.get_by_label("Before or after").fill("20")
        expect(frame.locator(".slider img + img")).to_have_css("clip-path", "inset(0px 0px 0px 20%)")
    assert rbkeras.predict(tmp_path / "manifest.csv", tmp_path).eyes[1].since.by_hand
