"""Whose photos they are: a patient has eyes, an eye has exams, and an exam has photos."""

from dataclasses import dataclass, field
from typing import Literal

from rbkeras.core.lesion import Lesion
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
    loose_ends: tuple[str, ...] = ()  # what lies outside it, and may show its eye
    assessment: Assessment | None = None  # from grade_exam
    montage: str | None = None

    @property
    def sources(self) -> tuple[Source, ...]:
        return tuple(photo.source for photo in self.photos)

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
