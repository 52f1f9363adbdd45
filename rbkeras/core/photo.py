"""One photo, with all that is known of it so far. Its coordinates are pixels of its view."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np

from rbkeras.core.classes import LESION_LABELS, SEED_LABELS
from rbkeras.core.course import Bearing, Pins
from rbkeras.core.geometry import Array, Box, Circle, Placement, Point
from rbkeras.core.lesion import Lesion, Mark
from rbkeras.core.source import Side, Source

Status = Literal["ok", "ungradable", "unreadable"]
Finding = Literal["tumor", "suspicious", "other", "scar", "none"]
FINDINGS: tuple[Finding, ...] = ("none", "scar", "other", "suspicious", "tumor")  # least urgent first


@dataclass(frozen=True)
class Scale:
    mm_per_px: float
    source: Literal["user", "disc", "other-photo", "field"]
    uncertainty: float  # as a share of any length
    basis: str
    conflict: str | None = None  # between a given scale and the disc


@dataclass(frozen=True)
class Grade:
    scheme: str
    group: str | None
    rule: str
    photo: str | None = None
    could_be: tuple[str, ...] = ()
    at_least: bool = False  # something that the photos lack could raise it

    @property
    def text(self) -> str:
        """A scheme that has no rule for the eye gives the range that is possible, and no group."""
        if self.group is None:
            return f"{self.could_be[0]} to {self.could_be[-1]}" if self.could_be else "no group"
        return f"at least {self.group}" if self.at_least else self.group


@dataclass(frozen=True)
class Frame:
    """How a gradable photo lies in its view, and what it has in sight."""

    placement: Placement
    field: Circle
    retina: tuple[float, ...]  # the outline of all that is lit
    retina_px: float
    visible_share: float | None = None  # of that, the part that shows the retina's detail
    narrow_field_mm: float | None = None  # the field's width, where the model sees that the lens was a narrow one
    fault: str | None = None  # why the photo is gradable only for as long as it shows a tumor

    def shows(self, points: Array) -> bool:
        """Whether all of these places lie on the lit retina."""
        retina = np.reshape(np.array(self.retina, np.float32), (-1, 2))
        margin_px = 0.005 * self.field.diameter_px
        return all(cv2.pointPolygonTest(retina, point, True) > margin_px for point in points.tolist())


@dataclass(frozen=True)
class Photo:
    source: Source
    status: Status = "ok"
    reason: str | None = None
    pixels: str | None = None  # a digest
    seen_in_training: bool = False  # it is, or is nearly, a photo that the models were trained on

    # From the model, or from a person's corrections.
    models: str | None = None
    frame: Frame | None = None
    lesions: tuple[Lesion, ...] = ()  # within a class, the largest first
    disc: Circle | None = None
    disc_cut: bool = False
    fovea: Point | None = None
    fovea_sure: bool = False
    boxes: tuple[Box, ...] = ()
    doubts: tuple[str, ...] = ()  # signs of a tumor that is not outlined
    looks: Literal["healthy", "scarred", "diseased"] | None = None  # the picture as a whole, whatever is outlined
    searched_for_seeds: bool = False
    corrected: bool = False
    correction: str | None = None  # its file, as seen from the output folder
    correction_digest: str | None = None
    marks: tuple[Mark, ...] = ()
    pins: tuple[Pins, ...] = ()

    # From grade_exam.
    scale: Scale | None = None
    fovea_estimate: Point | None = None
    finding: Finding | None = None
    grade: Grade | None = None
    features: dict[str, float | None] = field(default_factory=dict)

    bearing: Bearing | None = None  # from the tracker

    recipe: str = field(default="", compare=False)  # the key of the record that holds it, before it was graded

    # The files that were written for it, within the output folder.
    masks: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def framed(self) -> Frame:
        """For code that is given gradable photos only."""
        assert self.frame is not None
        return self.frame

    def of(self, *labels: str) -> tuple[Lesion, ...]:
        return tuple(lesion for lesion in self.lesions if lesion.label in labels)

    @property
    def tumors(self) -> tuple[Lesion, ...]:
        return self.of("tumor")

    @property
    def seeds(self) -> tuple[Lesion, ...]:
        return self.of(*SEED_LABELS)

    @property
    def is_unremarkable(self) -> bool:
        """Gradable, and with no lesion or doubt."""
        return bool(self.frame) and not (self.of(*LESION_LABELS) or self.doubts) and self.looks in (None, "healthy")

    @property
    def side_seen(self) -> Side | None:
        return self.side_suggested if self.fovea_sure else None

    @property
    def side_suggested(self) -> Side | None:
        """The fovea lies towards the temple, about three disc diameters from the disc and level with it."""
        if not (self.disc and self.fovea):
            return None
        across, down = (self.fovea.xy - self.disc.xy) / self.disc.diameter_px
        return ("right" if across < 0 else "left") if 1.5 < abs(across) < 6 and abs(down) < 0.7 * abs(across) else None

    @property
    def tumor_share(self) -> float:
        """Of the retina in view."""
        return round(sum(tumor.area_px for tumor in self.tumors) / self.framed.retina_px, 3)


def seen_in_training(photos: Iterable[Photo]) -> tuple[str, ...]:
    return tuple(photo.name for photo in photos if photo.seen_in_training)


def refused(source: Source, status: Status, cause: str) -> Photo:
    return Photo(source, status, f"{cause[0].upper()}{cause[1:]}.")
