"""Rates, kappa, and intervals that respect patients."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from rbkeras.core.geometry import Array

RESAMPLES = 1000
Statistic = Callable[[Array], float]  # of a table with one row for each observation
Row = tuple[Hashable, Sequence[float]]  # a patient, and the observation


@dataclass(frozen=True)
class Measure:
    title: str
    value: float | None
    count: int
    low: float | None = None
    high: float | None = None

    @property
    def text(self) -> str:
        return "-" if self.value is None else f"{self.value:.3f}"

    @property
    def interval_text(self) -> str:
        return "" if self.low is None else f"{self.low:.2f} to {self.high:.2f}"


def mean(table: Array) -> float:
    return float(table[:, 0].mean())


def median(table: Array) -> float:
    return float(np.median(table[:, 0]))


def ratio(table: Array) -> float:
    """The first column's sum over the second's."""
    above, below = table.sum(0)
    return float(above / below) if below else np.nan


def harmonic(table: Array) -> float:
    """F1, from columns of matched and all results, and matched and all truths."""
    precision, recall = ratio(table[:, :2]), ratio(table[:, 2:])
    return 2 * precision * recall / (precision + recall) if precision + recall > 0 else 0.0


def weighted_kappa(table: Array) -> float:
    """Cohen's, with quadratic weights, between two columns of ranks."""
    ranks = list(range(int(table.max()) + 1))
    return (
        float(cohen_kappa_score(*table.T.astype(int), labels=ranks, weights="quadratic")) if np.ptp(table) else np.nan
    )


def estimate(title: str, rows: Sequence[Row], statistic: Statistic = mean, interval: bool = True) -> Measure:
    """One patient's photos are not independent, so whole patients are resampled."""
    table = np.array([observation for _, observation in rows], float)
    value = statistic(table) if rows else np.nan
    if np.isnan(value):
        return Measure(title, None, len(rows))
    members: dict[Hashable, list[int]] = defaultdict(list)
    for index, (patient, _) in enumerate(rows):
        members[patient].append(index)
    if not interval or len(members) < 2:
        return Measure(title, value, len(rows))
    # Every resample would agree, and claim a certainty that is not there.
    if value in (0, 1) and statistic in (mean, ratio):
        low, high = binomtest(int(value) * len(members), len(members)).proportion_ci(method="wilson")
    else:
        patient_of = np.empty(len(rows), int)
        for number, indices in enumerate(members.values()):
            patient_of[indices] = number
        draws = np.random.default_rng(0).multinomial(len(members), np.full(len(members), 1 / len(members)), RESAMPLES)
        low, high = np.nanpercentile(
            [statistic(np.repeat(table, times[patient_of], 0)) for times in draws], (2.5, 97.5)
        )
    return Measure(title, value, len(rows), float(low), float(high))


@dataclass(frozen=True)
class Screening:
    """A row of paper 2's tables."""

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int
    rates: dict[str, Measure]


def screening(cases: Sequence[tuple[Hashable, bool, bool]]) -> Screening:
    """Each case is a patient, whether it is so, and whether it was called so."""
    outcomes = [(truth, called) for _, truth, called in cases]
    rates = {
        "sensitivity": [(patient, [called]) for patient, truth, called in cases if truth],
        "specificity": [(patient, [not called]) for patient, truth, called in cases if not truth],
        "ppv": [(patient, [truth]) for patient, truth, called in cases if called],
        "npv": [(patient, [not truth]) for patient, truth, called in cases if not called],
    }
    true_positives, false_negatives = outcomes.count((True, True)), outcomes.count((True, False))
    false_positives, true_negatives = outcomes.count((False, True)), outcomes.count((False, False))
    estimates = {name: estimate(name, rows) for name, rows in rates.items()}
    return Screening(true_positives, false_negatives, false_positives, true_negatives, estimates)
