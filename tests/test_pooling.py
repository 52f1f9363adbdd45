from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbkeras.core.source import Row, Source, Tags
from rbkeras.io.identity import pool_eyes
from rbkeras.training.split import split_by_patient

UUID = "0b1c2d3e-1111-2222-3333-444455556666"


def source(name, tags=None, **row):
    return Source(Path("/photos") / name, name, row=Row(**row), tags=tags or Tags())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("child1/OD/3.jpg", "child1/OD/12.jpg"),
        ("ali_OD_1.jpg", "ali_OD_2.jpg"),
        ("ali OS (1).jpg", "ali OS (2).jpg"),
        ("a/right/IMG_0001.jpg", "a/right/IMG_0002.jpg"),
        (f"a/OD/{UUID}.1.jpg", f"a/OD/{UUID}.10.jpg"),
    ],
)
def test_paths_that_differ_by_a_photo_counter_join(first, second):
    assert len(pool_eyes([source(first), source(second)])) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("ali_OD.jpg", "sara_OD.jpg"),
        ("1_OD.jpg", "2_OD.jpg"),
        ("OD/patient1.jpg", "OD/patient2.jpg"),
        ("OD/10412.jpg", "OD/10413.jpg"),
        ("ali_OD_visit1.jpg", "ali_OD_visit2.jpg"),
        ("ali_OD_2025.jpg", "ali_OD_2026.jpg"),
        ("ali_OD_2026-01-05.jpg", "ali_OD_2026-01-06.jpg"),
        ("child1/OD/1.jpg", "child2/OD/1.jpg"),
        ("child1/OD/1.jpg", "child1/OS/1.jpg"),
        ("child1/1.jpg", "child1/2.jpg"),
        ("blood/1.jpg", "blood/2.jpg"),
    ],
)
def test_other_paths_stand_apart(first, second):
    assert len(pool_eyes([source(first), source(second)])) == 2


@pytest.mark.parametrize(
    ("first", "second", "eyes"),
    [
        ({"patient": "p", "side": "left"}, {}, 1),
        ({"patient": "p", "side": "left", "exam": "1"}, {"exam": "2"}, 2),
        ({"patient": "p", "side": "left", "exam": ""}, {}, 2),
        ({"side": "left"}, {}, 2),
        ({"patient": "p"}, {}, 2),
        ({"patient": "p", "eye": "a", "side": "left"}, {"side": None}, 1),
        ({"patient": "p", "eye": "a", "side": "left"}, {"side": "right"}, 2),
        ({"patient": "p", "side": "left", "manifest": Path("a.csv")}, {"manifest": Path("b.csv")}, 2),
    ],
)
def test_the_manifest_joins_only_one_patient_side_and_exam(first, second, eyes):
    assert len(pool_eyes([source("a.jpg", **first), source("b.jpg", **first | second)])) == eyes


def test_a_folder_of_right_left_and_unmarked_photos_is_never_merged():
    eyes = pool_eyes([source(f"a/{name}") for name in ("x.jpg", "y.jpg")], eye_per_folder=True)
    assert [eye.id for eye in eyes] == ["a"]
    eyes = pool_eyes([source(f"a/{name}") for name in ("x_OD.jpg", "x_OS.jpg", "y.jpg")], eye_per_folder=True)
    assert [eye.side for eye in eyes] == ["right", "left", None]


def test_tags_that_contradict_the_path_are_named():
    eyes = pool_eyes([source("OD/1.dcm", Tags("p", "s", "right")), source("OD/2.dcm", Tags("p", "s", "left"))])
    assert [(eye.id, eye.side) for eye in eyes] == [("eye-001", "right"), ("OD/2.dcm", None)]
    assert "the DICOM tag says left but the path says right" in eyes[1].notes[0]


rows = st.fixed_dictionaries(
    {
        "patient": st.sampled_from([None, "a", "b", "c", "d", "e", "f"]),
        "side": st.sampled_from([None, "left", "right"]),
        "exam": st.sampled_from([None, "", "1", "2"]),
    }
)


@given(st.lists(rows, min_size=1, max_size=12), st.sampled_from(["a", "a/OD"]), st.booleans())
def test_an_eye_never_holds_two_patients_sides_or_exams(listed, folder, per_folder):
    sources = [source(f"{folder}/{number}.jpg", **row) for number, row in enumerate(listed)]
    eyes = pool_eyes(sources, per_folder)
    assert sorted(s.name for eye in eyes for s in eye.sources) == sorted(s.name for s in sources)
    assert len({eye.id for eye in eyes}) == len(eyes)
    for eye in eyes:
        for column in ("patient", "side", "exam"):
            assert len({getattr(s.row, column) for s in eye.sources} - {None}) <= 1


@given(st.lists(rows, min_size=1, max_size=40), st.integers(0, 9))
def test_a_split_never_has_a_patient_on_two_sides(listed, seed):
    sources = [source(f"{number}.jpg", **row) for number, row in enumerate(listed)]
    split = split_by_patient(sources, [row["side"] == "left" for row in listed], seed)
    assert sorted(split.train + split.validation + split.test) == list(range(len(sources)))
    parts = [{listed[i]["patient"] for i in part} - {None} for part in (split.train, split.validation, split.test)]
    assert sum(map(len, parts)) == len(set().union(*parts))
    assert split.train


def test_a_folder_too_large_for_one_exam_is_not_one_eye():
    assert len(pool_eyes([source(f"OD/{number:04d}.jpg") for number in range(61)])) == 61
