import numpy as np
import pytest
from desk import ring
from hypothesis import given
from hypothesis import strategies as st
from shapely import Point, Polygon

from rbkeras import RbkerasError
from rbkeras.imaging.outline_edits import enclosed, inside, merged, reshaped, split

SIZE = (640, 480)
angles = st.floats(0, 2 * np.pi)
scribbles = st.lists(st.tuples(st.integers(-200, 800), st.integers(-200, 700)), min_size=2, max_size=30)


def at(angle, radius):
    return np.array([320 + radius * np.cos(angle), 240 + radius * np.sin(angle)])


@given(scribbles)
def test_any_scribble_is_a_sound_outline_within_the_photo_or_is_refused(points):
    lesion = np.array(ring(320, 240, 100))
    for edit in (
        lambda line: [enclosed(line, SIZE)],
        lambda line: [reshaped(lesion, line, SIZE)],
        lambda line: split(lesion, line, 4),
    ):
        try:
            outlines = edit(np.array(points, float)) if len(set(points)) > 1 else []
        except RbkerasError:
            continue
        for outline in outlines:
            assert Polygon(outline).is_valid
            assert (outline >= 0).all() and (outline < SIZE).all()
            assert Polygon(outline).contains(Point(inside(outline)))


@given(angles, st.floats(-60, 60))
def test_a_split_leaves_a_gap_and_a_merge_closes_it(angle, offset):
    lesion, across = np.array(ring(320, 240, 100)), at(angle + np.pi / 2, offset) - (320, 240)
    parts = split(lesion, np.array([at(angle, 150), at(angle, -150)]) + across, 4)
    assert len(parts) == 2
    assert Polygon(parts[0]).distance(Polygon(parts[1])) > 3.5
    assert (Polygon(merged(parts, 4)) ^ Polygon(lesion)).area < 0.01 * Polygon(lesion).area


@given(angles, st.sampled_from([60, 140]), st.booleans(), st.booleans())
def test_a_new_edge_changes_its_own_side_alone(angle, radius, backwards, overshoots):
    lesion = np.array(ring(320, 240, 100, 90))
    end = 100 - np.sign(radius - 100) * (8 if overshoots else -3)
    stroke = np.array([at(angle - 0.5, end), at(angle - 0.2, radius), at(angle + 0.2, radius), at(angle + 0.5, end)])
    result = Polygon(reshaped(lesion, stroke[::-1] if backwards else stroke, SIZE))
    assert result.contains(Point(at(angle, radius - 6)))
    assert not result.contains(Point(at(angle, radius + 3)))
    assert all(result.exterior.distance(Point(at(angle + turn, 100))) < 1 for turn in np.linspace(0.7, 5.5, 9))


def test_lesions_that_lie_apart_are_bridged_and_not_blown_up():
    first, second = np.array(ring(100, 100, 40)), np.array(ring(300, 100, 40))
    assert Polygon(merged([first, second], 4)).area == pytest.approx(2 * Polygon(first).area + 120 * 8, rel=0.03)


@pytest.mark.parametrize("length", [0, 1, 9])
def test_a_streak_without_area_can_be_reshaped_and_merged(length):
    streak = np.array([[50.0, 50], [50 + length, 50], [50 + length, 50], [50, 50]])
    bulge = np.array([[49.0, 49], [45, 35], [60, 35], [51 + length, 49]])
    assert reshaped(streak, bulge, SIZE)[:, 1].min() == pytest.approx(35)
    assert np.ptp(merged([streak, streak + (0, 30)], 4)[:, 1]) > 30
