"""Train on all folds and replace exported_models/. Run cross_validate.py with the same WORK first.

python tools/rebuild_bundle.py DATA WORK
"""

import argparse
from dataclasses import replace
from pathlib import Path

from recipe import ALL, STEPS, train_bundles

from rbkeras.core.thresholds import Thresholds
from rbkeras.io.files import read_json
from rbkeras.model.bundle import Bundle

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
    trained = train_bundles(arguments.data.resolve(), arguments.work.resolve(), [ALL])[ALL]
    bundle = Bundle(
        folder=Path(__file__).parent.parent / "exported_models",
        parts={},
        thresholds=Thresholds(**figures["thresholds"][ALL]),
        accuracy={"caveat": CAVEAT} | {key: figures[key] for key in ("measures", "other_eyes", "detection")},
        calibration=figures["calibration"],
    )
    for name, part in trained.parts.items():
        credits = part.credits + CREDITS * (name in STEPS) + [IDRID] * (name == "vessels")
        bundle = bundle.with_part(name, replace(part, credits=credits), trained.contents(name))
    bundle.save()


if __name__ == "__main__":
    main()
