"""A person's work is always in force, changes only what was edited, and is never lost."""

import json
import shutil

import numpy as np
import pytest
from desk import Desk
from helpers import shape, training_items, write_dicom, write_photo

import rbkeras
from rbkeras.core.classes import CLASSES, REGION_LABELS
from rbkeras.drawing import lesions
from rbkeras.drawing.cases import at_mm, drawn_eye
from rbkeras.io.photos import read_photo


@pytest.fixture
def study(tmp_path, sick):
    write_photo(tmp_path / "in/a.png", sick)
    rbkeras.predict(tmp_path / "in", tmp_path / "out")
    return tmp_path


def rerun(study, *more):
    return rbkeras.predict([study / "in", *more], study / "out")


def edit(study, action, on=None, name="a.png", **rest):
    with Desk(study / "out") as desk:
        return desk.edit(name, action, on, **rest)


def drafts(study):
    """The files that `review` writes."""
    with Desk(study / "out", with_drafts=True):
        return sorted((study / "out/labels").rglob("*.json"))


def test_a_correction_follows_the_pixels_through_plain_reruns(study, healthy, sick):
    edit(study, "relabel", "tumor", label="scar")
    assert rerun(study).photos[0].finding == "scar"
    write_photo(study / "more/b.png", healthy)
    assert [photo.finding for photo in rerun(study, study / "more").photos] == ["scar", "none"]

    (study / "in/a.png").rename(study / "in/renamed.png")
    write_photo(study / "in/a.png", sick[::-1].copy())
    assert [(photo.path, photo.finding) for photo in rerun(study).photos] == [
        ("a.png", "tumor"),
        ("renamed.png", "scar"),
    ]
    with Desk(study / "out") as desk:
        assert ["scar" in desk.labels(name) for name in ("a.png", "renamed.png")] == [False, True]


def test_an_edit_changes_only_what_was_edited(tmp_path):
    scene = drawn_eye(4, [(-4.5, 2.5, 4.0)])
    for number, x in enumerate((-1.2, -1.0, -0.8, 4.5)):
        lesions.seed(np.random.default_rng(number), scene, at_mm(scene, x, 1.6 + 0.7 * number), "subretinal_seed")
    write_photo(tmp_path / "in/a.png", scene.picture())
    (before,) = rerun(tmp_path).photos
    assert (before.group, sum(seed.to_check for seed in before.seeds)) == ("C", 1)
    edit(tmp_path, "fovea", points=[(before.fovea.x + 2, before.fovea.y)])
    shapes = edit(tmp_path, "accept")["shapes"]
    (after,) = rerun(tmp_path).photos
    assert (after.corrected, after.group, after.could_be) == (True, "C", before.could_be)
    assert [(s.kind, s.score, s.sure) for s in after.seeds] == [(s.kind, s.score, s.sure) for s in before.seeds]
    for name in ("diameter_mm", "area_mm2", "diameter_error_mm"):
        assert getattr(after.tumors[0], name) == pytest.approx(getattr(before.tumors[0], name), rel=0.015)

    far = [n for n, each in enumerate(shapes) if each["label"].endswith("seed")][
        [s.to_check for s in before.seeds].index(True)
    ]
    assert shapes[far]["doubtful"]
    assert edit(tmp_path, "confirm", shapes=[far])["eye"]["verdict"] == "Group D"
    assert rerun(tmp_path).photos[0].group == "D"


@pytest.mark.parametrize(("action", "on"), [("delete", "tumor"), ("reject", None)])
def test_an_undo_survives_a_rerun_under_the_open_page(study, action, on):
    with Desk(study / "out") as desk:
        first = desk.get("photo", name="a.png")["revision"]
        desk.edit("a.png", action, on)
        assert not rerun(study).photos[0].tumors
        restored = desk.edit("a.png", "restore", to=first)
        assert (restored["eye"]["verdict"], restored["state"]) == ("Group B", "new")
        assert [(photo.group, photo.corrected) for photo in rerun(study).photos] == [("B", False)]
        assert desk.edit("a.png", "accept")["state"] == "accepted"


def test_an_edit_that_labelme_saves_beside_the_photo_is_taken_in_once(study):
    draft = drafts(study)[0]
    content = json.loads(draft.read_text("utf-8")) | {"imagePath": "a.png"}
    content["shapes"].append(shape("tumor", [[400, 350], [440, 350], [440, 390], [400, 390]]))
    (study / "in/a.json").write_text(json.dumps(content))
    assert len(training_items(study / "out")[0].example.document.labels.named("tumor")) == 2
    results = rerun(study)
    assert (len(results.photos[0].tumors), "Took in the edit" in results.notes[0]) == (2, True)
    edit(study, "delete", shapes=[len(content["shapes"]) - 1])
    assert len(rerun(study).photos[0].tumors) == 1


def test_a_stranger_s_label_file_beside_a_photo_is_reported_and_not_used(study):
    (study / "in/a.json").write_text(json.dumps({"shapes": [], "imagePath": "a.png"}))
    results = rerun(study)
    assert (results.photos[0].group, "was not used" in results.notes[0]) == ("B", True)


@pytest.mark.parametrize("job", [rbkeras.predict, rbkeras.label])
def test_drafts_of_dicom_frames_open_on_their_own_picture(tmp_path, healthy, sick, job):
    write_dicom(tmp_path / "in/scan", np.stack([healthy, sick]))
    job(tmp_path / "in", tmp_path / "out")
    for file, frame in zip(drafts(tmp_path), (healthy, sick), strict=True):
        picture = file.parent / json.loads(file.read_text("utf-8"))["imagePath"]
        assert picture.with_suffix(".json") == file  # where LabelMe saves
        assert np.abs(read_photo(picture).astype(int) - frame).mean() < 3
    assert [item.example.source.frame for item in training_items(tmp_path / "out", include_drafts=True)] == [0, 1]


def test_a_rerun_leaves_a_user_s_files_and_her_changes_to_ours(study):
    mine = {
        name: study / "out" / name for name in ("overlays/figure.jpg", "masks/a.png.tumor.png", "views/x/notes.txt")
    }
    for name, file in mine.items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(name)
    for _ in range(2):
        mask = rerun(study).photos[0].masks["tumor"]
        assert [file.read_text("utf-8") for file in mine.values()] == list(mine)
        assert (mask, read_photo(study / "out" / mask).any()) == ("masks/a.png.tumor.2.png", True)

    (study / "out/eyes.csv").write_text("my remarks")
    with pytest.raises(rbkeras.RbkerasError, match="eyes.csv is not as rbkeras wrote it"):
        rerun(study)
    assert ((study / "out/eyes.csv").read_text("utf-8"), (study / "out/results.json").exists()) == ("my remarks", True)


def test_a_copied_folder_is_still_our_own(study):
    shutil.copytree(study / "out", study / "copy", copy_function=shutil.copy)
    assert rbkeras.predict(study / "in", study / "copy").photos[0].masks["tumor"] == "masks/a.png.tumor.png"


def test_compare_does_not_write_over_predict(study):
    with pytest.raises(rbkeras.RbkerasError, match="another kind of job"):
        rbkeras.compare(study / "in", study / "in", study / "out")
    assert rbkeras.load_results(study / "out").photos


@pytest.mark.parametrize("label", REGION_LABELS)
def test_a_region_of_any_class_is_stored_shown_and_read_back(study, label):
    edit(study, "relabel", "tumor", label=label)
    (photo,) = rerun(study).photos
    assert len(photo.findings.regions(label)) >= 1
    assert rbkeras.load_results(study / "out").photos == rerun(study).photos == (photo,)
    assert f"l-{CLASSES[label].layer}" in (study / "out/report.html").read_text("utf-8")
