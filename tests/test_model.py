"""From the networks' answers to lesions, and the screening that comes before them."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import dice, environment, write_photo
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from rbkeras.core.classes import LESION_LABELS
from rbkeras.core.geometry import Box, Circle
from rbkeras.core.networks import MAPS
from rbkeras.core.source import Source
from rbkeras.core.thresholds import Thresholds
from rbkeras.drawing import lesions, tumors
from rbkeras.drawing.artefacts import caption
from rbkeras.drawing.cases import at_mm, drawn_eye
from rbkeras.drawing.scene import Kind
from rbkeras.drawing.texture import blur, noise
from rbkeras.imaging.regions import is_cut
from rbkeras.imaging.view import make_view
from rbkeras.model.finder import find
from rbkeras.model.networks import Evidence

SOURCE = Source(Path("a"), "a")


def blank_maps():
    return {name: np.zeros((72, 96), np.float32) for name in MAPS["refiner"]}


@pytest.mark.parametrize(("outlined", "boxed"), [(True, False), (False, True), (True, True)])
def test_networks_that_disagree_raise_a_doubt(healthy, outlined, boxed):
    maps = blank_maps()
    maps["lesion"][30:45, 30:45] = outlined
    evidence = Evidence(maps, boxes=[Box("tumor", 0.95, 200, 200, 300, 300)] * boxed)
    photo, _ = find(SOURCE, make_view(healthy), evidence, Thresholds())
    assert ([tumor.sure for tumor in photo.tumors], bool(photo.doubts)) == ([boxed] * outlined, boxed and not outlined)


@pytest.mark.parametrize(("scar", "doubts"), [(0.6, 1), (0.9, 0)])
def test_a_scar_that_may_be_a_tumor_raises_a_doubt_even_beside_a_tumor(healthy, scar, doubts):
    maps = blank_maps()
    maps["lesion"][30:45, 25:40] = maps["lesion"][30:45, 55:70] = 1
    maps["scar"][:, 48:] = scar
    photo, _ = find(SOURCE, make_view(healthy), Evidence(maps), Thresholds(tumor=0.3))
    assert (len(photo.tumors), len(photo.of("scar")), len(photo.doubts)) == (1, 1, doubts)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.floats(1, 12), st.floats(-2, 2))
def test_any_maps_give_masks_that_do_not_overlap(healthy, seed, grain, bias):
    rng, view = np.random.default_rng(seed), make_view(healthy)
    maps = {name: 1 / (1 + np.exp(bias - 2 * noise(rng, (72, 96), grain))) for name in MAPS["refiner"]}
    photo, masks = find(SOURCE, view, Evidence(maps), Thresholds())
    assert (sum(masks[label] > 0 for label in LESION_LABELS) <= (view.retina > 0)).all()
    assert all(lesion.area_px > 0 and lesion.edge_error >= 0 for lesion in photo.lesions)


@pytest.mark.parametrize(("rows", "count"), [(slice(0, 0), 1), (slice(30, 36), 1), (slice(25, 50), 2)])
def test_a_tumor_is_parted_only_by_a_border_that_runs_through(healthy, rows, count):
    maps = blank_maps()
    maps["lesion"][30:45, 25:55], maps["border"][rows, 39:42] = 1, 1
    assert len(find(SOURCE, make_view(healthy), Evidence(maps), Thresholds())[0].tumors) == count


@pytest.mark.parametrize(("cells", "clouds"), [(3, 0), (10, 1)])
def test_a_fleck_is_no_cloud(healthy, cells, clouds):
    maps = blank_maps()
    maps["lesion"][30 : 30 + cells, 30 : 30 + cells] = maps["seed_cloud"][:] = 1
    assert len(find(SOURCE, make_view(healthy), Evidence(maps), Thresholds())[0].of("seed_cloud")) == clouds


@pytest.mark.parametrize(("inside_px", "cut"), [(30, False), (19, False), (10, True), (0, True)])
def test_a_disc_that_only_touches_the_edge_is_still_a_ruler(healthy, inside_px, cut):
    view = make_view(healthy)
    disc = Circle(np.flatnonzero(view.retina[240])[0] + inside_px, 240, 40)
    assert is_cut(disc, view) == cut


@pytest.mark.parametrize(("scar", "logit", "kept"), [(1.0, -4, False), (1.0, 0, True), (0.6, -4, True), (0, -4, True)])
def test_a_healthy_look_drops_a_scar_but_never_a_possible_tumor(healthy, scar, logit, kept):
    maps = blank_maps()
    maps["lesion"][30:37, 30:37], maps["scar"][:] = 1, scar
    evidence = Evidence(maps, {"abnormal": logit, "other": 0, "magnification": 0})
    assert bool(find(SOURCE, make_view(healthy), evidence, Thresholds(healthy=0.1, tumor=0.3))[0].lesions) == kept


def test_a_pale_disc_is_no_tumor(healthy):
    maps = blank_maps()
    maps["lesion"][30:37, 30:37] = maps["disc"][30:37, 30:37] = 1
    photo, _ = find(SOURCE, make_view(healthy), Evidence(maps), Thresholds())
    assert (photo.lesions, photo.disc is not None) == ((), True)


def test_a_soft_edge_widens_the_interval(healthy):
    def edge_error(softness):
        distance = np.hypot(*np.ogrid[-35.5:36, -47.5:48]).astype(np.float32)
        maps = blank_maps() | {"lesion": 1 / (1 + np.exp(np.clip((distance - 12) / softness, -20, 20)))}
        return find(SOURCE, make_view(healthy), Evidence(maps), Thresholds())[0].tumors[0].edge_error

    assert edge_error(2.0) > 3 * edge_error(0.3)


def test_two_drawn_tumors_that_touch_count_as_two(analyzer):
    scene = drawn_eye(4)
    for seed, x in ((1, -5.2), (4, -1.8)):
        tumors.dome(
            np.random.default_rng(seed), scene, at_mm(scene, x, 3), 2 * scene.px_per_mm, translucent=False, plain=True
        )
    assert [tumor.diameter_mm for tumor in analyzer.analyze(scene.picture()).result.tumors] == pytest.approx(
        [4, 4], rel=0.12
    )


def test_a_drawn_cloud_and_a_drawn_large_bleed_are_found(analyzer):
    clouded, bleeding = drawn_eye(4, [(-4.5, 2.5, 5.0)]), drawn_eye(4)
    lesions.cloud(np.random.default_rng(0), clouded, at_mm(clouded, 1, 4), 4 * clouded.px_per_mm)
    lesions.bleed(np.random.default_rng(0), bleeding, at_mm(bleeding, -3, 2), 3 * bleeding.px_per_mm)
    cloud, bleed = (analyzer.analyze(scene.picture()) for scene in (clouded, bleeding))
    assert (cloud.result.group, bleed.result.finding, bleed.result.group) == ("D", "other", None)
    assert dice(cloud.masks["seed_cloud"], clouded.mask(Kind.SEED_CLOUD) & clouded.retina) > 0.7
    assert dice(bleed.masks["hemorrhage"], bleeding.mask(Kind.HEMORRHAGE)) > 0.7


def written(rgb, colour, corner):
    picture = Image.fromarray(rgb)
    ImageDraw.Draw(picture).text(corner, "TESTCHILD, Zed 774411\n17/04/2026", colour, ImageFont.load_default(15))
    return np.asarray(picture)


@pytest.mark.parametrize(
    ("colour", "corner"), [("cyan", (380, 420)), ("lightgrey", (230, 40)), ("lime", (20, 40)), ("black", (300, 330))]
)
def test_text_of_any_colour_is_blanked_and_is_no_finding(analyzer, healthy, colour, corner):
    captioned = written(healthy, colour, corner)
    analysis = analyzer.analyze(captioned)
    view = analysis.reading.view
    assert not view.rgb[
        view.placement.mask_to_view(cv2.compare(cv2.absdiff(captioned, healthy).max(2), 0, cv2.CMP_GT)) > 0
    ].any()
    assert analysis.result.finding == "none"


@pytest.mark.parametrize("width", [320, 640, 1600])
def test_a_retcam_s_caption_never_reaches_the_view(analyzer, healthy, width):
    rgb = cv2.resize(healthy, (width, width * 3 // 4))
    captioned = caption(rgb, ("ID 20260417-0093", "17/04/2026 10:42"))
    view = analyzer.reader.screen(captioned).view
    letters = view.placement.mask_to_view(((captioned != rgb).any(2) * 255).astype(np.uint8))
    assert letters.any()
    assert not view.rgb[letters > 0].any()


def defocused(rgb, sigma_px):
    """Inside a sharp rim, with a sensor's noise on top."""
    field = rgb.any(2).astype(np.float32)
    inside = blur(rgb.astype(np.float32), sigma_px) / (blur(field, sigma_px)[..., None] + 1e-4)
    return np.clip((inside + np.random.default_rng(0).normal(0, 3, rgb.shape)) * field[..., None], 0, 255).astype(
        np.uint8
    )


@pytest.mark.parametrize("sigma_px", [9, 20, 150])
def test_defocus_with_noise_is_ungradable(analyzer, sigma_px):
    assert analyzer.analyze(defocused(drawn_eye(2, [(-5, -3, 2.0)]).picture(), sigma_px)).result.status == "ungradable"


def test_a_blurred_tumor_that_fills_the_field_is_still_reported(analyzer):
    scene = drawn_eye(7)
    tumors.filling(np.random.default_rng(2), scene)
    assert analyzer.analyze(defocused(scene.picture(), 7)).result.group == "E"


@pytest.mark.parametrize(("centre_mm", "source"), [((1.6, 0.6), "disc"), ((-2.0, 3.0), "field")])
def test_a_narrow_lens_gives_the_size_or_a_range_that_holds_it(analyzer, centre_mm, source):
    scene = drawn_eye(4, [(0.0, 2.0, 2.5)])
    matrix = np.column_stack([2.3 * np.eye(2), 320 - 2.3 * at_mm(scene, *centre_mm)])
    narrow = cv2.copyTo(cv2.warpAffine(scene.picture(), matrix, (640, 640)), Circle(320, 320, 610).mask((640, 640)))
    result = analyzer.analyze(narrow).result
    (tumor,) = result.tumors
    assert result.scale.source == source
    assert tumor.diameter_mm == pytest.approx(2.5, abs=0.3 if source == "disc" else tumor.diameter_error_mm)


def test_a_bundle_s_own_thresholds_decide(analyzer, sick):
    view = analyzer.reader.screen(sick).view
    evidence, thresholds = analyzer.reader.networks.ask_all(view), analyzer.bundle.thresholds
    areas = [
        find(SOURCE, view, evidence, replace(thresholds, lesion=level))[0].tumors[0].area_px for level in (0.1, 0.9)
    ]
    assert areas[0] > areas[1]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_an_analyzer_that_has_been_used_works_in_a_forked_process(tmp_path, sick):
    program = f"""
import multiprocessing, rbkeras
analyzer = rbkeras.Analyzer()
def tumors(_): return analyzer.analyze({str(write_photo(tmp_path / "1.png", sick))!r}).result.tumors
alone = tumors(0)
with multiprocessing.get_context("fork").Pool(1) as pool: assert pool.map(tumors, [0]) == [alone] and alone
"""
    subprocess.run([sys.executable, "-c", program], env=environment(), check=True, timeout=120)
