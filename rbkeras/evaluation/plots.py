"""Plots and the pictures of the worst cases."""

import io
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from rbkeras.core.geometry import Array, View, borders
from rbkeras.evaluation.statistics import Measure

_BLUE = "#0072B2"


def png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=130)
    return stream.getvalue()


def _figure() -> Figure:
    return Figure(figsize=(5.2, 4), layout="constrained")


def dice_plot(scores: Sequence[float]) -> Figure:
    figure = _figure()
    axes = figure.subplots()
    axes.hist(scores, np.linspace(0, 1, 21).tolist(), color=_BLUE, edgecolor="white")
    axes.set(xlabel="Tumor Dice", ylabel="Photos", title="Tumor Dice of each photo with a tumor")
    return figure


def size_plot(pairs: Sequence[Sequence[float]]) -> Figure:
    figure, top = _figure(), float(np.max(pairs)) * 1.05
    axes = figure.subplots()
    axes.plot([0, top], [0, top], color="grey", linewidth=1)
    axes.scatter([true for true, _ in pairs], [found for _, found in pairs], color=_BLUE, s=18)
    axes.set(xlabel="From the labels, mm", ylabel="From the result, mm", title="Diameter of the largest tumor")
    return figure


def bland_altman_plot(pairs: Sequence[Sequence[float]]) -> Figure:
    """For two or more pairs of a true and a found diameter."""
    figure, (true, found) = _figure(), np.transpose(pairs)
    axes, bias, spread = figure.subplots(), np.mean(found - true), 1.96 * np.std(found - true, ddof=1)
    axes.scatter((true + found) / 2, found - true, color=_BLUE, s=18)
    axes.axhline(bias, color="black", linewidth=1, label=f"Bias, {bias:+.1f} mm")
    limits = f"Limits of agreement, {bias - spread:+.1f} to {bias + spread:+.1f} mm"
    for limit, label in ((bias - spread, limits), (bias + spread, None)):
        axes.axhline(limit, color="grey", linestyle="--", linewidth=1, label=label)
    axes.set(xlabel="Mean of the two, mm", ylabel="Result less labels, mm", title="Bland-Altman: the largest diameter")
    figure.legend(loc="outside lower center", fontsize="small")
    return figure


def curve_plots(scores: Mapping[str, Sequence[Sequence[float]]]) -> tuple[Figure, Figure]:
    """The ROC and the precision-recall curve of each named set of photos, which are pairs of truth and score."""
    figures = _figure(), _figure()
    roc, precision_recall = (figure.subplots() for figure in figures)
    for name, pairs in scores.items():
        false, found, _ = roc_curve(*np.transpose(pairs))
        precision, recall, _ = precision_recall_curve(*np.transpose(pairs))
        roc.plot(false, found, label=name)
        precision_recall.step(recall, precision, where="post", label=name)
    limits = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}
    roc.set(xlabel="Share of tumor-free photos flagged", ylabel="Sensitivity", title="ROC curve, by photo", **limits)
    precision_recall.set(xlabel="Recall", ylabel="Precision", title="Precision-recall curve, by photo", **limits)
    for axes in (roc, precision_recall) if len(scores) > 1 else ():
        axes.legend()
    return figures


def recall_plot(by_size: Mapping[str, Measure]) -> Figure:
    figure = _figure()
    axes = figure.subplots()
    for place, measure in enumerate(by_size.values()):
        axes.vlines(place, measure.low or 0, measure.high or 0, color=_BLUE)
        axes.plot(place, measure.value or 0, "o", color=_BLUE)
    axes.set_xticks(range(len(by_size)), [f"{words}\nn = {measure.count}" for words, measure in by_size.items()])
    axes.set(
        xlim=(-0.5, len(by_size) - 0.5), ylim=(-0.03, 1.03), ylabel="Recall", title="Tumor recall, by labelled size"
    )
    return figure


def confusion_plot(confusion: Mapping[str, Mapping[str, int]], level: str) -> Figure:
    counts = np.array([list(row.values()) for row in confusion.values()])
    shares = counts / np.maximum(1, counts.sum(1, keepdims=True))
    figure = _figure()
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        axes.text(
            column, row, str(count), ha="center", va="center", color="white" if shares[row, column] > 0.6 else "black"
        )
    axes.set_xticks(range(counts.shape[1]), list(next(iter(confusion.values()))))
    axes.set_yticks(range(counts.shape[0]), list(confusion))
    axes.set(xlabel="Group given", ylabel="True group", title=f"Groups, by {level}")
    return figure


def case_picture(view: View, truth: Array, marked: Array) -> Array:
    picture = view.rgb.copy()
    for mask, colour in ((truth, (255, 255, 255)), (marked, (86, 180, 233))):
        lines = borders(view.placement.mask_to_view(mask))
        cv2.drawContours(picture, lines, -1, (0, 0, 0), 5)
        cv2.drawContours(picture, lines, -1, colour, 3)
    return picture
