from pathlib import Path

import pytest
from desk import Desk, history
from helpers import snapshot, write_dicom, write_photo

import rbkeras
from rbkeras.app.sorting import suggest
from rbkeras.core.source import Source
from rbkeras.drawing.cases import drawn_eye

UUID = "5f0c2b7e-1d44-4c1a-9b1e-0a7c3d2e6f10"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (f"RetCam export/Rahimi, Sara 4471/2026-01-12/{UUID}.3.jpg", ("Rahimi, Sara 4471", "2026-01-12", None)),
        ("week 3/ali 20260112/OD/IMG_0004.jpg", ("ali", "2026-01-12", "right")),
        ("monday/sara_OS_2.jpg", ("sara", "", "left")),
        ("علی/visit 2/left/macula.jpg", ("علی", "", "left")),
        ("photos/05-01-2026/1.jpg", ("", "", None)),
    ],
)
def test_what_a_path_suggests(path, expected):
    found = suggest(path, Source(Path(__file__), path), ())
    assert (found.patient, found.date, found.side) == expected


def confirm(desk, sitting, status=200, **change):
    sides = {photo["file"]: photo["side"] for photo in sitting["photos"] if not photo["twin"]}
    return desk.post(
        "incoming/confirm", status, **{"sides": sides, "patient": sitting["patient"], "exam": sitting["date"]} | change
    )


def test_nothing_is_pooled_unconfirmed_and_a_photo_comes_in_once(tmp_path, healthy, sick):
    export = tmp_path / "export"
    for number, rgb in enumerate((sick, healthy[:, ::-1].copy(), sick), 1):
        write_photo(export / f"Ali/2026-03-02/{UUID}.{number}.{'bmp' if number == 3 else 'png'}", rgb)
    for name in ("notes.txt", "scan.pdf", ".DS_Store"):
        (export / "Ali" / name).write_text("no picture")
    originals = snapshot(export)
    with Desk(tmp_path / "study") as desk:
        assert sum(desk.drop(export / path, path)["taken"] for path in sorted(originals)) == 4
        desk.sorted_arrivals()
    assert not (tmp_path / "study/manifest.csv").exists()
    with Desk(tmp_path / "study") as desk:
        page = desk.sorted_arrivals()
        (sitting,) = page["sittings"]
        assert [file["original"] for file in page["unread"]] == ["Ali/scan.pdf"]
        assert [(p["side"], bool(p["twin"])) for p in sitting["photos"]] == [
            ("right", False),
            ("left", False),
            ("right", True),
        ]
        assert desk.get("list")["total"] == 0
        assert "future" in confirm(desk, sitting, 409, exam="2099-01-01")["error"]
        confirm(desk, sitting)
        confirm(desk, sitting, 404)
        desk.settled()
        assert [eye["verdict"] for eye in desk.visit("Ali")["eyes"]] == ["Group B", "No tumor seen"]
        desk.drop(next(export.rglob("*.2.png")), "Sara/2026-04-01/1.png")
        (again,) = desk.sorted_arrivals()["sittings"]
        assert again["photos"][0]["twin"] == "Ali, 2026-03-02"
        confirm(desk, again, 409, sides={again["photos"][0]["file"]: "left"})
        name = desk.visit("Ali")["eyes"][1]["photos"][0]["name"]
        desk.post("take-out", names=[name])
        assert (len(desk.visit("Ali")["eyes"]), (tmp_path / "study" / name).exists()) == (1, True)
    assert snapshot(export) == originals
    assert [entry["action"] for entry in history(tmp_path / "study")] == ["import", "take out"]


def test_dicom_tags_sort_and_her_word_outranks_their_side(tmp_path, healthy, sick):
    files = {
        "a": write_dicom(tmp_path / "a", healthy, StudyDate="20260302"),
        "b": write_dicom(tmp_path / "b", sick, StudyDate="20260302", PatientID="OTHER", StudyInstanceUID="1.2.4"),
        "c": write_dicom(tmp_path / "c", drawn_eye(9).picture(), StudyDate="20260406", PatientName="Test^Z"),
    }
    with Desk(tmp_path / "study") as desk:
        for name in "ab":
            desk.drop(files[name], f"DICOM/{name}")
        first, second = desk.sorted_arrivals()["sittings"]
        assert (first["patient"], first["date"], first["photos"][0]["side"]) == (
            "Testchild Zed (MRN774411)",
            "2026-03-02",
            "right",
        )
        both = {sitting["photos"][0]["file"]: "right" for sitting in (first, second)}
        assert "different children" in confirm(desk, first, 409, sides=both)["error"]
        confirm(desk, first, sides={first["photos"][0]["file"]: "left"})
        desk.settled()
        desk.drop(files["c"], "DICOM/c")
        assert desk.sorted_arrivals()["sittings"][1]["patient"] == first["patient"]
    (eye,) = rbkeras.predict(tmp_path / "study/manifest.csv", tmp_path / "study").eyes
    assert (eye.side, bool(eye.side_warning)) == ("left", True)
