from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbkeras.clinical.change import Outlined, judge
from rbkeras.clinical.features import FEATURES
from rbkeras.clinical.rules import AJCC, ICRB, IIRC, apply_rules
from rbkeras.core.geometry import Circle, Placement
from rbkeras.core.lesion import Length, Lesion, flat
from rbkeras.core.lesion import Size as LesionSize
from rbkeras.core.photo import Frame, Photo, Scale
from rbkeras.core.source import Clinical, Source
from rbkeras.imaging.difference import Difference
from rbkeras.training.tree import as_matrix, fit_tree, simulated, to_node


def length(mm):
    return None if mm is None else Length(mm, 0.2 * mm)


def tumor(diameter=2.0, disc=6.0, fovea=6.0, cut=False, estimated=False):
    size = LesionSize(length(diameter), diameter**2 * 0.78, length(disc), length(fovea), None, estimated)
    return Lesion("tumor", (), 1, cut_by_field=cut, size=size)


def seed(distance, sure=True, label="seed"):
    """A sure one is a person's."""
    size = LesionSize(length(0.2), 0.03, to_tumor=length(distance))
    return Lesion(label, (), 1, author="person" if sure else "model", sure=sure, size=size)


def cloud(reach):
    return seed(reach, label="seed_cloud")


def grade(*tumors, seeds=(), clouds=(), share=0.05, scheme=ICRB, **clinical):
    tumors = tumors or (tumor(),)
    frame = Frame(Placement(1, 1, 1, 0, 0), Circle(0, 0, 1), (), len(tumors) / share)
    photo = Photo(Source(Path(), "eye/3.jpg"), frame=frame, lesions=(*tumors, *seeds, *clouds))
    return apply_rules([photo], Clinical(**clinical), scheme)


@pytest.mark.parametrize(
    ("tumors", "evidence", "groups"),
    [
        ([tumor(3.0)], {}, "A A cT1a"),
        ([tumor(3.01)], {}, "B B cT1b"),
        ([tumor(fovea=3.0)], {}, "B A cT1a"),
        ([tumor(fovea=2.9)], {}, "B B cT1a"),
        ([tumor(fovea=1.5)], {}, "B B cT1b"),
        ([tumor(disc=1.5)], {}, "B A cT1b"),
        ([tumor(disc=1.51)], {}, "A A cT1a"),
        ([], {"seeds": [seed(3.0)]}, "C C cT2b"),
        ([], {"seeds": [seed(1), seed(3.1)]}, "D D cT2b"),
        ([], {"clouds": [cloud(2.0)]}, "C D cT2b"),
        ([], {"clouds": [cloud(5.0)]}, "D D cT2b"),
        ([tumor(18)], {"share": 0.66}, "B B cT1b"),
        ([tumor(18)], {"share": 0.68}, "E None None"),
        ([], {"thickness_mm": 3.5}, "B B cT1b"),
        ([], {"fluid_mm": 2}, "B B cT1a"),
        ([], {"fluid_mm": 6}, "B C cT2a"),
        ([], {"detachment_quadrants": 2}, "B D cT2a"),
        ([], {"touches_lens": True}, "E E cT3"),
        ([], {"neovascular_glaucoma": True}, "E E cT3"),
        ([], {"neovascular_glaucoma": False, "thickness_mm": 1}, "A A cT1a"),
    ],
)
def test_each_rule_of_each_scheme(tumors, evidence, groups):
    assert [str(grade(*tumors, scheme=scheme, **evidence).group) for scheme in (ICRB, IIRC, AJCC)] == groups.split()


def test_the_rule_names_its_figure_and_photo():
    result = grade(tumor(6.4))
    assert (result.rule, result.photo, result.could_be) == (
        "a tumor is larger than 3 mm (6.4 mm in 3.jpg)",
        "eye/3.jpg",
        (),
    )
    assert "3.04 mm" in grade(tumor(3.04)).rule
    assert "proxy" in grade(tumor(18), share=0.9).rule


@pytest.mark.parametrize("unproven", [tumor(disc=None), tumor(fovea=None), tumor(cut=True), tumor(estimated=True)])
def test_group_a_needs_proof(unproven):
    result = grade(unproven)
    assert (result.group, result.could_be, result.at_least) == ("A", ("B",), True)
    assert result.rule.startswith("at least A")


def test_uncertainty_reaches_both_ways():
    assert (grade(tumor(2.7)).could_be, grade(tumor(3.3)).could_be, grade(tumor(2.0)).could_be) == (("B",), ("A",), ())


def test_one_doubtful_speck_does_not_raise_the_group():
    result = grade(tumor(6), seeds=[seed(8, sure=False)])
    assert result.group == "B"
    assert "D" in result.could_be
    assert grade(tumor(6), seeds=[seed(8, sure=False)] * 3).group == "D"


def test_raised_pressure_allows_e_until_glaucoma_is_ruled_out():
    assert "E" in grade(pressure_mmhg=35).could_be
    assert "E" not in grade(pressure_mmhg=35, neovascular_glaucoma=False).could_be


lengths = st.floats(0, 20)
tumors = st.builds(tumor, st.floats(0.3, 20), st.none() | lengths, st.none() | lengths, st.booleans())
seeds = st.lists(st.builds(seed, st.none() | lengths, st.booleans()), max_size=5)


@given(tumors, tumors, seeds, seeds, st.sampled_from([ICRB, IIRC, AJCC]))
def test_more_disease_never_lowers_the_group(first, second, some, more, scheme):
    less, all_of_it = grade(first, seeds=some, scheme=scheme), grade(first, second, seeds=some + more, scheme=scheme)
    assert all_of_it.group >= less.group
    assert less.group not in less.could_be
    assert less.rule


@given(st.floats(0.5, 10), lengths, lengths, lengths, st.floats(0.81, 1.19))
def test_could_be_holds_every_group_that_the_uncertainty_allows(diameter, disc, fovea, far, stretch):
    result = grade(tumor(diameter, disc, fovea), seeds=[seed(far)] * (far > 1))
    other = grade(tumor(diameter * stretch, disc * stretch, fovea * stretch), seeds=[seed(far * stretch)] * (far > 1))
    assert other.group in (result.group, *result.could_be)


@pytest.mark.parametrize(
    ("before", "after", "limit", "change"),
    [
        ((5, False), (6.5, False), 0.15, "grown"),
        ((5, False), (5.5, False), 0.15, "stable"),
        ((5, False), (3.5, False), 0.15, "shrunk"),
        ((5, False), (5.1, False), 0.25, "cannot tell"),
        ((5, False), (3.0, True), 0.15, "cannot tell"),
        ((5, True), (8.0, False), 0.15, "cannot tell"),
        ((5, False), (8.0, True), 0.15, "grown"),
    ],
)
def test_a_change_must_exceed_repeatability_and_not_come_from_a_cut(before, after, limit, change):
    frame = Frame(Placement(640, 480, 1, 0, 0), Circle(320, 240, 600), (), 1)
    photo = Photo(Source(Path(), "a"), frame=frame, scale=Scale(0.03, "disc", 0.1, ""))
    outlined = [
        Outlined(photo, [Lesion("tumor", flat(Circle(320, 240, mm / 0.03).outline()), 1, cut_by_field=cut)])
        for mm, cut in (before, after)
    ]
    ratio = after[0] / before[0]
    verdict = judge(*outlined, Difference(ratio, ratio**2, not (before[1] or after[1]), False), 0, limit)
    assert verdict.change == change
    assert change != "stable" or verdict.text == "no change beyond 15%"


def test_the_stored_tree_decides_as_scikit_learn_does():
    classifier = fit_tree(*simulated(1500, 0), seed=0)
    rows, groups = simulated(400, 1)
    decided = [to_node(classifier).decide(row)[0] for row in rows]
    assert decided == list(classifier.predict(as_matrix(rows)))
    assert np.mean(np.array(decided) == groups) > 0.97
    assert list(rows[0]) == list(FEATURES)


@pytest.mark.parametrize(("cut", "change"), [(False, "grown"), (True, "cannot tell")])
def test_a_small_tumor_at_the_rim_does_not_grow_by_the_alignment_s_error(cut, change):
    frame = Frame(Placement(640, 480, 1, 0, 0), Circle(320, 240, 600), (), 1)
    photo = Photo(Source(Path(), "a"), frame=frame, scale=Scale(0.03, "disc", 0.1, ""))
    small = Outlined(photo, [Lesion("tumor", flat(Circle(50, 240, 50).outline()), 1, cut_by_field=cut)])
    assert judge(small, small, Difference(1.2, 1.44, True, True), 20, 0.13).change == change
