"""Training a part of a bundle, exporting a bundle, and its refiner in Keras. TensorFlow loads on first use."""

import os
from pathlib import Path
from typing import Any, Literal, get_args

from rbkeras.core.errors import RbkerasError
from rbkeras.model.bundle import Bundle, load_bundle
from rbkeras.pipeline.batch import Paths, as_paths
from rbkeras.training.options import GardenOptions, TrainOptions

PartName = Literal["refiner", "paper", "detector", "seeds", "vessels", "quality", "tree"]
AFRESH = "imagenet"


def train(
    part: PartName,
    data: Paths,
    out: str | Path,
    *,
    start: str | Path | None = None,
    models: str | Path | None = None,
    classes: str | Path | None = None,
    loss: str | None = None,
    config: str | Path | None = None,
    strategy: str | None = None,
    gpus: int | None = None,
    corrections: str | Path | None = None,
    **options: Any,
) -> Bundle:
    """As `rbkeras train PART`, whose `--from` is `start`. `options` are those of `TrainOptions`, such as `steps`."""
    if start and start != AFRESH and models:
        raise RbkerasError("--from DIR and --models both name the bundle to start from. Give one.")
    base = _path(models if start in (None, AFRESH) else start)
    chosen = TrainOptions(as_paths(data), Path(out), base, start == AFRESH, classes=_path(classes), **options)
    if part == "tree":
        from rbkeras.pipeline.tree import train_tree

        return train_tree(chosen, _path(corrections))
    return train_network(part, chosen, loss, GardenOptions(_path(config), strategy, gpus))


def train_network(
    part: str, options: TrainOptions, loss: str | None = None, garden: GardenOptions = GardenOptions()
) -> Bundle:
    if part not in get_args(PartName):
        raise RbkerasError(f"The part is {part!r}; choose one of {', '.join(get_args(PartName))}.")
    if part == "paper":  # oneDNN is far slower on its wide kernels, and TensorFlow reads this on import
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
    from rbkeras.training import machine, paper, quality, refiner, vessels

    options.say(f"Training on {machine.device_name()}.")
    if part == "refiner":
        return refiner.train_refiner(options, loss or "dice")
    if part == "paper":
        return paper.train_paper(options, loss or "mae")
    if part in ("vessels", "quality"):
        return (vessels.train_vessels if part == "vessels" else quality.train_quality)(options)
    from rbkeras.training import detector  # Model Garden is slow to import

    return (detector.train_detector if part == "detector" else detector.train_seeds)(options, garden)


def export(out: str | Path, *, models: str | Path | None = None) -> int:
    """Write the networks as SavedModels for TF Serving, and return the number of the version that was added."""
    from rbkeras.training.export import export_bundle

    return export_bundle(_path(models), Path(out))


def load_refiner(models: str | Path | None = None) -> Any:
    """A bundle's refiner with its encoder, as a Keras model of built-in layers. It takes views of 384x288."""
    from rbkeras.training.stored import stored_refiner

    bundle = load_bundle(_path(models))
    if "refiner" not in bundle.parts:
        raise RbkerasError(f"{bundle.folder} has no refiner.")
    return stored_refiner(bundle)


def _path(given: str | Path | None) -> Path | None:
    return Path(given) if given else None
