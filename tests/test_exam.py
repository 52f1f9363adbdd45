"""The clinical core, on outlines alone: no network and no file."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbkeras.clinical.exam import grade_exam
from rbkeras.core.geometry import Circle, Placement, Point
from rbkeras.core.lesion import Lesion, flat
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Frame, Photo, refused
from rbkeras.core.settings import Settings
from rbkeras.core.source import Clinical, Row, Source, Tags
from rbkeras.imaging.mosaic import build_mosaics
from rbkeras.imaging.sphere import Warp

MM = 30  # pixels
FIELD = Circle(320, 240, 19 * MM)
FRAME = Frame(Placement(640, 480, 1, 0, 0), FIELD, flat(FIELD.outline()), 3.1416 * FIELD.radius_px**2)


def lesion(label, x, y, diameter_mm, **known):
    return replace(Lesion.speck(label, Circle(320 + x * MM, 240 + y * MM, diameter_mm * MM)), **known)


def photo(*lesions, name="a.jpg", row=None, tags=None, **known):
    source = Source(Path(name), name, row=row or Row(), tags=tags or Tags())
    landmarks = {"disc": Circle(320 + 4 * MM, 240, 1.5 * MM), "fovea": Point(320 - 0.5 * MM, 240), "fovea_sure": True}
    return replace(Photo(source, frame=FRAME, lesions=lesions, **landmarks), **known)


def graded(*photos, side="right", registered=True, **settings):
    exam = Exam("eye", side, photos)
    mosaics = build_mosaics(len(exam.gradable), lambda *_: Warp() if registered else None)
    return grade_exam(exam, Settings(**settings), mosaics)


TUMOR = lesion("tumor", -4, 3, 5)
FAR = [lesion("seed", 4, y, 0.3) for y in (3, 4, 5)]
DARK = refused(Source(Path("b.jpg"), "b.jpg"), "ungradable", "the photo is too dark")


@pytest.mark.parametrize(
    ("photos", "triage", "retake"),
    [
        ([photo()], "clear", None),
        ([photo(fovea=None)], "clear", None),
        ([photo(disc=None, fovea=None)], "retake", "Photograph the optic disc."),
        ([photo(disc=Circle(90, 240, 45), fovea=None)], "retake", "Photograph the macula."),
        ([photo(fovea=None, disc=Circle(90, 240, 45)), photo(name="b.jpg", disc=None)], "clear", None),
        ([photo(), DARK], "retake", "Retake b.jpg: The photo is too dark."),
        ([photo(row=Row(group="C"))], "refer", None),
        ([photo(row=Row(clinical=Clinical(pressure_mmhg=45)))], "refer", None),
        ([photo(row=Row(clinical=Clinical(pressure_mmhg=14, hyphema=False)))], "clear", None),
        ([photo(looks="diseased")], "refer", None),
    ],
)
def test_clear_needs_proof(photos, triage, retake):
    assessment = graded(*photos).assessment
    assert (assessment.triage, assessment.grade.group == "normal") == (triage, triage == "clear")
    assert retake in assessment.retake if retake else not assessment.retake
    assert "seeds" not in assessment.grade.rule


def test_a_grave_sign_gives_the_group_without_any_gradable_photo():
    row = Row(clinical=Clinical(neovascular_glaucoma=True, hyphema=True, thickness_mm=17))
    assessment = graded(replace(DARK, source=replace(DARK.source, row=row))).assessment
    assert (assessment.grade.group, assessment.triage, len(assessment.given)) == ("E", "refer", 3)
    assert all(words in assessment.grade.rule for words in ("glaucoma", "hyphema", "17 mm"))


@pytest.mark.parametrize(
    ("photos", "group"),
    [
        ([photo(TUMOR, FAR[0])], "B"),
        ([photo(TUMOR, *FAR[:2])], "B"),
        ([photo(TUMOR, *FAR)], "D"),
        ([photo(TUMOR, replace(FAR[0], author="person"))], "D"),
        ([photo(TUMOR, FAR[0]), photo(TUMOR, FAR[0], name="b.jpg")], "D"),
        ([photo(TUMOR, FAR[0]), photo(TUMOR, FAR[1], name="b.jpg")], "B"),
    ],
)
def test_one_fleck_does_not_make_group_d(photos, group):
    exam = graded(*photos)
    assert exam.assessment.grade.group == group
    assert ("D" in exam.assessment.grade.could_be, exam.photos[0].seeds[0].to_check) == (group == "B",) * 2
    assert any(note.startswith("Check D") for note in exam.assessment.notes) == (group == "B")


@pytest.mark.parametrize(("cloud", "groups"), [((-4, -0.5, 3), "C D cT2b"), ((3, -4, 4), "D D cT2b")])
def test_a_cloud_is_grouped_by_its_reach(cloud, groups):
    assessment = graded(photo(TUMOR, lesion("seed_cloud", *cloud))).assessment
    assert [grade.group for grade in assessment.schemes] == groups.split()
    assert graded(photo(lesion("seed_cloud", *cloud))).assessment.finding == "suspicious"


@pytest.mark.parametrize(("diameter_mm", "finding"), [(1, "none"), (5, "other")])
def test_a_large_bleed_is_a_finding_and_a_spot_is_none(diameter_mm, finding):
    assessment = graded(photo(lesion("hemorrhage", 0, 4, diameter_mm))).assessment
    assert (assessment.finding, assessment.grade.group) == (finding, "normal" if finding == "none" else None)


def test_an_eye_s_text_tells_all_that_its_photos_show():
    rule = graded(
        photo(TUMOR, lesion("hemorrhage", 3, -4, 5), *(lesion("seed", 0, y, 0.3) for y in (2, 3, 4))),
        photo(TUMOR, lesion("seed", 7, 3, 0.3), name="c.jpg"),
        DARK,
    ).assessment.grade.rule
    assert all(words in rule for words in ("large bleed (20 mm²", "8.3 mm from a tumor (c.jpg)", "1 of 3 photos"))
    assert "1 of 2 photos" in graded(photo(lesion("scar", 0, 4, 3)), DARK).assessment.grade.rule


def test_a_filled_eye_gets_a_range_where_a_scheme_has_no_rule_for_size():
    schemes = graded(photo(lesion("tumor", 0, 0, 18))).assessment.schemes
    assert [grade.text for grade in schemes] == ["E", "D to E", "cT2a to cT3"]


def test_a_doubt_outlasts_a_sure_tumor():
    exam = graded(photo(TUMOR, lesion("tumor", 3, -4, 2, sure=False), doubts=("something",)))
    assert exam.assessment.finding == "tumor"
    assert [note.split(":")[0] for note in exam.assessment.notes] == ["Check a.jpg", "Check T2"]


def test_a_lesion_has_one_name_in_every_photo():
    small, scar = lesion("tumor", 3, -4, 2), lesion("scar", -3, -4, 2)
    exam = graded(photo(small, scar), photo(TUMOR, small, scar, name="b.jpg"))
    assert [[each.name for each in p.lesions] for p in exam.photos] == [["T2", "S1"], ["T1", "T2", "S1"]]
    assert [(tumor.lesion.name, tumor.seen_in) for tumor in exam.assessment.tumors] == [
        ("T1", ("b.jpg",)),
        ("T2", ("a.jpg", "b.jpg")),
    ]


@pytest.mark.parametrize(
    ("side", "sure", "warned"), [("left", True, True), ("left", False, False), ("right", True, False)]
)
def test_a_side_that_the_fovea_contradicts_is_named(side, sure, warned):
    assert bool(graded(photo(fovea_sure=sure), side=side).assessment.side_warning) == warned


@given(st.floats(0.4, 3), st.booleans())
def test_a_given_scale_is_checked_against_the_disc(factor, typed):
    given = {"row": Row(mm_per_px=factor / MM)} if typed else {"tags": Tags(mm_per_px=factor / MM)}
    (checked,) = graded(photo(TUMOR, **given)).photos
    diameter = checked.tumors[0].size.diameter
    assert bool(checked.scale.conflict) == (abs(factor - 1) > 0.2) or abs(abs(factor - 1) - 0.2) < 1e-6
    assert checked.scale.source == ("disc" if checked.scale.conflict and not typed else "user")
    assert not checked.scale.conflict or diameter.leaning(-1) <= 5 <= diameter.leaning(1)


@pytest.mark.parametrize(
    ("narrow_mm", "field_mm", "diameter_mm"), [(None, 19, 5), (None, 9.5, 2.5), (9.5, 19, 2.5), (9.5, 28.5, 7.5)]
)
def test_without_a_disc_the_field_is_the_ruler(narrow_mm, field_mm, diameter_mm):
    seen = photo(TUMOR, disc=None, frame=replace(FRAME, narrow_field_mm=narrow_mm))
    assert graded(seen, field_mm=field_mm).photos[0].tumors[0].size.diameter.mm == pytest.approx(diameter_mm, abs=0.05)


@given(st.floats(0.3, 12), st.floats(0, 2))
def test_an_area_s_range_is_never_negative_and_holds_the_area(diameter_mm, edge_error):
    size = graded(photo(lesion("tumor", 0, 0, diameter_mm, edge_error=edge_error))).photos[0].tumors[0].size
    assert 0 <= size.area_range_mm2[0] <= size.area_mm2 <= size.area_range_mm2[1]
    assert size.diameter.error_mm >= 0.2 * size.diameter.mm - 0.01
