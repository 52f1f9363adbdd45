"""Which exams are one eye's, and giving them what the tracker found."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from rbkeras.clinical.track import track
from rbkeras.clinical.witness import Witness
from rbkeras.core.patient import Exam
from rbkeras.core.source import Side
from rbkeras.imaging.mosaic import Mosaic, overlap


class Dated(Protocol):
    """An exam, or its stored result."""

    @property
    def child(self) -> str | None: ...
    @property
    def side(self) -> Side | None: ...
    @property
    def day(self) -> str | None: ...


E = TypeVar("E", bound=Dated)
Regrade = Callable[[int, dict[str, str]], Exam]  # the exam of this index, graded again with these names for its tumors


def courses(exams: Iterable[E]) -> list[list[E]]:
    """The dated exams of each eye of each child, the earliest first.

    Where one day has the same side twice, they may be different children or eyes, and none of them is followed.
    """
    by_eye: dict[tuple[str, Side | None], list[E]] = defaultdict(list)
    for exam in exams:
        if exam.child and exam.day:
            by_eye[exam.child.casefold(), exam.side].append(exam)
    found = []
    for own in by_eye.values():
        days = [exam.day for exam in own]
        found.append(sorted((exam for exam in own if days.count(exam.day) == 1), key=lambda exam: exam.day or ""))
    return [own for own in found if own]


def followed(
    exams: Sequence[Exam], mosaics: Sequence[Sequence[Mosaic]], witness: Witness, repeatability: float, regrade: Regrade
) -> list[Exam]:
    """One eye's graded exams, with lasting names on their tumors and each with what has changed."""
    result = []
    for index, found in enumerate(track(exams, mosaics, witness, repeatability)):
        exam = regrade(index, found.names) if any(own != name for own, name in found.names.items()) else exams[index]
        photos = tuple(replace(photo, bearing=found.bearings.get(photo.name)) for photo in exam.photos)
        result.append(replace(exam, photos=photos, since=found.since))
    return result


def kept_names(edited: Exam, before: Exam, used: Iterable[str]) -> dict[str, str]:
    """The names that an exam's tumors had before an edit, until the tracker has looked again. `used` are the eye's."""
    earlier = {photo.name: photo.tumors for photo in before.photos}
    names: dict[str, str] = {}
    for photo in edited.gradable:
        for tumor in photo.tumors:
            for old in earlier.get(photo.name, ()):
                if old.name not in ("", *names.values()) and overlap(old.points, tumor.points) > 0.3:
                    names.setdefault(tumor.name, old.name)
    unnamed = dict.fromkeys(
        tumor.name for photo in edited.gradable for tumor in photo.tumors if tumor.name not in names
    )
    last = max((int(name[1:]) for name in used if name), default=0)
    return names | {name: f"T{number}" for number, name in enumerate(unnamed, last + 1)}
