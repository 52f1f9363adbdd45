"""Labels of one photo, whatever file format they came in."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rbkeras.core.classes import LABELS, SEED_LABELS, base_label, full_label, own_class_in
from rbkeras.core.geometry import Array, Circle, Size, equal_area_circle, filled, outlines

OUTLINED = frozenset(LABELS) - {"vessels"}  # what a finished LabelMe file speaks for
POINT_DIAMETER_PX = 4.0

ShapeKind = Literal["polygon", "rectangle", "circle", "point", "mask"]
Verdict = Literal["accepted", "rejected"]


@dataclass(frozen=True)
class Drafted:
    """What the model knew of a shape that it drafted. It holds until a person edits or confirms that shape."""

    score: float = 1.0
    sure: bool = True
    edge_error: float = 0.0
    area_px: float | None = None  # in the view, and less any holes
    cut_by_field: bool = False
    # An `uncertain` shape stands for what the model says of the photo without outlining it.
    doubts: tuple[str, ...] = ()
    looks: Literal["healthy", "scarred", "diseased"] | None = None


@dataclass(frozen=True, eq=False)
class Shape:
    """In photo pixels. A circle is its centre and a point on its rim; a mask, its two corners."""

    label: str
    kind: ShapeKind
    points: Array
    pixels: Array | None = None
    drafted: Drafted | None = None
    own_class: str = ""

    @classmethod
    def labelled(cls, label: str, kind: ShapeKind, points: Array, pixels: Array | None = None) -> "Shape":
        """`label` may name an own class."""
        return cls(base_label(label), kind, points, pixels, own_class=own_class_in(label))

    @property
    def full_label(self) -> str:
        return full_label(self.label, self.own_class)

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

    def lines(self, size: Size) -> list[Array]:
        """Its outlines. A mask may have several."""
        lines = outlines(self.mask(size)) if self.kind == "mask" else [self.outline(size)]
        return [line.astype(float) for line in lines if len(line) > 2]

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
        return [shape for shape in self.shapes if shape.label in labels or shape.full_label in labels]

    def is_boxed(self, *labels: str) -> bool:
        """Whether some of these are mere boxes, which say where a lesion is and not what shape it has."""
        return any(shape.kind == "rectangle" for shape in self.named(*labels))

    def rounded(self) -> "Labels":
        """Each box as the ellipse within it. A box's diagonal is no lesion's diameter."""

        def ellipse(box: Shape) -> Shape:
            points = box.points.mean(0) + Circle(0, 0, 1).outline() * np.ptp(box.points, axis=0)
            return Shape.labelled(box.full_label, "polygon", points)

        return replace(self, shapes=tuple(ellipse(s) if s.kind == "rectangle" else s for s in self.shapes))

    def mask(self, *labels: str) -> Array:
        mask = np.zeros(self.size[::-1], np.uint8)
        for shape in self.named(*labels):
            mask |= shape.mask(self.size)
        return mask


def spoken_for(labels: Iterable[str]) -> frozenset[str]:
    """One kind of seed speaks for all three, and whoever outlines scars has judged every lesion that is no tumor."""
    used = frozenset(labels)
    used |= {"other"} if "scar" in used else set()
    return used.union(SEED_LABELS) if used.intersection(SEED_LABELS) else used
