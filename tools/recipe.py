"""How the shipped bundle and the cross-validation's bundles are trained."""

from pathlib import Path

from rbkeras.inference.bundle import CARD, Bundle, Part, load_bundle
from rbkeras.training.run import TrainOptions
from rbkeras.training.tree import SIMULATED, fit_tree, simulated, tree_files

FOLDS = ("0", "1", "2")
NETWORKS = ("refiner", "detector", "seeds", "vessels")


def train_bundle(data: Path, work: Path, out: Path, fold: str | None, steps: dict[str, int] | None = None) -> Bundle:
    """Every network from scratch or from ImageNet, without `fold`. One that is finished in `work` is kept."""
    bundle = Bundle(out, {})
    for name in NETWORKS:
        if not (work / name / CARD).exists():
            _train(name, data, work, fold, (steps or {}).get(name))
        trained = load_bundle(work / name)
        bundle = bundle.with_part(name, trained.parts[name], trained.contents(name))
    bundle = bundle.with_part("tree", Part(note=SIMULATED), tree_files(fit_tree(*simulated(6000, seed=0), seed=0)))
    bundle.save()
    return bundle


def _train(name: str, data: Path, work: Path, fold: str | None, steps: int | None) -> None:
    from rbkeras.training.detector import train_detector, train_seeds
    from rbkeras.training.refiner import train_refiner
    from rbkeras.training.vessels import train_vessels

    Bundle(work / "empty", {}).save()
    photos = [data / "manifest.csv", *([data / "hemorrhage/train"] if name == "vessels" else [])]
    options = TrainOptions(photos, work / name, work / "empty", True, steps, fold, use_all=fold is None, say=print)
    if name == "refiner":
        train_refiner(options)
    elif name == "vessels":
        train_vessels(options)
    else:
        (train_detector if name == "detector" else train_seeds)(options)
