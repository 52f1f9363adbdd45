"""Training the refiner, and paper 1's network by paper 1's recipe."""

from collections.abc import Callable, Sequence

import cv2
import keras
import numpy as np
from numpy.random import Generator

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array, Size, resized
from rbkeras.core.networks import INPUT_SIZES
from rbkeras.drawing.scene import Kind, Scene
from rbkeras.inference.bundle import Bundle
from rbkeras.networks import imagenet, weights
from rbkeras.networks.litert import map_forward, to_litert
from rbkeras.networks.refiner import STRIDE, build_paper, build_refiner, load_encoder
from rbkeras.training.dataset import Item
from rbkeras.training.loop import Batch, fit
from rbkeras.training.losses import LOSSES
from rbkeras.training.run import Run, TrainOptions
from rbkeras.training.synthesis import Sample, Synthesizer

BATCH = 8
STEPS = 1800
PAPER_EPOCHS = 20
_FOVEA_SIGMA_MM = 0.7
_MAX_VALIDATION = 96


def train_refiner(options: TrainOptions, loss: str = "dice") -> Bundle:
    steps = options.steps or STEPS
    run = Run("refiner", options, steps=steps, batch=BATCH, loss=loss)
    train, validation = run.load(INPUT_SIZES["refiner"])
    keras.utils.set_random_seed(options.seed)
    model = build_refiner()
    if parent := run.parent_weights():
        weights.unpack(model, parent)
    else:
        load_encoder(model, imagenet.imagenet_pairs())
    compile_cosine(model, LOSSES[loss], 7e-4 if parent else 1.5e-3, steps)
    held = sorted(validation, key=lambda item: not item.has_lesion)[:_MAX_VALIDATION]
    checks = [as_batch([_untouched(item) for item in held[i : i + BATCH]]) for i in range(0, len(held), BATCH)]
    fit(model, run, batch_drawer(train), checks, steps)
    note = "Three three-branch blocks on a MobileNetV2 encoder, trained on photos and on lesions drawn over them."
    return run.finish(map_files("refiner", model), note, [imagenet.CREDIT])


def batch_drawer(items: Sequence[Item]) -> Callable[[Generator], Batch]:
    synthesizer = Synthesizer(items)
    return lambda rng: as_batch([synthesizer.sample(rng) for _ in range(BATCH)])


def compile_cosine(model: keras.Model, loss: Callable, peak: float, steps: int) -> None:
    warmup = max(1, steps // 20)
    rate = keras.optimizers.schedules.CosineDecay(
        peak / 20, max(1, steps - warmup), 0.01, warmup_target=peak, warmup_steps=warmup
    )
    # XLA is many times slower than oneDNN on a CPU.
    model.compile(
        keras.optimizers.AdamW(rate, weight_decay=0.02, beta_2=0.99, global_clipnorm=5.0), loss, jit_compile=False
    )


def map_files(name: str, model: keras.Model) -> dict[str, bytes]:
    return {f"{name}.npz": weights.pack(model), f"{name}.tflite": to_litert(map_forward(model), INPUT_SIZES[name])}


def as_batch(samples: Sequence[Sample]) -> Batch:
    return np.array([sample.rgb for sample in samples], np.float32), np.array([_targets(sample) for sample in samples])


def _untouched(item: Item) -> Sample:
    return Sample(item.rgb, Scene(item.rgb, item.kinds, item.retina, item.px_per_mm, item.fovea), item.covers)


def _targets(sample: Sample) -> Array:
    scene, covers = sample.scene, sample.covers
    size = (scene.kinds.shape[1] // STRIDE, scene.kinds.shape[0] // STRIDE)

    def share(mask: Array) -> Array:
        return resized(mask & scene.retina, size).astype(np.float32) / 255

    _, scar, blood, cloud, tumor, disc, uncertain = (share(cv2.compare(scene.kinds, int(k), cv2.CMP_EQ)) for k in Kind)
    sure, solid, lesion = 1 - uncertain, tumor + scar, tumor + scar + cloud
    fovea = np.zeros_like(sure)
    if scene.fovea is not None:
        x, y = (scene.fovea + 0.5) / STRIDE - 0.5
        rows, columns = np.ogrid[: size[1], : size[0]]
        fovea += np.exp(
            -((columns - x) ** 2 + (rows - y) ** 2) / (2 * (_FOVEA_SIGMA_MM * scene.px_per_mm / STRIDE) ** 2)
        )

    def known(label: str, drawn: Array) -> Array:
        """What was drawn is known even where the photo's own labels are silent."""
        return sure if label in covers else np.maximum(drawn, tumor)

    maps = [lesion, scar / np.maximum(solid, 1e-3), disc, fovea, cloud / np.maximum(lesion, 1e-3), blood]
    trust = [
        known("tumor", lesion),
        solid,
        known("disc", disc),
        0.1 * (1 - lesion) if scene.fovea is None else np.ones_like(sure),
        lesion,
        known("hemorrhage", blood),
    ]
    return np.dstack(maps + trust).astype(np.float32)


def train_paper(options: TrainOptions, loss: str = "mae", size: Size = INPUT_SIZES["paper"]) -> Bundle:
    """RMSprop at 0.001, one photo a step, 20 epochs, no augmentation. Tests train on a smaller size."""
    if loss not in ("mae", "bce"):
        raise RbkerasError("The paper's network is trained with --loss mae or --loss bce.")
    run = Run("paper", options, steps=options.steps, batch=1, loss=loss)
    train, validation = run.load(INPUT_SIZES["refiner"])

    def pair(item: Item) -> Batch:
        masks = [
            resized((mask * 255).astype(np.uint8), size) > 127
            for mask in (item.kinds == Kind.TUMOR, item.kinds != Kind.UNCERTAIN)
        ]
        return resized(item.rgb, size)[None].astype(np.float32), np.dstack(masks)[None].astype(np.float32)

    keras.utils.set_random_seed(options.seed)
    model = build_paper(size)
    if parent := run.parent_weights():
        weights.unpack(model, parent)
    model.compile(keras.optimizers.RMSprop(0.001), LOSSES[loss], jit_compile=False)
    checks = [pair(item) for item in validation[:BATCH]]
    fit(
        model,
        run,
        lambda rng: pair(train[rng.integers(len(train))]),
        checks,
        options.steps or PAPER_EPOCHS * len(train),
    )
    full = build_paper()
    full.set_weights(model.get_weights())
    return run.finish(map_files("paper", full), "Paper 1's network. It outlines tumors in place of the refiner.")
