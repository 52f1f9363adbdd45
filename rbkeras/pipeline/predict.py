"""The main job: from photos to measured tumors, a group for each eye, and the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rbkeras import __version__
from rbkeras.clinical.exam import grade_exam
from rbkeras.core.geometry import Array
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo
from rbkeras.core.settings import Settings
from rbkeras.core.source import Source
from rbkeras.imaging.montage import draw_montage
from rbkeras.imaging.mosaic import Mosaic, build_mosaics
from rbkeras.io.files import file_digest, relative_path, short_digest
from rbkeras.io.identity import MAX_EXAM
from rbkeras.io.layout import LABELS_FOLDER
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import read_mask
from rbkeras.io.records import eye_record, photo_record
from rbkeras.io.regroup import regroup, with_loose_ends
from rbkeras.io.schema import Results
from rbkeras.pipeline.analyzer import Analyzer
from rbkeras.pipeline.batch import Batch, Paths, Progress, cores, fingerprint, open_batch
from rbkeras.report.overlay import draw_overlay, outline_montage
from rbkeras.report.page import write_report
from rbkeras.report.tables import write_tables
from rbkeras.study.folder import file_stem
from rbkeras.study.links import Links
from rbkeras.study.pictures import read_view, write_reading

if TYPE_CHECKING:
    from rbkeras.io.examples import Example


def predict(
    photos: Paths,
    out: str | Path,
    *,
    models: str | Path | None = None,
    settings: Settings = Settings(),
    corrections: str | Path | None = None,
    server: str | None = None,
    anonymize: bool | Path = False,
    progress: Progress | None = None,
    drawn: bool = False,
) -> Results:
    """Analyse files, folders or a manifest, and write results, masks, overlays and report.html to `out`.

    `anonymize` may be the path for the key, which otherwise goes beside `out`.
    """
    out, analyzer = Path(out), Analyzer(models, settings, server)
    workers = 2 * cores() + 2 if server else 0  # they mostly wait
    with open_batch(
        photos, out, progress, anonymize=anonymize, eye_per_folder=settings.eye_per_folder, workers=workers
    ) as batch:
        notes: list[str] = []
        found = _corrections(batch, Path(corrections) if corrections else None, bool(anonymize), notes)
        exams = _Job(batch, analyzer, found, drawn, bool(anonymize)).run()
        by_source = {photo.source: photo for exam in exams for photo in exam.photos}
        graded = [by_source[source] for source in batch.sources]
        results = Results(
            photos=tuple(photo_record(p, None if anonymize else relative_path(p.source.file, out)) for p in graded),
            eyes=tuple(map(eye_record, exams)),
            models=analyzer.bundle.id,
            settings=asdict(settings),
            drawn=drawn,
            seen_in_training=analyzer.bundle.seen_in_training(graded),
            notes=tuple(notes),
        )
        results = batch.completed(results)
        write_tables(results, batch.folder)
        write_report(results, batch.folder)
        batch.finish(results, lambda: _drafts(out, graded))
    return results


def _corrections(batch: Batch, given: Path | None, anonymize: bool, notes: list[str]) -> "Mapping[Source, Example]":
    out, found = batch.folder.path, {}
    if given or (out / LABELS_FOLDER).is_dir():
        # These bring in pydantic, which a plain run does without.
        from rbkeras.study.corrections import find_corrections
        from rbkeras.study.drafts import adopt_edits

        if (out / LABELS_FOLDER).is_dir() and not anonymize:
            notes += adopt_edits(out, (source.file for source in batch.sources))
        found = find_corrections(out, given, batch.sources, batch.pixel_digests, notes)
    if beside := sum(source not in found and source.file.with_suffix(".json").is_file() for source in batch.sources):
        notes.append(f"{beside} photos have a JSON file beside them that was not used. For labels, see --corrections.")
    return found


def _drafts(out: Path, photos: Sequence[Photo]) -> list[Path]:
    """Those of this run's photos stay, since a review page may have them open."""
    from rbkeras.study.drafts import draft_file

    return [
        file for photo in photos for file in (draft_file(out, photo.name), draft_file(out, photo.name, photo.pixels))
    ]


class _Job:
    def __init__(
        self, batch: Batch, analyzer: Analyzer, corrections: "Mapping[Source, Example]", drawn: bool, anonymize: bool
    ) -> None:
        self._batch, self._folder, self._analyzer = batch, batch.folder, analyzer
        self._corrections, self._drawn, self._anonymize = corrections, drawn, anonymize

    def run(self) -> list[Exam]:
        batch = self._batch
        exams = _with_photos(batch.exams, batch.read_all("Reading photos", self._read))
        exams = [part for parts in batch.map("Sorting photos into eyes", self._regroup, exams) for part in parts]
        exams = with_loose_ends(exams, batch.inputs.passed_over)
        # Seeds drift, so they are looked for in every photo of an eye that has a tumor.
        sick = [exam for exam in exams if any(photo.tumors for photo in exam.photos)]
        unsearched = [photo for exam in sick for photo in exam.gradable if not photo.searched_for_seeds]
        exams = _with_photos(exams, batch.map("Searching for seeds", self._search, unsearched))
        return batch.map("Grouping eyes", self._grade, exams)

    def _read(self, source: Source) -> Photo:
        correction, folder = self._corrections.get(source), self._folder
        files = correction.files if correction else []

        def work(rgb: Array) -> Photo:
            labels = correction.labels_for(rgb) if correction else None
            return write_reading(folder, self._analyzer.reader.read(source, rgb, labels))

        photo = self._batch.once(source, ("predict", self._analyzer.bundle.id, list(map(file_digest, files))), work)
        named = relative_path(files[0], folder.path) if files else None
        # The path of a file elsewhere may hold a child's name.
        return replace(
            photo, correction=None if self._anonymize and not str(named).startswith(LABELS_FOLDER) else named
        )

    def _register(self, exam: Exam) -> tuple[list[Mosaic], Links]:
        gradable = exam.gradable
        links = Links(gradable, [self._folder.path] * len(gradable), self._folder)
        return build_mosaics(len(gradable), links if len(gradable) <= MAX_EXAM else lambda *_: None), links

    def _regroup(self, exam: Exam) -> list[Exam]:
        if exam.joined == "named":
            return [exam]
        photos = exam.gradable
        return regroup(exam, [[photos[index] for index in mosaic.to_root] for mosaic in self._register(exam)[0]])

    def _search(self, photo: Photo) -> Photo:
        def work() -> Photo:
            return self._analyzer.reader.search_for_seeds(photo, read_view(self._folder.path, photo))

        return self._batch.remembered(photo.source, ("seeds", self._analyzer.bundle.id, fingerprint(photo)), work)

    def _grade(self, exam: Exam) -> Exam:
        mosaics, links = self._register(exam)
        exam = grade_exam(exam, self._analyzer.settings, mosaics, self._analyzer.tree)
        exam = replace(exam, photos=tuple(self._with_overlay(photo) if photo.frame else photo for photo in exam.photos))
        largest = max(mosaics, key=lambda mosaic: len(mosaic.to_root), default=None)
        return self._with_montage(exam, largest, links) if largest and len(largest.to_root) > 1 else exam

    def _with_overlay(self, photo: Photo) -> Photo:
        def draw() -> Array:
            shown = photo.tumors and "vessels" in photo.masks
            vessels = read_mask(self._folder.path / photo.masks["vessels"]) if shown else None
            return draw_overlay(photo, read_photo(self._folder.path / photo.pictures["view"]), vessels, self._drawn)

        name = self._draw_once(f"overlays/{file_stem(photo.name)}.jpg", (fingerprint(photo), self._drawn), draw)
        return replace(photo, pictures=photo.pictures | {"overlay": name})

    def _with_montage(self, exam: Exam, mosaic: Mosaic, links: Links) -> Exam:
        photos = exam.gradable

        def draw() -> Array:
            picture, warps = draw_montage(mosaic, [photo.framed.field for photo in photos], links.view)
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


def _with_photos(exams: Sequence[Exam], photos: Sequence[Photo]) -> list[Exam]:
    """The exams, with these photos in place of their earlier selves."""
    newer = {photo.source: photo for photo in photos}
    return [replace(exam, photos=tuple(newer.get(photo.source, photo) for photo in exam.photos)) for exam in exams]
