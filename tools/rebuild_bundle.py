"""Train on all folds and replace exported_models/. Run cross_validate.py with the same WORK first.

python tools/rebuild_bundle.py DATA WORK
"""

import argparse
from dataclasses import replace
from pathlib import Path

from other_eyes import manifests

from rbkeras.core.thresholds import Thresholds
from rbkeras.io.files import read_json
from rbkeras.model.bundle import Bundle, Part
from rbkeras.pipeline.cross_validate import NETWORKS, train_networks
from rbkeras.training.options import TrainOptions
from rbkeras.training.refiner import encoder_part
from rbkeras.training.tree import SIMULATED, fit_tree, simulated, tree_files

CREDITS = [
    "Retinoblastoma photos: Rahdar et al. 2023, github.com/amirrdr/retinoblastoma-tumor-segmentation (MIT). "
    "Their outlines are model-labelled.",
    "Infant photos: HVDROPDB, H.V. Desai Eye Hospital, doi:10.17632/xw5xc7xrmp.3 (CC BY 4.0). "
    "The vessel masks and some discs are by its annotators; the rest is model-labelled.",
    "Ocular Toxoplasmosis Fundus Images Dataset, Cardozo et al., zenodo.org/records/13883485 (CC BY 4.0). "
    "Its findings and lesion masks are by its annotators; its discs and further outlines are model-labelled.",
    "RFMiD 2.0, Panchal et al., zenodo.org/records/7505822 (CC BY 4.0). "
    "Its findings are by its annotators; its outlines are model-labelled.",
]
IDRID = "Hemorrhage photos and masks: IDRiD, Porwal et al., doi:10.3390/data3030025 (CC BY 4.0), by its annotators."
CAVEAT = (
    "Pooled over three patient folds. Each was scored by networks and thresholds that were fitted without it. "
    "The tumor figures rest on 45 photos of 11 patients from one hospital, model-labelled, and the drawn lesions "
    "were designed with those photos in view. The groups were never checked against a clinician's. The shipped "
    "networks were trained in the same way on all folds, and their thresholds fitted to all held-out predictions."
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    figures = read_json(arguments.work / "figures.json")
    trained = train_on_all(arguments.data.resolve(), arguments.work.resolve())
    bundle = Bundle(
        folder=Path(__file__).parent.parent / "exported_models",
        parts={},
        thresholds=Thresholds(**figures["thresholds"]["all"]),
        accuracy={"caveat": CAVEAT} | {key: figures[key] for key in ("measures", "other_eyes", "detection")},
        calibration=figures["calibration"],
    )
    for name, part in trained.parts.items():
        credits = [*part.credits, *(CREDITS if name in NETWORKS else ()), *([IDRID] if name == "vessels" else ())]
        bundle = bundle.with_part(name, replace(part, credits=credits), trained.contents(name))
    bundle.save()


def train_on_all(data: Path, work: Path) -> Bundle:
    """As each fold was trained, on the published encoder and beside a tree that is fitted to simulated eyes."""
    first = Bundle(work / "published", {}).with_part("encoder", *encoder_part())
    first = first.with_part("tree", Part(note=SIMULATED), tree_files(fit_tree(*simulated(6000, seed=0), seed=0)))
    first.save()
    options = TrainOptions(
        manifests(data, work), work / "fold-all", afresh=True, use_all=True, cache=work / "features", say=print
    )
    return train_networks(NETWORKS, first, options, [data / "hemorrhage/train"])


if __name__ == "__main__":
    main()
