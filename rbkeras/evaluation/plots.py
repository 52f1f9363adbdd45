"""Plots and the pictures of the worst cases."""

import io
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from matplotlib.figure import Figure

from rbkeras.core.geometry import Array, View, borders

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
