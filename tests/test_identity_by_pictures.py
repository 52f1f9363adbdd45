"""Whose eye a photo shows, where names leave it open, and what lies beside it."""

import os

import numpy as np
import pytest
from helpers import needs_posix, run, write_photo

import rbkeras
from rbkeras.drawing.cases import drawn_eye, glance
from rbkeras.drawing.fundus import any_healthy_eye


@pytest.fixture(scope="module")
def other_child():
    return drawn_eye(31, [(2, 4, 4.0)]).picture()[::-1].copy()


@pytest.mark.parametrize(
    "names",
    [
        ("OD/001.png", "OD/002.png"),
        ("OD_04512.png", "OD_07733.png"),
        ("ward/OD/patient (1).png", "ward/OD/patient (2).png"),
        ("Mac OS export/IMG_0001.png", "Mac OS export/IMG_0002.png"),
    ],
)
def test_two_children_are_never_one_eye(tmp_path, sick, other_child, names):
    for name, rgb in zip(names, (sick, other_child), strict=True):
        write_photo(tmp_path / "in" / name, rgb)
    eyes = rbkeras.predict(tmp_path / "in", tmp_path / "out").eyes
    assert [eye.photos for eye in eyes] == [(name,) for name in names]
    assert len({eye.id for eye in eyes}) == 2
    assert "left" not in {eye.side for eye in eyes}


def test_open_names_join_by_registration_and_the_rest_is_not_cleared(tmp_path, sick):
    write_photo(tmp_path / "in/OD/1.png", sick)
    write_photo(tmp_path / "in/OD/2.png", glance(drawn_eye(4, [(-3.0, 2.0, 6.0)]), 0.16))
    write_photo(tmp_path / "in/OD/3.png", any_healthy_eye(np.random.default_rng(5), (640, 480)).picture())
    joined, apart = rbkeras.predict(tmp_path / "in", tmp_path / "out").eyes
    assert (joined.photos, joined.tumor_count) == (("OD/1.png", "OD/2.png"), 1)
    assert (apart.group, apart.triage, "may be the same eye" in apart.rule) == (None, "retake", True)


def test_a_folder_with_both_eyes_is_parted_by_the_fovea(tmp_path, sick, healthy):
    write_photo(tmp_path / "in/child/u.1.png", drawn_eye(4, [(-5, 4, 3.0)]).picture())
    write_photo(tmp_path / "in/child/u.2.png", healthy[:, ::-1].copy())
    eyes = rbkeras.predict(tmp_path / "in", tmp_path / "out", settings=rbkeras.Settings(eye_per_folder=True)).eyes
    assert [(eye.id, eye.side, eye.triage) for eye in eyes] == [
        ("child/right", "right", "refer"),
        ("child/left", "left", "clear"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "clear"),
    [
        ("IM0003", b"", False),
        ("2.pdf", b"%PDF-1.4", False),
        ("2.heif", b"", False),
        ("notes.txt", b"x", True),
        ("Thumbs.db", b"x", True),
    ],
)
def test_a_file_that_may_be_a_photo_forbids_clear(tmp_path, healthy, name, content, clear):
    write_photo(tmp_path / "in/ali/OD/1.png", healthy)
    (tmp_path / "in/ali/OD" / name).write_bytes(content)
    results = rbkeras.predict(tmp_path / "in", tmp_path / "out")
    assert (results.eyes[0].group, results.eyes[0].triage) == (("normal", "clear") if clear else (None, "retake"))
    assert f"ali/OD/{name}" in [entry.path for entry in (*results.passed_over, *results.photos)]


@needs_posix
def test_a_drive_s_clutter_is_listed_and_is_no_eye(tmp_path, sick, monkeypatch):
    for name in ("1.png", "@eaDir/1.png/THUMB.png", "$RECYCLE.BIN/old.png", "locked/a.png"):
        write_photo(tmp_path / "in" / name, sick)
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    (tmp_path / "in/self").symlink_to(tmp_path / "in/self")
    listing = os.scandir

    def scandir(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return listing(path)

    monkeypatch.setattr(os, "scandir", scandir)
    results = rbkeras.predict(tmp_path / "in", tmp_path / "out")
    assert [eye.id for eye in results.eyes] == ["1.png"]
    assert {entry.path for entry in results.passed_over} == {"@eaDir", "$RECYCLE.BIN", "locked", "loop", "self"}


def test_the_terminal_tells_what_was_given_and_what_was_not_read(tmp_path, healthy):
    write_photo(tmp_path / "a.png", healthy)
    write_photo(tmp_path / "dark.png", healthy // 20)
    rows = "a.png,c1,OS,45,,\ndark.png,c2,OD,,yes,x\n"
    (tmp_path / "m.csv").write_text("path,patient,side,IOP (mmHg),NVG,Ward\n" + rows)
    said = " ".join(run("predict", tmp_path / "m.csv", "--out", tmp_path / "out").stdout.split())
    assert said.index("c2/right refer") < said.index("c1/left refer")
    for words in ("pressure 45 mmHg", "neovascular glaucoma", "enter no rule: Ward", "Check the side"):
        assert words in said
