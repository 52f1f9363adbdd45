"""Whose photos they are: a patient has eyes, an eye has exams, and an exam has photos."""

from dataclasses import dataclass, field
from typing import Literal

from rbkeras.core.course import Chart, Since
from rbkeras.core.lesion import Lesion, Mark
from rbkeras.core.photo import Finding, Grade, Photo
from rbkeras.core.source import Side, Source

Triage = Literal["refer", "retake", "clear"]
# How an exam's photos came together: by names that settle it, by names that leave it open, or by sharing a folder.
Joined = Literal["named", "open", "folder"]


@dataclass(frozen=True)
class Sighting:
    """One tumor however often it was seen, as the photo that sizes it best shows it."""

    lesion: Lesion
    photo: str
    seen_in: tuple[str, ...]
    mark: Mark | None = None


@dataclass(frozen=True)
class Assessment:
    """What an exam comes to."""

    finding: Finding | None
    triage: Triage
    grade: Grade
    schemes: tuple[Grade, ...] = ()
    tumors: tuple[Sighting, ...] = ()
    tumor_count: int | None = None  # lower than the number listed where two of them may be one
    retake: tuple[str, ...] = ()
    given: dict[str, float | bool] = field(default_factory=dict)
    given_group: str | None = None
    side_warning: str | None = None
    retina_seen_mm2: float | None = None
    not_assessed: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    chart: Chart | None = None


@dataclass(frozen=True)
class Exam:
    """One eye on one day. Results call this an eye, and it is what gets a group."""

    id: str
    side: Side | None
    photos: tuple[Photo, ...]
    notes: tuple[str, ...] = ()
    patient: str | None = None
    label: str | None = None  # the visit's date or name
    joined: Joined = "named"
    kin: str | None = None  # shared by exams that were kept apart, and may yet be one eye
    troubled_kin: tuple[str, ...] = ()  # those of them that are not clear
    strays: tuple[str, ...] = ()  # files beside its photos that were not read, and may show its eye
    child: str | None = None  # shared by the exams that are known to be one child's
    day: str | None = None  # as 2026-01-25
    assessment: Assessment | None = None  # from grade_exam
    since: Since | None = None  # from the tracker
    montage: str | None = None

    @property
    def sources(self) -> tuple[Source, ...]:
        return tuple(photo.source for photo in self.photos)

    @property
    def loose_ends(self) -> tuple[str, ...]:
        """What lies outside it and yet may show its eye, which forbids calling that eye clear."""
        return (
            *(f"{name} may be the same eye, and is not clear" for name in self.troubled_kin),
            *(f"{name} was not read, and may be a photo of this eye" for name in self.strays),
        )

    @property
    def gradable(self) -> list[Photo]:
        return [photo for photo in self.photos if photo.frame]


@dataclass(frozen=True)
class Eye:
    side: Side | None
    exams: tuple[Exam, ...]


@dataclass(frozen=True)
class Patient:
    """An exam that names no patient is a patient of its own, since two photos are never guessed to show one child."""

    id: str
    eyes: tuple[Eye, ...]
