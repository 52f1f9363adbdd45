"""A study that is open in the app. Its results follow a person's files, whoever changes those.

`regrade` answers an edit at once, in memory. `settle` then does the slow part for the same eyes: seeds,
registration, masks and pictures. `publish` writes results.json, the tables and the report.
"""

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rbkeras import __version__
from rbkeras.clinical.course import kept_names
from rbkeras.clinical.exam import grade_exam
from rbkeras.core.errors import RbkerasError
from rbkeras.core.patient import Exam
from rbkeras.core.photo import seen_in_training
from rbkeras.core.source import Source
from rbkeras.core.threads import cores
from rbkeras.imaging.mosaic import Mosaic
from rbkeras.imaging.sphere import Warp
from rbkeras.io.identity import MAX_EXAM, with_unique_ids
from rbkeras.io.regroup import with_loose_ends
from rbkeras.io.restored import restored_exam
from rbkeras.io.results import results_json
from rbkeras.io.schema import EyeResult
from rbkeras.io.sources import Inputs
from rbkeras.io.visits import Visit
from rbkeras.io.windows import real_path
from rbkeras.pipeline.analyzer import Analyzer
from rbkeras.pipeline.batch import Batch
from rbkeras.pipeline.exams import ExamSteps, mosaics_of, regrouped, with_photos
from rbkeras.pipeline.regrading import Regrading, with_tags
from rbkeras.pipeline.stored_photos import StoredPhotos
from rbkeras.pipeline.stored_results import read_stored
from rbkeras.report.page import write_report
from rbkeras.report.tables import write_tables
from rbkeras.study.folder import OutputFolder, locked
from rbkeras.study.label_files import stamp_of
from rbkeras.study.links import Links
from rbkeras.study.models import remembered_models
from rbkeras.study.person import PersonsFiles
from rbkeras.study.pictures import write_reading
from rbkeras.study.records import Records


class OpenStudy:
    """Whoever reads `results` or `files` holds `lock`."""

    def __init__(self, folder: Path, models: Path | None = None) -> None:
        self.folder = real_path(folder)
        self.lock = threading.RLock()
        self.files = PersonsFiles(self.folder)
        self.version = 0  # rises with every change
        self.unpublished = False
        self._models = models or remembered_models(self.folder)
        self._pool = ThreadPoolExecutor(max(1, cores() - 1))  # one core is the page's
        self._settling = threading.RLock()
        self._links: dict[tuple[str | None, str | None], Warp | None] = {}
        # The names of the photos that wait for `regrade`, for `settle`, and for new masks. The first two in order.
        self._outdated: dict[str, None] = {}
        self._unsettled: dict[str, None] = {}
        self._relabelled: set[str] = set()
        self._arriving: list[Source] = []  # in the manifest, and not yet in the results
        self._is_unchecked = False
        for file in self.files.labels.changed_files():
            self.files.labels.reread(file)
        self.files.refresh()
        self._load()

    @cached_property
    def analyzer(self) -> Analyzer:
        return Analyzer(self._models, self.results.settings)

    @property
    def is_writable(self) -> bool:
        """Drafts and the results of release 0.2.0 follow the labels in memory alone."""
        return not (self.results.are_drafts or self.results.are_old)

    def refresh(self, labels: Collection[Path] | None = None) -> None:
        """Take in what has changed on disk. `labels` are the only label files to look at."""
        changed = self.files.labels.changed_files() if labels is None else labels
        with self.lock:
            if stamp_of(self.folder / "results.json") not in (None, self._stamp):
                self._load()
            if any([self.files.refresh(), *map(self.files.labels.reread, changed), self._is_unchecked]):
                self._note_outdated()

    def refresh_photo(self, name: str, more: Collection[Path] = ()) -> None:
        """Take in one photo's label files, and regrade it. What else they bear on waits for the next `refresh`."""
        with self.lock:
            if stamp_of(self.folder / "results.json") not in (None, self._stamp):
                self._load()
            if self.files.refresh():
                self._note_outdated()
            if record := self.results.photos.get(name):
                if sum(map(self.files.labels.reread, [*self.files.labels.files_of(record), *more])):
                    self._is_unchecked, self.version = True, self.version + 1
                self.regrade([name])

    def regrade(self, names: Collection[str]) -> None:
        """Bring the eyes of these photos up to date."""
        with self.lock:
            photos = self.results.photos
            if not (names := [name for name in names if name in photos and self.regrading.is_outdated(photos[name])]):
                return
            eyes = self.regrading.family(names)
            exams, readings = self.regrading.exams(eyes)
            exams = [part for exam in exams for part in regrouped(exam, self.mosaics(exam))]
            exams = with_loose_ends(self._with_free_ids(exams, [eye.id for eye in eyes]), ())
            course = self.regrading.with_courses(eyes)
            self.results.replace_eyes(eyes, [self._graded(exam, course) for exam in exams])
            if self.is_writable:
                self._unsettled |= dict.fromkeys(photo.name for exam in exams for photo in exam.photos)
                self._unsettled |= dict.fromkeys(eye.photos[0] for eye in course if eye.id in self.results.eyes)
                self._relabelled |= {reading.photo.name for reading in readings}
                self.unpublished = True
            self.version += 1

    def mosaics(self, exam: Exam) -> list[Mosaic]:
        """As last registered, since an edit hardly changes how photos lie to each other."""
        photos = exam.gradable
        links = Links(photos, self.folder, Records(self.folder))

        def link(start: int, end: int) -> Warp | None:
            pair = photos[start].pixels, photos[end].pixels
            if pair not in self._links and all("view" in photos[index].pictures for index in (start, end)):
                self._links[pair] = links(start, end)
            return self._links.get(pair)

        return mosaics_of(exam, link)

    @property
    def backlog(self) -> int:
        """The photos that wait for `settle`."""
        return len(self._outdated) + len(self._unsettled) + len(self._arriving)

    def settle(self, names: Collection[str] = (), wait_s: float = 0) -> None:
        """One family of eyes: that of these photos, or else the next that waits."""
        with self._settling:
            with self.lock:
                names = list(names or [*self._outdated, *self._unsettled][:1])
                self.regrade(names)
                self._outdated = {name: None for name in self._outdated if name not in names}
                names = [name for name in names if name in self._unsettled]
                self._unsettled = {name: None for name in self._unsettled if name in self.results.photos}
                names = [name for name in names if name in self.results.photos]
                arriving = [] if names or self._outdated or self._unsettled else self._next_arrivals()
            if names or arriving:
                with self.steps(wait_s) as (steps, folder):
                    self._settle(steps, folder, names, arriving)

    def settle_visit(self, visit: Visit, wait_s: float) -> None:
        """With any of its photos that are listed and not yet analysed."""
        while any((source.patient or "") == (visit.child or "").casefold() for source in self._arriving):
            self.settle(wait_s=wait_s)
        self.settle(visit.photos, wait_s)

    def settle_all(self, wait_s: float, tell: Callable[[int], None] = lambda _: None) -> None:
        while self.backlog:
            tell(self.backlog)
            self.settle(wait_s=wait_s)

    @contextmanager
    def steps(self, wait_s: float = 0) -> Iterator[tuple[ExamSteps, OutputFolder]]:
        """Raises FolderBusy while a command is writing to the study."""
        with self._settling, locked(self.folder, wait_s) as folder:
            batch = Batch(Inputs(), [], folder, self._pool, None)
            yield ExamSteps(batch, self.analyzer, self.results.heading.drawn), folder

    def publish(self, wait_s: float = 0) -> None:
        with self._settling, locked(self.folder, wait_s) as folder:
            self.refresh(())
            with self.lock:
                if self.backlog or not self.unpublished:
                    return
                results, version = self.results.whole, self.version
            results = replace(results, version=__version__, models=results.models or self.analyzer.bundle.id)
            content = results_json(results)
            with self.lock:
                folder.write("results.json", content)
                self._stamp = stamp_of(self.folder / "results.json")
            write_tables(results, folder)
            write_report(results, folder)
            outdated = [name for name in folder.names() if name.startswith(("timeline.", "children/"))]
            folder.delete(outdated)
            self.unpublished = self.version != version

    def _load(self) -> None:
        stamp = stamp_of(self.folder / "results.json")
        self.results, self._stamp = read_stored(self.folder, self.files.labels), stamp
        self.photos = StoredPhotos(self.folder, lambda: self.analyzer.reader, not self.results.are_drafts)
        self.regrading = Regrading(self.folder, self.results, self.files, self.photos)
        self._unsettled, self._relabelled, self.unpublished = {}, set(), False
        vars(self).pop("analyzer", None)
        self._note_outdated()

    def _note_outdated(self) -> None:
        results, records = self.results, () if self.results.are_drafts else self.results.photos.values()
        self._outdated = dict.fromkeys(record.path for record in records if self.regrading.is_outdated(record))
        known = set(results.file_keys.values())
        listed = self.files.roster.value.items() if self.is_writable and not results.are_anonymous else ()
        self._is_unchecked = False
        self._arriving = [source for key, source in listed if key not in known]
        self.version += 1

    def _next_arrivals(self) -> list[Source]:
        """Those of one child's visit, or of one folder."""

        def visit(source: Source) -> object:
            return (source.patient, source.row.exam) if source.patient else source.file.parent

        return [source for source in self._arriving if visit(source) == visit(self._arriving[0])][: 2 * MAX_EXAM]

    def _settle(self, steps: ExamSteps, folder: OutputFolder, names: list[str], arriving: Sequence[Source]) -> None:
        """The slow work is done without the lock, and dropped if the same eyes were edited meanwhile."""
        frames = [frame for source in arriving for frame in with_tags(source)]
        frames = [replace(s, name=f"{s.name} (2)") if s.name in self.results.photos else s for s in frames]
        arrived = list(self._pool.map(steps.read, frames))
        with self.lock:
            results, roster = self.results, self.files.roster.value
            if any(source not in self._arriving for source in arriving):
                return

            def family() -> list[EyeResult]:
                present = [name for name in names if name in results.photos]
                return self.regrading.with_courses(self.regrading.family(present, arriving))

            self.regrade([name for eye in family() for name in eye.photos])
            eyes = family()
            exams = self.regrading.exams(eyes, arrived)[0]
            again = [photo for exam in exams for photo in exam.photos if photo.name in self._relabelled]
            again = [photo for photo in again if not self.regrading.trouble(results.photos[photo.name])]
            readings = [self.regrading.with_labels(photo, results.photos[photo.name]) for photo in again]
        try:
            exams = with_photos(exams, [write_reading(folder, reading) for reading in readings if reading])
            exams, failure = steps.finish(list(map(_without_needless_seeds, exams))), None
        except RbkerasError as error:
            if arrived:
                raise
            failure = error  # the eyes keep the grade that `regrade` gave them, and the other eyes go on
        with self.lock:
            unchanged = all(results.eyes.get(eye.id) is eye for eye in eyes) and results is self.results
            if not unchanged or (arrived and roster is not self.files.roster.value):
                return
            done = {photo.name for exam in exams for photo in exam.photos}
            self._unsettled = {name: None for name in self._unsettled if name not in done}
            self._relabelled -= done
            if failure:
                raise failure
            results.replace_eyes(eyes, self._with_free_ids(exams, [eye.id for eye in eyes]))
            if arrived:
                results.note_models(seen_in_training(arrived), self.analyzer.bundle.warnings)
            pixels = {photo.pixels for exam in exams for photo in exam.photos}
            self._links = {pair: warp for pair, warp in self._links.items() if pair[0] not in pixels}
            self.unpublished, self.version = True, self.version + 1
            self._arriving = [source for source in self._arriving if source not in arriving]
            self._outdated |= {name: None for name in done if self.regrading.is_outdated(results.photos[name])}

    def _graded(self, exam: Exam, course: Sequence[EyeResult]) -> Exam:
        """A tumor of an eye with other exams keeps its name. `course` holds those, and this one as it was."""
        results, mosaics = self.results, self.mosaics(exam)
        tree = self.analyzer.tree if results.settings.grader == "tree" else None
        graded = grade_exam(exam, results.settings, mosaics, tree)
        own = [eye for eye in course if (eye.child, eye.side) == (exam.child, exam.side)]
        if len(own) < 2 or exam.id not in results.eyes:
            return graded
        before = restored_exam(results.eyes[exam.id], results.photos, self.folder)
        names = kept_names(graded, before, (tumor.size.name for eye in own for tumor in eye.tumors))
        is_renamed = any(name != lasting for name, lasting in names.items())
        return grade_exam(exam, results.settings, mosaics, tree, names) if is_renamed else graded

    def _with_free_ids(self, exams: Sequence[Exam], replacing: Collection[str]) -> list[Exam]:
        return with_unique_ids(exams, self.results.eyes.keys() - set(replacing))


def _without_needless_seeds(exam: Exam) -> Exam:
    """`predict` looks for seeds only in an eye with a tumor, so those go once its last tumor has."""
    if any(photo.tumors for photo in exam.photos):
        return exam
    needless = [photo for photo in exam.gradable if not (photo.corrected or photo.of("seed_cloud"))]
    cleared = [
        replace(
            photo, lesions=tuple(each for each in photo.lesions if each not in photo.seeds), searched_for_seeds=False
        )
        for photo in needless
    ]
    return with_photos([exam], cleared)[0]
