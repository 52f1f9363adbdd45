import json
import subprocess
import time

import pytest
from helpers import command, environment, needs_posix, run, snapshot, write_photo
from hypothesis import given
from hypothesis import strategies as st

import rbkeras
from rbkeras.study.folder import file_stem, open_output


def test_every_photo_gets_its_own_files_and_clutter_is_passed_over(tmp_path, sick, healthy):
    names = ["a.jpg", "a.png", "u.1.jpg", "u.10.jpg", "x/a.jpg", "کودک/眼 é.png"]
    for name in names:
        write_photo(tmp_path / name, sick if name == "a.png" else healthy)
    for clutter in ("._a.jpg", ".DS_Store", "Thumbs.db", "notes.txt"):
        (tmp_path / clutter).write_bytes(b"clutter")
    for _ in range(2):  # the second run finds the first one's pictures inside its input
        results = rbkeras.predict(tmp_path, tmp_path / "out")
        assert [photo.path for photo in results.photos] == names
    assert len({photo.masks["tumor"] for photo in results.photos}) == len(names)
    assert [photo.finding for photo in results.photos] == ["none", "tumor"] + ["none"] * 4


@given(st.text(min_size=1, max_size=12), st.text(min_size=1, max_size=12))
def test_no_name_escapes_the_folder_or_takes_another_s_file(first, second):
    assert (file_stem(first) == file_stem(second)) == (first == second)
    assert not {"", ".", ".."} & set(file_stem(f"../{first}").split("/"))


def test_a_rerun_redoes_only_what_changed_and_drops_what_is_stale(tmp_path, sick, healthy):
    for name in "abc":
        write_photo(tmp_path / f"in/{name}.png", sick)
    rbkeras.predict(tmp_path / "in", tmp_path / "out")
    before = snapshot(tmp_path / "out")
    write_photo(tmp_path / "in/b.png", healthy)
    (tmp_path / "in/c.png").unlink()
    results = rbkeras.predict(tmp_path / "in", tmp_path / "out")
    after = snapshot(tmp_path / "out")
    assert [photo.finding for photo in results.photos] == ["tumor", "none"]
    assert all((after[name] == before[name]) == ("a.png" in name) for name in after if ".png" in name)
    assert not [name for name in after if "c.png" in name]

    (tmp_path / "out/masks/a.png.tumor.png").unlink()
    scaled = rbkeras.predict(tmp_path / "in", tmp_path / "out", settings=rbkeras.Settings(mm_per_px=0.01))
    assert scaled.photos[0].scale.mm_per_px == 0.01
    assert (tmp_path / "out/masks/a.png.tumor.png").exists()


def test_a_killed_run_looks_unfinished_and_goes_on(tmp_path, sick):
    write_photo(tmp_path / "in/0.jpg", sick)
    rbkeras.predict(tmp_path / "in", tmp_path / "out")
    for number in range(1, 40):
        write_photo(tmp_path / f"in/{number}.jpg", sick)
    process = subprocess.Popen(
        command("predict", tmp_path / "in", "--out", tmp_path / "out"), env=environment(), stdout=subprocess.DEVNULL
    )
    while process.poll() is None and not (tmp_path / "out/views/6.jpg.jpg").exists():
        time.sleep(0.01)
    process.kill()
    process.wait()
    before = snapshot(tmp_path / "out")
    assert not {"results.json", "report.html", "eyes.csv"} & before.keys()
    assert len(rbkeras.predict(tmp_path / "in", tmp_path / "out").photos) == 40
    after = snapshot(tmp_path / "out")
    assert after["masks/0.jpg.tumor.png"] == before["masks/0.jpg.tumor.png"]
    assert not [name for name in after if name.endswith(".partial")]


@needs_posix
def test_a_failed_write_leaves_no_half_file(tmp_path, sick):
    import resource

    write_photo(tmp_path / "a.png", sick)
    full = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))  # noqa: E731
    assert (
        "File too large"
        in run("predict", tmp_path / "a.png", "--out", tmp_path / "out", status=2, preexec_fn=full).stderr
    )
    assert not [name for name in snapshot(tmp_path / "out") if name.endswith((".partial", ".jpg", "results.json"))]


@pytest.mark.parametrize("own", ["masks/a.png", "photos.csv", "report.html"])
def test_a_user_s_files_are_never_overwritten(tmp_path, sick, own):
    write_photo(tmp_path / "a.png", sick)
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("path\na.png")
    with pytest.raises(rbkeras.RbkerasError, match="another output folder"):
        rbkeras.predict(tmp_path / "a.png", tmp_path)
    assert (tmp_path / own).read_text("utf-8") == "path\na.png"


def test_a_mistake_in_the_options_leaves_the_earlier_results(tmp_path, sick):
    results = rbkeras.predict(write_photo(tmp_path / "a.png", sick), tmp_path / "out")
    with pytest.raises(rbkeras.RbkerasError, match="no such folder"):
        rbkeras.predict(tmp_path / "a.png", tmp_path / "out", corrections=tmp_path / "typo")
    assert rbkeras.load_results(tmp_path / "out") == results


def test_two_runs_cannot_share_a_folder(tmp_path, sick):
    write_photo(tmp_path / "a.png", sick)
    with open_output(tmp_path / "out", []):
        assert "Another rbkeras run" in run("segment", tmp_path / "a.png", "--out", tmp_path / "out", status=2).stderr


@pytest.mark.parametrize("job", [rbkeras.predict, rbkeras.segment, rbkeras.label])
def test_anonymize_leaves_no_name_in_the_folder(tmp_path, sick, job):
    for name in ("Zedkid/OD/1.png", "Zedkid/OD/2.png"):
        write_photo(tmp_path / "in" / name, sick)
    job(tmp_path / "in", tmp_path / "out")
    results = job(tmp_path / "in", tmp_path / "out", anonymize=True)
    for path in (tmp_path / "out").rglob("*"):
        assert "Zedkid" not in path.name
        assert path.is_dir() or b"Zedkid" not in path.read_bytes()
    key = json.loads((tmp_path / "out.key.json").read_text("utf-8"))
    assert [key["photo"][photo.path] for photo in results.photos] == ["Zedkid/OD/1.png", "Zedkid/OD/2.png"]
