"""Training the network for vessels and spots of blood, on small crops."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from skimage.morphology import skeletonize

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array, resized
from rbkeras.core.networks import INPUT_SIZES, MAPS
from rbkeras.drawing import lesions, tumors
from rbkeras.drawing.scene import Kind
from rbkeras.drawing.texture import log_uniform, noise, ramp
from rbkeras.model.bundle import Bundle
from rbkeras.networks.vessels import STRIDE, build_vessels
from rbkeras.training.crops import Cropper, any_of, crop_shot, train_on_crops
from rbkeras.training.item import Item, Packed
from rbkeras.training.options import TrainOptions
from rbkeras.training.run import Run

_CROP = (128, 128)
_RIDGE_PX = 2.0


def train_vessels(options: TrainOptions) -> Bundle:
    run = Run("vessels", options)
    train, validation = run.load(INPUT_SIZES["vessels"], MAPS["vessels"])
    if not any(item.layers for item in train):
        raise RbkerasError("No training photo has a vessel or hemorrhage label. See docs/labels.md for where they go.")
    files = train_on_crops(run, build_vessels, _CROP, _cropper(train), _cropper(validation) if validation else None)
    return run.finish(files, "A small U-Net for vessels and spots of blood.")


def _cropper(items: Sequence[Item]) -> Cropper:
    """Mostly vessels, then blood, then lesions and healthy eyes, whose pigment is not blood."""
    vessels, blood = ([item for item in items if label in item.layers] for label in MAPS["vessels"])
    bloodless = [
        [item for item in items if item.used & {"tumor", "scar"}],
        [item for item in items if item.finding == "none"],
    ]
    pools = [pool for pool in (*[vessels] * 10, *[blood] * 4, bloodless[0], *bloodless) if pool] or [list(items)]
    ridges = cache(lambda item: Packed(_ridges(item.layers["vessels"].array)))

    def crop(rng: Generator) -> tuple[Array, Array]:
        item = any_of(rng, pools)
        return _crop(rng, item, ridges(item).array if "vessels" in item.layers else None)

    return crop


def _ridges(vessels: Array) -> Array:
    """Brush strokes are wider than their vessels, and run together. Their centre lines do not."""
    distance = cv2.distanceTransform((~skeletonize(vessels > 127)).astype(np.uint8), cv2.DIST_L2, 5)
    return cv2.convertScaleAbs(ramp(distance, _RIDGE_PX + 1, _RIDGE_PX - 1), alpha=255)


def _crop(rng: Generator, item: Item, ridges: Array | None) -> tuple[Array, Array]:
    layers = {label: packed.array for label, packed in item.layers.items()}
    focus = next(iter(layers.values())) if layers and rng.random() < 0.6 else item.retina
    zoom = log_uniform(rng, 0.8, 1.25) if item.finding or rng.random() < 0.9 else log_uniform(rng, 1.25, 2.8)
    shot, blank = crop_shot(rng, focus, _CROP, zoom), np.zeros(_CROP, np.uint8)
    vessels, blood = (blank if mask is None else shot.image(mask) for mask in (ridges, layers.get("hemorrhage")))
    scene = shot.scene(item)
    sure, scar, scene.kinds = ~scene.mask(Kind.UNCERTAIN), scene.mask(Kind.SCAR), blank.copy()
    if "hemorrhage" not in item.layers and rng.random() < 0.2:
        lesions.bleed(rng, scene, scene.spot(rng), item.px_per_mm * log_uniform(rng, 0.1, 0.9))
    if rng.random() < 0.1:  # a tumor's glow, with the real vessels still running over it
        patch = scene.whole(scene.spot(rng))
        glow = ramp(patch.blob(rng, rng.uniform(25, 70), 0.08), 1.08, 0.92)
        patch.absorb((rng.uniform(1.2, 1.8), rng.uniform(1.4, 2.2), rng.uniform(1.2, 2.0)), glow)
    if rng.random() < 0.14:  # the creases in calcium are dark and red, and are neither vessels nor blood
        tumors.calcified(rng, scene, scene.spot(rng), rng.uniform(20, 55), vessels=False)
    if rng.random() < 0.2:
        grain = noise(rng, _CROP, rng.uniform(1.5, 5)) * ramp(noise(rng, _CROP, 50), -0.5, 1)
        scene.whole(np.zeros(2)).absorb((1.1, 1.13, 1.08), grain * rng.uniform(0.3, 1.3))  # mottled pigment
    veil = scene.rgb.mean() * rng.uniform(0.7, 1.3, 3).astype(np.float32)
    clear = rng.uniform(0.55, 1.0) if rng.random() < 0.4 else 1.0
    scene.rgb = (scene.rgb * clear + veil * (1 - clear)) * np.exp(rng.normal(0, 0.1, 3)).astype(np.float32)

    drawn, bare = scene.mask(Kind.HEMORRHAGE), scene.mask(Kind.RETINA)
    maps = [vessels & bare & scene.retina, (blood & bare | drawn) & scene.retina]
    trust = [sure if "vessels" in item.covers else blank, sure if "hemorrhage" in item.covers else scar | drawn]
    return scene.picture(), resized(np.dstack(maps + trust), (_CROP[0] // STRIDE, _CROP[1] // STRIDE)) / 255
