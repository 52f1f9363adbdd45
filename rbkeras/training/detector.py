"""Training the two detectors with Model Garden's own task, trainer and checkpoints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from official.common import distribute_utils
from official.core import train_lib
from official.vision.tasks.retinanet import RetinaNetTask
from official.vision.utils.summary_manager import maybe_build_eval_summary_manager

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import VIEW_SIZE
from rbkeras.io.files import read_limited, short_digest
from rbkeras.model.bundle import Bundle, packaged
from rbkeras.networks import imagenet, weights
from rbkeras.networks.detector import build_detector, detector_forward, load_backbone, parse_config
from rbkeras.networks.litert import picture_shape, to_litert
from rbkeras.training import records
from rbkeras.training.faults import explained
from rbkeras.training.run import Run, TrainOptions
from rbkeras.training.stored import stored_weights

_MAX_RECORDS = 40_000
_REUSE = 2  # each drawn picture is seen about this often, mirrored at random


@dataclass(frozen=True)
class GardenOptions:
    """Whatever is None stays as the YAML has it."""

    config: Path | None = None
    strategy: str | None = None
    gpus: int | None = None


def train_detector(options: TrainOptions, garden: GardenOptions = GardenOptions()) -> Bundle:
    job = _Job("detector", options, garden)
    train, validation = job.run.load(VIEW_SIZE)
    checks = [records.box_record(item.rgb, item.kinds, item.retina) for item in validation if "disc" in item.covers]
    # As in the refiner, the first stages keep their ImageNet weights.
    return job.train(
        records.box_drawer(job.run.completed(train)), checks, 3, "MobileNetV2-SSD for the optic disc and tumors."
    )


def train_seeds(options: TrainOptions, garden: GardenOptions = GardenOptions()) -> Bundle:
    job = _Job("seeds", options, garden)
    train, validation = job.run.load(VIEW_SIZE)
    checks = [records.tile_record(item.rgb, item.seeds, seed.xy + 23) for item in validation for _, seed in item.seeds]
    checks += [records.tile_record(item.rgb, item.seeds, np.array(VIEW_SIZE) / 2) for item in validation]
    note = "MobileNetV2-SSD for seeds. Their kind is learnt from drawn seeds and any labels, and is unvalidated."
    return job.train(records.seed_drawer(train), checks[:400], 0, note)


class _Task(RetinaNetTask):
    def __init__(self, config: Any, build: Callable[[], Any]) -> None:
        super().__init__(config.task)
        self.build_model = build

    def validation_step(self, inputs: Any, model: Any, metrics: Any = None) -> Any:
        # Garden gives each count as a vector of one, which its own evaluator cannot read under NumPy 2.4.
        images, labels = inputs
        truth = labels["groundtruths"] | {"num_detections": labels["groundtruths"]["num_detections"][:, 0]}
        return super().validation_step((images, labels | {"groundtruths": truth}), model, metrics)


class _Job:
    def __init__(self, name: str, options: TrainOptions, garden: GardenOptions) -> None:
        self.name = name
        self.text = read_limited(garden.config or packaged("od_configs") / f"{name}.yaml")
        self.config = parse_config(name, self.text)
        self.steps = options.steps or self.config.trainer.train_steps
        runtime = self.config.runtime
        gpus = len(tf.config.list_physical_devices("GPU"))
        wanted = (runtime.num_gpus or min(1, gpus)) if garden.gpus is None else garden.gpus
        if wanted > gpus:
            raise RbkerasError(f"{wanted} GPUs were asked for, but TensorFlow finds {gpus}.")
        try:
            self.strategy = distribute_utils.get_distribution_strategy(
                garden.strategy or ("mirrored" if wanted > 1 else runtime.distribution_strategy),
                wanted,
                runtime.all_reduce_alg,
                runtime.num_packs,
            )
        except ValueError as error:
            raise RbkerasError(f"Model Garden refuses this distribution strategy: {error}") from error
        self.run = Run(name, options, steps=self.steps, config=short_digest(self.text))

    @explained()
    def train(self, draw: records.Drawer, checks: Sequence[records.Record], frozen_level: int, note: str) -> Bundle:
        run, config, steps = self.run, self.config, self.steps
        task, logs = config.task, run.options.out / "logs"
        parent = stored_weights(run.base, self.name, lambda: build_detector(config)) if run.parent else None
        pairs = [] if parent else imagenet.imagenet_pairs()

        task.train_data.input_path = str(run.work / "train.tfrecord")
        task.train_data.seed = run.options.seed
        task.validation_data.input_path = str(run.work / "validation.tfrecord")
        if not Path(task.train_data.input_path).exists():
            batch = task.train_data.global_batch_size
            count = int(np.clip(steps * batch // _REUSE, batch, _MAX_RECORDS))
            run.options.say(f"Writing {count} pictures as TFRecords.")
            records.write_records(Path(task.validation_data.input_path), checks)
            records.write_records(Path(task.train_data.input_path), records.drawn(draw, run.options.seed, count))
        self._schedule(0.5 if parent else 1.0)

        def build() -> Any:
            model = build_detector(config, frozen_level)
            if parent:
                weights.assign(model, parent)
            else:
                load_backbone(model, pairs)
            return model

        if checkpoint := tf.train.latest_checkpoint(str(logs)):
            run.options.say(f"Resuming at step {checkpoint.rpartition('-')[2]}.")
        tf.keras.utils.set_random_seed(run.options.seed)
        with self.strategy.scope():
            runner = train_lib.OrbitExperimentRunner(
                self.strategy,
                _Task(config, build),
                "train_and_eval",
                config,
                str(logs),
                eval_summary_manager=maybe_build_eval_summary_manager(config, str(logs)),
            )
            for stop in sorted({steps, *range(0, steps, max(100, steps // 4))[1:]}):
                if stop > runner.trainer.global_step.numpy():
                    runner.controller.train(stop)
                    # COCO's evaluator fails on pictures without a single box.
                    scores = runner.controller.evaluate(-1) if any(record.boxes for record in checks) else None
                    run.options.say(f"Step {stop} of {steps}" + (f": AP50 {scores['AP50']:.2f}" if scores else ""))

        plain = build_detector(config)  # a copy outside the strategy, which LiteRT can convert
        weights.assign(plain, weights.of(runner.trainer.model))
        files = {f"{self.name}.yaml": self.text, f"{self.name}.npz": weights.pack(plain)}
        files[f"{self.name}.tflite"] = to_litert(detector_forward(plain, config), picture_shape(self.name))
        return run.finish(files, note, [imagenet.CREDIT])

    def _schedule(self, rate_factor: float) -> None:
        trainer, steps = self.config.trainer, self.steps
        trainer.train_steps = steps
        trainer.steps_per_loop = trainer.summary_interval = max(1, min(20, steps // 10))
        trainer.checkpoint_interval = trainer.steps_per_loop * 5
        schedule = trainer.optimizer_config
        if schedule.learning_rate.type == "cosine":
            schedule.learning_rate.cosine.decay_steps = steps
            schedule.learning_rate.cosine.initial_learning_rate *= rate_factor
        if schedule.warmup.type == "linear":
            schedule.warmup.linear.warmup_steps = max(1, steps // 20)
