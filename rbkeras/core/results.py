"""What rbkeras reports. results.json is these types, field for field; docs/output.md explains each."""

from dataclasses import dataclass, field
from typing import Literal

from rbkeras.core.findings import Box, Findings, Point, SeedKind
from rbkeras.core.geometry import Circle
from rbkeras.core.source import Side

FORMAT = 1
Status = Literal["ok", "ungradable", "unreadable"]
Finding = Literal["tumor", "suspicious", "scar", "none"]
FINDINGS: tuple[Finding, ...] = ("none", "scar", "suspicious", "tumor")  # least urgent first


@dataclass(frozen=True)
class Scale:
    mm_per_px: float
    source: Literal["user", "disc", "other-photo", "field"]
    uncertainty: float  # as a share of any length
    basis: str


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


@dataclass(frozen=True)
class Seed:
    x: float
    y: float
    to_tumor_mm: float | None
    to_tumor_error_mm: float | None
    kind: SeedKind
    score: float
    sure: bool


@dataclass(frozen=True)
class Cloud:
    area_mm2: float
    reach_mm: float | None  # from its farthest point to the nearest tumor


@dataclass(frozen=True)
class Measurements:
    scale: Scale
    tumors: tuple[Tumor, ...] = ()
    seeds: tuple[Seed, ...] = ()
    clouds: tuple[Cloud, ...] = ()
    tumor_share: float = 0.0  # of the retina in view
    hemorrhage_mm2: float = 0.0
    largest_bleed_mm2: float = 0.0
    fovea_estimate: Point | None = None


@dataclass(frozen=True)
class Grade:
    scheme: str
    group: str | None
    rule: str
    photo: str | None = None
    could_be: tuple[str, ...] = ()
    at_least: bool = False  # something that the photos lack could raise it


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
    findings: Findings | None = None


@dataclass(frozen=True)
class EyeTumor:
    """One tumor however often it was seen, measured in `photo`."""

    photo: str
    seen_in: tuple[str, ...]
    size: Tumor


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

    @property
    def group_text(self) -> str:
        return "no group" if self.group is None else f"at least {self.group}" if self.at_least else self.group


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

    @property
    def all_read(self) -> bool:
        return all(photo.status != "unreadable" for photo in self.photos)
