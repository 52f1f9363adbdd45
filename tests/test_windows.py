"""What goes wrong on Windows alone. All but the tests of drives and open files run on any system."""

import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path, PureWindowsPath

import pytest
from helpers import ROOT, write_photo

import rbkeras
from rbkeras.io.files import write_bytes
from rbkeras.model.bundle import load_bundle
from rbkeras.study.folder import file_stem

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="needs a Git checkout")
def test_the_bundle_passes_its_checksums_when_git_converts_line_endings(tmp_path):
    git = ["git", "-C", ROOT, "-c", "core.autocrlf=true"]
    files = subprocess.run([*git, "ls-files", "exported_models"], capture_output=True, check=True).stdout
    subprocess.run([*git, "checkout-index", "--stdin", f"--prefix={tmp_path.as_posix()}/"], input=files, check=True)
    assert "refiner" in load_bundle(tmp_path / "exported_models").parts


@pytest.mark.parametrize("name", ["CON", "nul.png", "a/Aux .jpg", "com1/1.png", "LPT²"])
def test_no_file_is_named_as_a_device(name):
    assert not any(PureWindowsPath(f"{part}.png").is_reserved() for part in file_stem(name).split("/"))
    assert file_stem("conrad/aux2.png") == "conrad/aux2.png"


def test_a_child_called_con_in_a_path_of_over_260_characters_gets_results_and_a_note(tmp_path, sick):
    deep = tmp_path.joinpath(*["a folder with a very long name, as hospitals have them"] * 5)
    write_photo(deep / "in/1.png", sick)
    (deep / "in/m.csv").write_text("path,patient\n1.png,CON\n")
    for _ in range(2):
        assert rbkeras.predict(deep / "in/m.csv", deep / "out").eyes[0].group == "B"
    (note,) = rbkeras.write_notes(deep / "out", deep / "notes")
    assert (note.name[:4], note.read_bytes()[:4]) == ("CON_", b"%PDF")


@on_windows
def test_photos_on_two_drives_stay_two_children(tmp_path, sick, healthy):
    drives = [Path(f"{letter}:/") for letter in "DEFG" if os.access(f"{letter}:/", os.W_OK)]
    drive = next((drive for drive in drives if drive.drive != tmp_path.drive), None) or pytest.skip("needs two drives")
    with tempfile.TemporaryDirectory(dir=drive) as other:
        folders = [
            write_photo(Path(home, "photos/1.png"), rgb).parent for home, rgb in ((tmp_path, sick), (other, healthy))
        ]
        results = rbkeras.predict(folders, tmp_path / "out")
        assert [photo.path for photo in results.photos] == [f"drive{f.drive[0]}/photos/1.png" for f in folders]
        assert [(eye.finding, eye.child) for eye in results.eyes] == [("tumor", None), ("none", None)]
        assert len(rbkeras.write_notes(tmp_path / "out", Path(other, "notes"))) == 2


@on_windows
def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path):
    write_bytes(tmp_path / "a", b"old")
    threading.Timer(0.1, (tmp_path / "a").open("rb").close).start()
    write_bytes(tmp_path / "a", b"new")
    assert (tmp_path / "a").read_bytes() == b"new"


@pytest.mark.parametrize(
    ("python", "words"),
    [
        (((3, 15), "win-amd64", "AMD64"), "3.11 to 3.14"),
        (((3, 12), "macosx-10.13-universal2", "x86_64"), "Intel"),
        (((3, 12), "win32", "AMD64"), "64-bit"),
        (((3, 14), "macosx-10.13-universal2", "arm64"), "None"),
    ],
)
def test_a_platform_without_wheels_gets_one_sentence(python, words):
    assert words in str(runpy.run_path(str(ROOT / "tools/run.py"))["why_not_here"](*python))
