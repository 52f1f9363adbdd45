"""Training the two detectors with Model Garden's own task, trainer and checkpoints."""

import tempfile
import time
from collections.abc import Callable, Sequence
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
from rbkeras.networks.detector import build_detector, detector_forward, freeze_norms, load_backbone, parse_config
from rbkeras.networks.litert import picture_shape, to_litert
from rbkeras.training import records
from rbkeras.training.best import Best
from rbkeras.training.machine import explained, time_left
from rbkeras.training.options import GardenOptions, TrainOptions
from rbkeras.training.run import Run
from rbkeras.training.stored import stored_weights

_MAX_RECORDS, _MAX_CHECKS = 40_000, 400
_STRATEGIES = ("one_device", "mirrored", "off")  # the others look for a TPU or for other machines
_REUSE = 2  # each drawn picture is seen about this often, mirrored at random


def train_detector(options: TrainOptions, garden: GardenOptions = GardenOptions()) -> Bundle:
    job = _Job("detector", options, garden)
    train, validation = job.run.load(VIEW_SIZE)
    validation = [item for item in job.run.completed(validation[:_MAX_CHECKS], quietly=True) if "disc" in item.covers]
    checks = [records.box_record(item.rgb, item.kinds, item.retina) for item in validation]
    # As in the refiner, the first stages keep their ImageNet weights.
    return job.train(
        records.box_drawer(job.run.completed(train)), checks, 3, "MobileNetV2-SSD for the optic disc and tumors."
    )


def train_seeds(options: TrainOptions, garden: GardenOptions = GardenOptions()) -> Bundle:
    job = _Job("seeds", options, garden)
    train, validation = job.run.load(VIEW_SIZE)
    validation = sorted(validation, key=lambda item: not item.seeds)[:_MAX_CHECKS]
    checks = [records.tile_record(item.rgb, item.seeds, seed.xy + 23) for item in validation for _, seed in item.seeds]
    checks += [records.tile_record(item.rgb, item.seeds, np.array(VIEW_SIZE) / 2) for item in validation]
    note = "MobileNetV2-SSD for seeds. Their kind is learnt from drawn seeds and any labels, and is unvalidated."
    return job.train(records.seed_drawer(train), checks[:_MAX_CHECKS], 0, note)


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
        runtime = self.config.runtime
        gpus = len(tf.config.list_physical_devices("GPU"))
        wanted = (runtime.num_gpus or min(1, gpus)) if garden.gpus is None else garden.gpus
        if wanted > gpus:
            raise RbkerasError(f"{wanted} GPUs were asked for, but TensorFlow finds {gpus}.")
        strategy = str(garden.strategy or ("mirrored" if wanted > 1 else runtime.distribution_strategy)).lower()
        if strategy not in _STRATEGIES:
            raise RbkerasError(f"The distribution strategy is {strategy!r}; choose one of {', '.join(_STRATEGIES)}.")
        try:
            self.strategy = distribute_utils.get_distribution_strategy(
                strategy,
                wanted,
                runtime.all_reduce_alg,
                runtime.num_packs,
            )
        except ValueError as error:
            raise RbkerasError(f"Model Garden refuses this distribution strategy: {error}") from error
        self.run = Run(name, options, config=short_digest(self.text))

    @explained()
    def train(self, draw: records.Drawer, checks: Sequence[records.Record], frozen_level: int, note: str) -> Bundle:
        # Garden takes a comma in a path for a list of paths, and a bracket for a pattern, so it is given a link.
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "out")
            out.symlink_to(self.run.options.out.resolve())
            self._write_records(out / self.run.work.name, draw, checks)
            # COCO's evaluator fails on pictures without a single box.
            model = self._fit(out / "logs", frozen_level, any(record.boxes for record in checks))
        files = {f"{self.name}.yaml": self.text, f"{self.name}.npz": weights.pack(model)}
        files[f"{self.name}.tflite"] = to_litert(detector_forward(model, self.config), picture_shape(self.name))
        return self.run.finish(files, note, [imagenet.CREDIT])

    def _write_records(self, folder: Path, draw: records.Drawer, checks: Sequence[records.Record]) -> None:
        run, task = self.run, self.config.task
        self._schedule()
        task.train_data.seed = run.options.seed
        task.train_data.input_path = str(folder / "train.tfrecord")
        task.validation_data.input_path = str(folder / "validation.tfrecord")
        if not Path(task.train_data.input_path).exists():
            batch = task.train_data.global_batch_size
            count = int(np.clip(self.config.trainer.train_steps * batch // _REUSE, batch, _MAX_RECORDS))
            records.write_records(Path(task.validation_data.input_path), checks)
            drawn = records.drawn(draw, run.options.seed, count, run.options.progress)
            records.write_records(Path(task.train_data.input_path), drawn)

    def _fit(self, logs: Path, frozen_level: int, can_evaluate: bool) -> Any:
        run, config, steps = self.run, self.config, self.config.trainer.train_steps
        parent = stored_weights(run.base, self.name, lambda: build_detector(config)) if run.parent else None
        pairs, best = [] if parent else imagenet.imagenet_pairs(), Best(run)

        def build() -> Any:
            model = build_detector(config, frozen_level)
            if parent:
                weights.assign(model, parent)
                freeze_norms(model)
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
            first, began = int(runner.trainer.global_step.numpy()), time.monotonic()
            checked = {steps, *range(0, steps, max(100, steps // 4))}
            for stop in sorted({*checked, *range(0, steps, config.trainer.steps_per_loop)} - set(range(first + 1))):
                runner.controller.train(stop, checkpoint_at_completion=stop in checked)
                run.options.progress("Training", stop, steps)
                if stop in checked:
                    scores = runner.controller.evaluate(-1) if can_evaluate else None
                    best.offer(runner.trainer.model, scores["AP"] if scores else np.nan, stop)
                    told = f": AP50 {scores['AP50']:.2f}" if scores else ""
                    run.options.say(f"Step {stop} of {steps}{told}{time_left(began, stop - first, steps - stop)}")

        plain = build_detector(config)  # a copy outside the strategy, which LiteRT can convert
        weights.assign(plain, weights.of(runner.trainer.model))
        best.restore(plain, steps)
        return plain

    def _schedule(self) -> None:
        run, trainer, data = self.run, self.config.trainer, self.config.task.train_data
        steps, data.global_batch_size = run.steps(trainer.train_steps), run.batch_size(data.global_batch_size)
        trainer.train_steps = steps
        trainer.steps_per_loop = trainer.summary_interval = max(1, min(20, steps // 10))
        trainer.checkpoint_interval = trainer.steps_per_loop * 5
        schedule = trainer.optimizer_config
        if schedule.learning_rate.type == "cosine":
            cosine = schedule.learning_rate.cosine
            cosine.decay_steps, cosine.initial_learning_rate = steps, run.learning_rate(cosine.initial_learning_rate)
        elif run.options.learning_rate:
            raise RbkerasError(
                "--learning-rate sets the peak of a cosine schedule. Set your own schedule's in the YAML."
            )
        if schedule.warmup.type == "linear":
            schedule.warmup.linear.warmup_steps = max(1, steps // 20)
