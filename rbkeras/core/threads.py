"""Spreading work on many photos over the cores."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from rbkeras.core.settings import Progress

T = TypeVar("T")
R = TypeVar("R")
_MAX_WORKERS = 8  # more gain little and each holds a photo and its own networks


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(_MAX_WORKERS, usable or 1)


def in_pool(
    pool: Executor, work: Callable[[T], R], items: Sequence[T], step: str, progress: Progress | None
) -> list[R]:
    """In order, with few items under way at once, so that an error or Ctrl-C stops the rest."""
    waiting: deque[Future[R]] = deque()
    done: list[R] = []
    for number, item in enumerate(items, 1):
        waiting.append(pool.submit(work, item))
        while len(waiting) > (4 * _MAX_WORKERS if number < len(items) else 0):
            done.append(waiting.popleft().result())
            if progress:
                progress(step, len(done), len(items))
    return done


def in_threads(work: Callable[[T], R], items: Sequence[T], step: str, progress: Progress | None) -> list[R]:
    with ThreadPoolExecutor(cores()) as pool:
        return in_pool(pool, work, items, step, progress)
