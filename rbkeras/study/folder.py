"""An output folder that can be resumed. A run deletes or replaces only files that are its own and unchanged."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.io.files import check_folder, short_digest, write_bytes
from rbkeras.io.layout import EVALUATION_FOLDER, JOB_FILES, MARKER, OWNED_FOLDERS, SUMMARIES
from rbkeras.io.pixels import encode
from rbkeras.io.windows import DEVICE_NAME, real_path
from rbkeras.study.ledger import Ledger
from rbkeras.study.records import Records

PARTIAL = f".{'[0-9a-f]' * 32}.partial"  # the pattern of a write that was cut short
_WAIT_FOR_THE_APP_S = 3  # which takes the lock for a moment after each change


def file_stem(name: str) -> str:
    """A relative path that is safe on every system, and different for every photo's name."""
    parts = [re.sub(r'[<>:"|?*\\\x00-\x1f\ud800-\udfff]|^\.|[. ]$', "_", part) for part in name.split("/")]
    safe = "/".join(DEVICE_NAME.sub(r"\1_", part.encode()[:180].decode(errors="ignore")) for part in parts if part)
    return safe if safe == name else f"{safe}-{short_digest(name)[:8]}"


def remove(file: Path, within: Path) -> None:
    """With the folders that this empties."""
    file.unlink(missing_ok=True)
    with suppress(OSError):  # the first folder that holds something else
        for folder in file.relative_to(within).parents[:-1]:
            (within / folder).rmdir()


class OutputFolder(Records):
    """For whoever holds the folder's lock."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._ledger = Ledger(path)

    def changed_summaries(self) -> list[str]:
        return [name for name in SUMMARIES if os.path.lexists(self.path / name) and not self._ledger.owns(name)]

    def begin(self) -> None:
        """Called once the inputs have passed their checks: from here on, the earlier run no longer looks complete."""
        for name in filter(self._ledger.owns, SUMMARIES):
            (self.path / name).unlink()
        self.discard(EVALUATION_FOLDER)

    def discard(self, name: str) -> None:
        """Remove what rbkeras wrote into a subfolder, and nothing else in it."""
        if (self.path / name / MARKER).is_dir():
            inner = OutputFolder(self.path / name)
            inner.begin()
            inner.drop_stale()

    def write(self, name: str, content: bytes) -> str:
        """Returns the name that was used, which is another where somebody else's file has this one."""
        wanted, number = PurePosixPath(name), 1
        while os.path.lexists(self.path / name) and not self._ledger.owns(name):
            number += 1
            name = wanted.with_suffix(f".{number}{wanted.suffix}").as_posix()
        self._ledger.add(name, content)
        write_bytes(self.path / name, content)
        self._current.add(name)
        return name

    def names(self) -> list[str]:
        return self._ledger.names()

    def delete(self, names: Iterable[str]) -> None:
        for name in filter(self._ledger.owns, names):
            remove(self.path / name, self.path)

    def write_image(self, name: str, image: Array, *options: int) -> str:
        return self.write(name, encode(image, PurePosixPath(name).suffix, *options))

    def drop_stale(self) -> None:
        """Remove the files of earlier runs that this one has neither written nor recalled."""
        stale = [
            self.path / name for name in self._ledger.names() if name not in self._current and self._ledger.owns(name)
        ]
        stale += [record for record in self._records.glob("*") if record.stem not in self._current]
        stale += [
            *self.path.glob(PARTIAL),
            *(f for name in (*OWNED_FOLDERS, MARKER) for f in (self.path / name).rglob(PARTIAL)),
        ]
        for file in stale:
            remove(file, self.path)
        self._ledger.keep_only(self._current)


class FolderBusy(RbkerasError):
    """Another process is writing the folder's derived files."""


def claim(path: Path, inputs: Iterable[Path] = (), job_file: str = "results.json") -> None:
    """Make a folder ours, unless that could cost somebody a file. `job_file` is the one that this job ends with."""
    check_folder(path)
    owned = {real_path(path) / name for name in (*OWNED_FOLDERS, *SUMMARIES)}
    for file in inputs:
        real = real_path(file)
        if owned.intersection([real, *real.parents]):
            raise RbkerasError(f"The input {file} would be overwritten. Name another output folder.")
    taken = sorted(item.name for item in owned if item.exists())
    if taken and not (path / MARKER).is_dir():
        raise RbkerasError(f"{path} already holds {', '.join(taken)}, not from rbkeras. Name another output folder.")
    if others := set(JOB_FILES).intersection(taken) - {job_file}:
        raise RbkerasError(f"{path} holds the {others.pop()} of another kind of job. Name another output folder.")
    (path / MARKER).mkdir(parents=True, exist_ok=True)


@contextmanager
def locked(path: Path, wait_s: float = 0) -> Iterator[OutputFolder]:
    try:
        lock = FileLock(path / MARKER / "lock").acquire(timeout=wait_s)
    except Timeout as error:
        raise FolderBusy(f"Another rbkeras run is writing to {path}. Wait for it, or name another folder.") from error
    with lock:
        yield OutputFolder(path)


@contextmanager
def open_output(path: Path, inputs: Iterable[Path], job_file: str = "results.json") -> Iterator[OutputFolder]:
    claim(path, inputs, job_file)
    with locked(path, _WAIT_FOR_THE_APP_S) as folder:
        if changed := folder.changed_summaries():
            raise RbkerasError(
                f"In {path}, {' and '.join(changed)} is not as rbkeras wrote it, and this run would replace it. "
                "Rename or delete it, or name another output folder."
            )
        yield folder
