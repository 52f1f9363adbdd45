"""The Keras training loop: seeded by step, resumable, logged to TensorBoard, and free of tf.data."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from zlib import crc32

import cv2
import keras
import numpy as np
import tensorflow as tf
from numpy.random import Generator

from rbkeras.core.classes import CHANNELS
from rbkeras.core.geometry import Array, borders, resized
from rbkeras.networks import weights
from rbkeras.networks.litert import map_forward, to_litert
from rbkeras.training.best import Best
from rbkeras.training.machine import explained, time_left
from rbkeras.training.run import Run

Batch = tuple[Any, Any]  # a model's inputs and its targets
_CHECKPOINT_S = 60
_COLOURS = (
    (255, 255, 0),
    (0, 160, 255),
    (0, 255, 0),
    (255, 255, 255),
    (255, 0, 255),
    (255, 0, 0),
    (255, 140, 0),
    (0, 0, 0),
)


@explained()
def fit(
    model: keras.Model,
    run: Run,
    batch: Callable[[Generator], Batch],
    validation: Sequence[Batch],
    steps: int,
    stage: str = "",
) -> None:
    """`stage` keeps the checkpoints, logs and messages of a training's several stages apart."""
    model.optimizer.build(model.trainable_variables)
    # The second copy serves when a run was killed while it wrote the first.
    backup = keras.callbacks.BackupAndRestore(run.work / stage, double_checkpoint=True, delete_checkpoint=False)
    backup.set_model(model)
    backup.on_train_begin()
    if first := int(model.optimizer.iterations):
        run.options.say(f"Resuming at step {first}.")

    writers = {
        name: tf.summary.create_file_writer(str(run.options.out / "logs" / stage / name))
        for name in ("train", "validation")
    }
    saved_at, losses, best = time.monotonic(), [], Best(run, stage)
    began, title = time.monotonic(), f"Training{stage and f' ({stage})'}"
    for step, (images, targets) in enumerate(
        batches(batch, run.options.seed + crc32(stage.encode()), range(first, steps)), first + 1
    ):
        model.reset_metrics()
        losses.append(float(model.train_on_batch(images, targets, return_dict=True)["loss"]))
        if step % max(1, steps // 100) == 0:
            with writers["train"].as_default(step):
                tf.summary.scalar("loss", np.mean(losses[-max(1, steps // 100) :]))
                tf.summary.scalar("learning_rate", float(model.optimizer.learning_rate))
        if step % max(20, math.ceil(steps / 8)) == 0 or step == steps:
            with writers["train"].as_default(step):
                _log(model, [(images, targets)])
            with writers["validation"].as_default(step):
                scores = _log(model, validation) if validation else None
                if scores:
                    best.offer(model, -scores[0], step)
                    tf.summary.scalar("loss", scores[0])
                    tf.summary.scalar("dice", scores[1])
            checked = ", validation loss {:.3f}, Dice {:.2f}".format(*scores) if scores else ""
            left = time_left(began, step - first, steps - step)
            run.options.say(
                f"Step {step} of {steps}{stage and f' ({stage})'}: loss {np.mean(losses[-50:]):.3f}{checked}{left}"
            )
        run.options.progress(title, step, steps)
        if time.monotonic() - saved_at > _CHECKPOINT_S or step in (1, steps):
            backup.on_epoch_end(step)
            saved_at = time.monotonic()
    for writer in writers.values():
        writer.close()
    best.restore(model, steps)


def compile_cosine(model: keras.Model, run: Run, loss: Any, rate_afresh: float, steps: int) -> None:
    """A fine-tune keeps its parent's batch statistics, which a few photos would replace within a dozen steps."""
    for layer in model.layers if run.parent else ():
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.trainable = False
    peak, warmup = run.learning_rate(rate_afresh), max(1, steps // 20)
    rate = keras.optimizers.schedules.CosineDecay(
        peak / 20, max(1, steps - warmup), 0.01, warmup_target=peak, warmup_steps=warmup
    )
    # XLA is many times slower than oneDNN on a CPU.
    model.compile(
        keras.optimizers.AdamW(rate, weight_decay=0.02, beta_2=0.99, global_clipnorm=5.0), loss, jit_compile=False
    )


def map_files(name: str, model: keras.Model) -> dict[str, bytes]:
    """A bundle's two files for a network that gives maps."""
    packed = weights.pack(model)  # first, as it rounds the weights
    shapes = [tuple(given.shape[1:]) for given in model.inputs]
    return {f"{name}.npz": packed, f"{name}.tflite": to_litert(map_forward(model), *shapes)}


def batches(batch: Callable[[Generator], Batch], seed: int, steps: range, workers: int = 2) -> Iterator[Batch]:
    """Drawn ahead in threads. Each step has its own generator, so a resumed run sees the same pictures."""
    with ThreadPoolExecutor(workers) as pool:
        waiting: deque = deque()
        for step in steps:
            waiting.append(pool.submit(batch, np.random.default_rng([seed, step])))
            if len(waiting) > workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _log(model: keras.Model, data: Sequence[Batch]) -> tuple[float, float]:
    """Logs pictures, and gives the loss and the first map's Dice. Targets hold each map, then each map's weights."""
    logits = [_maps(model.predict_on_batch(inputs)) for inputs, _ in data]
    data = [(keras.tree.flatten(inputs)[0], _maps(targets)) for inputs, targets in data]
    count = logits[0].shape[-1]
    pictures = [
        np.hstack(
            [
                _outlined(image, (target[..., :count] > 0.5) & (target[..., count : 2 * count] > 0)),
                _outlined(image, found > 0),
            ]
        )
        for image, target, found in zip(*data[0], logits[0], strict=True)
    ]
    tf.summary.image("labels_beside_prediction", np.array(pictures), max_outputs=4)
    loss = np.mean(
        [
            float(keras.ops.mean(_maps(model.loss)(target, found)))
            for (_, target), found in zip(data, logits, strict=True)
        ]
    )
    targets, marked = np.concatenate([target for _, target in data]), np.concatenate(logits)[..., 0] > 0
    known = targets[..., count] > 0
    truth = (targets[..., 0] > 0.5) & known
    dice = 2 * (truth & marked).sum() / max(1, truth.sum() + (marked & known).sum())
    return float(loss), float(dice)


def _maps(outputs: Any) -> Any:
    return outputs["maps"] if isinstance(outputs, dict) else outputs


def _outlined(image: Array, maps: Array) -> Array:
    picture = image.astype(np.uint8)
    if maps.shape[-1] >= len(CHANNELS):  # these mean something only within a lesion
        steps = [*(channel.index for channel in CHANNELS if channel.splits), *range(len(CHANNELS), maps.shape[-1])]
        maps[..., steps] &= maps[..., :1]
    for index in range(maps.shape[-1]):
        mask = resized(maps[..., index].astype(np.uint8), (picture.shape[1], picture.shape[0]))
        cv2.polylines(picture, borders(mask), True, _COLOURS[index % len(_COLOURS)])
    return picture
