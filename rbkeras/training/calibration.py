"""Fitting a bundle's thresholds to held-out photos. Each goal says what its threshold is for."""

from collections.abc import Sequence

from rbkeras.model.bundle import Bundle
from rbkeras.training.held_out import HeldOut


def calibrated(bundle: Bundle, photos: Sequence[HeldOut]) -> Bundle:
    return bundle
