"""What a photo shows, in pixels. Nothing here knows whether a model or a person found it."""

from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np

from rbkeras.core.geometry import Array, Circle, Placement

MASKS = ("tumor", "scar", "seed_cloud", "vessels", "hemorrhage")
SeedKind = Literal["vitreous", "subretinal", "undetermined"]


@dataclass(frozen=True)
class Point:
    x: float
    y: float

    @property
    def xy(self) -> Array:
        return np.array([self.x, self.y])


@dataclass(frozen=True)
class Box:
    label: str
    score: float
    left: float
    top: float
    right: float
    bottom: float

    @property
    def corners(self) -> Array:
        return np.array([self.left, self.top, self.right, self.bottom])

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        shared = max(0.0, width) * max(0.0, height)
        return shared / max(1e-9, self.area + other.area - shared)

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)


@dataclass(frozen=True)
class Speck:
    """A seed. One that is not `sure` cannot raise a group on its own."""

    circle: Circle
    score: float = 1.0
    sure: bool = True
    kind: SeedKind = "undetermined"


@dataclass(frozen=True)
class Region:
    outline: tuple[float, ...]  # x, y, x, y, ...
    area_px: float
    cut_by_field: bool = False
    vessel_share: float | None = None

    @property
    def points(self) -> Array:
        return np.reshape(np.array(self.outline, np.float32), (-1, 2))


@dataclass(frozen=True, eq=False)
class Marks:
    """In pixels of the view. A mask that is absent was not looked for; nor were seeds that are None."""

    masks: dict[str, Array] = field(default_factory=dict)
    soft: Array | None = None  # the chance of tumor, 0 to 255
    disc: Circle | None = None
    fovea: Point | None = None
    seeds: tuple[Speck, ...] | None = None
    boxes: tuple[Box, ...] = ()
    confirmed: bool = True  # False when no tumor that is outlined is beyond doubt
    doubts: tuple[str, ...] = ()
    exact: bool = False  # the tumors' borders with scars and clouds are beyond doubt


@dataclass(frozen=True)
class Findings:
    """In pixels of the upright photo, and small enough to keep for thousands of photos."""

    placement: Placement
    field: Circle
    retina: tuple[float, ...]  # the outline of all that could be seen
    retina_px: float
    tumors: tuple[Region, ...] = ()
    scars: tuple[Region, ...] = ()
    clouds: tuple[Region, ...] = ()
    bleeds: tuple[Region, ...] = ()
    disc: Circle | None = None
    disc_cut: bool = False
    fovea: Point | None = None
    seeds: tuple[Speck, ...] | None = None
    boxes: tuple[Box, ...] = ()
    confirmed: bool = True
    doubts: tuple[str, ...] = ()
    exact: bool = False

    @property
    def view_field(self) -> Circle:
        return self.placement.circle_to_view(self.field)

    def shows(self, points: Array) -> bool:
        """Whether all of these places lie on the retina that could be seen."""
        retina = np.reshape(np.array(self.retina, np.float32), (-1, 2))
        margin_px = 0.005 * self.field.diameter_px
        return all(cv2.pointPolygonTest(retina, point, True) > margin_px for point in points.tolist())
