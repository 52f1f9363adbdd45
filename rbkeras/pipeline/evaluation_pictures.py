"""The plots of an evaluation, and a picture of each photo that went wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rbkeras.core.threads import in_threads
from rbkeras.evaluation import plots
from rbkeras.evaluation.answers import Scored
from rbkeras.evaluation.remarks import MISTAKES, mistake_in
from rbkeras.evaluation.scoring import SIZES
from rbkeras.evaluation.statistics import Measure
from rbkeras.evaluation.tables import Table
from rbkeras.model.screening import Screener
from rbkeras.study.folder import OutputFolder

_WORST = 8


@dataclass(frozen=True)
class Mistake:
    kind: str
    caption: str
    picture: str | None  # None for a photo without a field, whose caption could not be blanked


def write_plots(
    pools: Mapping[str, Sequence[Scored]],
    measures: Mapping[str, Measure],
    tables: Mapping[str, Table],
    folder: OutputFolder,
) -> list[str]:
    """The curves are of every pool, and the other plots of the first."""
    first = next(iter(pools.values()))
    figures = {
        f"groups-by-{level}": plots.confusion_plot(table.confusion, level)
        for level, table in tables.items()
        if len(table.rows) > 1
    }
    scores = {letter: _observed(pool, "tumor_roc") for letter, pool in pools.items()}
    if scores := {letter: rows for letter, rows in scores.items() if len({truth for truth, _ in rows}) > 1}:
        figures["roc"], figures["precision-recall"] = plots.curve_plots(scores)
    if dice := _observed(first, "tumor_dice"):
        figures["dice"] = plots.dice_plot([row[0] for row in dice])
    keys = {words: f"tumor_recall_{size}" for size, (words, _) in SIZES.items()}
    if by_size := {words: measures[key] for words, key in keys.items() if key in measures}:
        figures["recall-by-size"] = plots.recall_plot(by_size)
    if sizes := _observed(first, "diameters"):
        figures["diameters"] = plots.size_plot(sizes)
    if len(measured := [pair for pair in sizes if pair[1]]) > 1:
        figures["bland-altman"] = plots.bland_altman_plot(measured)
    return [folder.write(f"plots/{name}.png", plots.png(figure)) for name, figure in figures.items()]


def _observed(scored: Sequence[Scored], key: str) -> list[Sequence[float]]:
    return [row for item in scored for row in item.observations[key]]


def dice_of(item: Scored) -> float | None:
    return next((round(row[0], 3) for row in item.observations["tumor_dice"]), None)


def write_cases(pools: Mapping[str, Sequence[Scored]], folder: OutputFolder) -> tuple[dict[str, str], list[Mistake]]:
    """The first pool's poorest outlines, by picture, and every mistake of every pool."""
    screen = Screener()  # which blanks captions

    def draw(named: tuple[str, Scored]) -> str | None:
        name, item = named
        rgb, labels = item.example.read()
        if (view := screen(rgb, item.example.source.tags.stretch).view) is None:
            return None
        truth = labels.mask("tumor")
        marked = item.run.masks(item.photo, labels).get("tumor", np.zeros_like(truth))
        return folder.write_image(f"plots/{name}.jpg", plots.case_picture(view, truth, marked))

    def pictures(kind: str, items: Sequence[Scored]) -> list[str | None]:
        return in_threads(draw, [(f"{kind}-{number}", item) for number, item in enumerate(items, 1)], "", None)

    outlined = [item for item in next(iter(pools.values())) if dice_of(item) is not None]
    poor = sorted(outlined, key=lambda item: dice_of(item) or 0)[:_WORST]
    worst = {
        picture: f"{item.case.name}: Dice {dice_of(item):.2f}"
        for item, picture in zip(poor, pictures("worst", poor), strict=True)
        if picture
    }
    wrong = [(letter, item, *said) for letter, pool in pools.items() for item in pool if (said := mistake_in(item))]
    wrong.sort(key=lambda each: MISTAKES.index(each[2]))
    return worst, [
        Mistake(kind, f"{f'{letter}: ' * (len(pools) > 1)}{item.case.name}: {what}", picture)
        for (letter, item, kind, what), picture in zip(wrong, pictures("mistake", [w[1] for w in wrong]), strict=True)
    ]
