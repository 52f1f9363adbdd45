"""What the jobs over many photos share: their inputs, their workers and their record of finished work."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import cv2

from rbkeras import __version__
from rbkeras.core.errors import UnreadablePhoto
from rbkeras.core.geometry import Array
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo, refused
from rbkeras.core.settings import Progress
from rbkeras.core.source import Source
from rbkeras.core.threads import cores, in_pool
from rbkeras.io.files import file_digest, json_bytes, short_digest
from rbkeras.io.identity import find_exams
from rbkeras.io.layout import LABELS_FOLDER
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import decoding, pixel_digest
from rbkeras.io.results import from_plain, results_json
from rbkeras.io.schema import Results, Unread
from rbkeras.io.sources import Inputs, read_inputs
from rbkeras.study.aliases import anonymized, key_file
from rbkeras.study.folder import OutputFolder, open_output
from rbkeras.study.roster import with_own_rows

T = TypeVar("T")
R = TypeVar("R")
Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
_UNSHOWN = {"source": None, "bearing": None, "recipe": None}
_DIGESTS = "pixels"  # the record of each file's pixel digest


def as_paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(path) for path in given]


@dataclass
class Batch:
    inputs: Inputs
    exams: list[Exam]
    folder: OutputFolder
    pool: ThreadPoolExecutor
    progress: Progress | None
    _digests: dict[str, str] = field(default_factory=dict)  # by the digest of a photo's file and frame

    @property
    def sources(self) -> list[Source]:
        return self.inputs.sources

    def map(self, step: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return in_pool(self.pool, work, items, step, self.progress)

    def read_all(self, step: str, work: Callable[[Source], Photo]) -> list[Photo]:
        self.folder.begin()
        return self.map(step, work, self.sources)

    def pixel_digests(self) -> dict[Source, str]:
        """Only a photo that this folder has not met before is decoded for it."""
        self._digests = self._digests or self.folder.recall(_DIGESTS) or {}

        def digest(source: Source) -> str:
            with suppress(UnreadablePhoto):
                content = _content(source)
                if content not in self._digests:
                    self._digests[content] = pixel_digest(read_photo(source.file, source.frame))
                return self._digests[content]
            return ""

        return dict(zip(self.sources, self.map("Matching corrections", digest, self.sources), strict=True))

    def once(self, source: Source, recipe: object, work: Callable[[Array], Photo]) -> Photo:
        """Do a photo's work, unless the same file has been through the same recipe in this folder."""

        def from_file() -> Photo:
            rgb = read_photo(source.file, source.frame)
            return replace(work(rgb), pixels=pixel_digest(rgb))

        try:
            content = _content(source)
            photo = self.remembered(source, (content, recipe), from_file)
        except UnreadablePhoto as error:
            return refused(source, "unreadable", str(error))
        self._digests[content] = photo.pixels or ""
        return photo

    def remembered(self, source: Source, recipe: object, work: Callable[[], Photo]) -> Photo:
        """A record holds the inner type as it is, so it serves only the release that wrote it."""
        key = short_digest(__version__, source.name, recipe)
        if (known := self.folder.recall(key)) is not None:
            return from_plain(Photo, known | {"source": source})
        photo = replace(work(), recipe=key)
        self.folder.remember(key, vars(photo) | {"source": None}, [*photo.masks.values(), *photo.pictures.values()])
        return photo

    def completed(self, results: Results) -> Results:
        """With what every job says of its inputs."""
        passed_over = tuple(Unread(entry.name, entry.reason, entry.may_be_photo) for entry in self.inputs.passed_over)
        return replace(
            results, version=__version__, passed_over=passed_over, notes=(*self.inputs.notes, *results.notes)
        )

    def finish(self, results: Results, drafts: Callable[[], Sequence[Path]]) -> None:
        """Remove what earlier runs left, apart from these drafts and a person's work, and write results.json."""
        self.folder.remember(_DIGESTS, self._digests)
        self.folder.drop_stale()
        if (self.folder.path / LABELS_FOLDER).is_dir():
            from rbkeras.study.drafts import drop_drafts  # brings in pydantic, which a plain run does without

            drop_drafts(self.folder.path, set(drafts()))
        self.folder.write("results.json", results_json(results))


@contextmanager
def open_batch(
    given: Paths,
    out: Path,
    progress: Progress | None,
    *,
    anonymize: bool | Path = False,
    eye_per_folder: bool = False,
    workers: int = 0,
) -> Iterator[Batch]:
    paths = as_paths(given)
    inputs = read_inputs(paths)
    inputs.sources = with_own_rows(out, inputs.sources, inputs.notes)
    exams = find_exams(inputs.sources, eye_per_folder)
    with open_output(out, [*paths, *(source.file for source in inputs.sources)]) as folder:
        if anonymize:
            from rbkeras.study.drafts import refuse_named_labels

            refuse_named_labels(out)
            inputs, exams = anonymized(inputs, exams, key_file(out) if anonymize is True else anonymize)
        pool, threads = ThreadPoolExecutor(workers or cores()), cv2.getNumThreads()
        cv2.setNumThreads(1)  # the workers fill the cores already
        try:
            yield Batch(inputs, exams, folder, pool, progress)
        finally:
            pool.shutdown(cancel_futures=True)
            cv2.setNumThreads(threads)


def fingerprint(photo: Photo) -> str:
    """The same for a photo and for its record read back, in which every number has become a plain float."""
    return short_digest(photo.name, json.loads(json_bytes(vars(photo) | _UNSHOWN, indent=None), parse_int=float))


def _content(source: Source) -> str:
    with decoding():
        status = source.file.stat()
        if not source.file.is_file():
            raise UnreadablePhoto("the path is not a file")
        return short_digest(_digest(source.file, status.st_size, status.st_mtime_ns, status.st_ctime_ns), source.frame)


@lru_cache(maxsize=50_000)
def _digest(file: Path, *_stamp: int) -> str:
    """Cached for the frames of one file, and for a run that first matches corrections."""
    return file_digest(file)
