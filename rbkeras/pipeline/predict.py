"""The main job: from photos to measured tumors, a group for each eye, and the report."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rbkeras import __version__
from rbkeras.clinical.exam import grade_exam
from rbkeras.clinical.features import FEATURES
from rbkeras.core.geometry import Array
from rbkeras.core.labels import Labels
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo
from rbkeras.core.settings import Settings
from rbkeras.core.source import Source
from rbkeras.imaging.montage import draw_montage
from rbkeras.imaging.mosaic import Mosaic, build_mosaics
from rbkeras.io.files import file_digest, relative_path, short_digest
from rbkeras.io.identity import MAX_EXAM
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import read_mask, write_image
from rbkeras.io.records import eye_record, photo_record
from rbkeras.io.results import write_results, write_tables
from rbkeras.io.schema import Results
from rbkeras.pipeline.analyzer import Analyzer
from rbkeras.pipeline.batch import Batch, Paths, Progress, cores, open_batch
from rbkeras.report.overlay import draw_overlay, outline_montage
from rbkeras.report.page import write_report
from rbkeras.study.folder import file_stem
from rbkeras.study.links import Links
from rbkeras.study.pictures import read_view, write_reading

if TYPE_CHECKING:
    from rbkeras.io.labelme import Document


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
        documents: Mapping[Source, Document] = {}
        notes: list[str] = []
        if corrections:
            from rbkeras.study.corrections import read_corrections  # brings in pydantic, which a plain run does without

            documents, notes = read_corrections(Path(corrections), batch.sources)
        exams = _Job(batch, analyzer, documents, drawn).run()
        graded = {photo.source: photo for exam in exams for photo in exam.photos}
        listed = [photo_record(graded[s], None if anonymize else relative_path(s.file, out)) for s in batch.sources]
        results = Results(
            photos=tuple(listed),
            eyes=tuple(map(eye_record, exams)),
            version=__version__,
            models=analyzer.bundle.id,
            settings=asdict(settings),
            drawn=drawn,
            seen_in_training=analyzer.bundle.seen_in_training(graded[source] for source in batch.sources),
            notes=tuple(notes),
        )
        batch.drop_stale()
        write_tables(results, out, list(FEATURES))
        write_report(results, out)
        write_results(results, out)
    return results


class _Job:
    def __init__(self, batch: Batch, analyzer: Analyzer, corrections: "Mapping[Source, Document]", drawn: bool) -> None:
        self._batch, self._analyzer, self._corrections, self._drawn = batch, analyzer, corrections, drawn
        self._folder = batch.folder

    def run(self) -> list[Exam]:
        batch = self._batch
        photos = {photo.source: photo for photo in batch.map("Reading photos", self._read, batch.sources)}
        # Seeds drift, so they are looked for in every photo of an eye that has a tumor.
        sick = [exam for exam in batch.exams if any(photos[source].tumors for source in exam.sources)]
        unsearched = [
            photos[s] for exam in sick for s in exam.sources if photos[s].frame and not photos[s].searched_for_seeds
        ]
        photos |= {photo.source: photo for photo in batch.map("Searching for seeds", self._search, unsearched)}
        exams = [replace(exam, photos=tuple(photos[source] for source in exam.sources)) for exam in batch.exams]
        return batch.map("Grouping eyes", self._grade, exams)

    def _read(self, source: Source) -> Photo:
        document = self._corrections.get(source)

        def work(rgb: Array) -> Photo:
            labels: Labels | None = None
            if document:
                from rbkeras.io.examples import labels_for

                labels = labels_for(document, rgb)
            return write_reading(self._folder.path, self._analyzer.reader.read(source, rgb, labels))

        return self._batch.once(
            source, ("predict", self._analyzer.bundle.id, document and file_digest(document.file)), work
        )

    def _search(self, photo: Photo) -> Photo:
        def work() -> Photo:
            return self._analyzer.reader.search_for_seeds(photo, read_view(self._folder.path, photo))

        return self._batch.remembered(photo.source, ("seeds", self._analyzer.bundle.id, photo), work)

    def _grade(self, exam: Exam) -> Exam:
        gradable = exam.gradable
        links = Links(gradable, [self._folder.path] * len(gradable), self._folder)
        mosaics = build_mosaics(len(gradable), links) if len(gradable) <= MAX_EXAM else None
        exam = grade_exam(exam, self._analyzer.settings, mosaics, self._analyzer.tree)
        exam = replace(exam, photos=tuple(self._with_overlay(photo) if photo.frame else photo for photo in exam.photos))
        largest = max(mosaics or (), key=lambda mosaic: len(mosaic.to_root), default=None)
        return self._with_montage(exam, largest, links) if largest and len(largest.to_root) > 1 else exam

    def _with_overlay(self, photo: Photo) -> Photo:
        def draw() -> Array:
            shown = photo.tumors and "vessels" in photo.masks
            vessels = read_mask(self._folder.path / photo.masks["vessels"]) if shown else None
            return draw_overlay(photo, read_photo(self._folder.path / photo.pictures["view"]), vessels, self._drawn)

        name = f"overlays/{file_stem(photo.name)}.jpg"
        self._draw_once(name, (photo, self._drawn), draw)
        return replace(photo, pictures=photo.pictures | {"overlay": name})

    def _with_montage(self, exam: Exam, mosaic: Mosaic, links: Links) -> Exam:
        photos = exam.gradable

        def draw() -> Array:
            picture, warps = draw_montage(mosaic, [photo.framed.field for photo in photos], links.view)
            tumors = [
                (tumor.name, warp(tumor.points)) for index, warp in warps.items() for tumor in photos[index].tumors
            ]
            return outline_montage(picture, tumors)

        name = f"montages/{file_stem(exam.id)}.jpg"
        self._draw_once(name, [(photo.pixels, photo.tumors) for photo in photos], draw)
        return replace(exam, montage=name)

    def _draw_once(self, name: str, shown: object, draw: Callable[[], Array]) -> None:
        key = short_digest(__version__, name, shown)
        if self._folder.recall(key) is None:
            write_image(self._folder.path / name, draw())
            self._folder.remember(key, name, [name])
