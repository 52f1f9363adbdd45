"""Edits and forms give what the commands give, and survive what goes wrong around them."""

import errno
import json
import os
import shutil
import threading

import cv2
import numpy as np
import pytest
from desk import Desk, eventually, history, ring
from helpers import shape, snapshot, training_items, write_labelme, write_photo

import rbkeras
from rbkeras.io.documents import read_documents
from rbkeras.io.pixels import read_mask
from rbkeras.study.folder import locked

TUMOR, HEALTHY, BLURRED = "photos/1.png", "photos/3.png", "photos/5.png"


def verdicts(results):
    sizes = {eye.id: [(round(t.size.diameter_mm, 1), t.thickness_mm) for t in eye.tumors] for eye in results.eyes}
    return {
        eye.id: (eye.group, eye.triage, eye.photos, eye.given, eye.given_group, sizes[eye.id]) for eye in results.eyes
    }


def test_the_app_leaves_the_results_that_predict_gives(ward):
    with Desk(ward) as desk:
        drawn = desk.edit(HEALTHY, "draw", label="tumor", points=ring(480, 330, 30))
        assert (drawn["eye"]["verdict"], drawn["state"]) == ("Group A", "changed")
        assert desk.edit(HEALTHY, "seed", points=[(150, 120)])["eye"]["verdict"] == "Group D"
        desk.edit(TUMOR, "disc", points=[(410, 226), (470, 226)])
        desk.find("Ali", "right", "pressure_mmhg", "35")
        desk.find("Sara", "right", "group", "B")
        eye = desk.visit("Ali")["eyes"][1]
        desk.post(
            "finding",
            eye=eye["id"],
            tumor="T1",
            diameter=eye["tumors"][0]["diameter"],
            column="thickness_mm",
            value="4,5",
        )
        desk.post("move", sides={BLURRED: "left"}, patient="sara", exam="2026-03-02")
        desk.settled()
        assert read_mask(ward / "masks/photos/3.png.tumor.png")[330, 480]
    by_app = rbkeras.load_results(ward)
    assert verdicts(by_app)["Ali/left/2026-03-02"][-1] == [(1.8, 4.5)]
    assert verdicts(by_app) == verdicts(rbkeras.predict(ward / "manifest.csv", ward))
    assert [entry["action"] for entry in history(ward)] == [
        "draw",
        "seed",
        "disc",
        "finding",
        "finding",
        "tumor finding",
        "move",
    ]
    by_folder = rbkeras.predict(ward / "photos", ward)  # the manifest is in force however the photos are named
    assert {eye.id: (eye.group, eye.given) for eye in by_folder.eyes} == {e.id: (e.group, e.given) for e in by_app.eyes}


def test_split_merge_and_back_to_the_model(ward):
    with Desk(ward) as desk:
        first = desk.get("photo", name=TUMOR)
        desk.edit(TUMOR, "accept")
        parted = desk.edit(TUMOR, "split", "tumor", points=[(225, 100), (225, 460)])
        assert (len(parted["tags"]), parted["state"]) == (2, "changed")
        assert len(desk.edit(TUMOR, "merge", "tumor")["tags"]) == 1
        desk.edit(TUMOR, "disc", points=[(300, 100)])
        assert desk.labels(TUMOR).count("disc") == 1
    with Desk(ward) as desk:
        again = desk.edit(TUMOR, "reset")
        assert (again["state"], again["tags"], again["eye"]["tumors"]) == ("new", first["tags"], first["eye"]["tumors"])
    assert history(ward)[-1]["removed"][0]["label"] == "tumor"


def test_a_blurred_photo_is_graded_only_while_a_tumor_is_drawn_on_it(ward):
    with Desk(ward) as desk:
        assert "cannot be accepted" in desk.edit(BLURRED, "accept", status=409)["error"]
        assert desk.edit(BLURRED, "draw", label="tumor", points=ring(300, 200, 80))["eye"]["verdict"] == "Group B"
        desk.settled()
        after = desk.edit(BLURRED, "delete", "tumor")
        assert (after["state"], after["eye"]["triage"]) == ("refused", "retake")


def test_a_thickness_outlasts_its_outline_until_it_is_removed(ward):
    with Desk(ward) as desk:
        eye = desk.edit(HEALTHY, "draw", label="tumor", points=ring(480, 330, 30))["eye"]
        given = {"eye": eye["id"], "tumor": "T1", "diameter": eye["tumors"][0]["diameter"], "column": "thickness_mm"}
        assert "from 0 to 30" in desk.post("finding", 409, **given, value="45")["error"]
        desk.post("finding", 409, **given | {"diameter": "7.0"}, value="4")
        desk.post("finding", **given, value="4")
        assert "thicker than 3 mm" in desk.visit("Ali")["eyes"][1]["rule"]
        assert desk.edit(HEALTHY, "delete", "tumor")["eye"]["triage"] == "refer"
        desk.post("stray-marks", names=[eye["id"]])
        assert desk.visit("Ali")["eyes"][1]["triage"] == "clear"


def test_two_processes_lose_nothing_of_each_other(ward):
    with Desk(ward) as first, Desk(ward) as second:
        seen = second.get("photo", name=TUMOR)["revision"]
        first.edit(TUMOR, "relabel", "tumor", label="scar")
        assert "changed elsewhere" in second.edit(TUMOR, "accept", status=409, revision=seen)["error"]
        assert "scar" in second.labels(TUMOR)

        def fill(desk, side):
            for column in ("fluid_mm", "pressure_mmhg", "thickness_mm"):
                desk.find("Ali", side, column, "2")

        threads = [threading.Thread(target=fill, args=pair) for pair in ((first, "right"), (second, "left"))]
        for step in ("start", "join"):
            for thread in threads:
                getattr(thread, step)()
        first.post("finding", 409, eye="Ali/left/2026-03-02", column="fluid_mm", value="9", was="")
    assert [len(eye.given) for eye in rbkeras.load_results(ward).eyes if eye.patient == "Ali"] == [3, 3]
    assert len(history(ward)) == 7


def test_edits_go_on_while_a_command_holds_the_folder(ward):
    with Desk(ward) as desk:
        with locked(ward):
            assert desk.edit(HEALTHY, "draw", label="tumor", points=ring(480, 330, 30))["eye"]["triage"] == "refer"
            assert not desk.get("status")["saved"]
        desk.settled()
    assert rbkeras.load_results(ward).photos[2].finding == "tumor"


@pytest.mark.parametrize("failing", [1, 2])  # the label file, and then the history
def test_a_full_disk_changes_nothing_and_says_so(ward, monkeypatch, failing):
    with Desk(ward) as desk:
        desk.edit(TUMOR, "accept")
        desk.settled()
        before, calls = [(ward / name).read_bytes() for name in ("history.jsonl", f"labels/{TUMOR}.json")], []

        def fsync(_):
            calls.append(1)
            if len(calls) == failing:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            assert "space" in desk.edit(TUMOR, "delete", "tumor", status=507)["error"]
        assert [(ward / name).read_bytes() for name in ("history.jsonl", f"labels/{TUMOR}.json")] == before
        assert list(snapshot(ward / "labels")) == [f"{TUMOR}.json"]
        desk.edit(TUMOR, "delete", "tumor")


def test_one_bad_label_file_blocks_only_its_own_photo_and_is_kept(ward):
    with Desk(ward) as desk:
        desk.edit(HEALTHY, "draw", label="tumor", points=ring(480, 330, 30))
    (ward / f"labels/{HEALTHY}.json").write_text('{"shapes": [')
    with Desk(ward) as desk:
        bad = desk.get("photo", name=HEALTHY)
        assert (bad["state"], "not valid JSON" in bad["locked"], bad["eye"]["triage"]) == ("faulty", True, "refer")
        desk.edit(TUMOR, "accept")
        desk.sign("Sara")
        assert "3.png.json" in desk.sign("Ali", 409)["error"]
        desk.post("set-aside", names=[HEALTHY])
        assert "tumor" in desk.labels(HEALTHY)
        desk.sign("Ali")
    assert [file.read_text("utf-8") for file in ward.rglob("*.bak") if "labels" in file.parts] == ['{"shapes": [']


def test_a_bad_manifest_keeps_the_results_and_is_not_written_over(ward):
    (ward / "manifest.csv").write_text("path,side\nphotos/1.png,upwards")
    with Desk(ward) as desk:
        assert "row 2" in desk.get("status")["problems"][0]
        desk.find("Ali", "right", "hyphema", "yes", 409)
        desk.edit(TUMOR, "accept")
        desk.settled()
    assert (len(rbkeras.load_results(ward).photos), (ward / "manifest.csv").read_text("utf-8")[-7:]) == (5, "upwards")


def test_what_a_spreadsheet_or_labelme_changes_is_taken_in_and_kept(ward):
    with Desk(ward) as desk:
        rows = (ward / "manifest.csv").read_text("utf-8").replace(",", ";").splitlines()
        (ward / "manifest.csv").write_text(
            "\n".join(["My list", f"{rows[0]};NVG;Comment", *(f"{r};yes;=mine" for r in rows[1:])])
        )
        eventually(lambda: desk.visit("Sara")["eyes"][0]["verdict"] == "Group E")
        desk.find("Sara", "right", "neovascular_glaucoma", "no")
        assert desk.visit("Sara")["eyes"][0]["triage"] == "retake"
        write_labelme(ward / f"labels/{HEALTHY}.json", [shape("Tumour", ring(480, 330, 30), description="mine")])
        assert {"tumor", "disc"} <= set(desk.labels(HEALTHY))
        desk.edit(HEALTHY, "accept")
    text = (ward / "manifest.csv").read_text("utf-8-sig")
    assert (text.count("'=mine"), "NVG" in text, next(ward.glob("manifest.*.bak")).read_text("utf-8")[:7]) == (
        5,
        True,
        "My list",
    )
    assert json.loads((ward / f"labels/{HEALTHY}.json").read_text("utf-8"))["shapes"][0]["description"] == "mine"


def test_findings_for_photos_elsewhere_are_in_force_in_later_runs(tmp_path, sick):
    write_photo(tmp_path / "in/ali/OD/1.png", sick)
    (tmp_path / "in/list.csv").write_text("path,mm_per_px,hyphema\nali/OD/1.png,0.03,yes")
    rbkeras.predict(tmp_path / "in/list.csv", tmp_path / "out")
    with Desk(tmp_path / "out") as desk:
        desk.post("move", 409, sides={"ali/OD/1.png": "left"}, patient="n/a", exam="2026-03-02")
        desk.post("move", sides={"ali/OD/1.png": "left"}, patient="=Ali", exam="2026-03-02")
        desk.find("=Ali", "left", "fluid_mm", "2")
    for results in (
        rbkeras.load_results(tmp_path / "out"),
        rbkeras.predict(tmp_path / "in/list.csv", tmp_path / "out"),
    ):
        (eye,) = results.eyes
        assert (eye.patient, eye.side, eye.given) == ("=Ali", "left", {"fluid_mm": 2, "hyphema": True})
        assert results.photos[0].scale.mm_per_px == pytest.approx(0.03)


def test_a_manifest_without_exams_keeps_its_eyes_when_it_gains_that_column(ward):
    (ward / "manifest.csv").write_text(
        (ward / "manifest.csv").read_text("utf-8").replace("2026-03-02,", "").replace("exam,", "")
    )
    with Desk(ward) as desk:
        desk.settled()
        desk.post("move", sides={HEALTHY: "left"}, patient="Ali", exam="2026-03-02")
    assert sorted(len(eye.photos) for eye in rbkeras.predict(ward / "manifest.csv", ward).eyes) == [1, 2, 2]


@pytest.mark.parametrize("job", [rbkeras.predict, rbkeras.label])
def test_outlines_can_be_corrected_without_the_photos(tmp_path, sick, job):
    write_photo(tmp_path / "in/a.png", sick)
    job(tmp_path / "in", tmp_path / "out", anonymize=True)
    shutil.rmtree(tmp_path / "in")
    with Desk(tmp_path / "out") as desk:
        desk.edit("photo-0001", "delete", "tumor")
        after = desk.edit("photo-0001", "draw", label="tumor", points=ring(300, 200, 80))
        assert after["eye"]["verdict"] == "Group B"
        assert desk.get("picture", name="photo-0001", full=1)[:2] == b"\xff\xd8"
    with Desk(tmp_path / "out") as desk:
        assert desk.edit("photo-0001", "reset")["state"] == "new"


def test_the_editor_gets_every_pixel_of_a_large_photo_and_no_caption(tmp_path, sick):
    large = cv2.resize(sick, (1600, 1200), interpolation=cv2.INTER_CUBIC)
    large[600:700:2, 900:1000] //= 2  # finer than a view can hold
    cv2.putText(large, "NAME", (5, 60), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (255, 255, 255), 3)
    write_photo(tmp_path / "in/a.png", large)
    rbkeras.predict(tmp_path / "in", tmp_path / "out")
    with Desk(tmp_path / "out") as desk:
        shown = cv2.imdecode(np.frombuffer(desk.get("picture", name="a.png", full=1), np.uint8), cv2.IMREAD_COLOR_RGB)
    assert np.abs(shown[600:700, 900:1000].astype(int) - large[600:700, 900:1000]).mean() < 3
    assert shown[:70, :140].max() < 10


def test_a_study_s_accepted_photos_are_training_data_that_know_their_child(ward):
    with Desk(ward) as desk:
        for number in (1, 3, 4):
            desk.edit(f"photos/{number}.png", "accept")
    rows = [item.example.source.row for item in training_items(ward)]
    assert [(row.patient, row.side) for row in rows] == [("Ali", "right"), ("Ali", "left"), ("Sara", "right")]


def test_a_photo_with_a_streak_of_blood_is_accepted_and_its_outlines_return_from_coco(ward, tmp_path):
    content = json.loads((ward / "results.json").read_text("utf-8"))
    streak = {"outline": [280, 96, 286, 96, 286, 96, 280, 96], "area_px": 7}
    next(photo for photo in content["photos"] if photo["path"] == HEALTHY)["findings"]["bleeds"] = [streak]
    with locked(ward) as folder:
        folder.write("results.json", json.dumps(content).encode())
    with Desk(ward) as desk:
        assert desk.edit(HEALTHY, "accept")["state"] == "accepted"
        assert "hemorrhage" in desk.labels(HEALTHY)
    problems = []
    documents = read_documents(rbkeras.convert(ward, "coco", tmp_path / "coco").files, problems)
    assert not problems
    assert [len(each.labels.named("hemorrhage")) for each in documents if each.photo.name == "3.png"] == [1]
