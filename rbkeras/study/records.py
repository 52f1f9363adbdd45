"""The record of each finished piece of work, with the files that it made, so that a rerun can skip it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rbkeras.core.errors import RbkerasError
from rbkeras.io.files import read_json, write_json
from rbkeras.io.layout import MARKER


class Records:
    """Each record is a whole file under its own key, so processes need no lock to share them."""

    def __init__(self, path: Path) -> None:
        self.path, self._records = path, path / MARKER / "records"
        self._current: set[str] = set()  # the keys and files that this run has written or recalled

    def recall(self, key: str) -> Any | None:
        """What `remember` stored under this key, if all of its files are still as they were."""
        try:
            record = read_json(self._records / f"{key}.json")
            if any(self._stamp(name) != stamp for name, stamp in record["files"].items()):
                return None
        except (RbkerasError, FileNotFoundError):
            return None
        self._current.update([key, *record["files"]])
        return record["value"]

    def remember(self, key: str, value: Any, files: Iterable[str] = ()) -> None:
        stamps = {name: self._stamp(name) for name in files}
        write_json(self._records / f"{key}.json", {"value": value, "files": stamps}, indent=None)
        self._current.update([key, *stamps])

    def _stamp(self, name: str) -> list[int]:
        status = (self.path / name).stat()
        return [status.st_size, status.st_mtime_ns]
