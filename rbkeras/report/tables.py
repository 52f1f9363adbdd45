"""photos.csv, eyes.csv and tumors.csv."""

from dataclasses import fields
from typing import Any

from rbkeras.clinical.features import FEATURES
from rbkeras.clinical.given import in_words
from rbkeras.core.source import Clinical
from rbkeras.io.csv_file import csv_bytes
from rbkeras.io.schema import EyeResult, EyeTumor, PhotoResult, Results
from rbkeras.report.order import urgency
from rbkeras.study.folder import OutputFolder

TUMOR_COLUMNS = (
    *("patient", "side", "exam", "tumor", "eye", "photo", "sure", "diameter_mm", "diameter_error_mm", "area_mm2"),
    *("area_error_mm2", "cut_by_field", "to_disc_mm", "to_fovea_mm", "thickness_mm", "regression_type"),
    *("clock_hour", "from_fovea_dd", "size_dd", "change", "diameter_change", "area_change"),
)


def write_tables(results: Results, folder: OutputFolder) -> None:
    eye_of = {path: eye.id for eye in results.eyes for path in eye.photos}
    folder.write("photos.csv", csv_bytes(_photo_row(photo, eye_of[photo.path]) for photo in results.photos))
    eyes = sorted(results.eyes, key=urgency)
    folder.write("eyes.csv", csv_bytes(map(_eye_row, eyes)))
    write_tumors(results, folder)


def write_tumors(results: Results, folder: OutputFolder) -> None:
    eyes = sorted(results.eyes, key=lambda eye: ((eye.child or eye.id).casefold(), eye.side or "", eye.day or ""))
    folder.write("tumors.csv", csv_bytes((tumor_row(eye, t) for eye in eyes for t in eye.tumors), TUMOR_COLUMNS))


def tumor_row(eye: EyeResult, tumor: EyeTumor) -> dict[str, Any]:
    named = {"patient": eye.patient or eye.child, "side": eye.side, "exam": eye.exam or eye.day, "eye": eye.id}
    name = tumor.size.name
    place = [vars(mark) for mark in (eye.chart.marks if eye.chart else ()) if mark.name == name]
    change = [vars(row) | {"clock_hour": None} for row in (eye.since.tumors if eye.since else ()) if row.name == name]
    return {k: v for part in (*change, *place, vars(tumor.size), vars(tumor), named) for k, v in part.items()} | {
        "tumor": name
    }


def _photo_row(photo: PhotoResult, eye: str) -> dict[str, Any]:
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
