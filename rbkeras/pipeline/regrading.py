"""Which stored photos a person's files have outdated, and their exams as those files now have them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from rbkeras.core.course import Pins
from rbkeras.core.errors import NotAPhoto, RbkerasError
from rbkeras.core.lesion import Mark
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo
from rbkeras.core.source import Row, Source
from rbkeras.io.identity import find_exams, with_unique_ids
from rbkeras.io.labelme import Document
from rbkeras.io.layout import LABELS_FOLDER, PHOTOS_FOLDER
from rbkeras.io.restored import restored_exam
from rbkeras.io.schema import EyeResult, PhotoResult
from rbkeras.io.sources import frames_of
from rbkeras.model.reader import Reading
from rbkeras.pipeline.stored_photos import StoredPhotos
from rbkeras.pipeline.stored_results import StoredResults
from rbkeras.study.person import PersonsFiles
from rbkeras.study.roster import file_key, with_row

_OLD = "Release 0.2.0 did not store a manifest's findings, so they do not count here until predict is run again."


def with_tags(source: Source) -> list[Source]:
    """Each of its frames. A file that is no photo still gets a result, which says so."""
    try:
        return frames_of(source)
    except NotAPhoto:
        return [source]


class Regrading:
    def __init__(self, folder: Path, results: StoredResults, files: PersonsFiles, photos: StoredPhotos) -> None:
        self._folder, self._results, self._files, self._photos = folder, results, files, photos
        self._failed: dict[str, tuple[str | None, str]] = {}  # by photo, a correction's digest and what is wrong

    def correction(self, record: PhotoResult) -> Document | None:
        """Raises where the photo's label file cannot be used."""
        labels = self._files.labels
        document = labels.correction(record)
        document = labels.draft(record) if self._results.are_drafts else document
        if (failed := self._failed.get(record.path)) and failed[0] == (document and labels.digest(document)):
            raise RbkerasError(failed[1])
        return document

    def trouble(self, record: PhotoResult) -> str | None:
        try:
            self.correction(record)
        except RbkerasError as error:
            return str(error)
        return None

    def is_outdated(self, record: PhotoResult) -> bool:
        return (
            self.has_new_labels(record)
            or self._has_new_row(record)
            or self._marks(record) != (record.marks, record.pins)
        )

    def has_new_labels(self, record: PhotoResult) -> bool:
        try:
            document = self.correction(record) if record.pixels else None
        except RbkerasError:
            return False
        if document:
            return self._files.labels.digest(document) != record.correction_digest
        was_ours = (record.correction or "").startswith(f"{LABELS_FOLDER}/")
        return was_ours and not self._is_of_another_format(record)

    def family(self, names: Collection[str], arriving: Sequence[Source] = ()) -> list[EyeResult]:
        """The eyes of these photos, with those that they may now belong to, and those that may be the same eye."""
        results = self._results
        own = {results.eye_of[name] for name in names}
        moved = [self._row(results.photos[name]) for name in names if self._has_new_row(results.photos[name])]
        rows = [row for row in (*moved, *(source.row for source in arriving)) if row and row.patient]
        children = {(row.patient or "").casefold() for row in rows}
        kin = {results.eyes[eye].kin for eye in own} - {None}
        return [
            eye
            for eye in results.eyes.values()
            if eye.id in own or eye.kin in kin or (children and (eye.patient or "").casefold() in children)
        ]

    def with_courses(self, eyes: Sequence[EyeResult]) -> list[EyeResult]:
        """These, and the same eyes at their other exams."""
        own, ids = {(eye.child.casefold(), eye.side) for eye in eyes if eye.child}, {eye.id for eye in eyes}
        return [
            e for e in self._results.eyes.values() if e.id in ids or (e.child and (e.child.casefold(), e.side) in own)
        ]

    def exams(self, eyes: Sequence[EyeResult], arrived: Sequence[Photo] = ()) -> tuple[list[Exam], list[Reading]]:
        """Not yet graded. Also the readings of the photos whose labels were put in."""
        results, readings = self._results, []

        def updated(photo: Photo) -> Photo:
            record = results.photos[photo.name]
            marks, pins = self._marks(record)
            photo = replace(photo, marks=marks, pins=pins)
            if self.has_new_labels(record) and (reading := self.with_labels(photo, record)):
                readings.append(reading)
                return reading.photo
            return photo

        exams = [restored_exam(eye, results.photos, self._folder) for eye in eyes]
        exams = [replace(exam, photos=tuple(map(updated, exam.photos))) for exam in exams]
        if results.are_old:
            exams = [replace(exam, notes=(_OLD,)) for exam in exams]
        if arrived or any(self._has_new_row(results.photos[name]) for eye in eyes for name in eye.photos):
            exams = self._sorted_again(exams, arrived)
        return exams, readings

    def with_labels(self, photo: Photo, record: PhotoResult) -> Reading | None:
        """None where they do not fit the photo, which `trouble` then tells."""
        document, labels = self.correction(record), self._files.labels
        digest = labels.digest(document) if document else None
        try:
            reading = self._photos.corrected(photo, document or labels.draft(record))
        except RbkerasError as error:
            self._failed[record.path] = digest, str(error)
            return None
        named = document.file.relative_to(self._folder).as_posix() if document else None
        return replace(reading, photo=replace(reading.photo, correction=named, correction_digest=digest))

    def _is_of_another_format(self, record: PhotoResult) -> bool:
        """Such as COCO, which only `predict` reads from `labels/`."""
        return (self._folder / str(record.correction)).exists() and self._files.labels.draft(record) is None

    def _marks(self, record: PhotoResult) -> tuple[tuple[Mark, ...], tuple[Pins, ...]]:
        marks, pins = self._files.marks, self._files.pins
        return (
            record.marks if marks.problem else marks.value.get(record.pixels, ()),
            record.pins if pins.problem else pins.value.get(record.pixels, ()),
        )

    def _row(self, record: PhotoResult) -> Row | None:
        listed = self._files.roster.value.get(self._results.file_keys.get(record.path, ""))
        return listed.row if listed else None

    def _has_new_row(self, record: PhotoResult) -> bool:
        if self._files.roster.problem or self._results.are_drafts or self._results.are_old:
            return False
        row = self._row(record)
        return row.digest != record.row_digest if row else self._was_taken_out(record)

    def _was_taken_out(self, record: PhotoResult) -> bool:
        """An imported photo is in the study for as long as the manifest lists it."""
        imported = bool(record.row_digest) and (record.file or "").startswith(f"{PHOTOS_FOLDER}/")
        return imported and not self._files.roster.problem and self._row(record) is None

    def _sorted_again(self, exams: Sequence[Exam], arrived: Sequence[Photo]) -> list[Exam]:
        """The photos that the manifest lists go to the eyes that it now gives them. The others stay together."""
        roster, unlisted, listed, strays = self._files.roster.value, [], list(arrived), {}
        for exam in exams:
            staying = []
            for photo in exam.photos:
                if own := roster.get(file_key(photo.source.file)):
                    tags = photo.source.tags if own.row.confirmed else with_tags(photo.source)[0].tags
                    listed.append(replace(photo, source=with_row(replace(photo.source, tags=tags), own.row)))
                    strays[photo.name] = exam.strays
                elif not self._was_taken_out(self._results.photos[photo.name]):
                    staying.append(photo)
            unlisted += [replace(exam, photos=tuple(staying))] if staying else []
        order = {key: place for place, key in enumerate(roster)}
        listed.sort(key=lambda photo: order[file_key(photo.source.file)])
        by_name = {photo.name: photo for photo in listed}
        formed = [
            replace(
                exam,
                photos=tuple(by_name[photo.name] for photo in exam.photos),
                strays=tuple(dict.fromkeys(stray for photo in exam.photos for stray in strays.get(photo.name, ()))),
            )
            for exam in find_exams([photo.source for photo in listed], self._results.settings.eye_per_folder)
        ]
        return with_unique_ids([*unlisted, *formed], self._results.eyes.keys() - {exam.id for exam in exams})
