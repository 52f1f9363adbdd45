"""The training commands."""

import os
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

Data = Annotated[list[Path], Argument(metavar="DATA...", help="Manifests, or folders of photos with labels.")]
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
Steps = Annotated[int | None, Option(min=1, help="Training steps.")]
Fold = Annotated[str | None, Option(metavar="K", help="Hold out this value of the manifest's fold column.")]
All = Annotated[bool, Option("--all", help="Hold nothing out.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="Seeds the split, the weights and the drawn pictures.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a bundle or another training in DIR.")]
Config = Annotated[
    Path | None, Option(metavar="YAML", help="A Model Garden experiment, in place of the one in od_configs/.")
]
Strategy = Annotated[
    str | None, Option("--distribution-strategy", metavar="NAME", help="Model Garden's, such as mirrored.")
]
Gpus = Annotated[int | None, Option("--num-gpus", min=0, help="GPUs to train on.")]


def _options(data: list[Path], out: Path, start: str | None, models: Path | None, **rest: Any) -> "TrainOptions":
    from rbkeras.training.run import TrainOptions

    afresh = start == "imagenet"
    if start and not afresh and models:
        raise RbkerasError("--from DIR and --models both name the bundle to start from. Give one.")
    for path in data:  # before TensorFlow's slow import
        if not path.exists():
            raise RbkerasError(f"{path}: no such file or folder.")
    return TrainOptions(data, out, Path(start) if start and not afresh else models, afresh, say=say, **rest)


def _done(out: Path, logs: bool = True) -> None:
    say(f"Wrote the bundle {out}. Use it with: rbkeras predict PHOTOS --models {out} --out DIR")
    if logs:
        say(f"Curves and pictures: tensorboard --logdir {out / 'logs'}")


@app.command()
def refiner(
    data: Data,
    out: Out,
    arch: Annotated[
        Literal["mobilenet", "paper"], Option(help="'paper' is paper 1's own network and recipe.")
    ] = "mobilenet",
    loss: Annotated[
        Literal["dice", "mae", "bce"] | None, Option(help="By default dice, or mae for --arch paper.")
    ] = None,
    start: Start = None,
    models: Base = None,
    steps: Steps = None,
    fold: Fold = None,
    use_all: All = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """The network that outlines tumors, scars, the disc, the fovea, clouds and bleeds."""
    with job():
        options = _options(
            data, out, start, models, steps=steps, fold=fold, use_all=use_all, seed=seed, overwrite=overwrite
        )
        if arch == "paper":  # oneDNN is far slower on its wide kernels, and TensorFlow reads this on import
            os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
        from rbkeras.training.refiner import train_paper, train_refiner

        if arch == "paper":
            train_paper(options, loss or "mae")
        else:
            train_refiner(options, loss or "dice")
    _done(out)


def _detector_command(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(
        data: Data,
        out: Out,
        config: Config = None,
        strategy: Strategy = None,
        gpus: Gpus = None,
        start: Start = None,
        models: Base = None,
        steps: Steps = None,
        fold: Fold = None,
        use_all: All = False,
        seed: Seed = 0,
        overwrite: Overwrite = False,
    ) -> None:
        with job():
            options = _options(
                data, out, start, models, steps=steps, fold=fold, use_all=use_all, seed=seed, overwrite=overwrite
            )
            from rbkeras.training.detector import GardenOptions, train_detector, train_seeds

            {"detector": train_detector, "seeds": train_seeds}[name](options, GardenOptions(config, strategy, gpus))
        _done(out)


_detector_command("detector", "Model Garden's MobileNetV2-SSD for the optic disc and tumors.")
_detector_command("seeds", "Model Garden's MobileNetV2-SSD for seeds.")


@app.command()
def vessels(
    data: Data,
    out: Out,
    start: Start = None,
    models: Base = None,
    steps: Steps = None,
    fold: Fold = None,
    use_all: All = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """The network for vessels and spots of blood."""
    with job():
        options = _options(
            data, out, start, models, steps=steps, fold=fold, use_all=use_all, seed=seed, overwrite=overwrite
        )
        from rbkeras.training.vessels import train_vessels

        train_vessels(options)
    _done(out)


@app.command()
def tree(
    data: Data,
    out: Out,
    corrections: Annotated[
        Path | None, Option(metavar="DIR", help="Take features from the outlines reviewed in this folder.")
    ] = None,
    models: Base = None,
    fold: Fold = None,
    use_all: All = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """The decision tree, fitted to a manifest's group column."""
    with job():
        from rbkeras.pipeline.tree import train_tree

        train_tree(
            _options(data, out, None, models, fold=fold, use_all=use_all, seed=seed, overwrite=overwrite), corrections
        )
    _done(out, logs=False)
    say(f"The tree is drawn in {out / 'tree.png'}")
