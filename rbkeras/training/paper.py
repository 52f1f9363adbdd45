"""Training paper 1's network by paper 1's recipe."""

import keras
import numpy as np

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Size, resized
from rbkeras.core.networks import INPUT_SIZES
from rbkeras.drawing.scene import Kind, kind_mask
from rbkeras.model.bundle import Bundle
from rbkeras.networks import weights
from rbkeras.networks.paper import build_paper
from rbkeras.training.item import Item
from rbkeras.training.loop import Batch, fit, map_files
from rbkeras.training.losses import LOSSES
from rbkeras.training.options import TrainOptions
from rbkeras.training.run import Run
from rbkeras.training.stored import stored_weights

PAPER_EPOCHS = 20
_MAX_VALIDATION = 8


def train_paper(options: TrainOptions, loss: str = "mae", size: Size = INPUT_SIZES["paper"]) -> Bundle:
    """RMSprop at 0.001, one photo a step, 20 epochs, no augmentation. Tests train on a smaller size."""
    if loss not in ("mae", "bce"):
        raise RbkerasError("The paper's network is trained with --loss mae or --loss bce.")
    run = Run("paper", options, loss=loss)
    train, validation = run.load(INPUT_SIZES["refiner"])

    def pair(item: Item) -> Batch:
        masks = [
            resized(mask, size) > 127
            for mask in (kind_mask(item.kinds, Kind.TUMOR, Kind.BORDER), ~kind_mask(item.kinds, Kind.UNCERTAIN))
        ]
        return resized(item.rgb, size)[None].astype(np.float32), np.dstack(masks)[None].astype(np.float32)

    keras.utils.set_random_seed(options.seed)
    model = build_paper(size)
    if run.parent:
        weights.assign(model, stored_weights(run.base, "paper", build_paper))
    model.compile(keras.optimizers.RMSprop(options.learning_rate or 0.001), LOSSES[loss], jit_compile=False)
    checks = [pair(item) for item in validation[:_MAX_VALIDATION]]
    batch_size = run.batch_size(1)

    def batch(rng: np.random.Generator) -> Batch:
        images, targets = zip(*(pair(train[index]) for index in rng.integers(len(train), size=batch_size)), strict=True)
        return np.concatenate(images), np.concatenate(targets)

    run.recipe["steps"] = options.steps or max(1, PAPER_EPOCHS * len(train) // batch_size)
    fit(model, run, batch, checks, run.recipe["steps"])
    full = build_paper()
    full.set_weights(model.get_weights())
    return run.finish(map_files("paper", full), "Paper 1's network. It outlines tumors in place of the refiner.")
