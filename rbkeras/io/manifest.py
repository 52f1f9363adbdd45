"""Manifests, as spreadsheets save them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path, PurePosixPath
from typing import Any

from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.source import GROUPS, RESPONSES, Clinical, Row, Side, Source
from rbkeras.io import dates
from rbkeras.io.columns import KNOWN, column_names
from rbkeras.io.table import Line, read_table
from rbkeras.io.words import finding_named, plain, side_named

_BLANKS = {"", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "#n/a", "nan", "null", "unknown"}
_YES = ("yes", "y", "true", "1", "1_0", "present")
_RANGES = {
    "mm_per_px": (0.0005, 0.5),
    "axial_length_mm": (12.0, 35.0),
    "thickness_mm": (0.0, 30.0),
    "fluid_mm": (0.0, 40.0),
    "detachment_quadrants": (0.0, 4.0),
    "pressure_mmhg": (0.0, 90.0),
}


def read_manifest(file: Path, notes: list[str] | None = None, may_be_empty: bool = False) -> list[Source]:
    """`notes` gets what the user should know of how it was read."""
    notes = [] if notes is None else notes
    table = read_table(file, lambda cells: "path" in column_names(cells))
    if table is None:
        raise RbkerasError(f"{file}: no column is named 'path'. A manifest needs one, with a photo's file in each row.")
    headings, lines = table
    header = column_names(headings)
    twice = {name for name in header if name and header.count(name) > 1}
    raise_all(f"{file}: two columns mean the same; remove one.", sorted(twice))
    if ignored := [heading for heading, name in zip(headings, header, strict=True) if name and name not in KNOWN]:
        notes.append(f"These columns of the manifest are unknown, and enter no rule: {', '.join(ignored)}.")
    _settle_dates(lines, [index for index, name in enumerate(header) if name in ("exam", "date")])

    sources: dict[str, Source] = {}
    problems = []
    for number, line in lines:
        try:
            source = _source(file, header, line)
            if sources.setdefault(source.name, source) != source:
                raise ValueError(f"{source.name} is listed above with other values")
        except ValueError as error:
            problems.append(f"row {number}: {error}")
    raise_all(f"{file}: mend these rows.", problems)
    if not (sources or may_be_empty):
        raise RbkerasError(f"{file}: the manifest lists no photo.")
    notes += _check_dates(file, [source.row for source in sources.values()])
    return list(sources.values())


def _settle_dates(lines: Sequence[Line], columns: Sequence[int]) -> None:
    """Gives each day one spelling. 05/01/2026 is read as its column's other dates show."""
    for column in columns:
        rows = [cells for _, cells in lines if column < len(cells)]
        texts = {cells[column] for cells in rows}
        day_first = dates.shared_order(texts)
        spelt = {text: dates.normalised(text, day_first) for text in texts}
        for cells in rows:
            cells[column] = spelt[cells[column]]


def _check_dates(file: Path, rows: Sequence[Row]) -> list[str]:
    """A day that can be read in two ways stops the run only where it decides which photos are one exam."""
    exams: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        exams[(row.patient or "").casefold()].add(row.exam or "")
    doubtful = [(exam, own) for own in exams.values() for exam in sorted(own) if dates.is_ambiguous(exam)]
    for exam, own in doubtful:
        days = sorted({day.isoformat() for day in dates.readings(exam).values()})
        if any(day in other for day in days for other in own):
            raise RbkerasError(
                f"{file}: {exam} could be {' or '.join(days)}, one of which is also listed. Write it as one of those."
            )
    return (
        ["Some dates in the manifest could be day first or month first. They are kept as written."] if doubtful else []
    )


def _source(file: Path, header: list[str], line: list[str]) -> Source:
    if any(line[len(header) :]):
        raise ValueError("it has more cells than the header; put quotes around a value that holds the delimiter")
    cells = dict(zip(header, line + [""] * len(header), strict=False))
    if not cells["path"] or re.search(r"[\0\r\n]", cells["path"]):
        raise ValueError("the path is empty or runs over several lines")
    name = PurePosixPath(cells["path"].replace("\\", "/")).as_posix()
    return Source(file.parent / name, name, row=parse_row(cells, file))


def parse_row(cells: dict[str, str], manifest: Path | None = None) -> Row:
    def value(column: str, parse: Callable[[str, str], Any] = lambda _, text: text) -> Any:
        text = cells.get(column, "")
        return None if text.casefold() in _BLANKS else parse(column, text)

    eye, side = value("eye"), value("side", _side)
    if eye and (eye_side := side_named(eye)):
        if side not in (None, eye_side):
            raise ValueError(f"eye is {eye!r} but side is {cells['side']!r}")
        eye, side = None, eye_side
    clinical = {f.name: value(f.name, number_in if f.name in _RANGES else _yes) for f in fields(Clinical)}
    return Row(
        patient=value("patient"),
        eye=eye,
        side=side,
        exam=" ".join(dict.fromkeys(filter(None, (value("exam"), value("date")))))
        if cells.keys() & {"exam", "date"}
        else None,
        fold=value("fold", lambda _, text: re.sub(r"[.,]0+$", "", text)),
        group=value("group", _group),
        group_reason=value("group_reason"),
        response=value("response", _response),
        finding=finding_named(cells.get("finding", "")),
        tumor=False if plain(cells.get("tumor", "")) in ("no", "none", "false", "0") else None,
        blood=value("blood", _yes),
        mm_per_px=value("mm_per_px", number_in),
        axial_length_mm=value("axial_length_mm", number_in),
        clinical=Clinical(**clinical),
        confirmed=plain(cells.get("confirmed", "")) in _YES,
        manifest=manifest,
        cells={column: text for column, text in cells.items() if column and column != "path"},
    )


def _side(column: str, text: str) -> Side:
    side = side_named(text)
    if side is None:
        raise ValueError(f"{column} is {text!r}; write right, left, OD or OS")
    return side


def _group(column: str, text: str) -> str:
    word = plain(text).removeprefix("group").strip("_")
    group = "normal" if word in ("normal", "healthy", "none") else word.upper()
    if group not in GROUPS:
        raise ValueError(f"{column} is {text!r}; write normal or A to E")
    return group


def _response(_column: str, text: str) -> str:
    """RB-RECIST's four by their initials too. A cohort may have words of its own, which are kept."""
    initials = {"".join(word[0] for word in response.split()): response for response in RESPONSES}
    return initials.get(text.casefold()) or (text.casefold() if text.casefold() in RESPONSES else text)


def _yes(column: str, text: str) -> bool:
    word = plain(text)
    if word in _YES:
        return True
    if word in ("no", "n", "false", "0", "0_0", "absent", "none"):
        return False
    raise ValueError(f"{column} is {text!r}; write yes or no")


def number_in(column: str, text: str) -> float:
    low, high = _RANGES[column]
    digits = re.fullmatch(
        r"(\+?\d*[.,]?\d+(?:e[-+]?\d+)?) ?(?:mm|mmhg)?", unicodedata.normalize("NFKC", text).casefold()
    )
    number = float(digits[1].replace(",", ".")) if digits else None
    if number is None or not low <= number <= high:
        raise ValueError(f"{column} is {text!r}; write a number from {low:g} to {high:g}")
    return number
