"""The record of each finished piece of work, with the files that it made, so that a rerun can skip it."""

import json
import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from rbkeras.io.files import write_json
from rbkeras.io.layout import MARKER

T = TypeVar("T")


class Records:
    """Each record is a whole file under its own key, so processes need no lock to share them."""

    def __init__(self, path: Path) -> None:
        self.path, self._records = path, path / MARKER / "records"
        self._current: set[str] = set()  # the keys and files that this run has written or recalled
        self._under_way = threading.local()

    def recall(self, key: str) -> Any | None:
        """What `remember` stored under this key, if all of its files are still as they were."""
        try:
            # Plain strings, since a rerun spends most of its time here and pathlib would double that.
            with open(f"{self._records}/{key}.json", "rb") as stream:
                record = json.load(stream)
            if any(self._stamp(name) != stamp for name, stamp in record["files"].items()):
                return None
        except (ValueError, FileNotFoundError):
            return None
        self._use([key, *record.get("keys", ())], record["files"])
        return record["value"]

    def remember(self, key: str, value: Any, files: Iterable[str] = (), keys: Iterable[str] = ()) -> None:
        """The records under `keys` are kept for as long as this one is."""
        stamps, keys = {name: self._stamp(name) for name in files}, sorted(keys)
        write_json(self._records / f"{key}.json", {"value": value, "files": stamps, "keys": keys}, indent=None)
        self._use([key, *keys], stamps)

    def with_its_records(self, work: Callable[[], T]) -> tuple[T, set[str], set[str]]:
        """Does the work, and also gives the files and the keys of all that it remembered or recalled."""
        self._under_way.used = files, keys = set[str](), set[str]()
        try:
            return work(), files, keys
        finally:
            del self._under_way.used

    def _use(self, keys: Iterable[str], files: Iterable[str]) -> None:
        self._current.update(keys, files)
        if used := getattr(self._under_way, "used", None):
            used[0].update(files)
            used[1].update(keys)

    def _stamp(self, name: str) -> list[int]:
        status = os.stat(f"{self.path}/{name}")
        return [status.st_size, status.st_mtime_ns]
