import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbkeras.core.geometry import VIEW_SIZE, Circle, Placement, caliper_px, distance_px, equal_area_circle
from rbkeras.imaging.field import find_field
from rbkeras.imaging.rays import seed_regions
from rbkeras.imaging.sphere import Rotation, Warp, best_rotation, from_globe, to_globe
from rbkeras.imaging.view import make_view

points = st.lists(st.tuples(st.integers(0, 600), st.integers(0, 600)), min_size=3, max_size=20).map(np.array)


def lit(circle, size=(640, 480), surround=0, rim=False):
    rgb = np.full((size[1], size[0], 3), surround, np.uint8)
    rgb[circle.mask(size) > 0] = (230, 230, 220) if rim else (160, 90, 50)
    rgb[circle.mask(size, 3) > 0] = (160, 90, 50)
    return rgb


@given(st.integers(290, 350), st.integers(215, 265), st.integers(300, 660), st.sampled_from([0, 25, 60]), st.booleans())
def test_the_field_is_found_wherever_it_is_cut(x, y, diameter, surround, rim):
    found = find_field(lit(Circle(x, y, diameter), surround=surround, rim=rim))
    assert found.diameter_px == pytest.approx(diameter, rel=0.015)
    assert found.xy == pytest.approx((x, y), abs=3)


def test_a_tumor_on_the_rim_does_not_pull_the_field():
    rgb = lit(Circle(320, 240, 620))
    rgb[(Circle(110, 240, 320).mask((640, 480)) & Circle(320, 240, 620).mask((640, 480))) > 0] = 250
    assert find_field(rgb).diameter_px == pytest.approx(620, rel=0.015)


def test_a_picture_without_a_circle_has_no_field():
    rgb = np.zeros((480, 640, 3), np.uint8)
    assert find_field(rgb) is None
    rgb[60:420, 80:560] = (160, 90, 50)
    assert find_field(rgb) is None


def test_padding_changes_nothing_in_the_view(sick):
    plain, padded = make_view(sick), make_view(np.pad(sick, ((90, 40), (200, 10), (0, 0))))
    assert np.abs(plain.rgb.astype(int) - padded.rgb).mean() < 2


@given(st.floats(0.2, 2.5), st.floats(-40, 40), st.floats(-40, 40), st.floats(0.7, 1.3))
def test_pixels_and_points_go_to_the_same_place_in_the_view(zoom, dx, dy, stretch):
    placement = Placement(round(640 / zoom), round(480 / zoom), zoom, dx, dy, stretch)
    circle = Circle(300 / zoom, 250 / zoom, 150 / zoom)
    seen = equal_area_circle(placement.mask_to_view(circle.mask(placement.size)))
    assert seen.xy == pytest.approx(placement.to_view(circle.xy), abs=0.7)
    assert placement.to_photo(placement.to_view(circle.xy)) == pytest.approx(circle.xy)


@given(points)
def test_the_caliper_is_the_greatest_distance_between_any_two_points(outline):
    assert caliper_px(outline) == pytest.approx(np.linalg.norm(outline[:, None] - outline, axis=2).max(), abs=1e-3)


@given(st.floats(0, 400), st.floats(0, 6.28))
def test_distances_run_from_the_edge(far, angle):
    point = 300 + far * np.array([np.cos(angle), np.sin(angle)])
    assert distance_px(Circle(300, 300, 200).outline(360), point) == pytest.approx(max(0, far - 100), abs=0.1)


@given(points, st.tuples(*[st.floats(-0.4, 0.4)] * 3))
def test_a_turn_of_the_globe_is_recovered_and_undone(spots, angles):
    field, matrix = Circle(300, 300, 620), cv2.Rodrigues(np.array(angles))[0]
    spots = np.vstack([spots, [[100, 100], [500, 120], [300, 500]]])
    warp = Warp((Rotation(matrix, field, field),))
    assert from_globe(to_globe(spots, field), field) == pytest.approx(spots, abs=1e-3)
    assert warp.reversed()(warp(spots)) == pytest.approx(spots, abs=1e-3)
    assert best_rotation(to_globe(spots, field), to_globe(warp(spots), field)) == pytest.approx(matrix, abs=1e-5)


def test_seed_regions_cover_a_seed_between_two_rays():
    rgb = lit(Circle(320, 240, 620))
    rgb[Circle(100, 240, 60).mask(VIEW_SIZE) > 0] = rgb[Circle(530, 62, 6).mask(VIEW_SIZE) > 0] = 230
    view = make_view(rgb)
    tumor = view.placement.mask_to_view(Circle(100, 240, 70).mask(VIEW_SIZE))
    assert (480, 0) in seed_regions(view, tumor, 160)
    assert (480, 0) not in seed_regions(view, tumor, 160, width_deg=1)


@given(st.floats(0.25, 2), st.integers(0, 600), st.integers(0, 440))
def test_warping_part_of_a_mask_equals_warping_all_of_it(zoom, x, y):
    placement, mask = (
        Placement(round(600 / zoom), round(470 / zoom), zoom, 11.3, -4.6),
        Circle(x, y, 90).mask(VIEW_SIZE),
    )
    differing = (placement.mask_to_photo(mask) > 0) != (placement.image_to_photo(mask) > 127)
    assert differing.sum() <= 12 / zoom


@given(st.lists(st.tuples(st.floats(-0.2, 0.2), st.floats(-0.2, 0.2), st.sampled_from([580, 620])), max_size=6))
def test_a_way_through_many_photos_equals_its_steps_one_by_one(steps):
    field, spots = Circle(320, 240, 620), np.array([[100.0, 100], [500, 120], [300, 400]])
    rotations = [Rotation(cv2.Rodrigues(np.array([x, y, x]))[0], Circle(320, 240, px), field) for x, y, px in steps]
    stepwise = spots
    for rotation in rotations:
        stepwise = Warp((rotation,))(stepwise)
    assert Warp(tuple(rotations))(spots) == pytest.approx(stepwise, abs=1e-3)
