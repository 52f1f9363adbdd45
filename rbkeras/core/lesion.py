"""One lesion, whoever outlined it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbkeras.core.geometry import Array, Circle

Author = Literal["model", "person"]


@dataclass(frozen=True)
class Length:
    mm: float
    error_mm: float = 0.0

    def leaning(self, lean: int) -> float:
        """The length itself for 0, and the short or the long end of its interval for -1 or 1."""
        return self.mm + lean * self.error_mm


@dataclass(frozen=True)
class Size:
    """A distance is None where its other end was not located."""

    diameter: Length
    area_mm2: float
    to_disc: Length | None = None
    to_fovea: Length | None = None
    to_tumor: Length | None = None  # from the point of a seed or a cloud that lies farthest from any tumor
    fovea_estimated: bool = False

    @property
    def area_range_mm2(self) -> tuple[float, float]:
        """The areas that go with the two ends of the diameter's interval."""
        share = self.diameter.error_mm / max(self.diameter.mm, 1e-6)
        return round(self.area_mm2 * max(0.0, 1 - share) ** 2, 2), round(self.area_mm2 * (1 + share) ** 2, 2)


@dataclass(frozen=True)
class Lesion:
    """In pixels of the view. `grade_exam` gives it its name and its size."""

    label: str
    outline: tuple[float, ...]  # x, y, x, y, ...
    area_px: float
    score: float = 1.0
    author: Author = "model"
    sure: bool = True
    edge_error: float = 0.0  # the share by which the outline may misjudge the diameter
    cut_by_field: bool = False
    vessel_share: float | None = None
    name: str = ""  # the same in every photo of the eye that shows it
    to_check: bool = False  # a seed that would raise the group, were it confirmed
    size: Size = Size(Length(0.0), 0.0)
    own_class: str = ""  # which of a user's own classes an `other` lesion is

    @classmethod
    def speck(
        cls, label: str, circle: Circle, score: float = 1.0, author: Author = "model", sure: bool = True
    ) -> "Lesion":
        return cls(label, flat(circle.outline(16), 3), round(np.pi * circle.radius_px**2, 3), score, author, sure)

    @property
    def points(self) -> Array:
        return np.reshape(np.array(self.outline, np.float32), (-1, 2))

    @property
    def circle(self) -> Circle:
        """The circle of the same area, around the outline's mean."""
        return Circle.around(self.points.mean(0), 2 * np.sqrt(self.area_px / np.pi))


REGRESSION_TYPES = ("nothing left", "calcified", "translucent", "mixed", "flat scar")  # types 0 to 4


@dataclass(frozen=True)
class Mark:
    """What a clinician recorded of the tumor at a place, in pixels of the photo. It outlasts a change of outline."""

    x: float
    y: float
    thickness_mm: float | None = None
    regression_type: int | None = None
    name: str | None = None  # the tumor of an earlier exam that this one is


def flat(points: Array, decimals: int = 1) -> tuple[float, ...]:
    """Rows of x and y as an outline, which compares by value and keeps as JSON."""
    return tuple(np.asarray(points, float).round(decimals).ravel().tolist())
