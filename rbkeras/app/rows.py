"""The changes that the app makes to a study's manifest.csv: whose photos they are, and each eye's findings."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from datetime import date
from pathlib import Path
from typing import TypeVar

from rbkeras.app.editor import NoSuchThing
from rbkeras.app.summaries import whose
from rbkeras.core.errors import RbkerasError
from rbkeras.core.source import Clinical, Side
from rbkeras.io import dates
from rbkeras.io.columns import column_names
from rbkeras.io.layout import MANIFEST, PHOTOS_FOLDER
from rbkeras.io.manifest import parse_row
from rbkeras.io.schema import EyeResult
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.report.wording import sentence
from rbkeras.study.history import ChangedElsewhere, commit, editing
from rbkeras.study.roster import file_key
from rbkeras.study.sheet import Cells, Sheet

FINDING_COLUMNS = (*(column.name for column in fields(Clinical)), "group", "group_reason", "response")
_LONGEST_TEXT = 500
T = TypeVar("T")


def typed(text: str) -> str:
    """One line, as a spreadsheet's cell gives it back."""
    line = " ".join(unicodedata.normalize("NFC", text).split())
    if len(line) > _LONGEST_TEXT or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in line):
        raise RbkerasError(f"Type plain text of at most {_LONGEST_TEXT} letters.")
    return line


def checked(parse: Callable[[Cells], T], row: Cells) -> T:
    """A row that the page sent, whose fault is told as a sentence."""
    try:
        return parse(row)
    except ValueError as error:
        raise RbkerasError(sentence(str(error))) from error


def finding_cells(eye: EyeResult) -> Cells:
    def cell(value: float | bool | None) -> str:
        return "" if value is None else ("yes" if value else "no") if isinstance(value, bool) else f"{value:g}"

    own = {"group": eye.given_group or "", "group_reason": eye.given_reason or "", "response": eye.response or ""}
    return {column: cell(eye.given.get(column)) for column in FINDING_COLUMNS} | own


@contextmanager
def changing(study: OpenStudy) -> Iterator[None]:
    """For any change to a person's tables. Inside it, the study is as the disk has it."""
    if not study.is_writable or study.results.are_anonymous:
        raise RbkerasError("Only outlines can be changed in this folder.")
    with study.lock, editing(study.folder):
        study.refresh(())
        yield
        study.refresh(())


def current_eye(study: OpenStudy, eye_id: str) -> EyeResult:
    if eye := study.results.eyes.get(eye_id):
        study.regrade(eye.photos)
    if eye_id not in study.results.eyes:
        raise ChangedElsewhere("This eye was changed elsewhere. It is shown afresh.")
    return study.results.eyes[eye_id]


def set_finding(study: OpenStudy, eye_id: str, column: str, value: str, was: str) -> None:
    """`was` is the value that the page showed."""
    if column not in FINDING_COLUMNS:
        raise RbkerasError("There is no such finding.")
    with changing(study):
        eye, manifest = current_eye(study, eye_id), _Manifest(study)
        if finding_cells(eye)[column] != was:
            raise ChangedElsewhere("This finding was changed elsewhere. It is shown afresh.")
        for row in manifest.rows_of(eye, _identity(study, eye.patient or "", eye.exam or "", eye.side)):
            row[column] = typed(value)
        manifest.save("finding", {}, **whose(eye), column=column, was=was, value=typed(value))


def move_photos(study: OpenStudy, sides: Mapping[str, Side], patient: str, exam: str) -> None:
    """Give photos their child, date and side. An eye that moves as a whole takes its findings with it."""
    with changing(study):
        study.regrade(list(sides))
        if not sides or not sides.keys() <= study.results.photos.keys():
            raise NoSuchThing("This study has no such photo.")
        manifest, before = _Manifest(study), {}
        for name, side in sides.items():
            eye, identity = study.results.eye_with(name), _identity(study, patient, exam, side)
            before[name] = whose(eye)
            whole = all(sides.get(other) == side for other in eye.photos)
            own = {column: cell for column, cell in finding_cells(eye).items() if cell and whole}
            theirs = manifest.joined(identity, leaving=sides)
            manifest.row(str(study.results.photos[name].file)).update(theirs | own | identity)
        manifest.save("move", {}, patient=typed(patient), exam=typed(exam), sides=dict(sides), was=before)


def add_photos(study: OpenStudy, photos: Sequence[tuple[str, str, Side, bytes]], patient: str, exam: str) -> None:
    """Each is its path in the study, its original's name, its side and its file's content."""
    with changing(study):
        manifest = _Manifest(study)
        for path, original, side, _ in photos:
            identity = _identity(study, patient, exam, side)
            manifest.row(path).update(identity | manifest.joined(identity) | {"original_file": original})
        listed = [{"photo": path, "original": original, "side": side} for path, original, side, _ in photos]
        copies = {study.folder / path: content for path, _, _, content in photos}
        manifest.save("import", copies, patient=typed(patient), exam=typed(exam), photos=listed)


def take_out(study: OpenStudy, name: str) -> None:
    """Its row goes. Its copy and its labels stay."""
    with changing(study):
        file = record.file if (record := study.results.photos.get(name)) else None
        if not (file and file.startswith(f"{PHOTOS_FOLDER}/")):
            raise RbkerasError("Only an imported photo can be taken out.")
        manifest = _Manifest(study)
        manifest.save("take out", {}, photo=name, row=manifest.remove(file))


def _identity(study: OpenStudy, patient: str, exam: str, side: Side | None) -> Cells:
    cells = {"patient": typed(patient), "exam": dates.normalised(typed(exam)), "side": side or "", "confirmed": "yes"}
    row = parse_row(cells)
    if not (row.patient and row.exam and row.side):
        raise RbkerasError("Give the child, the date and the side first.")
    if dates.is_ambiguous(row.exam):
        raise RbkerasError(f"{row.exam} could be day first or month first. Write it as 2026-01-25.")
    if (dates.day_in(row.exam) or "") > date.today().isoformat():
        raise RbkerasError(f"{row.exam} lies in the future.")
    spellings = (eye.patient for eye in study.results.eyes.values() if eye.patient)
    return cells | {
        "patient": next((own for own in spellings if own.casefold() == row.patient.casefold()), row.patient)
    }


class _Manifest:
    def __init__(self, study: OpenStudy) -> None:
        if problem := study.files.roster.problem:
            raise RbkerasError(problem)
        self._study, self._sheet = study, Sheet(study.folder / MANIFEST, "path", column_names)
        self._by_file: dict[str, Cells] = {self._key(row.get("path", "")): row for row in self._sheet.rows}
        self._sheet.rows = list(self._by_file.values())  # a row may have been there twice
        if not self._sheet.headings.keys() & {"exam", "date"}:
            self._name_exams()

    def row(self, file: str) -> Cells:
        if self._key(file) not in self._by_file:
            self._by_file[self._key(file)] = {"path": file}
            self._sheet.rows.append(self._by_file[self._key(file)])
        row = self._by_file[self._key(file)]
        row.update(dict.fromkeys(row.keys() & {"eye", "date"}, ""))  # `side` and `exam` now say these
        return row

    def remove(self, file: str) -> Cells:
        row = self._by_file.pop(self._key(file), {})
        self._sheet.rows = list(self._by_file.values())
        return row

    def rows_of(self, eye: EyeResult, identity: Cells, leaving: Collection[str] = ()) -> list[Cells]:
        """With all that the eye was given, wherever that came from."""
        photos = self._study.results.photos
        rows = [self.row(str(photos[name].file)) for name in eye.photos if name not in leaving]
        for row in rows:
            row.update(identity | finding_cells(eye))
        return rows

    def joined(self, identity: Cells, leaving: Collection[str] = ()) -> Cells:
        """The findings of the eye that a photo is to join, which gets rows of its own if it has none."""
        wanted, findings = (identity["patient"], identity["exam"], identity["side"]), dict.fromkeys(FINDING_COLUMNS, "")
        for eye in self._study.results.eyes.values():
            if (eye.patient, eye.exam, eye.side) == wanted and self.rows_of(eye, identity, leaving):
                findings |= {column: cell for column, cell in finding_cells(eye).items() if cell}
        return findings

    def save(self, action: str, first: dict[Path, bytes], /, **details: object) -> None:
        for row in self._sheet.rows:
            if row.get("confirmed"):
                checked(parse_row, row)
        commit(self._study.folder, first | self._sheet.to_save(), action, **details)

    def _key(self, file: str) -> str:
        return file_key(self._study.folder / file.replace("\\", "/"))

    def _name_exams(self) -> None:
        """Once there is an `exam` column, a row with an empty cell stands alone. So each eye's rows get a name."""
        results, taken = self._study.results, Counter[object]()
        for eye in results.eyes.values():
            label = eye.exam or eye.day or "undated"
            taken[eye.patient, eye.side, label] += 1
            number = taken[eye.patient, eye.side, label] if eye.patient else 1
            for key in filter(self._by_file.__contains__, map(results.file_keys.get, eye.photos)):
                self._by_file[str(key)]["exam"] = f"{label} {number}" if number > 1 else label
