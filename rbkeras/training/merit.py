"""Choosing a threshold from few patients, without chasing any one of them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from rbkeras.core.geometry import Array
from rbkeras.training.held_out import HeldOut

FEWEST_PATIENTS = 5
_AS_GOOD = 0.01


class TooFewPatients(Exception):
    pass


def need_patients(photos: Iterable[HeldOut], fewest: int = FEWEST_PATIENTS) -> None:
    if len({photo.patient for photo in photos}) < fewest:
        raise TooFewPatients


def patient_mean(scored: Iterable[tuple[HeldOut, float]], fewest: int = FEWEST_PATIENTS) -> float:
    """Each patient counts once, however many photos there are. With `fewest` 0, no patient at all gives 0."""
    by_patient: dict[Hashable, list[float]] = defaultdict(list)
    for photo, value in scored:
        by_patient[photo.patient].append(value)
    if len(by_patient) < fewest:
        raise TooFewPatients
    return sum(sum(values) / len(values) for values in by_patient.values()) / max(1, len(by_patient))


def best_level(levels: ArrayLike, merit: Callable[..., float]) -> Array:
    """The middle of the levels that are about as good as the best. A level may be a row of several numbers."""
    tried = np.asarray(levels)
    merits = np.array([merit(level) for level in tried])
    return np.asarray(np.average(tried, axis=0, weights=np.maximum(merits - merits.max() + _AS_GOOD, 0)))
