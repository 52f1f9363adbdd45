"""Training the network for vessels and spots of blood, on small crops."""

from collections.abc import Sequence

import cv2
import keras
import numpy as np
from numpy.random import Generator

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array, above, resized
from rbkeras.core.networks import INPUT_SIZES, MAPS
from rbkeras.drawing import lesions, tumors
from rbkeras.drawing.scene import Kind, Scene
from rbkeras.drawing.texture import any_turn, log_uniform, noise, ramp
from rbkeras.inference.bundle import Bundle
from rbkeras.networks import weights
from rbkeras.networks.vessels import STRIDE, build_vessels
from rbkeras.training.dataset import Item
from rbkeras.training.loop import Batch, fit
from rbkeras.training.losses import vessel_loss
from rbkeras.training.refiner import compile_cosine, map_files
from rbkeras.training.run import Run, TrainOptions

BATCH = 16
STEPS = 4000
_CROP = (128, 128)


def train_vessels(options: TrainOptions) -> Bundle:
    steps = options.steps or STEPS
    run = Run("vessels", options, steps=steps, batch=BATCH)
    train, validation = run.load(INPUT_SIZES["vessels"], MAPS["vessels"])
    if not any(item.layers for item in train):
        raise RbkerasError(
            "No training photo has a vessel or hemorrhage label. See docs/training.md for where they go."
        )
    keras.utils.set_random_seed(options.seed)
    model = build_vessels(_CROP)
    if parent := run.parent_weights():
        weights.unpack(model, parent)
    compile_cosine(model, vessel_loss, 2e-3 if parent else 5e-3, steps)
    rng = np.random.default_rng(0)
    checks = [_batch(rng, _pools(validation)) for _ in range(8 if validation else 0)]
    pools = _pools(train)
    fit(model, run, lambda rng: _batch(rng, pools), checks, steps)
    whole = build_vessels()
    whole.set_weights(model.get_weights())
    return run.finish(map_files("vessels", whole), "A small U-Net for vessels and spots of blood.")


def _pools(items: Sequence[Item]) -> list[list[Item]]:
    """Drawn from evenly: mostly vessels, then blood, then lesions, whose pigment is not blood."""
    vessels, blood = ([item for item in items if label in item.layers] for label in MAPS["vessels"])
    pools = [vessels] * 5 + [blood] * 2 + [[item for item in items if item.has_lesion]]
    return [pool for pool in pools if pool] or [list(items)]


def _batch(rng: Generator, pools: Sequence[Sequence[Item]]) -> Batch:
    chosen = [pools[int(rng.integers(len(pools)))] for _ in range(BATCH)]
    images, targets = zip(*(_crop(rng, pool[int(rng.integers(len(pool)))]) for pool in chosen), strict=True)
    return np.array(images, np.float32), np.array(targets, np.float32)


def _crop(rng: Generator, item: Item) -> tuple[Array, Array]:
    focus = next(iter(item.layers.values())) if item.layers and rng.random() < 0.6 else item.retina
    marked = above(focus[::4, ::4], 127)
    spots = cv2.findNonZero(marked if marked.any() else item.retina[::4, ::4])
    centre = spots.reshape(-1, 2)[rng.integers(len(spots))] * 4 + rng.uniform(-40, 40, 2)
    linear = any_turn(rng, log_uniform(rng, 0.75, 1.3))
    matrix = np.column_stack([linear, np.array(_CROP) / 2 - linear @ centre])

    def warp(image: Array, flags: int = cv2.INTER_LINEAR) -> Array:
        return cv2.warpAffine(image, matrix, _CROP, flags=flags)

    blank = np.zeros(_CROP, np.uint8)
    vessels, blood = (warp(item.layers[label]) if label in item.layers else blank for label in MAPS["vessels"])
    scene = Scene(warp(item.rgb).astype(np.float32), blank.copy(), above(warp(item.retina), 254), item.px_per_mm)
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

    sure = cv2.compare(warp(item.kinds, cv2.INTER_NEAREST), int(Kind.UNCERTAIN), cv2.CMP_NE)
    drawn = cv2.compare(scene.kinds, int(Kind.HEMORRHAGE), cv2.CMP_EQ)
    bare = cv2.compare(scene.kinds, int(Kind.RETINA), cv2.CMP_EQ)
    maps = [vessels & bare & scene.retina, (blood & bare | drawn) & scene.retina]
    trust = [sure if "vessels" in item.covers else blank, sure if "hemorrhage" in item.covers else blank]
    return scene.picture(), resized(np.dstack(maps + trust), (_CROP[0] // STRIDE, _CROP[1] // STRIDE)) / 255
