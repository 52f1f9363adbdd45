"""The steps that take exams from unread photos to groups and pictures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rbkeras import __version__
from rbkeras.clinical.course import courses, followed
from rbkeras.clinical.exam import grade_exam
from rbkeras.core.geometry import Array
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo
from rbkeras.core.source import Source
from rbkeras.imaging.montage import draw_montage
from rbkeras.imaging.mosaic import Link, Mosaic, build_mosaics
from rbkeras.io.files import file_digest, relative_path, short_digest
from rbkeras.io.identity import MAX_EXAM
from rbkeras.io.layout import LABELS_FOLDER
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import read_mask
from rbkeras.io.regroup import regroup, with_loose_ends
from rbkeras.io.results import from_plain
from rbkeras.pipeline.analyzer import Analyzer
from rbkeras.pipeline.batch import Batch, fingerprint
from rbkeras.report.overlay import draw_overlay, outline_montage
from rbkeras.study.folder import file_stem
from rbkeras.study.links import Links, witness_for
from rbkeras.study.marks import read_marks
from rbkeras.study.pictures import read_view, write_reading
from rbkeras.study.pins import read_pins

if TYPE_CHECKING:
    from rbkeras.io.example import Example

# The key of a read photo's record, and all of the photo that this key does not settle.
_GIVEN = ("recipe", "source", "reason", "masks", "pictures", "marks", "pins", "correction", "correction_digest")


class ExamSteps:
    def __init__(self, batch: Batch, analyzer: Analyzer, drawn: bool) -> None:
        self._batch, self._folder, self._analyzer, self._drawn = batch, batch.folder, analyzer, drawn
        self.recipes: dict[str, str] = {}  # after `run`, for each exam's id, a digest of all that it was made from

    def run(self, corrections: "Mapping[Source, Example]", studies: Sequence[Path], anonymize: bool) -> list[Exam]:
        """Every step, on all of the batch's exams. `studies` are the folders whose marks and pins count."""
        marks = {pixels: own for folder in studies for pixels, own in read_marks(folder).items()}
        pins = {pixels: own for folder in studies for pixels, own in read_pins(folder).items()}

        def read(source: Source) -> Photo:
            photo = self.read(source, corrections.get(source))
            # The path of a file elsewhere may hold a child's name.
            hidden = anonymize and not str(photo.correction).startswith(LABELS_FOLDER)
            photo = replace(photo, marks=marks.get(photo.pixels, ()), pins=pins.get(photo.pixels, ()))
            return replace(photo, correction=None if hidden else photo.correction)

        exams = with_photos(self._batch.exams, self._batch.read_all("Reading photos", read))
        return self._finish(exams, self._grade_once)

    def finish(self, exams: Sequence[Exam]) -> list[Exam]:
        """The steps that follow once the photos are read, for photos that may have been changed since."""
        return self._finish(exams, self._grade)

    def _finish(self, exams: Sequence[Exam], grade: Callable[[Sequence[Exam]], list[Exam]]) -> list[Exam]:
        batch = self._batch
        unsorted = [exam for exam in exams if exam.joined != "named"]
        parts = iter(batch.map("Sorting photos into eyes", self._regroup, unsorted))
        exams = [part for exam in exams for part in ([exam] if exam.joined == "named" else next(parts))]
        exams = with_loose_ends(exams, batch.inputs.passed_over)
        # Seeds drift, so they are looked for in every photo of an eye that has a tumor.
        sick = [exam for exam in exams if any(photo.tumors for photo in exam.photos)]
        wanted = [*(p for e in sick for p in e.gradable), *(p for e in exams for p in e.gradable if p.of("seed_cloud"))]
        unsearched = list({photo.name: photo for photo in wanted if not photo.searched_for_seeds}.values())
        exams = with_photos(exams, batch.map("Searching for seeds", self._search, unsearched))
        series = [own for own in courses(exams) if len(own) > 1]
        in_series = {exam.id for own in series for exam in own}
        eyes = [*series, *([exam] for exam in exams if exam.id not in in_series)]
        graded = {exam.id: exam for own in batch.map("Grouping eyes", grade, eyes) for exam in own}
        return [graded[exam.id] for exam in exams]

    def read(self, source: Source, correction: "Example | None" = None) -> Photo:
        files = correction.files if correction else []
        digest = short_digest(list(map(file_digest, files))) if files else None

        def work(rgb: Array) -> Photo:
            labels = correction.labels_for(rgb) if correction else None
            return write_reading(self._folder, self._analyzer.reader.read(source, rgb, labels))

        photo = self._batch.once(source, ("predict", self._analyzer.bundle.id, digest), work)
        named = relative_path(files[0], self._folder.path) if files else None
        return replace(photo, correction=named, correction_digest=digest)

    def _register(self, exam: Exam) -> list[Mosaic]:
        return mosaics_of(exam, Links(exam.gradable, self._folder.path, self._folder))

    def _regroup(self, exam: Exam) -> list[Exam]:
        return regrouped(exam, self._register(exam))

    def _search(self, photo: Photo) -> Photo:
        def work() -> Photo:
            return self._analyzer.reader.search_for_seeds(photo, read_view(self._folder.path, photo))

        return self._batch.remembered(photo.source, ("seeds", self._analyzer.bundle.id, fingerprint(photo)), work)

    def _grade_once(self, course: Sequence[Exam]) -> list[Exam]:
        """Unless this folder has graded the same readings, with the same rows and settings."""
        given = [
            (vars(exam) | {"photos": None}, [[getattr(photo, name) for name in _GIVEN] for photo in exam.photos])
            for exam in course
        ]
        key = short_digest(__version__, self._analyzer.bundle.id, self._analyzer.settings, self._drawn, given)
        self.recipes |= {exam.id: key for exam in course}
        if (known := self._folder.recall(key)) is None:
            exams, files, keys = self._folder.with_its_records(lambda: self._grade(course))
            self._folder.remember(key, [_without_sources(exam) for exam in exams], files, keys)
            return exams
        for stored, exam in zip(known, course, strict=True):
            for photo, source in zip(stored["photos"], exam.sources, strict=True):
                photo["source"] = source
        return [from_plain(Exam, stored) for stored in known]

    def _grade(self, course: Sequence[Exam]) -> list[Exam]:
        """One eye's exams, the earliest first."""
        analyzer, mosaics = self._analyzer, [self._register(exam) for exam in course]

        def grade(index: int, names: dict[str, str]) -> Exam:
            return grade_exam(course[index], analyzer.settings, mosaics[index], analyzer.tree, names)

        exams = [grade(index, {}) for index in range(len(course))]
        if len(exams) > 1:
            witness = witness_for(lambda _: self._folder.path, self._folder)
            exams = followed(exams, mosaics, witness, analyzer.bundle.thresholds.repeatability, grade)
        return list(map(self._with_pictures, exams, mosaics))

    def _with_pictures(self, exam: Exam, mosaics: Sequence[Mosaic]) -> Exam:
        exam = replace(exam, photos=tuple(self._with_overlay(photo) if photo.frame else photo for photo in exam.photos))
        largest = max(mosaics, key=lambda mosaic: len(mosaic.to_root), default=None)
        return self._with_montage(exam, largest) if largest and len(largest.to_root) > 1 else exam

    def _with_overlay(self, photo: Photo) -> Photo:
        def draw() -> Array:
            shown = photo.tumors and "vessels" in photo.masks
            vessels = read_mask(self._folder.path / photo.masks["vessels"]) if shown else None
            return draw_overlay(photo, read_photo(self._folder.path / photo.pictures["view"]), vessels, self._drawn)

        name = self._draw_once(f"overlays/{file_stem(photo.name)}.jpg", (fingerprint(photo), self._drawn), draw)
        return replace(photo, pictures=photo.pictures | {"overlay": name})

    def _with_montage(self, exam: Exam, mosaic: Mosaic) -> Exam:
        photos = exam.gradable

        def draw() -> Array:
            fields = [photo.framed.field for photo in photos]
            views = [self._folder.path / photo.pictures["view"] for photo in photos]
            picture, warps = draw_montage(mosaic, fields, lambda index: read_photo(views[index]))
            tumors = [
                (tumor.name, warp(tumor.points)) for index, warp in warps.items() for tumor in photos[index].tumors
            ]
            return outline_montage(picture, tumors)

        shown = list(map(fingerprint, photos))
        return replace(exam, montage=self._draw_once(f"montages/{file_stem(exam.id)}.jpg", shown, draw))

    def _draw_once(self, name: str, shown: object, draw: Callable[[], Array]) -> str:
        key = short_digest(__version__, name, shown)
        if (written := self._folder.recall(key)) is None:
            written = self._folder.write_image(name, draw())
            self._folder.remember(key, written, [written])
        return str(written)


def _without_sources(exam: Exam) -> dict[str, Any]:
    return vars(exam) | {"photos": [vars(photo) | {"source": None} for photo in exam.photos]}


def mosaics_of(exam: Exam, link: Link) -> list[Mosaic]:
    count = len(exam.gradable)
    return build_mosaics(count, link if count <= MAX_EXAM else lambda *_: None)


def regrouped(exam: Exam, mosaics: Sequence[Mosaic]) -> list[Exam]:
    return regroup(exam, [[exam.gradable[index] for index in mosaic.to_root] for mosaic in mosaics])


def with_photos(exams: Sequence[Exam], photos: Sequence[Photo]) -> list[Exam]:
    """The exams, with these photos in place of their earlier selves."""
    newer = {photo.source: photo for photo in photos}
    return [replace(exam, photos=tuple(newer.get(photo.source, photo) for photo in exam.photos)) for exam in exams]
