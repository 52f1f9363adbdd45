"""The measures and both papers' tables, over all scored photos."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from rbkeras.core.classes import own_title
from rbkeras.core.photo import Finding
from rbkeras.core.source import GROUPS
from rbkeras.evaluation import statistics as stats
from rbkeras.evaluation.coco import average_precision
from rbkeras.evaluation.scoring import SIZES, Observations
from rbkeras.evaluation.statistics import Measure, Row, Screening, Statistic, estimate

NO_GROUP = "no group"
CALLED = (*GROUPS, NO_GROUP)

MEASURES: dict[str, tuple[str, Statistic]] = {
    "tumor_dice": ("Tumor Dice, mean", stats.mean),
    "pixel_sensitivity": ("Pixel sensitivity", stats.ratio),
    "pixel_specificity": ("Tumor-free pixels left unmarked", stats.ratio),
    "pixel_accuracy": ("Pixel accuracy", stats.ratio),
    "scar_called_tumor": ("Scar called tumor", stats.mean),
    "tumor_recall": ("Tumor recall", stats.mean),
    **{f"tumor_recall_{key}": (f"Tumor recall, {words}", stats.mean) for key, (words, _) in SIZES.items()},
    "flagged": ("Tumor photos flagged", stats.mean),
    "false_tumor": ("Tumor-free photos with a tumor outline", stats.mean),
    "tumor_roc": ("Area under the ROC curve", stats.area_under_roc),
    "tumor_precision_recall": ("Area under the precision-recall curve", stats.area_under_precision_recall),
    "specificity": ("Photos without a lesion called none", stats.mean),
    "group_agreement": ("Group agreement", stats.mean),
    "size_error": ("Size error, median", stats.median),
    "size_within_error": ("Size within its stated uncertainty", stats.mean),
    "size_half_width": ("Half-width of that uncertainty, median share", stats.median),
    "healthy_called_none": ("Healthy photos called none", stats.mean),
    "scar_photo_called_tumor": ("Scar photos called tumor", stats.mean),
    "sick_called_none": ("Sick photos without a tumor called none", stats.mean),
    "lesion_dice": ("Lesion Dice in photos without a tumor, mean", stats.mean),
    "disc_found": ("Disc found", stats.mean),
    "disc_diameter_error": ("Disc diameter error", stats.mean),
    "false_disc": ("False disc", stats.mean),
    "fovea_found": ("Fovea found", stats.mean),
    "disc_ap50": ("AP50, discs", average_precision),
    "tumor_ap50": ("AP50, tumors", average_precision),
    "seed_f1": ("Seed F1", stats.harmonic),
    "no_false_seeds": ("No seeds where a tumor photo has none", stats.mean),
    "cloud_found": ("Seed cloud found", stats.mean),
    "vessel_f1": ("Vessel F1", stats.harmonic),
    "hemorrhage_dice": ("Hemorrhage Dice", stats.ratio),
}
_OF_OWN_CLASSES = {"dice": "Dice", "found": "photos in which it is found", "false": "other photos in which it is found"}
_IN_SUBGROUPS = ("tumor_dice", "tumor_recall", "flagged", "false_tumor", "specificity", "group_agreement", "size_error")
Photos = Sequence[tuple[Hashable, Observations]]  # each with its patient


@dataclass(frozen=True)
class Paired:
    first: Measure
    second: Measure
    difference: Measure


@dataclass(frozen=True)
class Case:
    """A photo or an eye. What the truth does not say is None."""

    name: str
    patient: Hashable
    has_tumor: bool | None
    true_group: str | None
    finding: Finding | None
    group: str | None
    why: str = ""

    @property
    def flagged(self) -> bool:
        return self.finding in ("tumor", "suspicious")


@dataclass(frozen=True)
class Table:
    rows: dict[str, Screening]
    confusion: dict[str, dict[str, int]]  # true group, then the group given
    under_grouped: list[str]


def pooled(photos: Photos, intervals: bool = True, only: Sequence[str] = ()) -> dict[str, Measure]:
    rows = _rows(photos)
    dice = [row[0] for _, row in rows["tumor_dice"]]
    measures = {
        "tumor_dice_min": Measure("Tumor Dice, minimum", min(dice, default=None), len(dice)),
        "tumor_dice_max": Measure("Tumor Dice, maximum", max(dice, default=None), len(dice)),
    }
    for key, (title, statistic) in _definitions(rows).items():
        if key in only or not only:
            measures[key] = _counted(estimate(title, rows[key], statistic, intervals), rows[key], statistic)
    return {key: measure for key, measure in measures.items() if measure.value is not None and key in (only or [key])}


def subgroup_measures(photos: Photos) -> dict[str, Measure]:
    return pooled(photos, only=_IN_SUBGROUPS)


def paired(first: Photos, second: Photos) -> dict[str, Paired]:
    """For two results on the same photos, each measure that both have."""
    samples, pairs = (_rows(first), _rows(second)), {}
    for key, (title, statistic) in _definitions(samples[1]).items():
        rows = [sample[key] for sample in samples]
        if (change := stats.difference(title, rows[0], rows[1], statistic)).value is not None:
            before, after = (_counted(estimate(title, own, statistic, False), own, statistic) for own in rows)
            pairs[key] = Paired(before, after, replace(change, count=after.count))
    return pairs


def _rows(photos: Photos) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = defaultdict(list)
    for patient, observations in photos:
        for key, listed in observations.items():
            rows[key] += [(patient, observation) for observation in listed]
    return rows


def _definitions(rows: dict[str, list[Row]]) -> dict[str, tuple[str, Statistic]]:
    """An own class's measures have keys such as `other:coats:dice`."""
    own = {key: key.split(":")[1:] for key in sorted(rows) if ":" in key}
    return MEASURES | {
        key: (f"{own_title(name).capitalize()}: {_OF_OWN_CLASSES[what]}", stats.mean)
        for key, (name, what) in own.items()
    }


def _counted(measure: Measure, rows: Sequence[Row], statistic: Statistic) -> Measure:
    """Average precision has a row for each detection too, and rests on the truths."""
    return replace(measure, count=sum(row[0] < 0 for _, row in rows)) if statistic is average_precision else measure


def grouping_table(cases: Sequence[Case]) -> Table:
    grouped = [case for case in cases if case.true_group]
    rows = {
        "Tumor detected": stats.screening(
            [(c.patient, c.has_tumor, c.flagged) for c in cases if c.has_tumor is not None]
        )
    }
    for group in GROUPS[1:] if grouped else ():
        rows[f"Group {group}"] = stats.screening(
            [(c.patient, c.true_group == group, c.group == group) for c in grouped]
        )
    pairs = [(case.true_group, case.group or NO_GROUP) for case in grouped]
    confusion = {truth: {called: pairs.count((truth, called)) for called in CALLED} for truth in GROUPS}
    under = [
        f"{c.name}: {c.group or NO_GROUP} for {c.true_group}; {c.why}"
        for c in grouped
        if _rank(c.group) < _rank(c.true_group)
    ]
    return Table(rows, confusion, under)


def grouping_measures(cases: Sequence[Case], level: str) -> dict[str, Measure]:
    """A tumor that is given no group counts as under-grouped."""
    sick = [(c.patient, _rank(c.group) - _rank(c.true_group)) for c in cases if _rank(c.true_group)]
    ranks = [(c.patient, [_rank(c.true_group), _rank(c.group)]) for c in cases if c.true_group and c.group]
    measures = {
        f"over_grouped_by_{level}": estimate(
            f"Over-grouped, by {level}", [(patient, [step > 0]) for patient, step in sick]
        ),
        f"under_grouped_by_{level}": estimate(
            f"Under-grouped, by {level}", [(patient, [step < 0]) for patient, step in sick]
        ),
        f"kappa_by_{level}": estimate(f"Weighted kappa, by {level}", ranks, stats.weighted_kappa),
    }
    return {key: measure for key, measure in measures.items() if measure.value is not None}


def _rank(group: str | None) -> int:
    return GROUPS.index(group or "normal")
