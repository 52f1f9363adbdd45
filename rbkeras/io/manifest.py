"""Manifest CSVs, as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path, PurePosixPath
from typing import Any

import charset_normalizer

from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.source import GROUPS, Clinical, Row, Side, Source
from rbkeras.io.files import read_limited
from rbkeras.io.words import SIDES, finding_named, plain

SUFFIXES = {".csv", ".tsv"}
MAX_ROWS = 200_000

_SYNONYMS = {
    "path": ("file", "filename", "file_name", "file_path", "image", "image_path", "photo", "photo_path"),
    "patient": ("patient_id", "patientid", "child", "mrn"),
    "eye": ("eye_id",),
    "side": ("laterality",),
    "exam": ("exam_id", "visit", "visit_id", "exam_date", "visit_date", "date"),
    "group": ("icrb", "icrb_group"),
    "thickness_mm": ("thickness",),
    "fluid_mm": ("fluid",),
    "pressure_mmhg": ("pressure", "iop", "iop_mmhg"),
    "axial_length_mm": ("axial_length",),
    "mm_per_px": ("scale", "mm_per_pixel"),
    "massive_hemorrhage": ("massive_haemorrhage",),
    "hyphema": ("hyphaema",),
}
_COLUMNS = {word: column for column, words in _SYNONYMS.items() for word in words}
_BLANKS = {"", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "#n/a", "nan", "null", "unknown"}
_RANGES = {
    "mm_per_px": (0.0005, 0.5),
    "axial_length_mm": (12.0, 35.0),
    "thickness_mm": (0.0, 30.0),
    "fluid_mm": (0.0, 40.0),
    "detachment_quadrants": (0.0, 4.0),
    "pressure_mmhg": (0.0, 90.0),
}


def read_manifest(file: Path) -> list[Source]:
    header, lines = _table(file)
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
    if not sources:
        raise RbkerasError(f"{file}: the manifest lists no photo.")
    return list(sources.values())


def _table(file: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header is the first row that names a path column, under whichever delimiter shows one."""
    text = charset_normalizer.from_bytes(
        read_limited(file), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if text is None:
        raise RbkerasError(f"{file}: this is not text. Save the manifest as 'CSV UTF-8'.")
    for delimiter in ",;\t|":
        lines = _lines(file, str(text), delimiter)
        for _, (_, line) in zip(range(30), lines, strict=False):
            header = _header(line)
            if "path" in header:
                twice = {name for name in header if name and header.count(name) > 1}
                raise_all(f"{file}: two columns mean the same; remove one.", sorted(twice))
                return header, [(number, cells) for number, cells in lines if cells != line]
    raise RbkerasError(f"{file}: no column is named 'path'. A manifest needs one, with a photo's file in each row.")


def _header(line: list[str]) -> list[str]:
    names = [plain(cell) for cell in line]
    return [name if _COLUMNS.get(name) in names else _COLUMNS.get(name, name) for name in names]


def _lines(file: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for number, line in enumerate(reader, 1):
            if number > MAX_ROWS:
                raise RbkerasError(f"{file}: the manifest is over the limit of {MAX_ROWS:,} rows.")
            if any(cells := [cell.strip() for cell in line]):
                yield number, cells
    except csv.Error as error:
        raise RbkerasError(f"{file}: row {reader.line_num}: {error}.") from error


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
    if eye and (eye_side := _side_named(eye)):
        if side not in (None, eye_side):
            raise ValueError(f"eye is {eye!r} but side is {cells['side']!r}")
        eye, side = None, eye_side
    clinical = {f.name: value(f.name, _number if f.name in _RANGES else _yes) for f in fields(Clinical)}
    return Row(
        patient=value("patient"),
        eye=eye,
        side=side,
        exam=(value("exam") or "") if "exam" in cells else None,
        fold=value("fold", lambda _, text: re.sub(r"[.,]0+$", "", text)),
        group=value("group", _group),
        finding=finding_named(cells.get("finding", "")),
        blood=value("blood", _yes),
        mm_per_px=value("mm_per_px", _number),
        axial_length_mm=value("axial_length_mm", _number),
        clinical=Clinical(**clinical),
        manifest=manifest,
        cells={column: text for column, text in cells.items() if column and column != "path"},
    )


def _side_named(text: str) -> Side | None:
    return SIDES.get(plain(text).removesuffix("_eye").replace("_", ""))


def _side(column: str, text: str) -> Side:
    side = _side_named(text)
    if side is None:
        raise ValueError(f"{column} is {text!r}; write right, left, OD or OS")
    return side


def _group(column: str, text: str) -> str:
    word = plain(text).removeprefix("group").strip("_")
    group = "normal" if word in ("normal", "healthy", "none") else word.upper()
    if group not in GROUPS:
        raise ValueError(f"{column} is {text!r}; write normal or A to E")
    return group


def _yes(column: str, text: str) -> bool:
    word = plain(text)
    if word in ("yes", "y", "true", "1", "1_0", "present"):
        return True
    if word in ("no", "n", "false", "0", "0_0", "absent", "none"):
        return False
    raise ValueError(f"{column} is {text!r}; write yes or no")


def _number(column: str, text: str) -> float:
    low, high = _RANGES[column]
    digits = re.fullmatch(
        r"(\+?\d*[.,]?\d+(?:e[-+]?\d+)?) ?(?:mm|mmhg)?", unicodedata.normalize("NFKC", text).casefold()
    )
    number = float(digits[1].replace(",", ".")) if digits else None
    if number is None or not low <= number <= high:
        raise ValueError(f"{column} is {text!r}; write a number from {low:g} to {high:g}")
    return number
