"""The changes that the app makes to tumor_findings.csv and treatments.csv."""

from collections.abc import Iterator

from rbkeras.app.rows import changing, checked, current_eye, typed
from rbkeras.app.summaries import Json, whose
from rbkeras.clinical.marks import marked_tumor
from rbkeras.clinical.track import NEW
from rbkeras.core.errors import RbkerasError
from rbkeras.core.lesion import Mark
from rbkeras.imaging.outline_edits import inside
from rbkeras.io.restored import restored_photo
from rbkeras.io.schema import EyeResult, PhotoResult
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.study.history import ChangedElsewhere, commit
from rbkeras.study.marks import marks_sheet, parse_mark, pixels_cell, pixels_in
from rbkeras.study.sheet import Cells
from rbkeras.study.treatments import parse_treatment, read_treatments, treatments_sheet

_COLUMNS = ("thickness_mm", "regression_type", "name")


def set_mark(study: OpenStudy, eye_id: str, tumor: str, diameter: str, column: str, value: str) -> None:
    """`diameter` is as the page showed it. An edit elsewhere may have given the name to another tumor."""
    if column not in _COLUMNS:
        raise RbkerasError("There is no such finding.")
    with changing(study):
        eye, sheet = current_eye(study, eye_id), marks_sheet(study.folder)
        sighting = next((each for each in eye.tumors if each.size.name == tumor), None)
        if sighting is None or f"{sighting.size.diameter_mm:.1f}" != diameter.removeprefix("≥ ").split(" ")[0]:
            raise ChangedElsewhere("This tumor was changed elsewhere. It is shown afresh.")
        if (
            column == "name"
            and value not in ("", NEW)
            and any(t.linked_to == value for t in eye.tumors if t is not sighting)
        ):
            raise RbkerasError(f"You have linked another tumor of this exam to {value}. Change that first.")
        marks = [(photo.pixels, mark) for photo, mark, name in _marks(study, eye) if name == tumor]
        listed = zip(sheet.rows, sheet.parsed(parse_mark), strict=True)
        if not (rows := [row for row, mark in listed if (pixels_in(row), mark) in marks]):
            rows = [_new_row(study.results.photos[sighting.photo], tumor)]
            sheet.rows += rows
        for row in rows:
            row[column] = typed(value)
            checked(parse_mark, row)
        sheet.rows = [row for row in sheet.rows if row not in rows or any(map(row.get, _COLUMNS))]
        commit(
            study.folder, sheet.to_save(), "tumor finding", **whose(eye), tumor=tumor, column=column, value=typed(value)
        )


def stray_marks(study: OpenStudy, eye: EyeResult) -> list[Json]:
    """Those that no longer lie on a tumor."""
    return [vars(mark) | {"photo": photo.path} for photo, mark, name in _marks(study, eye) if name is None]


def remove_stray_marks(study: OpenStudy, eye_id: str) -> None:
    with changing(study):
        eye, sheet = current_eye(study, eye_id), marks_sheet(study.folder)
        strays = [(photo.pixels, mark) for photo, mark, name in _marks(study, eye) if name is None]
        listed = zip(sheet.rows, sheet.parsed(parse_mark), strict=True)
        removed = [row for row, mark in listed if (pixels_in(row), mark) in strays]
        sheet.rows = [row for row in sheet.rows if row not in removed]
        commit(study.folder, sheet.to_save(), "remove tumor findings", rows=removed)


def add_treatment(study: OpenStudy, cells: Cells) -> None:
    row = {
        column: typed(cells.get(column, "")) for column in ("patient", "side", "date", "treatment", "tumor", "remark")
    }
    treatment = checked(parse_treatment, row)
    with changing(study):
        if treatment in read_treatments(study.folder):
            raise RbkerasError("That treatment is recorded already.")
        sheet = treatments_sheet(study.folder)
        sheet.rows.append(row)
        commit(study.folder, sheet.to_save(), "add treatment", row=row)


def remove_treatment(study: OpenStudy, cells: Cells) -> None:
    unwanted = checked(parse_treatment, cells)
    with changing(study):
        sheet, treatments = treatments_sheet(study.folder), read_treatments(study.folder)
        if unwanted not in treatments:
            raise ChangedElsewhere("This treatment was changed elsewhere. The list is shown afresh.")
        row = sheet.rows.pop(treatments.index(unwanted))
        commit(study.folder, sheet.to_save(), "remove treatment", row=row)


def _marks(study: OpenStudy, eye: EyeResult) -> Iterator[tuple[PhotoResult, Mark, str | None]]:
    """Each with the name of the tumor that it lies on."""
    for record in (study.results.photos[name] for name in eye.photos):
        for mark in record.marks:
            tumor = marked_tumor(restored_photo(record), mark)
            yield record, mark, tumor.name if tumor else None


def _new_row(photo: PhotoResult, tumor: str) -> Cells:
    assert photo.findings is not None
    x, y = inside(next(region for region in photo.findings.tumors if region.name == tumor).points)
    place = {"photo": photo.path, "pixels": pixels_cell(photo.pixels), "x": f"{x:.0f}", "y": f"{y:.0f}"}
    return place | dict.fromkeys(_COLUMNS, "")
