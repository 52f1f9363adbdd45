"""photos.csv, eyes.csv and tumors.csv."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from rbkeras.clinical.features import FEATURES
from rbkeras.clinical.given import in_words
from rbkeras.core.source import Clinical
from rbkeras.io.csv_file import csv_bytes, flat_cell
from rbkeras.io.results import load_results
from rbkeras.io.schema import EyeResult, EyeTumor, PhotoResult, Results
from rbkeras.report.order import urgency
from rbkeras.study.folder import OutputFolder

TUMOR_COLUMNS = (
    *("patient", "side", "exam", "tumor", "eye", "photo", "sure", "diameter_mm", "diameter_error_mm", "area_mm2"),
    *("area_error_mm2", "cut_by_field", "to_disc_mm", "to_fovea_mm", "thickness_mm", "regression_type"),
    *("clock_hour", "from_fovea_dd", "size_dd", "change", "diameter_change", "area_change"),
)


Table = list[dict[str, Any]]


def tables(results: Results | str | Path) -> dict[str, Table]:
    """The rows of the three CSV files, by the names `photos`, `eyes` and `tumors`. Each suits `pandas.DataFrame`."""
    results = results if isinstance(results, Results) else load_results(results)
    made = {"photos": _photo_rows(results), "eyes": _eye_rows(results), "tumors": _tumor_rows(results)}
    return {name: [{column: flat_cell(cell) for column, cell in row.items()} for row in made[name]] for name in made}


def write_tables(results: Results, folder: OutputFolder) -> None:
    folder.write("photos.csv", csv_bytes(_photo_rows(results)))
    folder.write("eyes.csv", csv_bytes(_eye_rows(results)))
    write_tumors(results, folder)


def write_tumors(results: Results, folder: OutputFolder) -> None:
    folder.write("tumors.csv", csv_bytes(_tumor_rows(results), TUMOR_COLUMNS))


def _photo_rows(results: Results) -> Table:
    eye_of = {path: eye.id for eye in results.eyes for path in eye.photos}
    return [_photo_row(photo, eye_of.get(photo.path)) for photo in results.photos]


def _eye_rows(results: Results) -> Table:
    return list(map(_eye_row, sorted(results.eyes, key=urgency)))


def _tumor_rows(results: Results) -> Table:
    eyes = sorted(results.eyes, key=lambda eye: ((eye.child or eye.id).casefold(), eye.side or "", eye.day or ""))
    rows = (tumor_row(eye, tumor) for eye in eyes for tumor in eye.tumors)
    return [{column: row.get(column) for column in TUMOR_COLUMNS} for row in rows]


def tumor_row(eye: EyeResult, tumor: EyeTumor) -> dict[str, Any]:
    named = {"patient": eye.patient or eye.child, "side": eye.side, "exam": eye.exam or eye.day, "eye": eye.id}
    name = tumor.size.name
    place = [vars(mark) for mark in (eye.chart.marks if eye.chart else ()) if mark.name == name]
    change = [vars(row) | {"clock_hour": None} for row in (eye.since.tumors if eye.since else ()) if row.name == name]
    return {k: v for part in (*change, *place, vars(tumor.size), vars(tumor), named) for k, v in part.items()} | {
        "tumor": name
    }


def _photo_row(photo: PhotoResult, eye: str | None) -> dict[str, Any]:
    row = {"path": photo.path, "eye": eye} | {
        name: getattr(photo, name) for name in ("status", "reason", "finding", "group", "could_be", "rule", "corrected")
    }
    scale = photo.scale
    row |= {
        "mm_per_px": scale and scale.mm_per_px,
        "scale_source": scale and scale.source,
        "length_uncertainty": scale and scale.uncertainty,
    }
    return row | {name: photo.features.get(name) for name in FEATURES}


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
    groups = [grade.group or grade.text for grade in eye.schemes] or [""] * 3
    return (
        {name: getattr(eye, name) for name in names}
        | dict(zip(("icrb", "iirc", "ajcc"), groups, strict=True))
        | {
            "largest_diameter_mm": largest and largest.diameter_mm,
            "diameter_error_mm": largest and largest.diameter_error_mm,
        }
        | {
            name: getattr(eye, name)
            for name in (
                "not_assessed",
                "photos",
                "notes",
                "triage",
                "retake",
                "patient",
                "exam",
                "given_group",
                "side_warning",
            )
        }
        | {"given": tuple(in_words(*item) for item in eye.given.items())}
        | {"given_reason": eye.given_reason, "response": eye.response}
        | {column.name: eye.given.get(column.name) for column in fields(Clinical)}
    )
