"""How the cross-validation's bundles and the shipped one are trained: each afresh, and all in the same way."""

import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import other_eyes

from rbkeras.model.bundle import CARD, Bundle, Part, load_bundle
from rbkeras.pipeline.batch import cores

FOLDS = ("0", "1", "2")
ALL = "all"  # in place of a fold: nothing is held out
# The detector comes after the refiner, which gives it the discs that the other eyes' photos lack.
STEPS = {"refiner": 1800, "quality": 4000, "vessels": 4000, "seeds": 700, "detector": 1500}


def manifests(data: Path, work: Path) -> list[Path]:
    return [data / "manifest.csv", other_eyes.prepare(data / "other_eyes", work / "other_eyes")]


def train_bundles(data: Path, work: Path, folds: Sequence[str]) -> dict[str, Bundle]:
    """Not yet calibrated. Each fold has a process of one core. A network that is finished in `work` is kept."""
    manifests(data, work)
    with ProcessPoolExecutor(cores(), get_context("spawn"), max_tasks_per_child=1) as pool:
        if not (work / "encoder" / CARD).exists():
            pool.submit(_write_encoder, work / "encoder").result()
        for name in STEPS:
            waiting = [fold for fold in folds if not (work / f"fold-{fold}" / name / CARD).exists()]
            for job in [pool.submit(train_network, data, work, fold, name) for fold in waiting]:
                job.result()
    return {fold: _assembled(work, fold) for fold in folds}


def train_network(data: Path, work: Path, fold: str, name: str) -> None:
    os.environ |= {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}
    from rbkeras.training.run import TrainOptions

    home = work / f"fold-{fold}"
    options = TrainOptions(
        data=[*manifests(data, work), *([data / "hemorrhage/train"] if name == "vessels" else [])],
        out=home / name,
        start=home / "refiner" if name == "detector" else work / "encoder",
        afresh=True,
        steps=STEPS[name],
        fold=None if fold == ALL else fold,
        use_all=fold == ALL,
        cache=work / "features",
        calibrate=False,
        screen=False,
        say=lambda text: print(f"{name}, fold {fold}: {text}", flush=True),
    )
    getattr(import_module(f"rbkeras.training.{'detector' if name == 'seeds' else name}"), f"train_{name}")(options)


def _write_encoder(folder: Path) -> None:
    from rbkeras.training.refiner import encoder_part

    Bundle(folder, {}).with_part("encoder", *encoder_part()).save()


def _assembled(work: Path, fold: str) -> Bundle:
    from rbkeras.training.tree import SIMULATED, fit_tree, simulated, tree_files

    home = work / f"fold-{fold}"
    bundle = Bundle(home / "bundle", {})
    for name, folder in {"encoder": work / "encoder", **{name: home / name for name in STEPS}}.items():
        trained = load_bundle(folder)
        bundle = bundle.with_part(name, trained.parts[name], trained.contents(name))
    bundle = bundle.with_part("tree", Part(note=SIMULATED), tree_files(fit_tree(*simulated(6000, seed=0), seed=0)))
    bundle.save()
    return bundle
