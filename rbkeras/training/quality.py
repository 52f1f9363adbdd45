"""Training the quality network. It needs no labels: its text and its spoilage are drawn on the photos."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import VIEW_SIZE, Array, resized, square_kernel
from rbkeras.drawing import artefacts, lesions, scars, tumors
from rbkeras.drawing.camera import as_jpeg
from rbkeras.drawing.scene import Kind, Scene, kind_mask
from rbkeras.drawing.spoilage import no_fundus, spoiled
from rbkeras.drawing.texture import blur, log_uniform, noise
from rbkeras.drawing.writing import write_lines
from rbkeras.model.bundle import Bundle
from rbkeras.networks.quality import STRIDE, build_quality
from rbkeras.training.crops import Cropper, any_of, crop_shot, train_on_crops
from rbkeras.training.item import Item, Packed
from rbkeras.training.options import TrainOptions
from rbkeras.training.run import Run

_CROP = (160, 160)
_CLEAR_SHARE = 0.35  # of a gradable photo: the part with most detail, which is taught as visible


def train_quality(options: TrainOptions) -> Bundle:
    run = Run("quality", options)
    train, validation = run.load(VIEW_SIZE)
    files = train_on_crops(run, build_quality, _CROP, _cropper(train), _cropper(validation) if validation else None)
    return run.finish(files, "A small network for burned-in text, visible retina, and pictures that are no fundus.")


def _cropper(items: Sequence[Item]) -> Cropper:
    gradable = [item for item in items if item.finding != "ungradable"]
    pools = [[item for item in gradable if not item.finding]] * 4 + [[item for item in gradable if item.finding]] * 3
    pools = [pool for pool in (*pools, [item for item in gradable if "tumor" in item.used]) if pool] * 3
    pools += [pool for pool in [[item for item in items if item.finding == "ungradable"]] if pool]
    clear = cache(lambda item: Packed(_clearest(item)))

    def crop(rng: Generator) -> tuple[Array, Array]:
        item = any_of(rng, pools)
        return _crop(rng, item, clear(item).array)

    return crop


def _clearest(item: Item) -> Array:
    """The rest of a photo may be bare retina or haze, which nobody labelled."""
    grey = cv2.transform(resized(item.rgb, (320, 240)).astype(np.float32), np.array([[0.3, 0.7, 0]]))
    inner = cv2.erode(resized(item.retina, (320, 240)), square_kernel(15), borderValue=0) == 255
    smooth = blur(grey, 2.0)
    detail = blur(np.minimum(np.abs(blur(grey, 0.8) - smooth) / (smooth + 20), 0.03) * inner, 7)
    clearest = inner & (detail >= np.quantile(detail[inner], 1 - _CLEAR_SHARE)) if inner.any() else inner
    return resized(clearest.astype(np.uint8) * 255, VIEW_SIZE)


def _crop(rng: Generator, item: Item, clear: Array) -> tuple[Array, Array]:
    zoom = log_uniform(rng, 0.8, 1.25) if item.finding or rng.random() < 0.85 else log_uniform(rng, 1.25, 3)
    lesion = kind_mask(item.kinds, Kind.TUMOR, Kind.SCAR)
    shot = crop_shot(rng, [item.retina, clear, clear, lesion if lesion.any() else clear][rng.integers(4)], _CROP, zoom)
    scene, nothing = shot.scene(item), np.zeros(_CROP, np.uint8)
    _add_look_alikes(rng, scene)
    visible, foreign, fate = shot.image(clear), nothing, rng.random()
    known = visible
    if fate < 0.08:
        scene.rgb, visible, foreign, known = no_fundus(rng, _CROP), nothing, scene.retina, nothing
    elif fate < 0.38:
        scene.rgb, visible, known = spoiled(rng, scene, max(1.0, zoom)), nothing, scene.retina // 2
    elif item.finding == "ungradable":
        visible, known = nothing, scene.retina // 2
    else:
        _soften(rng, scene, zoom)
    if rng.random() < 0.6:
        grain = (
            [noise(rng, _CROP, 1) for _ in range(3)]
            if rng.random() < 0.5
            else [rng.standard_normal(_CROP, np.float32) for _ in range(3)]
        )
        scene.rgb += cv2.merge(grain) * log_uniform(rng, 0.5, 3 if visible.any() else 8)
    text = nothing
    if rng.random() < 0.4:
        scene.rgb, text = write_lines(rng, scene.rgb)
    rgb = scene.picture()
    if rng.random() < 0.5:
        rgb = as_jpeg(rgb, scene.retina, int(rng.integers(65, 96)))
    planes = [text & scene.retina, visible, foreign, ~nothing, known & scene.retina & ~text, scene.retina & ~text]
    size = (_CROP[0] // STRIDE, _CROP[1] // STRIDE)
    return rgb, np.dstack([resized(plane, size) for plane in planes]) / 255


def _add_look_alikes(rng: Generator, scene: Scene) -> None:
    """Bright specks and sharp edges that are no letters, and colours that are still a fundus."""
    if rng.random() < 0.15:
        draw = (tumors.calcified, tumors.fragments)[rng.integers(2)]
        draw(rng, scene, scene.spot(rng), rng.uniform(15, 55))
    if rng.random() < 0.22:
        draw_scar = (scars.scar, scars.frayed, scars.burns, scars.laser)[rng.integers(4)]
        draw_scar(rng, scene, scene.spot(rng), rng.uniform(25, 80))
    if rng.random() < 0.08:
        tumors.dome(rng, scene, scene.spot(rng), rng.uniform(20, 90), translucent=False)
    cluster, spread_px = scene.spot(rng), rng.uniform(8, 60, 2)
    for _ in range(rng.integers(30) if rng.random() < 0.14 else 0):
        lesions.seed(rng, scene, rng.normal(cluster, spread_px), "subretinal_seed")
    for artefact in (artefacts.sheen, artefacts.bubble):
        if rng.random() < 0.08:
            artefact(rng, scene)
    if rng.random() < 0.25:  # a sharper camera, whose scars and sheen come close to letters
        scene.rgb += (scene.rgb - blur(scene.rgb, rng.uniform(1, 2.5))) * np.float32(rng.uniform(0.5, 2.5))
    if rng.random() < 0.1:  # the straight edge of a field that the sensor cuts off
        np.rot90(scene.retina, int(rng.integers(4)))[: rng.integers(1, 9)] = 0
    scene.rgb *= np.exp(rng.normal(0, 0.12, 3) + rng.normal(0, 0.18)).astype(np.float32)


def _soften(rng: Generator, scene: Scene, zoom: float) -> None:
    """As much blur or haze as a gradable photo may have."""
    if rng.random() < 0.35:
        scene.rgb = blur(scene.rgb, rng.uniform(0.5, 2.3) / max(1.0, zoom))
    if rng.random() < 0.25:
        scene.rgb += (np.exp(rng.normal(np.log((150, 135, 120)), 0.2)).astype(np.float32) - scene.rgb) * rng.uniform(
            0, 0.5
        )
