"""Rates, kappa, and intervals that respect patients."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, cohen_kappa_score, roc_auc_score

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


def area_under_roc(table: Array) -> float:
    """From columns of the truth and the score."""
    return float(roc_auc_score(*table.T)) if np.ptp(table[:, 0]) else np.nan


def area_under_precision_recall(table: Array) -> float:
    return float(average_precision_score(*table.T)) if np.ptp(table[:, 0]) else np.nan


def estimate(title: str, rows: Sequence[Row], statistic: Statistic = mean, interval: bool = True) -> Measure:
    value, patients = _value(rows, statistic), len({patient for patient, _ in rows})
    if np.isnan(value):
        return Measure(title, None, len(rows))
    if not interval or patients < 2:
        return Measure(title, value, len(rows))
    # Every resample would agree, and claim a certainty that is not there.
    if value in (0, 1) and statistic in (mean, ratio):
        low, high = binomtest(int(value) * patients, patients).proportion_ci(method="wilson")
    else:
        low, high = np.nanpercentile(_resampled([rows], statistic)[0], (2.5, 97.5))
    return Measure(title, value, len(rows), float(low), float(high))


def difference(title: str, first: Sequence[Row], second: Sequence[Row], statistic: Statistic) -> Measure:
    """The second less the first. Each resample takes the same patients from both."""
    value = _value(second, statistic) - _value(first, statistic)
    if np.isnan(value) or len({patient for patient, _ in (*first, *second)}) < 2:
        return Measure(title, None if np.isnan(value) else value, len(second))
    low, high = np.nanpercentile(np.diff(_resampled([first, second], statistic), axis=0), (2.5, 97.5))
    return Measure(title, value, len(second), float(low), float(high))


def _value(rows: Sequence[Row], statistic: Statistic) -> float:
    return statistic(np.array([observation for _, observation in rows], float)) if rows else np.nan


def _resampled(samples: Sequence[Sequence[Row]], statistic: Statistic) -> Array:
    """A row of values for each sample. One patient's photos are not independent, so whole patients are drawn."""
    numbers = {patient: n for n, patient in enumerate(dict.fromkeys(p for rows in samples for p, _ in rows))}
    draws = np.random.default_rng(0).multinomial(len(numbers), np.full(len(numbers), 1 / len(numbers)), RESAMPLES)
    values = []
    for rows in samples:
        table, patient_of = np.array([row for _, row in rows], float), np.array([numbers[p] for p, _ in rows])
        drawn = (np.repeat(table, times[patient_of], 0) for times in draws)
        values.append([statistic(own) if len(own) else np.nan for own in drawn])
    return np.array(values)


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
