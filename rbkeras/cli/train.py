"""The training commands."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from rbkeras.cli.console import progress_bar, say
from rbkeras.cli.options import BatchSize, Classes, Data, LearningRate, Out, Seed, Steps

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
    str | None, Option("--distribution-strategy", metavar="NAME", help="Model Garden's one_device, mirrored or off.")
]
Gpus = Annotated[int | None, Option("--num-gpus", min=0, help="GPUs to train on.")]
_OF_NETWORKS = ("start", "steps", "batch_size", "learning_rate", "include_drafts", "classes")


def _shared_options(
    data: Data,
    out: Out,
    start: Start = None,
    models: Base = None,
    steps: Steps = None,
    batch_size: BatchSize = None,
    learning_rate: LearningRate = None,
    classes: Classes = None,
    fold: Annotated[str | None, Option(metavar="K", help="Hold out this value of the manifest's fold column.")] = None,
    use_all: Annotated[bool, Option("--all", help="Hold nothing out, and so measure nothing.")] = False,
    include_drafts: Annotated[bool, Option("--include-drafts", help="Train on unreviewed drafts too.")] = False,
    seed: Seed = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a bundle or another training in DIR.")] = False,
) -> None:
    """Only its signature is used."""


def _command(own_options: Callable[..., dict[str, Any]]) -> None:
    """Makes a command of a function that turns its own options into arguments of `rbkeras.train`."""
    name = own_options.__name__
    every = inspect.signature(_shared_options).parameters.values()
    shared = [option for option in every if name != "tree" or option.name not in _OF_NETWORKS]
    own = inspect.signature(own_options).parameters.values()

    def command(**given: Any) -> None:
        if name != "tree":
            say(f"Loading TensorFlow to train the {name}.")
        with progress_bar() as progress:
            from rbkeras.pipeline.train import train

            arguments: dict[str, Any] = {"part": name} | own_options(
                **{option.name: given.pop(option.name) for option in own}
            )
            bundle = train(**arguments, **given, say=say, progress=progress)
        out = bundle.folder
        use = f"Wrote the bundle {out}. Use it with: rbkeras predict PHOTOS --models {out} --out DIR"
        if name == "tree":
            say(f"{use} --grader tree\nThe tree is drawn in {out / 'tree.png'}")
        else:
            say(f"{use}\nCurves and pictures: tensorboard --logdir {out / 'logs'}")
        for warning in bundle.warnings:
            say(warning)

    command.__signature__ = inspect.Signature([*shared, *own])  # type: ignore[attr-defined]
    command.__annotations__ = {option.name: option.annotation for option in (*shared, *own)}
    app.command(name, help=own_options.__doc__)(command)


@_command
def refiner(
    arch: Annotated[
        Literal["mobilenet", "paper"], Option(help="'paper' is paper 1's own network and recipe.")
    ] = "mobilenet",
    loss: Annotated[
        Literal["dice", "mae", "bce"] | None, Option(help="By default dice, or mae for --arch paper.")
    ] = None,
) -> dict[str, Any]:
    """The network that outlines lesions, the disc and the fovea."""
    return {"part": "paper" if arch == "paper" else "refiner", "loss": loss}


@_command
def detector(config: Config = None, strategy: Strategy = None, gpus: Gpus = None) -> dict[str, Any]:
    """Model Garden's MobileNetV2-SSD for the optic disc and tumors."""
    return {"config": config, "strategy": strategy, "gpus": gpus}


@_command
def seeds(config: Config = None, strategy: Strategy = None, gpus: Gpus = None) -> dict[str, Any]:
    """Model Garden's MobileNetV2-SSD for seeds."""
    return {"config": config, "strategy": strategy, "gpus": gpus}


@_command
def vessels() -> dict[str, Any]:
    """The network for vessels and spots of blood."""
    return {}


@_command
def quality() -> dict[str, Any]:
    """The network for burned-in text and visible retina."""
    return {}


@_command
def tree(
    corrections: Annotated[
        Path | None, Option(metavar="DIR", help="Take features from the outlines reviewed in this folder.")
    ] = None,
) -> dict[str, Any]:
    """The decision tree, fitted to a manifest's group column."""
    return {"corrections": corrections}
