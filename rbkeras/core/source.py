"""A photo before it is decoded: where it is, and what is known about its eye."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Side = Literal["right", "left"]
GROUPS = ("normal", "A", "B", "C", "D", "E")
RESPONSES = (  # RB-RECIST's
    "complete response",
    "partial response",
    "stable disease",
    "progressive disease",
)


def only_side(sides: Iterable[Side | None]) -> Side | None:
    """None where no side is known, or both are."""
    known = set(sides) - {None}
    return known.pop() if len(known) == 1 else None


@dataclass(frozen=True)
class Clinical:
    """What an examination shows and a photo cannot. None means not assessed."""

    thickness_mm: float | None = None
    fluid_mm: float | None = None
    detachment_quadrants: float | None = None
    pressure_mmhg: float | None = None
    over_half_globe: bool | None = None
    neovascular_glaucoma: bool | None = None
    massive_hemorrhage: bool | None = None
    hyphema: bool | None = None
    anterior_invasion: bool | None = None
    touches_lens: bool | None = None
    diffuse_infiltration: bool | None = None
    phthisis: bool | None = None
    orbital_cellulitis: bool | None = None


@dataclass(frozen=True)
class Row:
    """A manifest's line. An empty cell is None, but `exam` is "" there and None without its column."""

    patient: str | None = None
    eye: str | None = None
    side: Side | None = None
    exam: str | None = None
    fold: str | None = None
    group: str | None = None
    group_reason: str | None = None
    response: str | None = None
    finding: str | None = None  # none, scar, other or ungradable: a label for the whole photo
    tumor: bool | None = None
    blood: bool | None = None
    mm_per_px: float | None = None
    axial_length_mm: float | None = None
    clinical: Clinical = Clinical()
    confirmed: bool = False  # a person has checked child, side and exam, so they outrank the path and the tags
    manifest: Path | None = None
    digest: str | None = None  # of a row of the output folder's own manifest
    cells: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def is_tumor_free(self) -> bool:
        return self.group == "normal" or self.tumor is False or self.finding in ("none", "scar", "other")


@dataclass(frozen=True)
class Tags:
    """From a DICOM or EXIF header. `patient` and `study` are digests, and are never written out."""

    patient: str | None = None
    study: str | None = None
    sides: tuple[tuple[str, Side], ...] = ()  # each tag that names one, and what it says
    mm_per_px: float | None = None
    stretch: float = 1.0  # a pixel's height over its width
    axial_length_mm: float | None = None
    day: str | None = None


@dataclass(frozen=True)
class Source:
    """One photo: a file, or one frame of it."""

    file: Path
    name: str
    frame: int = 0
    row: Row = Row()
    tags: Tags = Tags()

    @property
    def patient(self) -> str | None:
        """For telling patients apart only: a manifest's id in any case, or the digest of a DICOM's."""
        return self.row.patient.casefold() if self.row.patient else self.tags.patient


@dataclass(frozen=True)
class PassedOver:
    """A file or folder among the inputs that was not read as a photo."""

    file: Path
    name: str
    reason: str
    may_be_photo: bool
