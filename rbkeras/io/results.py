"""results.json and the two CSVs."""

import csv
import io
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from rbkeras.core.errors import RbkerasError
from rbkeras.io.files import read_versioned, write_bytes, write_json
from rbkeras.io.schema import FORMAT, EyeResult, PhotoResult, Results

T = TypeVar("T")
BRIEF_FIELDS = ("path", "status", "reason", "masks")  # all that segment and label say of a photo


def to_plain(value: Any) -> Any:
    """As dataclasses.asdict, without its copying of every number in an outline."""
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple | list) and value and is_dataclass(value[0]):
        return [to_plain(item) for item in value]
    return value


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter  # slow to import, and a first run reads nothing back

    return TypeAdapter(kind)


def from_plain(kind: type[T], value: Any) -> T:
    return _adapter(cast(Hashable, kind)).validate_python(value)


def write_results(results: Results, folder: Path) -> None:
    content = to_plain(results)
    if results.command != "predict":
        content["photos"] = [{name: photo[name] for name in BRIEF_FIELDS} for photo in content["photos"]]
    write_json(folder / "results.json", {"format": FORMAT} | content, indent=None)


def results_file(path: Path) -> Path:
    return path / "results.json" if path.is_dir() else path


def load_results(path: str | Path) -> Results:
    """Read the results of predict, segment or label, from their folder or their results.json."""
    file = results_file(Path(path))
    if not file.is_file():
        raise RbkerasError(f"{path} holds no results.json. Name the output folder of a run that finished.")
    content = read_versioned(file, "results", FORMAT, limit=None)
    try:
        return from_plain(Results, content)
    except ValueError as error:
        raise RbkerasError(f"{file} is damaged: {error}") from error


def write_tables(results: Results, folder: Path, features: Sequence[str]) -> None:
    eye_of = {path: eye.id for eye in results.eyes for path in eye.photos}
    write_csv(folder / "photos.csv", [_photo_row(photo, eye_of[photo.path], features) for photo in results.photos])
    write_csv(folder / "eyes.csv", [_eye_row(eye) for eye in results.eyes])


def _photo_row(photo: PhotoResult, eye: str, features: Sequence[str]) -> dict[str, Any]:
    row = {"path": photo.path, "eye": eye} | {
        name: getattr(photo, name) for name in ("status", "reason", "finding", "group", "could_be", "rule", "corrected")
    }
    scale = photo.scale
    row |= {
        "mm_per_px": scale and scale.mm_per_px,
        "scale_source": scale and scale.source,
        "length_uncertainty": scale and scale.uncertainty,
    }
    return row | {name: photo.features.get(name) for name in features}


def _eye_row(eye: EyeResult) -> dict[str, Any]:
    names = (
        "id",
        "side",
        "finding",
        "group",
        "at_least",
        "could_be",
        "scheme",
        "rule",
        "deciding_photo",
        "tumor_count",
        "count_is_lower_bound",
    )
    largest = max((tumor.size for tumor in eye.tumors), key=lambda size: size.diameter_mm, default=None)
    groups = [grade.group for grade in eye.schemes] or [None] * 3
    return (
        {name: getattr(eye, name) for name in names}
        | dict(zip(("icrb", "iirc", "ajcc"), groups, strict=True))
        | {
            "largest_diameter_mm": largest and largest.diameter_mm,
            "diameter_error_mm": largest and largest.diameter_error_mm,
        }
        | {name: getattr(eye, name) for name in ("not_assessed", "photos", "notes")}
    )


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    for number, row in enumerate(rows):
        writer.writerows([row.keys()] * (number == 0) + [[_cell(value) for value in row.values()]])
    # Without the byte order mark, Excel garbles names that are not ASCII.
    write_bytes(path, text.getvalue().encode("utf-8-sig", errors="backslashreplace"))


def _cell(value: Any) -> Any:
    """An apostrophe stops a spreadsheet from running a name as a formula."""
    text = "; ".join(value) if isinstance(value, tuple) else value
    return f"'{text}" if isinstance(text, str) and text.lstrip(" ")[:1] in tuple("=+-@\t\r\n") else text
