"""An output folder that can be resumed, and never mixes two runs or overwrites a user's file."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rbkeras.core.errors import RbkerasError
from rbkeras.io.files import check_folder, read_json, short_digest, write_json
from rbkeras.io.layout import EVALUATION_FOLDER, MARKER, OWNED_FOLDERS

# Each job writes its JSON last, so that one goes first.
SUMMARIES = ("results.json", "compare.json", "evaluation.json", "photos.csv", "eyes.csv", "measures.csv", "report.html")


def file_stem(name: str) -> str:
    """A relative path that is safe on every system, and different for every photo's name."""
    parts = [re.sub(r'[<>:"|?*\\\x00-\x1f\ud800-\udfff]|^\.|[. ]$', "_", part) for part in name.split("/")]
    safe = "/".join(part.encode()[:180].decode(errors="ignore") for part in parts if part)
    return safe if safe == name else f"{safe}-{short_digest(name)[:8]}"


def prune(folder: Path, stale: Callable[[Path], bool]) -> None:
    """Remove the stale files under a folder, and the folders that this empties."""
    for path in sorted(folder.rglob("*"), reverse=True):
        if not path.is_dir():
            if stale(path):
                path.unlink()
        elif not any(path.iterdir()):
            path.rmdir()


class OutputFolder:
    """Holds a record of each finished piece of work, with the files that it made."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._records = path / MARKER / "records"
        self._current: set[Path] = set()

    def begin(self) -> None:
        """Called once the inputs have passed their checks: from here on, the earlier run no longer looks complete."""
        for name in SUMMARIES:
            (self.path / name).unlink(missing_ok=True)
        self.discard(EVALUATION_FOLDER)

    def discard(self, name: str) -> None:
        """Remove what rbkeras wrote into a subfolder, and nothing else in it."""
        if (self.path / name / MARKER).is_dir():
            inner = OutputFolder(self.path / name)
            inner.begin()
            inner.drop_stale()

    def recall(self, key: str) -> Any | None:
        """What `remember` stored under this key, if all of its files are still as they were."""
        file = self._records / f"{key}.json"
        try:
            record = read_json(file)
            if any(self._stamp(name) != stamp for name, stamp in record["files"].items()):
                return None
        except (RbkerasError, FileNotFoundError):
            return None
        self._current.update([file, *(self.path / name for name in record["files"])])
        return record["value"]

    def remember(self, key: str, value: Any, files: Iterable[str] = ()) -> None:
        file = self._records / f"{key}.json"
        stamps = {name: self._stamp(name) for name in files}
        write_json(file, {"value": value, "files": stamps}, indent=None)
        self._current.update([file, *(self.path / name for name in stamps)])

    def keep(self, name: str) -> Path:
        """The path for a file that every run writes anew."""
        self._current.add(self.path / name)
        return self.path / name

    def drop_stale(self) -> None:
        for folder in (*OWNED_FOLDERS, MARKER):
            prune(self.path / folder, lambda path: path not in self._current and path.name != "lock")
        for partial in self.path.glob(".*.partial"):
            partial.unlink()

    def _stamp(self, name: str) -> list[int]:
        status = (self.path / name).stat()
        return [status.st_size, status.st_mtime_ns]


@contextmanager
def open_output(path: Path, inputs: Iterable[Path]) -> Iterator[OutputFolder]:
    check_folder(path)
    owned = {path.resolve() / name for name in (*OWNED_FOLDERS, *SUMMARIES)}
    for file in inputs:
        real = file.resolve()
        if owned.intersection([real, *real.parents]):
            raise RbkerasError(f"The input {file} would be overwritten. Name another output folder.")
    taken = sorted(item.name for item in owned if item.exists())
    if taken and not (path / MARKER).is_dir():
        raise RbkerasError(f"{path} already holds {', '.join(taken)}, not from rbkeras. Name another output folder.")
    (path / MARKER).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / MARKER / "lock").acquire(timeout=0)
    except Timeout as error:
        raise RbkerasError(f"Another rbkeras run is writing to {path}. Wait for it, or name another folder.") from error
    with lock:
        yield OutputFolder(path)
