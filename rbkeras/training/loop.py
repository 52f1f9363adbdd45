"""The Keras training loop: seeded by step, resumable, logged to TensorBoard, and free of tf.data."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import keras
import numpy as np
import tensorflow as tf
from numpy.random import Generator

from rbkeras.core.geometry import Array, borders, resized
from rbkeras.core.networks import MAPS
from rbkeras.io.files import replacing
from rbkeras.training.faults import explained
from rbkeras.training.run import Run

Batch = tuple[Array, Array]
_CHECKPOINT_S = 60
_COLOURS = ((255, 255, 0), (0, 160, 255), (0, 255, 0), (255, 255, 255), (255, 0, 255), (255, 0, 0))


@explained()
def fit(
    model: keras.Model, run: Run, batch: Callable[[Generator], Batch], validation: Sequence[Batch], steps: int
) -> None:
    checkpoint = run.work / "state.npz"
    model.optimizer.build(model.trainable_variables)
    state = [*model.weights, *model.optimizer.variables]
    if checkpoint.exists():
        with np.load(checkpoint) as saved:
            for variable, name in zip(state, saved.files, strict=True):
                variable.assign(saved[name])
        run.options.say(f"Resuming at step {int(model.optimizer.iterations)}.")

    writers = {
        name: tf.summary.create_file_writer(str(run.options.out / "logs" / name)) for name in ("train", "validation")
    }
    saved_at, losses = time.monotonic(), []
    first = int(model.optimizer.iterations)
    for step, (images, targets) in enumerate(batches(batch, run.options.seed, range(first, steps)), first + 1):
        model.reset_metrics()
        losses.append(float(model.train_on_batch(images, targets)))
        if step % max(1, steps // 100) == 0:
            with writers["train"].as_default(step):
                tf.summary.scalar("loss", np.mean(losses[-max(1, steps // 100) :]))
                tf.summary.scalar("learning_rate", float(model.optimizer.learning_rate))
        if step % max(20, steps // 8) == 0 or step == steps:
            with writers["train"].as_default(step):
                _log(model, [(images, targets)], scalars=False)
            with writers["validation"].as_default(step):
                scores = _log(model, validation, scalars=True) if validation else ""
            run.options.say(f"Step {step} of {steps}: loss {np.mean(losses[-50:]):.3f}{scores}")
        if time.monotonic() - saved_at > _CHECKPOINT_S or step in (1, steps):
            with replacing(checkpoint) as stream:
                np.savez(stream, *[keras.ops.convert_to_numpy(variable) for variable in state])
            saved_at = time.monotonic()
    for writer in writers.values():
        writer.close()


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


def _log(model: keras.Model, data: Sequence[Batch], scalars: bool) -> str:
    """Targets hold each map, then each map's weights. The first map is the one that is scored."""
    logits = [model.predict_on_batch(images) for images, _ in data]
    count = logits[0].shape[-1]
    pictures = [
        np.hstack(
            [_outlined(image, (target[..., :count] > 0.5) & (target[..., count:] > 0)), _outlined(image, found > 0)]
        )
        for image, target, found in zip(*data[0], logits[0], strict=True)
    ]
    tf.summary.image("labels_beside_prediction", np.array(pictures), max_outputs=4)
    if not scalars:
        return ""
    loss = np.mean(
        [float(keras.ops.mean(model.loss(target, found))) for (_, target), found in zip(data, logits, strict=True)]
    )
    targets, marked = np.concatenate([target for _, target in data]), np.concatenate(logits)[..., 0] > 0
    known = targets[..., count] > 0
    truth = (targets[..., 0] > 0.5) & known
    dice = 2 * (truth & marked).sum() / max(1, truth.sum() + (marked & known).sum())
    tf.summary.scalar("loss", loss)
    tf.summary.scalar("dice", dice)
    return f", validation loss {loss:.3f}, Dice {dice:.2f}"


def _outlined(image: Array, maps: Array) -> Array:
    picture = image.astype(np.uint8)
    if maps.shape[-1] == len(MAPS["refiner"]):  # these two mean something only within a lesion
        maps[..., [MAPS["refiner"].index(name) for name in ("scar", "seed_cloud")]] &= maps[..., :1]
    for index in range(maps.shape[-1]):
        mask = resized(maps[..., index].astype(np.uint8), (picture.shape[1], picture.shape[0]))
        cv2.polylines(picture, borders(mask), True, _COLOURS[index])
    return picture
