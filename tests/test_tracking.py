"""The tracker on drawn eyes with their true outlines, so that no network is involved."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbkeras.clinical.chart import clock_hour
from rbkeras.clinical.exam import grade_exam
from rbkeras.clinical.matching import knots
from rbkeras.clinical.track import track
from rbkeras.clinical.witness import Witness
from rbkeras.core.geometry import Point, equal_area_circle, outlines
from rbkeras.core.lesion import Mark
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo
from rbkeras.core.source import Source
from rbkeras.drawing import scars, tumors
from rbkeras.drawing.cases import at_mm, drawn_eye
from rbkeras.drawing.growth import pasted, widening
from rbkeras.drawing.scene import Kind
from rbkeras.imaging.alignment import Picture, realign
from rbkeras.imaging.mosaic import build_mosaics
from rbkeras.imaging.regions import blobs, edge_of, frame_of, lesion_of
from rbkeras.imaging.sphere import facing
from rbkeras.imaging.view import make_view


def seen(scene, rgb=None, tumor_mask=None):
    view = make_view(scene.picture() if rgb is None else rgb)
    masks = {k.name.lower(): view.placement.mask_to_view(cv2.compare(scene.kinds, int(k), cv2.CMP_EQ)) for k in Kind}
    masks |= {} if tumor_mask is None else {"tumor": tumor_mask}
    lesions = [lesion_of(blob, label, edge_of(view)) for label in ("tumor", "scar") for blob in blobs(masks[label])]
    photo = Photo(
        Source(Path("a"), "a"),
        frame=frame_of(view, edge_of(view)),
        lesions=tuple(lesion for lesion in lesions if lesion.area_px > 100),
        disc=equal_area_circle(masks["disc"]),
        fovea=Point(*view.placement.to_view(scene.fovea)),
    )
    return Picture(photo, view.rgb)


def followed(*pictures):
    photos = [replace(picture.photo, pixels=str(number)) for number, picture in enumerate(pictures)]
    exams = [grade_exam(Exam(photo.pixels, "right", (photo,), label=f"exam {photo.pixels}")) for photo in photos]
    witness = Witness(lambda photo: pictures[int(photo.pixels)].rgb)
    return [step.since for step in track(exams, [build_mosaics(1, lambda *_: None)] * len(exams), witness, 0.14)[1:]]


def verdicts(since):
    return {tumor.name: tumor.change for tumor in since.tumors}


def calcified(radius_mm=2.0):
    scene = drawn_eye(4)
    tumors.calcified(np.random.default_rng(1), scene, at_mm(scene, -3.0, 2.0), radius_mm * scene.px_per_mm)
    return scene


@settings(max_examples=6)
@given(st.floats(1.22, 1.5), st.booleans(), st.booleans())
def test_a_change_in_size_shows_though_the_outline_misses_it(zoom, backwards, only_wider):
    scene = calcified()
    rgb, outline = scene.picture(), outlines(cv2.compare(scene.kinds, int(Kind.TUMOR), cv2.CMP_EQ))[0]
    linear = widening(outline, zoom + 0.2) if only_wider else zoom * np.eye(2)
    pair = seen(scene), seen(scene, pasted(rgb, rgb, outline, linear))
    (tumor,) = followed(*(pair[::-1] if backwards else pair))[0].tumors
    assert tumor.change == ("shrunk" if backwards else "grown")
    assert (1 + tumor.area_change) ** (-1 if backwards else 1) == pytest.approx(np.linalg.det(linear), rel=0.15)


def test_a_large_tumor_s_growth_does_not_zoom_the_alignment():
    scene = calcified(4.0)
    rgb, outline = scene.picture(), outlines(cv2.compare(scene.kinds, int(Kind.TUMOR), cv2.CMP_EQ))[0]
    before = seen(scene)
    alignment = realign(before, seen(scene, pasted(rgb, rgb, outline, 1.25 * np.eye(2))))
    corners = before.field.outline(4)
    assert np.abs(alignment.warp(corners) - corners).max() < 8


def test_a_slip_of_the_outline_is_no_change():
    before = seen(calcified())
    wide = cv2.dilate(
        cv2.fillPoly(np.zeros((480, 640), np.uint8), [before.photo.tumors[0].points.astype(int)], 255),
        np.ones((41, 41)),
    )
    assert verdicts(followed(before, seen(calcified(), tumor_mask=wide))[0]) == {"T1": "stable"}


@pytest.mark.parametrize(("x", "y", "hour"), [(-0.6, 2.0, 3), (-3.0, -0.4, 12)])
def test_growth_at_the_margin_says_where(x, y, hour):
    grown = calcified()
    tumors.dome(np.random.default_rng(1), grown, at_mm(grown, x, y), grown.px_per_mm, translucent=False, plain=True)
    (tumor,) = followed(seen(calcified()), seen(grown))[0].tumors
    assert (tumor.change, tumor.clock_hour) == ("grown", hour)


def test_names_last_through_growth_fusion_and_becoming_a_scar():
    treated = drawn_eye(4, [(1.0, -5.0, 2.0)])
    scars.scar(np.random.default_rng(3), treated, at_mm(treated, -4.2, 2.0), 3.5 * treated.px_per_mm)
    scenes = (
        drawn_eye(4, [(-3.0, 2.0, 3.0), (-6.5, 2.0, 2.0)]),
        drawn_eye(4, [(-3.0, 2.0, 3.0), (-6.5, 2.0, 3.4)]),
        drawn_eye(4, [(-3.0, 2.0, 4.6), (-6.5, 2.0, 3.4), (1.0, -5.0, 2.0)]),
        treated,
    )
    steps = followed(*map(seen, scenes))
    assert list(map(verdicts, steps)) == [
        {"T2": "grown", "T1": "stable"},
        {"T3": "new", "T1": "grown", "T2": "grown"},
        {"T3": "stable", "T1": "gone"},
    ]
    assert "outlined as one with T1" in steps[1].tumors[-1].text
    assert ("scar" in steps[2].tumors[-1].text, [(o.label, o.change) for o in steps[2].others]) == (
        True,
        [("scar", "new")],
    )


def test_the_disc_and_a_fresh_scar_are_not_new_tumors():
    lasered = drawn_eye(4)
    scars.scar(np.random.default_rng(3), lasered, at_mm(lasered, -4, 2), 2 * lasered.px_per_mm)
    before, scarred = seen(drawn_eye(4)), seen(lasered)
    for picture, lesion in (
        (before, before.photo.disc),
        (scarred, replace(scarred.photo.of("scar")[0].circle, diameter_px=60)),
    ):
        mistaken = lesion_of(next(blobs(lesion.mask((640, 480)))), "tumor", np.zeros((480, 640), np.uint8))
        after = Picture(replace(picture.photo, lesions=(mistaken, *picture.photo.lesions)), picture.rgb)
        assert verdicts(followed(before, after)[0]) == {"T1": "cannot tell"}


def test_a_person_relinks_a_tumor_across_exams_that_do_not_align():
    before, after = seen(drawn_eye(4, [(-3.0, 2.0, 2.0)])), seen(drawn_eye(77, [(1.0, -4.0, 6.0)]))
    (since,) = followed(before, after)
    assert (since.aligned, since.worsened, verdicts(since)) == (False, True, {"T2": "cannot tell"})
    mark = Mark(*after.photo.framed.placement.to_photo(after.photo.tumors[0].points.mean(0)), name="T1")
    assert verdicts(followed(before, Picture(replace(after.photo, marks=(mark,)), after.rgb))[0]) == {"T1": "grown"}


@settings(max_examples=8)
@given(st.integers(1, 12))
def test_the_chart_has_a_tumor_at_its_clock_hour_and_distance(hour):
    angle = hour * np.pi / 6
    photo = seen(drawn_eye(4, [(-1 + 3 * np.sin(angle), -3 * np.cos(angle), 1.5)])).photo
    (mark,) = (m for m in grade_exam(Exam("", "right", (photo,))).assessment.chart.marks if m.label == "tumor")
    assert (mark.clock_hour, mark.from_fovea_dd, mark.size_dd) == (
        hour,
        pytest.approx(2, abs=0.3),
        pytest.approx(1, abs=0.2),
    )


@given(st.floats(0, 2.5), st.floats(-np.pi, np.pi))
def test_facing_brings_any_place_to_the_centre(out, around):
    place = np.array([np.sin(out) * np.cos(around), np.sin(out) * np.sin(around), np.cos(out)])
    assert facing(place) @ place == pytest.approx([0, 0, 1], abs=1e-6)
    assert 1 <= clock_hour(place) <= 12


@given(st.sets(st.tuples(st.sampled_from("abcde"), st.sampled_from("12345"))))
def test_every_matched_tumor_is_in_exactly_one_knot(pairs):
    found = knots(pairs)
    for side in (0, 1):
        assert sorted(name for knot in found for name in knot[side]) == sorted({pair[side] for pair in pairs})
    assert all(any(old in knot[0] and new in knot[1] for knot in found) for old, new in pairs)
