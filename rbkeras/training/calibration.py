"""Fitting a bundle's thresholds to held-out photos, one after another. `training/goals.py` says what each is for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rbkeras.model.bundle import Bundle
from rbkeras.training.goals import GOALS
from rbkeras.training.held_out import HeldOut
from rbkeras.training.merit import TooFewPatients


def calibrated(bundle: Bundle, photos: Sequence[HeldOut]) -> Bundle:
    """A threshold that too few of the photos bear on stays as it is."""
    thresholds, notes = bundle.thresholds, dict(bundle.calibration)
    patients = len({photo.patient for photo in photos})
    for goal in GOALS:
        try:
            levels = goal(photos, thresholds)
        except TooFewPatients:
            continue
        thresholds = replace(thresholds, **{name: round(np.asarray(level).item(), 3) for name, level in levels.items()})
        purpose = (goal.__doc__ or "").partition("\n")[0]
        notes |= {name: f"{purpose} From {len(photos)} held-out photos of {patients} patients." for name in levels}
    return replace(bundle, thresholds=thresholds, calibration=notes)
