"""What has changed in an eye since its last exam, and where in the eye each thing lies."""

from dataclasses import dataclass
from typing import Literal

from rbkeras.core.source import Side

Change = Literal["new", "grown", "stable", "shrunk", "gone", "not in view", "cannot tell"]
URGENT_FIRST: tuple[Change, ...] = ("new", "grown", "cannot tell", "not in view", "stable", "shrunk", "gone")


@dataclass(frozen=True)
class Sized:
    """A tumor at one exam, as that exam's own tables and pictures give it."""

    photo: str
    diameter_mm: float
    area_mm2: float
    cut_by_field: bool
    name: str = ""
    diameter_error_mm: float | None = None


@dataclass(frozen=True)
class TumorChange:
    """The changes are shares of the earlier size. They are measured between the aligned pictures, with no ruler."""

    change: Change
    text: str
    before: Sized | None
    after: Sized | None
    diameter_change: float | None = None
    looks_alike: bool | None = None
    name: str = ""  # the one that it keeps from exam to exam
    side: Side | None = None
    area_change: float | None = None
    clock_hour: int | None = None  # on its own edge, where it has grown there
    unchanged_in_view: bool = False  # it cannot be told only because part of it lies outside a photo

    @property
    def words(self) -> str:
        return "unchanged where in view" if self.unchanged_in_view else self.change


@dataclass(frozen=True)
class OtherChange:
    """Of seeds, clouds, blood or scars."""

    label: str
    change: Literal["new", "more", "same", "less", "gone", "cannot tell"]
    text: str


@dataclass(frozen=True)
class Since:
    """An eye beside its last exam."""

    eye: str  # that exam's id
    exam: str | None
    aligned: bool
    text: str
    worsened: bool = False
    tumors: tuple[TumorChange, ...] = ()
    others: tuple[OtherChange, ...] = ()
    photos: tuple[str, str] | None = None  # an earlier and a later one that show the change best
    by_hand: bool = False  # a person's three points align them


@dataclass(frozen=True)
class Bearing:
    """Turns a photo's view, on the globe, into a frame that all photos of its `group` share, over all exams."""

    group: int
    matrix: tuple[float, ...]  # row by row


@dataclass(frozen=True)
class Pins:
    """Three places that a person has matched in a photo and in an earlier one. Each is in its photo's pixels."""

    earlier: str  # the digest of that photo's pixels
    there: tuple[float, ...]  # x, y, x, y, x, y
    here: tuple[float, ...]


@dataclass(frozen=True)
class Charted:
    """In mm along the retina from the fovea, x right and y down, as the photos show it. DD is disc diameters."""

    label: str
    name: str
    outline: tuple[float, ...]
    clock_hour: int
    from_fovea_dd: float
    size_dd: float
    sure: bool = True


@dataclass(frozen=True)
class Chart:
    seen: tuple[tuple[float, ...], ...]  # the outline of each photo
    marks: tuple[Charted, ...]
    unplaced: tuple[str, ...] = ()  # lesions in photos that register to none with a disc or a fovea
