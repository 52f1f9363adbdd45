from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbkeras.core.source import Row, Source, Tags
from rbkeras.io import dates
from rbkeras.io.identity import find_exams, find_patients
from rbkeras.training.split import split_by_patient

UUID = "0b1c2d3e-1111-2222-3333-444455556666"


def source(name, tags=None, **row):
    return Source(Path("/photos") / name, name, row=Row(**row), tags=tags or Tags())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("child1/OD/3.jpg", "child1/OD/12.jpg"),
        ("ali_OD_1.jpg", "ali_OD_2.jpg"),
        *((f"ali/{side}/1.jpg", f"ali/{side}/2.jpg") for side in ("RE", "LE", "R", "l", "RightEye", "left eye")),
        ("ali OS (1).jpg", "ali OS (2).jpg"),
        ("a/right/IMG_0001.jpg", "a/right/IMG_0002.jpg"),
        (f"a/OD/{UUID}.1.jpg", f"a/OD/{UUID}.10.jpg"),
    ],
)
def test_paths_that_differ_by_a_photo_counter_join(first, second):
    (exam,) = find_exams([source(first), source(second)])
    assert exam.joined == "named"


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
        ("Le Minh/1.jpg", "Le Minh/2.jpg"),
        ("blood/1.jpg", "blood/2.jpg"),
    ],
)
def test_other_paths_stand_apart(first, second):
    assert len(find_exams([source(first), source(second)])) == 2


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
    assert len(find_exams([source("a.jpg", **first), source("b.jpg", **first | second)])) == eyes


def test_a_folder_of_right_left_and_unmarked_photos_is_never_merged():
    eyes = find_exams([source(f"a/{name}") for name in ("x.jpg", "y.jpg")], eye_per_folder=True)
    assert [eye.id for eye in eyes] == ["a"]
    eyes = find_exams([source(f"a/{name}") for name in ("x_OD.jpg", "x_OS.jpg", "y.jpg")], eye_per_folder=True)
    assert [eye.side for eye in eyes] == ["right", "left", None]


def test_tags_that_contradict_the_path_are_named():
    eyes = find_exams(
        [
            source("OD/1.dcm", Tags("p", "s", (("the DICOM tag", "right"),))),
            source("OD/2.dcm", Tags("p", "s", (("the DICOM tag", "left"),))),
        ]
    )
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
    eyes = find_exams(sources, per_folder)
    assert sorted(s.name for eye in eyes for s in eye.sources) == sorted(s.name for s in sources)
    assert len({eye.id for eye in eyes}) == len(eyes)
    for eye in eyes:
        for column in ("patient", "side", "exam"):
            assert len({getattr(s.row, column) for s in eye.sources} - {None}) <= 1


@given(st.lists(rows, min_size=1, max_size=40), st.integers(0, 9))
def test_a_split_never_has_a_patient_on_two_sides(listed, seed):
    sources = [source(f"{number}.jpg", **row) for number, row in enumerate(listed)]
    split = split_by_patient(sources, [row["side"] == "left" for row in listed], range(len(sources)), seed)
    assert sorted(split.train + split.validation + split.test) == list(range(len(sources)))
    parts = [{listed[i]["patient"] for i in part} - {None} for part in (split.train, split.validation, split.test)]
    assert sum(map(len, parts)) == len(set().union(*parts))
    assert split.train


def test_a_folder_too_large_for_one_exam_is_not_one_eye():
    assert len(find_exams([source(f"OD/{number:04d}.jpg") for number in range(61)])) == 61


@pytest.mark.parametrize(
    ("first", "second", "exams"),
    [
        ("2026-01-05/a.jpg", "2026-03-05/a.jpg", 2),
        ("05Jan2026/a.jpg", "05Mar2026/a.jpg", 2),
        ("2026-1-5/a.jpg", "2026-3-9/a.jpg", 2),
        ("a_20260105.jpg", "b_20260305.jpg", 2),
        ("visit1/a.jpg", "visit2/a.jpg", 2),
        ("2026-01-25/a.jpg", "25.01.2026/b.jpg", 1),
        ("x/a.jpg", "x/b.jpg", 1),
    ],
)
def test_dates_and_folders_in_paths_part_a_patient_s_visits(first, second, exams):
    (patient,) = find_patients([source(name, patient="p", side="left") for name in (first, second)])
    assert [len(eye.exams) for eye in patient.eyes] == [exams]


def test_the_day_on_which_photos_were_taken_parts_them():
    assert len(find_exams([source(f"ali/OD/{day}.jpg", Tags(day=f"2026:01:0{day}")) for day in (1, 2)])) == 2


@given(
    st.dates(date(1990, 1, 1), date(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%d%b%Y", "%d %B %Y", "%b %d, %Y", "%d/%m/%Y"]),
)
def test_a_day_is_read_rightly_or_left_in_doubt(day, pattern):
    text = f"EUA {day.strftime(pattern)}"
    in_doubt = pattern == "%d/%m/%Y" and day.month != day.day <= 12
    assert dates.is_ambiguous(text) == in_doubt
    assert dates.normalised(text) == (text if in_doubt else f"EUA {day}")
    assert dates.normalised(text, day_first=True) == f"EUA {day}"
