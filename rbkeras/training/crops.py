"""Training the two small networks, which learn from crops and then run on whole views."""

from collections.abc import Callable, Sequence

import keras
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array, Size
from rbkeras.drawing.texture import any_turn
from rbkeras.networks import weights
from rbkeras.training.item import Item
from rbkeras.training.lens import Shot
from rbkeras.training.loop import Batch, compile_cosine, fit, map_files
from rbkeras.training.losses import crop_loss
from rbkeras.training.run import Run
from rbkeras.training.stored import stored_weights

_STEPS, _BATCH, _RATE = 4000, 16, 6e-3
Cropper = Callable[[Generator], tuple[Array, Array]]  # gives a picture and its targets


def train_on_crops(
    run: Run, build: Callable[..., keras.Model], size: Size, train: Cropper, validation: Cropper | None
) -> dict[str, bytes]:
    """Returns the network's files for the bundle."""
    steps, batch_size = run.steps(_STEPS), run.batch_size(_BATCH)

    def batch(crop: Cropper, rng: Generator) -> Batch:
        images, targets = zip(*(crop(rng) for _ in range(batch_size)), strict=True)
        return np.array(images, np.float32), np.array(targets, np.float32)

    keras.utils.set_random_seed(run.options.seed)
    model = build(size)
    if run.parent:
        weights.assign(model, stored_weights(run.base, run.name, build))
    compile_cosine(model, run, crop_loss, _RATE, steps)
    checks = [batch(validation, np.random.default_rng(seed)) for seed in range(8)] if validation else []
    fit(model, run, lambda rng: batch(train, rng), checks, steps)
    whole = build()
    weights.assign(whole, weights.of(model))
    return map_files(run.name, whole)


def any_of(rng: Generator, pools: Sequence[Sequence[Item]]) -> Item:
    """Each pool is drawn from as often as any other."""
    pool = pools[int(rng.integers(len(pools)))]
    return pool[int(rng.integers(len(pool)))]


def crop_shot(rng: Generator, focus: Array, size: Size, zoom: float) -> Shot:
    """A turned crop near a random point of a mask."""
    spots = np.argwhere(focus[::4, ::4] > 127)[:, ::-1] * 4
    centre = spots[rng.integers(len(spots))] if len(spots) else np.array(focus.shape[::-1]) / 2
    linear = any_turn(rng, zoom)
    return Shot(
        np.column_stack([linear, np.array(size) / 2 - linear @ (centre + rng.uniform(-40, 40, 2) / zoom)]), size
    )
