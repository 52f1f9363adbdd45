"""Labels of one photo, whatever file format they came in."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbkeras.core.classes import LABELS, SEED_LABELS
from rbkeras.core.geometry import Array, Circle, Size, equal_area_circle, filled

OUTLINED = frozenset(LABELS) - {"vessels"}  # what a finished LabelMe file speaks for
POINT_DIAMETER_PX = 4.0

Verdict = Literal["accepted", "rejected"]


@dataclass(frozen=True, eq=False)
class Shape:
    """In photo pixels. A circle is its centre and a point on its rim; a mask, its two corners."""

    label: str
    kind: Literal["polygon", "rectangle", "circle", "point", "mask"]
    points: Array
    pixels: Array | None = None

    def circle(self, size: Size) -> Circle:
        x, y = self.points[0].tolist()
        if self.kind == "circle":
            return Circle(x, y, 2 * float(np.linalg.norm(self.points[1] - self.points[0])))
        mask = None if self.kind == "point" else self.mask(size)
        return equal_area_circle(mask) if mask is not None and mask.any() else Circle(x, y, POINT_DIAMETER_PX)

    def outline(self, size: Size) -> Array:
        if self.kind in ("circle", "point"):
            return self.circle(size).outline()
        if self.kind == "polygon":
            return self.points
        (left, top), (right, bottom) = self.points.min(0), self.points.max(0)
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])

    def mask(self, size: Size) -> Array:
        if self.pixels is None:
            return filled(self.outline(size), size)
        left, top = self.points.min(0).astype(int)
        mask = np.zeros(size[::-1], np.uint8)
        window = mask[max(top, 0) :, max(left, 0) :]
        pixels = self.pixels[max(-top, 0) :, max(-left, 0) :][: window.shape[0], : window.shape[1]]
        window[: pixels.shape[0], : pixels.shape[1]] = pixels
        return mask


@dataclass(frozen=True, eq=False)
class Labels:
    """`covers` names the labels whose absence means "not there"; the others are unknown."""

    size: Size
    shapes: tuple[Shape, ...] = ()
    covers: frozenset[str] = OUTLINED
    verdict: Verdict | None = None

    def named(self, *labels: str) -> list[Shape]:
        return [shape for shape in self.shapes if shape.label in labels]

    def mask(self, *labels: str) -> Array:
        mask = np.zeros(self.size[::-1], np.uint8)
        for shape in self.named(*labels):
            mask |= shape.mask(self.size)
        return mask


def spoken_for(labels: Iterable[str]) -> frozenset[str]:
    """One kind of seed speaks for all three."""
    used = frozenset(labels)
    return used.union(SEED_LABELS) if used.intersection(SEED_LABELS) else used
