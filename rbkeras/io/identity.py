"""Which photos show one eye at one exam, by what was written down. When in doubt, a photo stands alone.

Where the names leave it open, `io/regroup.py` lets the pictures decide.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from rbkeras.core.patient import Exam, Eye, Joined, Patient
from rbkeras.core.photo import Photo
from rbkeras.core.source import Side, Source, Tags
from rbkeras.io import columns, dates
from rbkeras.io.paths import child_in, series_of, side_in_path

MAX_EXAM = 60  # photos of one eye at one exam
_FOLDER = "/"  # stands for a photo's folder, among the names of columns


@dataclass(frozen=True)
class _Pool:
    """What joins a photo to others. A name of None asks for a neutral one."""

    key: Hashable
    name: str | None
    joined: Joined = "named"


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
    members: dict[Hashable, list[Source]] = defaultdict(list)
    pools: dict[Hashable, _Pool] = {}
    for source in sources:
        pool = _Pool(source, source.name) if _side_conflict(source) else _pool(source, eye_per_folder)
        # Whatever joins them, photos whose tags name different children or visits stay apart.
        tags = Tags() if source.row.confirmed else source.tags
        key: Hashable = (pool.key, tags.patient, tags.study, None if source.row.exam else tags.day)
        members[key].append(source)
        pools.setdefault(key, pool)
    exams: list[Exam] = []
    for key, pool in pools.items():
        name = pool.name or f"eye-{len(exams) + 1:03d}"
        exams += [replace(exam, joined=pool.joined) for exam in _by_side(name, members[key], eye_per_folder)]
    return with_children(with_unique_ids([part for exam in exams for part in _by_other_columns(exam)]))


def with_children(exams: Sequence[Exam]) -> list[Exam]:
    """A child is known by the manifest, by DICOM tags, or by a path that names both somebody and a side."""
    stand_ins: dict[str, str] = {}

    def child(exam: Exam) -> str | None:
        first = exam.sources[0]
        if exam.patient or first.row.manifest:
            return exam.patient
        if tagged := first.tags.patient or first.tags.study:
            return stand_ins.setdefault(tagged, f"dicom-child-{len(stand_ins) + 1:03d}")
        if exam.joined == "folder" and dates.days_in(first.name):
            return child_in(str(PurePosixPath(first.name).parent))
        return child_in(series_of(first).name) if side_in_path(first) and exam.joined != "open" else None

    return [
        replace(exam, child=child(exam), day=dates.day_in(exam.label or exam.sources[0].tags.day or ""))
        for exam in exams
    ]


def with_unique_ids(exams: Sequence[Exam], used: Container[str] = ()) -> list[Exam]:
    taken: dict[str, Exam] = {}
    for exam in exams:
        name, number = exam.id, 1
        while name in taken or name in used:
            number += 1
            name = f"{exam.id} ({number})"
        taken[name] = replace(exam, id=name)
    return list(taken.values())


def _exam(name: str, side: Side | None, sources: Sequence[Source], *notes: str) -> Exam:
    row = sources[0].row
    label = row.exam or " ".join(dates.days_in(sources[0].name)) or None
    return Exam(name, side, tuple(Photo(source) for source in sources), notes, row.patient, label)


def _sides(source: Source) -> dict[str, Side]:
    if source.row.confirmed and source.row.side:
        return {"the manifest": source.row.side}
    claims = {"the manifest": source.row.side, **dict(source.tags.sides), "the path": side_in_path(source)}
    return {who: side for who, side in claims.items() if side}


def _side_conflict(source: Source) -> str | None:
    claims = _sides(source)
    return " but ".join(f"{who} says {side}" for who, side in claims.items()) if len(set(claims.values())) > 1 else None


def _pool(source: Source, eye_per_folder: bool) -> _Pool:
    row, tags, folder = source.row, source.tags, PurePosixPath(source.name).parent
    side = next(iter(_sides(source).values()), None)
    if row.exam == "" or (row.patient and not (row.eye or side)):
        return _Pool(source, source.name)
    if row.patient:
        days = [day for day in dates.days_in(source.name) if day not in (row.exam or "") and not row.confirmed]
        parts = [row.eye or side, row.exam, *days]
        # Two manifests may number their patients alike.
        return _Pool((row.manifest, source.patient, *parts), "/".join(filter(None, [row.patient, *parts])))
    if tags.study and tags.sides:
        return _Pool(("tags", side), None)
    if eye_per_folder:
        key = ("folder", folder, row.exam, row.eye, dates.days_in(source.name))
        return _Pool(key, str(folder) if folder.name else source.file.parent.name, "folder")
    if side_in_path(source):
        series = series_of(source)
        name = source.file.parent.name if series.name == "." else series.name
        return _Pool(("path", series.name, row.exam, row.eye), name, "named" if series.names_a_child else "open")
    return _Pool(source, source.name)


def _by_side(name: str, sources: Sequence[Source], eye_per_folder: bool) -> list[Exam]:
    first = sources[0]
    if conflict := _side_conflict(first):
        return [_exam(name, None, sources, f"The side is in conflict: {conflict}. The photo was not joined to others.")]
    by_side: dict[Side | None, list[Source]] = defaultdict(list)
    for source in sources:
        by_side[next(iter(_sides(source).values()), None)].append(source)
    sides = [side for side in by_side if side]
    side = sides[0] if sides else None
    if len(sources) > MAX_EXAM and not (first.row.patient or first.tags.study or eye_per_folder):
        note = f"Over {MAX_EXAM} photos share this path, too many for one exam, so each stands alone."
        return [_exam(source.name, side, [source], note) for source in sources]
    if len(by_side) == 1 or (len(sides) == 1 and first.row.eye):  # a manifest's eye needs its side only once
        return [_exam(name, side, sources)]
    note = (
        f"Photos listed as one eye differ in side ({', '.join(s or 'unmarked' for s in by_side)}) and were kept apart."
    )
    unmarked = [_exam(source.name, None, [source], note) for source in by_side.get(None, [])]
    return [
        replace(exam, kin=name) for exam in (*(_exam(f"{name}/{s}", s, by_side[s], note) for s in sides), *unmarked)
    ]


def _by_other_columns(exam: Exam) -> Iterator[Exam]:
    """A manifest's rows stay apart where a folder, or a column that we do not know, may tell their visits apart."""
    rows = [source.row for source in exam.sources]
    exam_is_given = rows[0].exam is not None

    def value(source: Source, column: str) -> str:
        if column == _FOLDER:
            return dates.without_dates(str(PurePosixPath(source.name).parent)).strip()
        return dates.normalised(source.row.cells.get(column, "")).casefold()

    def may_tell_apart(column: str) -> bool:
        values = {value(source, column) for source in exam.sources} - {""}
        dated = column != _FOLDER and all(dates.readings(text) for text in values)
        unsettled = not exam_is_given and not columns.is_per_photo(column)
        return len(values) > 1 and (columns.tells_identity(column) or dated or unsettled)

    unknown = [column for column in rows[0].cells if column not in columns.KNOWN]
    if rows[0].patient:
        unknown.append(_FOLDER)
    if not (differing := list(filter(may_tell_apart, unknown)) if len(rows) > 1 and not rows[0].confirmed else []):
        yield exam
        return
    parts: dict[tuple[str, ...], list[Photo]] = defaultdict(list)
    for photo in exam.photos:
        parts[tuple(value(photo.source, column) for column in differing)].append(photo)
    what = " and ".join("their folder" if column == _FOLDER else f"the column {column!r}" for column in differing)
    note = f"Rows of this eye differ in {what}, which may tell visits or children apart, so they were kept apart."
    for values, photos in parts.items():
        label = " ".join(filter(None, (exam.label, *values)))
        # Where the difference is plainly one of visits, each part is an exam in its own right.
        plain = all(
            columns.tells_identity(c if c != _FOLDER else columns.column_names([v])[0].rstrip("0123456789"))
            for c, v in zip(differing, values, strict=True)
        )
        yield replace(
            exam,
            id="/".join([exam.id, *filter(None, values)]),
            photos=tuple(photos),
            notes=(*exam.notes, note),
            label=label,
            kin=None if plain else exam.id,
        )
