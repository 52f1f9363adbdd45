"""Which photos show one eye at one exam. When in doubt, a photo stands alone."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from rbkeras.core.patient import Exam, Eye, Patient
from rbkeras.core.photo import Photo
from rbkeras.core.source import Side, Source
from rbkeras.io.words import SIDE_WORDS

MAX_EXAM = 60  # photos of one eye at one exam
_PHOTO_WORDS = {"img", "image", "photo", "pic", "picture", "frame", "dsc", "shot", "capture"}
_WORD = re.compile(r"[^\W\d_]+")
_COUNTER = re.compile(r"(.*?)([\s_.#(-]*)(\d{1,5})\)?", re.DOTALL)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$", re.IGNORECASE)
_DATE = re.compile(r"(?<!\d)(?:(?:19|20)\d\d[-_./]?[01]\d[-_./]?[0-3]\d|[0-3]\d[-_.][0-3]\d[-_.](?:19|20)\d\d)(?!\d)")


def find_patients(sources: Sequence[Source], eye_per_folder: bool = False) -> list[Patient]:
    """Exams belong to one patient only where a manifest or DICOM tags say so."""
    patients: dict[str, dict[Hashable, list[Exam]]] = defaultdict(lambda: defaultdict(list))
    for exam in find_exams(sources, eye_per_folder):
        first = exam.sources[0]
        patients[first.patient or exam.id][first.row.eye or exam.side or exam.id].append(exam)
    return [
        Patient(name, tuple(Eye(exams[0].side, tuple(exams)) for exams in eyes.values()))
        for name, eyes in patients.items()
    ]


def find_exams(sources: Sequence[Source], eye_per_folder: bool = False) -> list[Exam]:
    """Their photos are not read yet."""
    pools: dict[Hashable, list[Source]] = defaultdict(list)
    names: dict[Hashable, str | None] = {}
    notes: dict[Source, str] = {}
    for source in sources:
        claims = _sides(source)
        if len(set(claims.values())) > 1:
            said = " but ".join(f"{who} says {side}" for who, side in claims.items())
            notes[source] = f"The side is in conflict: {said}. The photo was not joined to others."
        key, name = (source, source.name) if source in notes else _key(source, eye_per_folder)
        # Whatever joins them, photos whose tags name different children or visits stay apart.
        key = (key, source.tags.patient, source.tags.study)
        pools[key].append(source)
        names.setdefault(key, name)

    exams: list[Exam] = []
    for key, members in pools.items():
        by_side: dict[Side | None, list[Source]] = defaultdict(list)
        for source in members:
            by_side[None if source in notes else next(iter(_sides(source).values()), None)].append(source)
        sides = [side for side in by_side if side]
        name = names[key] or f"eye-{len(exams) + 1:03d}"
        if members[0] in notes:
            exams.append(_exam(name, None, tuple(members), (notes[members[0]],)))
        elif len(members) > MAX_EXAM and not members[0].row.patient and not (members[0].tags.study or eye_per_folder):
            note = f"Over {MAX_EXAM} photos share this path, too many for one exam, so each stands alone."
            exams += [_exam(source.name, sides[0] if sides else None, (source,), (note,)) for source in members]
        elif len(by_side) == 1 or (len(sides) == 1 and members[0].row.eye):  # a manifest's eye needs its side only once
            exams.append(_exam(name, sides[0] if sides else None, tuple(members)))
        else:
            named = ", ".join(side or "unmarked" for side in by_side)
            note = f"Photos listed as one eye differ in side ({named}) and were kept apart."
            exams += [_exam(f"{name}/{side}", side, tuple(by_side[side]), (note,)) for side in sides]
            exams += [_exam(source.name, None, (source,), (note,)) for source in by_side.get(None, [])]
    return _with_unique_ids(exams)


def _exam(name: str, side: Side | None, sources: Sequence[Source], notes: tuple[str, ...] = ()) -> Exam:
    return Exam(name, side, tuple(Photo(source) for source in sources), notes)


def _sides(source: Source) -> dict[str, Side]:
    claims = {"the manifest": source.row.side, "the DICOM tag": source.tags.side, "the path": _side_in_path(source)}
    return {who: side for who, side in claims.items() if side}


def _side_in_path(source: Source) -> Side | None:
    """The name's, or that of the folder which was named as the input."""
    words = _WORD.findall(source.name if "/" in source.name else f"{source.file.parent.name}/{source.name}")
    sides = {SIDE_WORDS[word.casefold()] for word in words if word.casefold() in SIDE_WORDS}
    return sides.pop() if len(sides) == 1 else None


def _key(source: Source, eye_per_folder: bool) -> tuple[Hashable, str | None]:
    """What joins a photo to others, and the eye's id; None asks for a neutral one."""
    row, tags, path = source.row, source.tags, PurePosixPath(source.name)
    alone = (source, source.name)
    if row.exam == "":
        return alone
    if row.patient:
        eye = row.eye or next(iter(_sides(source).values()), None)
        dates = () if row.exam else tuple(_DATE.findall(source.name))
        parts = [row.patient, eye, row.exam, *dates]
        # Two manifests may number their patients alike.
        return (("manifest", row.manifest, *parts), "/".join(filter(None, parts))) if eye else alone
    if tags.patient and tags.study and tags.side:
        return ("tags", tags.side), None
    if eye_per_folder:
        folder = str(path.parent) if path.parent.name else source.file.parent.name
        return ("folder", path.parent, row.exam, row.eye), folder
    if _side_in_path(source):
        stem = _without_counter(PurePosixPath(re.sub(r"#\d+$", "", path.name)).stem)
        name = (path.parent / stem).as_posix()
        return ("path", name, row.exam, row.eye), source.file.parent.name if name == "." else name
    return alone


def _without_counter(stem: str) -> str:
    """A number is a photo's counter only where it cannot be a child's, a visit's or a year."""
    match = _COUNTER.fullmatch(stem)
    if not match:
        return stem
    head, joint, digits = match.groups()
    last = re.split(r"[\W\d_]+", head)[-1].casefold()
    short = (
        len(digits) <= 2 or (digits[0] == "0" and bool(head)) or (len(digits) == 3 and (bool(head) or digits[0] == "0"))
    )
    counts = last in _PHOTO_WORDS or (
        short and (not head or last in SIDE_WORDS or "(" in joint or bool(_UUID.search(head)))
    )
    return head if counts else stem


def _with_unique_ids(exams: Sequence[Exam]) -> list[Exam]:
    taken: dict[str, Exam] = {}
    for exam in exams:
        name, number = exam.id, 1
        while name in taken:
            number += 1
            name = f"{exam.id} ({number})"
        taken[name] = replace(exam, id=name)
    return list(taken.values())
