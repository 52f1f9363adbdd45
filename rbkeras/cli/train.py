"""The training commands."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from rbkeras.cli.console import job, say
from rbkeras.cli.options import Out
from rbkeras.core.errors import RbkerasError

if TYPE_CHECKING:
    from rbkeras.training.run import TrainOptions

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Train or fine-tune one part, and write a whole bundle."
)

Start = Annotated[
    str | None,
    Option(
        "--from", metavar="imagenet|DIR", help="Start afresh, or fine-tune this bundle. By default, fine-tune --models."
    ),
]
Base = Annotated[
    Path | None,
    Option("--models", metavar="DIR", help="The bundle that gives the other parts. By default, the shipped one."),
]
Config = Annotated[
    Path | None, Option(metavar="YAML", help="A Model Garden experiment, in place of the one in od_configs/.")
]
Strategy = Annotated[
    str | None, Option("--distribution-strategy", metavar="NAME", help="Model Garden's, such as mirrored.")
]
Gpus = Annotated[int | None, Option("--num-gpus", min=0, help="GPUs to train on.")]


def _shared_options(
    data: Annotated[list[Path], Argument(metavar="DATA...", help="Manifests, or folders of photos with labels.")],
    out: Out,
    start: Start = None,
    models: Base = None,
    steps: Annotated[int | None, Option(min=1, help="Training steps.")] = None,
    fold: Annotated[str | None, Option(metavar="K", help="Hold out this value of the manifest's fold column.")] = None,
    use_all: Annotated[bool, Option("--all", help="Hold nothing out.")] = False,
    seed: Annotated[int, Option(min=0, max=2**31 - 1, help="Seeds the split, the weights and the pictures.")] = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a bundle or another training in DIR.")] = False,
) -> "TrainOptions":
    afresh = start == "imagenet"
    if start and not afresh and models:
        raise RbkerasError("--from DIR and --models both name the bundle to start from. Give one.")
    for path in data:  # before TensorFlow's slow import
        if not path.exists():
            raise RbkerasError(f"{path}: no such file or folder.")
    from rbkeras.training.run import TrainOptions

    base = Path(start) if start and not afresh else models
    return TrainOptions(data, out, base, afresh, steps, fold, use_all, seed, overwrite, say=say)


def _command(train: Callable[..., None]) -> None:
    """Makes a command of a function that takes `TrainOptions` and then options of its own."""
    is_network = train.__name__ != "tree"
    shared = dict(inspect.signature(_shared_options).parameters)
    shared = {name: option for name, option in shared.items() if is_network or name not in ("start", "steps")}
    own = list(inspect.signature(train).parameters.values())[1:]

    def command(**given: Any) -> None:
        with job():
            options = _shared_options(**{name: given.pop(name) for name in shared})
            train(options, **given)
        out = options.out
        say(f"Wrote the bundle {out}. Use it with: rbkeras predict PHOTOS --models {out} --out DIR")
        say(
            f"Curves and pictures: tensorboard --logdir {out / 'logs'}"
            if is_network
            else f"The tree is drawn in {out / 'tree.png'}"
        )

    command.__signature__ = inspect.Signature([*shared.values(), *own])  # type: ignore[attr-defined]
    command.__annotations__ = {option.name: option.annotation for option in (*shared.values(), *own)}
    app.command(train.__name__, help=train.__doc__)(command)


@_command
def refiner(
    options: "TrainOptions",
    arch: Annotated[
        Literal["mobilenet", "paper"], Option(help="'paper' is paper 1's own network and recipe.")
    ] = "mobilenet",
    loss: Annotated[
        Literal["dice", "mae", "bce"] | None, Option(help="By default dice, or mae for --arch paper.")
    ] = None,
) -> None:
    """The network that outlines lesions, the disc and the fovea."""
    if arch == "paper":  # oneDNN is far slower on its wide kernels, and TensorFlow reads this on import
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
        from rbkeras.training.paper import train_paper

        train_paper(options, loss or "mae")
    else:
        from rbkeras.training.refiner import train_refiner

        train_refiner(options, loss or "dice")


@_command
def detector(options: "TrainOptions", config: Config = None, strategy: Strategy = None, gpus: Gpus = None) -> None:
    """Model Garden's MobileNetV2-SSD for the optic disc and tumors."""
    from rbkeras.training.detector import GardenOptions, train_detector

    train_detector(options, GardenOptions(config, strategy, gpus))


@_command
def seeds(options: "TrainOptions", config: Config = None, strategy: Strategy = None, gpus: Gpus = None) -> None:
    """Model Garden's MobileNetV2-SSD for seeds."""
    from rbkeras.training.detector import GardenOptions, train_seeds

    train_seeds(options, GardenOptions(config, strategy, gpus))


@_command
def vessels(options: "TrainOptions") -> None:
    """The network for vessels and spots of blood."""
    from rbkeras.training.vessels import train_vessels

    train_vessels(options)


@_command
def quality(options: "TrainOptions") -> None:
    """The network that finds burned-in text, and says where the retina is visible."""
    from rbkeras.training.quality import train_quality

    train_quality(options)


@_command
def tree(
    options: "TrainOptions",
    corrections: Annotated[
        Path | None, Option(metavar="DIR", help="Take features from the outlines reviewed in this folder.")
    ] = None,
) -> None:
    """The decision tree, fitted to a manifest's group column."""
    from rbkeras.pipeline.tree import train_tree

    train_tree(options, corrections)
