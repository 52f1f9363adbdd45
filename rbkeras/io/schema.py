"""results.json, field for field. docs/output.md explains each. Coordinates are pixels of the upright photo.

These types are a promise to users: fields may be added, with defaults, and none may change. `io/records.py`
translates between them and the inner types, which may change freely.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rbkeras.core.classes import CLASSES
from rbkeras.core.course import Bearing, Chart, Pins, Since
from rbkeras.core.geometry import Array, Box, Circle, Placement, Point
from rbkeras.core.lesion import Mark
from rbkeras.core.patient import Triage
from rbkeras.core.photo import Finding, Grade, Scale, Status
from rbkeras.core.source import Side

FORMAT = 1
SeedKind = Literal["vitreous", "subretinal", "undetermined"]


@dataclass(frozen=True)
class Region:
    outline: tuple[float, ...]  # x, y, x, y, ...
    area_px: float
    cut_by_field: bool = False
    vessel_share: float | None = None
    name: str = ""
    score: float | None = None
    sure: bool = True
    author: Literal["model", "person"] = "model"
    edge_error: float = 0.0
    own_class: str = ""

    @property
    def points(self) -> Array:
        return np.reshape(np.array(self.outline, np.float32), (-1, 2))


@dataclass(frozen=True)
class Speck:
    circle: Circle
    score: float = 1.0
    sure: bool = True
    kind: SeedKind = "undetermined"
    author: Literal["model", "person"] = "model"


@dataclass(frozen=True)
class Outlines:
    """A photo's `findings`."""

    placement: Placement
    field: Circle
    retina: tuple[float, ...]
    retina_px: float
    tumors: tuple[Region, ...] = ()
    scars: tuple[Region, ...] = ()
    clouds: tuple[Region, ...] = ()
    bleeds: tuple[Region, ...] = ()
    disc: Circle | None = None
    disc_cut: bool = False
    fovea: Point | None = None
    seeds: tuple[Speck, ...] | None = None  # None where none were looked for
    boxes: tuple[Box, ...] = ()
    confirmed: bool = True  # some tumor is beyond doubt
    doubts: tuple[str, ...] = ()
    exact: bool = False  # a person outlined the tumors
    more: dict[str, tuple[Region, ...]] | None = None  # by label, each class that has no list of its own
    fovea_sure: bool = False
    looks: Literal["healthy", "scarred", "diseased"] | None = None
    visible_share: float | None = None
    narrow_field_mm: float | None = None
    fault: str | None = None

    def regions(self, label: str) -> tuple[Region, ...]:
        own_list = CLASSES[label].stored_as
        return getattr(self, own_list) if own_list else (self.more or {}).get(label, ())


@dataclass(frozen=True)
class Tumor:
    diameter_mm: float
    area_mm2: float
    to_disc_mm: float | None
    to_fovea_mm: float | None
    cut_by_field: bool
    diameter_error_mm: float
    area_error_mm2: float
    to_disc_error_mm: float | None
    to_fovea_error_mm: float | None
    fovea_estimated: bool
    vessel_share: float | None
    name: str = ""
    sure: bool = True
    area_range_mm2: tuple[float, float] | None = None


@dataclass(frozen=True)
class Seed:
    x: float
    y: float
    to_tumor_mm: float | None
    to_tumor_error_mm: float | None
    kind: SeedKind
    score: float
    sure: bool
    name: str = ""
    to_check: bool = False


@dataclass(frozen=True)
class Cloud:
    area_mm2: float
    reach_mm: float | None  # from its farthest point to the nearest tumor
    name: str = ""


@dataclass(frozen=True)
class Rulers:
    """The scales that were given for a photo, in its manifest row and in its tags."""

    mm_per_px: float | None = None
    axial_length_mm: float | None = None
    tagged_mm_per_px: float | None = None
    tagged_axial_length_mm: float | None = None


@dataclass(frozen=True)
class PhotoResult:
    path: str
    status: Status
    reason: str | None = None
    finding: Finding | None = None
    group: str | None = None
    rule: str | None = None
    could_be: tuple[str, ...] = ()
    scale: Scale | None = None
    disc: Circle | None = None
    fovea: Point | None = None
    fovea_estimate: Point | None = None
    tumors: tuple[Tumor, ...] = ()
    seeds: tuple[Seed, ...] = ()
    clouds: tuple[Cloud, ...] = ()
    boxes: tuple[Box, ...] = ()
    features: dict[str, float | None] = field(default_factory=dict)
    masks: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, str] = field(default_factory=dict)
    corrected: bool = False
    file: str | None = None
    pixels: str | None = None
    findings: Outlines | None = None
    correction: str | None = None
    bearing: Bearing | None = None
    # What it was made from, so that it can be graded again, and so that a later change by a person is noticed.
    models: str | None = None
    rulers: Rulers | None = None
    marks: tuple[Mark, ...] = ()
    pins: tuple[Pins, ...] = ()
    correction_digest: str | None = None
    row_digest: str | None = None


@dataclass(frozen=True)
class EyeTumor:
    """One tumor however often it was seen, measured in `photo`."""

    photo: str
    seen_in: tuple[str, ...]
    size: Tumor
    thickness_mm: float | None = None
    regression_type: int | None = None
    linked_to: str | None = None  # by a person: an earlier tumor's name, or `new`


@dataclass(frozen=True)
class EyeResult:
    id: str
    side: Side | None
    photos: tuple[str, ...]
    finding: Finding | None
    group: str | None
    rule: str
    scheme: str
    deciding_photo: str | None = None
    could_be: tuple[str, ...] = ()
    at_least: bool = False
    not_assessed: tuple[str, ...] = ()
    schemes: tuple[Grade, ...] = ()
    tumors: tuple[EyeTumor, ...] = ()
    tumor_count: int | None = None
    count_is_lower_bound: bool = False
    montage: str | None = None
    notes: tuple[str, ...] = ()
    triage: Triage | None = None  # None in results of release 0.2.0
    retake: tuple[str, ...] = ()
    patient: str | None = None
    exam: str | None = None
    given: dict[str, bool | float] = field(default_factory=dict, hash=False)
    given_group: str | None = None
    side_warning: str | None = None
    retina_seen_mm2: float | None = None
    given_reason: str | None = None
    response: str | None = None
    child: str | None = None
    day: str | None = None
    chart: Chart | None = None
    since: Since | None = None
    # How its photos came together, so that it can be graded again.
    joining_notes: tuple[str, ...] = ()
    kin: str | None = None
    strays: tuple[str, ...] = ()

    @property
    def group_text(self) -> str:
        return "no group" if self.group is None else f"at least {self.group}" if self.at_least else self.group


@dataclass(frozen=True)
class Unread:
    path: str
    reason: str
    may_be_photo: bool = False


@dataclass(frozen=True)
class Results:
    photos: tuple[PhotoResult, ...]
    eyes: tuple[EyeResult, ...] = ()
    format: int = FORMAT
    command: str = "predict"
    version: str = ""
    models: str | None = None
    settings: dict[str, str | float | bool | None] = field(default_factory=dict)
    drawn: bool = False
    seen_in_training: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    passed_over: tuple[Unread, ...] = ()
    model_warnings: tuple[str, ...] = ()  # that a training made the models worse, or could not be measured

    @property
    def all_read(self) -> bool:
        return all(photo.status != "unreadable" for photo in self.photos)
