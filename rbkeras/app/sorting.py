"""What an imported file's path and tags suggest of its child, date and side. A person confirms each."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from rbkeras.core.source import Side, Source
from rbkeras.io import dates
from rbkeras.io.paths import UUID, child_in, side_in
from rbkeras.io.photos import is_dicom
from rbkeras.io.words import side_named


@dataclass(frozen=True)
class Suggestion:
    sitting: tuple[object, ...]  # shared by the photos that seem to be of one child on one day
    patient: str
    date: str
    side: Side | None
    side_basis: str
    basis: str


def suggest(path: str, source: Source, children: Collection[str]) -> Suggestion:
    """`path` is the file's within what was dropped. `children` are those that the study already has."""
    tags, place = source.tags, PurePosixPath(path)
    named, patient = _child_in_tags(source, children), _child_in_path(place)
    in_path = next(filter(None, map(dates.day_in, reversed(place.parts))), None)
    date = tags.day if tags.day and (named or not in_path) else in_path
    sides = {side for _, side in tags.sides} | ({side_in(path)} - {None})
    side, side_basis = None, ""
    if len(sides) == 1:
        side, side_basis = sides.pop(), "DICOM tags" if tags.sides else "its name"
    elif sides:
        side_basis = "its name and tags disagree"
    session = found[0] if (found := UUID.search(re.sub(r"\.\d+$", "", place.stem))) else None
    folder = [part for part in place.parent.parts if not side_named(part)]
    sitting = (tags.patient, tags.study, date) if tags.patient or tags.study else (folder, patient, date, session)
    told = [
        f"the child from {'DICOM tags' if named else 'the file and folder names'}" if named or patient else "",
        f"the date from {'the names' if date == in_path else 'the camera'}" if date else "",
    ]
    return Suggestion(sitting, named or patient, date or "", side, side_basis, ", ".join(filter(None, told)))


def _child_in_tags(source: Source, children: Collection[str]) -> str:
    """A name is spelt in many ways, so a child of the same number comes first."""
    if not is_dicom(source.file) or not (source.tags.patient or source.tags.study):
        return ""
    from rbkeras.io.dicom_tags import read_child  # pydicom is slow to import

    name, number = read_child(source.file)
    same_number = (child for child in children if number and (child == number or child.endswith(f" ({number})")))
    return next(same_number, f"{name} ({number})" if name and number else name or number)


def _child_in_path(path: PurePosixPath) -> str:
    def named(part: str) -> str:
        child = child_in(part) or ""
        return "" if re.fullmatch(r"(visit|exam|eua|session|week|day)?[\s_-]*\d{0,3}", child, re.IGNORECASE) else child

    in_name = named(re.sub(r"[\s_.#(-]+\d{1,4}\)?$", "", dates.without_dates(path.stem).strip()))
    in_folder = next(filter(None, map(named, reversed(path.parent.parts))), "")
    return in_name if re.search(r"[^\W\d_]{2}", in_name) or not in_folder else in_folder
