"""Training the refiner: the DINOv2 path on cached features, then the MobileNet path on pictures drawn afresh."""

import threading
from collections.abc import Mapping, Sequence
from itertools import zip_longest

import keras
import numpy as np
from numpy.random import Generator

from rbkeras.core.classes import own_class_in, own_title
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import VIEW_SIZE, Array
from rbkeras.core.networks import INPUT_SIZES, MAPS
from rbkeras.model.bundle import Bundle, Part, load_bundle
from rbkeras.networks import dinov2, imagenet, weights
from rbkeras.networks.litert import picture_shape, to_litert
from rbkeras.networks.mobilenet import load_imagenet
from rbkeras.networks.refiner import build_dino_path, build_mobilenet_path, build_refiner
from rbkeras.training.completion import complete, lacking_labels, relabelled
from rbkeras.training.features import FeatureCache, Pictures
from rbkeras.training.item import Item
from rbkeras.training.loop import Batch, compile_cosine, fit, map_files
from rbkeras.training.losses import LOSSES, summary_loss
from rbkeras.training.options import TrainOptions
from rbkeras.training.run import Run
from rbkeras.training.stored import assign_widened, has_one_path, one_path_weights
from rbkeras.training.synthesis import Sample, Synthesizer, untouched
from rbkeras.training.targets import map_targets, summary_targets

BATCH = 8
STEPS = 1800
_TEACHER_SHARE = 0.35  # of the steps, for the DINOv2 path's first round, after which it makes the pseudo-labels
_FEWEST_USES = 2  # of each cached picture
_MAX_VALIDATION = 48
_SIZE = INPUT_SIZES["refiner"]
_NOTE = "Three three-branch blocks on MobileNetV2 and three on a frozen DINOv2, trained on photos and drawn lesions."


def train_refiner(options: TrainOptions, loss: str = "dice") -> Bundle:
    """Each path trains for the number of steps."""
    if loss not in LOSSES:
        raise RbkerasError(f"The loss is {loss!r}; choose one of {', '.join(LOSSES)}.")
    run = Run("refiner", options, loss=loss)
    train, validation = run.load(VIEW_SIZE)
    steps, maps, own = run.steps(STEPS), (*MAPS["refiner"], *run.own_labels), run.own_labels
    if own:
        options.say(f"Own classes: {', '.join(own_title(own_class_in(label)) for label in own)}.")
    keras.utils.set_random_seed(options.seed)
    mobilenet_path, dino_path = build_mobilenet_path(maps), build_dino_path(maps)
    refiner = build_refiner(mobilenet_path, dino_path)
    if run.parent:
        train = run.completed(train)
        _load_parent(run, refiner, mobilenet_path)
    else:
        load_imagenet(mobilenet_path, imagenet.imagenet_pairs())
    validation = _sick_and_healthy(validation)
    checks = [
        untouched(item, _SIZE) for item in (run.completed(validation, quietly=True) if run.parent else validation)
    ]

    train = _train_dino_path(dino_path, run, train, checks, steps, loss)
    synthesizer, batch_size = Synthesizer(train, _SIZE), run.batch_size(BATCH)
    compile_cosine(mobilenet_path, run, LOSSES[loss], 2e-3, steps)
    fit(
        mobilenet_path,
        run,
        lambda rng: _as_batch([synthesizer.sample(rng) for _ in range(batch_size)], own),
        [_as_batch(part, own) for part in _in_batches(checks)],
        steps,
    )
    return run.finish(map_files("refiner", refiner), _NOTE, [imagenet.CREDIT])


def encoder_part() -> tuple[Part, dict[str, bytes]]:
    """The frozen encoder from the model hub, as a bundle holds it."""
    encoder = dinov2.build_encoder()
    encoder.set_weights(dinov2.published_weights())
    content = to_litert(lambda images: {"features": encoder(images)}, picture_shape("refiner"), eight_bits=True)
    return Part(note="DINOv2-small in 8 bits. It is never trained here.", credits=[dinov2.CREDIT]), {
        "encoder.tflite": content
    }


def _load_parent(run: Run, refiner: keras.Model, mobilenet_path: keras.Model) -> None:
    """A parent with one path gets the shipped refiner's DINOv2 path, and with it what that path has seen."""
    source = load_bundle() if has_one_path(run.base) else run.base
    assign_widened(refiner, weights.unpack(source.contents("refiner")["refiner.npz"]))
    if source is not run.base:
        assign_widened(mobilenet_path, one_path_weights(run.base))
        run.inherit(source)


def _train_dino_path(
    path: keras.Model, run: Run, items: list[Item], checks: Sequence[Sample], steps: int, loss: str
) -> list[Item]:
    """Returns the photos with their pseudo-labels."""
    features = FeatureCache(run.options.cache or run.work / "features", run.source_of("encoder"))
    batch_size, own, one_at_a_time = run.batch_size(BATCH), run.own_labels, threading.Lock()
    pictures = Pictures(items, run.options.seed, steps * batch_size // _FEWEST_USES)
    validation = [_with_features(part, features, own) for part in _in_batches(checks)]

    def train(stage: str, steps: int, peak: float, completed: Mapping[Item, Item]) -> None:
        def batch(rng: Generator) -> Batch:
            drawn = [pictures.any(rng) for _ in range(batch_size)]
            samples = [relabelled(s, completed[s.item]) if s.item and s.item in completed else s for s in drawn]
            return _mirrored(rng, _with_features(samples, features, own))

        compile_cosine(path, run, {"maps": LOSSES[loss], "summary": summary_loss}, peak, steps)
        fit(path, run, batch, validation, steps, stage)

    def teacher(rgb: Array) -> dict[str, Array]:
        inputs = [rgb[None].astype(np.float32), features(rgb)[None]]
        with one_at_a_time:
            logits = path.predict_on_batch(inputs)["maps"][0]
        return dict(zip(MAPS["refiner"], np.moveaxis(1 / (1 + np.exp(-logits)), -1, 0), strict=False))

    completed = items
    if not run.parent and (lacking := lacking_labels(items)):
        run.options.say(f"Some photos lack labels for {lacking}. A first round learns those from the others.")
        train("teacher", max(1, round(_TEACHER_SHARE * steps)), 3e-3, {})
        completed = complete(items, teacher, run.options.progress)
    changed = {old: new for old, new in zip(items, completed, strict=True) if new is not old}
    train("dino", steps, 2.5e-3, changed)
    return completed


def _sick_and_healthy(validation: Sequence[Item]) -> list[Item]:
    """Of each kind by turns, so that the best checkpoint is not chosen on tumors alone."""
    sick, healthy = ([item for item in validation if item.has_lesion == state] for state in (True, False))
    sick.sort(key=lambda item: "tumor" not in item.used)
    return [item for pair in zip_longest(sick, healthy) for item in pair if item][:_MAX_VALIDATION]


def _as_batch(samples: Sequence[Sample], own: Sequence[str]) -> Batch:
    return np.array([s.rgb for s in samples], np.float32), np.array([map_targets(s, own) for s in samples])


def _with_features(samples: Sequence[Sample], features: FeatureCache, own: Sequence[str]) -> Batch:
    images, maps = _as_batch(samples, own)
    summaries = np.array([summary_targets(sample) for sample in samples])
    return [images, np.array([features(sample.rgb) for sample in samples])], {"maps": maps, "summary": summaries}


def _mirrored(rng: Generator, batch: Batch) -> Batch:
    """Mirrored features are close to those of the mirrored picture, and cost nothing."""
    (images, features), targets = batch
    axes = tuple(axis for axis in (1, 2) if rng.random() < 0.5)
    return [np.flip(images, axes), np.flip(features, axes)], targets | {"maps": np.flip(targets["maps"], axes)}


def _in_batches(samples: Sequence[Sample]) -> list[Sequence[Sample]]:
    return [samples[first : first + BATCH] for first in range(0, len(samples), BATCH)]
