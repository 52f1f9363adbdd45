"""What the jobs over many photos share: their inputs, their workers and their record of finished work."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import cv2

from rbkeras import __version__
from rbkeras.core.errors import RbkerasError, UnreadablePhoto
from rbkeras.core.geometry import Array
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo, refused
from rbkeras.core.source import Source
from rbkeras.io.files import file_digest, short_digest
from rbkeras.io.identity import find_exams
from rbkeras.io.layout import LABELS_FOLDER
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import decoding, pixel_digest
from rbkeras.io.results import from_plain, to_plain
from rbkeras.io.sources import find_sources
from rbkeras.study.aliases import Aliases, key_file
from rbkeras.study.folder import OutputFolder, open_output

T = TypeVar("T")
R = TypeVar("R")
Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Progress = Callable[[str, int, int], None]  # a step, and how much of it is done of how much
_MAX_WORKERS = 8  # more gain little and each holds a photo and its own networks


def as_paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(path) for path in given]


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(_MAX_WORKERS, usable or 1)


@dataclass
class Batch:
    sources: list[Source]
    exams: list[Exam]
    folder: OutputFolder
    pool: ThreadPoolExecutor
    progress: Progress | None

    def map(self, step: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """In order, with few items under way at once, so that an error or Ctrl-C stops the rest."""
        self.folder.begin()
        waiting: deque[Future[R]] = deque()
        done: list[R] = []
        for number, item in enumerate(items, 1):
            waiting.append(self.pool.submit(work, item))
            while len(waiting) > (4 * _MAX_WORKERS if number < len(items) else 0):
                done.append(waiting.popleft().result())
                if self.progress:
                    self.progress(step, len(done), len(items))
        return done

    def once(self, source: Source, recipe: object, work: Callable[[Array], Photo]) -> Photo:
        """Do a photo's work, unless the same file has been through the same recipe in this folder."""

        def from_file() -> Photo:
            rgb = read_photo(source.file, source.frame)
            return replace(work(rgb), pixels=pixel_digest(rgb))

        try:
            with decoding():
                content = _content(source.file)
            return self.remembered(source, (content, recipe), from_file)
        except UnreadablePhoto as error:
            return refused(source, "unreadable", str(error))

    def remembered(self, source: Source, recipe: object, work: Callable[[], Photo]) -> Photo:
        """A record holds the inner type as it is, so it serves only the release that wrote it."""
        key = short_digest(__version__, source.name, recipe)
        if (known := self.folder.recall(key)) is not None:
            return from_plain(Photo, known | {"source": source})
        photo = work()
        self.folder.remember(key, to_plain(photo) | {"source": None}, [*photo.masks.values(), *photo.pictures.values()])
        return photo

    def drop_stale(self, drafts: Sequence[Path] = ()) -> None:
        """Remove what an earlier run left, apart from these drafts and a person's work."""
        self.folder.drop_stale()
        _drop_drafts(self.folder.path, drafts)


@contextmanager
def open_batch(
    inputs: Paths,
    out: Path,
    progress: Progress | None,
    *,
    anonymize: bool | Path = False,
    eye_per_folder: bool = False,
    workers: int = 0,
) -> Iterator[Batch]:
    paths = as_paths(inputs)
    sources = find_sources(paths)
    exams = find_exams(sources, eye_per_folder)
    with open_output(out, [*paths, *(source.file for source in sources)]) as folder:
        if anonymize:
            _refuse_named_labels(out)
            sources, exams = _renamed(sources, exams, Aliases(key_file(out) if anonymize is True else anonymize))
        pool, threads = ThreadPoolExecutor(workers or cores()), cv2.getNumThreads()
        cv2.setNumThreads(1)  # the workers fill the cores already
        try:
            yield Batch(sources, exams, folder, pool, progress)
        finally:
            pool.shutdown(cancel_futures=True)
            cv2.setNumThreads(threads)


def _drop_drafts(out: Path, keep: Sequence[Path]) -> None:
    if (out / LABELS_FOLDER).is_dir():
        from rbkeras.study.corrections import drop_drafts  # brings in pydantic, which a plain run does without

        drop_drafts(out, set(keep))


def _refuse_named_labels(out: Path) -> None:
    labels = out / LABELS_FOLDER
    _drop_drafts(out, list(labels.glob("photo-*")))
    if any(not path.name.startswith("photo-") for path in labels.glob("*")):
        raise RbkerasError(f"{labels} holds reviewed files under their real names. Anonymize into another folder.")


def _renamed(sources: Sequence[Source], exams: Sequence[Exam], aliases: Aliases) -> tuple[list[Source], list[Exam]]:
    new = {s: replace(s, name=aliases.of("photo", s.name), row=replace(s.row, cells={})) for s in sources}
    exams = [
        replace(exam, id=aliases.of("eye", exam.id), photos=tuple(Photo(new[source]) for source in exam.sources))
        for exam in exams
    ]
    aliases.save()
    return list(new.values()), exams


def _content(file: Path) -> str:
    status = file.stat()
    if not file.is_file():
        raise UnreadablePhoto("the path is not a file")
    return _digest(file, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=64)
def _digest(file: Path, *_stamp: int) -> str:
    """Cached for the frames of one file."""
    return file_digest(file)
