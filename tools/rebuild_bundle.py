"""Train on all folds and replace exported_models/. Run cross_validate.py with the same WORK first.

python tools/rebuild_bundle.py DATA WORK
"""

import argparse
from dataclasses import replace
from pathlib import Path

from recipe import NETWORKS, train_bundle

from rbkeras.io.files import read_json

CREDITS = [
    "Retinoblastoma photos: Rahdar et al. 2023, github.com/amirrdr/retinoblastoma-tumor-segmentation (MIT). "
    "Their outlines are model-labelled.",
    "Infant photos: HVDROPDB, H.V. Desai Eye Hospital, doi:10.17632/xw5xc7xrmp.3 (CC BY 4.0). "
    "The vessel masks and some discs are by its annotators; the rest is model-labelled.",
]
IDRID = "Hemorrhage photos and masks: IDRiD, Porwal et al., doi:10.3390/data3030025 (CC BY 4.0), by its annotators."
CAVEAT = (
    "Pooled over three patient folds, each trained without the patients that it scores. The tumor figures rest on "
    "45 photos of 11 patients from one hospital, model-labelled. The groups were never checked against a clinician's. "
    "Thresholds were fitted on these out-of-fold predictions, and the drawn lesions were designed with these photos "
    "in view, so expect less on other patients. The shipped networks were then trained further on all folds."
)
BESIDE = {
    "tumor_dice": {"paper 1's published masks": 0.62, "stock U-Net": 0.50},
    "paper 2's detection, on its own photos": {
        "by photo": {"sensitivity": 0.85, "specificity": 0.99},
        "by eye": {"sensitivity": 0.96, "specificity": 0.94},
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    figures = read_json(arguments.work / "figures.json")
    bundle = train_bundle(arguments.data, arguments.work, None, Path(__file__).parent.parent / "exported_models")
    credited = {
        name: replace(bundle.parts[name], credits=bundle.parts[name].credits + CREDITS + [IDRID] * (name == "vessels"))
        for name in NETWORKS
    }
    accuracy = {"caveat": CAVEAT, "beside": BESIDE} | {key: figures[key] for key in ("measures", "detection")}
    replace(bundle, parts=bundle.parts | credited, accuracy=accuracy).save()


if __name__ == "__main__":
    main()
