"""How the shipped bundle and the cross-validation's bundles are trained."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from rbkeras.inference.bundle import CARD, Bundle, Part, load_bundle
from rbkeras.training.run import TrainOptions
from rbkeras.training.tree import SIMULATED, fit_tree, simulated, tree_files

FOLDS = ("0", "1", "2")
NETWORKS = ("refiner", "detector", "seeds", "vessels")
FOLD_STEPS = {"refiner": 4800, "detector": 1800, "seeds": 700, "vessels": 4000}
# The shipped networks are those of the first fold, trained on for this many steps on all folds.
FINAL_STEPS = {"refiner": 3000, "detector": 1200, "seeds": 300, "vessels": 1500}


def train_bundle(data: Path, work: Path, fold: str | None, out: Path | None = None) -> Bundle:
    """The bundle without `fold`, or with None the shipped one. A network that is finished in `work` is kept."""
    home = work / f"fold-{fold or 'all'}"
    bundle = Bundle(out or home / "bundle", {})
    Bundle(work / "empty", {}).save()
    for name in NETWORKS:
        photos = [data / "manifest.csv", *([data / "hemorrhage/train"] if name == "vessels" else [])]
        options = TrainOptions(
            photos, home / name, work / "empty", afresh=True, steps=FOLD_STEPS[name], fold=fold, say=print
        )
        if fold is None:
            parent = work / f"fold-{FOLDS[0]}" / name
            options = replace(options, start=parent, afresh=False, steps=FINAL_STEPS[name], use_all=True, seed=1)
        if not (home / name / CARD).exists():
            _trainer(name)(options)
        trained = load_bundle(home / name)
        bundle = bundle.with_part(name, trained.parts[name], trained.contents(name))
    bundle = bundle.with_part("tree", Part(note=SIMULATED), tree_files(fit_tree(*simulated(6000, seed=0), seed=0)))
    bundle.save()
    return bundle


def _trainer(name: str) -> Callable[[TrainOptions], Bundle]:
    module = import_module(f"rbkeras.training.{'detector' if name == 'seeds' else name}")  # brings in TensorFlow
    return getattr(module, f"train_{name}")
