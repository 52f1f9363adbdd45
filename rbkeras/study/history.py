"""Changing a person's files: one writer at a time, on disk before it counts, and listed in history.jsonl."""

import getpass
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from rbkeras.core.errors import RbkerasError
from rbkeras.io.files import json_bytes
from rbkeras.io.layout import HISTORY, MARKER
from rbkeras.io.windows import real_path, replace_file

FORMAT = 1


class ChangedElsewhere(RbkerasError):
    """What a page wants to change is no longer as that page last saw it."""


@contextmanager
def editing(folder: Path) -> Iterator[None]:
    """Held from reading a person's file to replacing it. It is not the lock that a run holds, and is soon let go."""
    lock = FileLock(real_path(folder) / MARKER / "edit-lock", is_singleton=True)
    try:
        held = lock.acquire(timeout=20, poll_interval=0.002)
    except Timeout as error:
        raise RbkerasError(f"Another rbkeras has been changing {folder} for too long. Try again.") from error
    with held:
        yield


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def commit(folder: Path, files: Mapping[Path, bytes], action: str, **details: object) -> None:
    """All bytes reach the disk before any file is replaced, so a full disk changes nothing."""
    entry = {"format": FORMAT, "time": now(), "user": _user(), "action": action} | details
    with editing(folder), ExitStack() as cleanup:
        staged = {file: file.with_name(f".{number}.saving") for number, file in enumerate(files)}
        for file, temporary in staged.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            cleanup.callback(temporary.unlink, missing_ok=True)
            with temporary.open("wb") as stream:
                _write_through(stream, files[file])
        with (folder / HISTORY).open("a+b") as history:
            length = history.seek(0, os.SEEK_END)
        try:
            _append(folder / HISTORY, json_bytes(entry, indent=None))
            for file, temporary in staged.items():
                replace_file(temporary, file)
        except OSError:
            os.truncate(folder / HISTORY, length)
            raise


def _append(file: Path, line: bytes) -> None:
    with file.open("a+b") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - 1))
        was_cut_short = stream.read(1) not in (b"", b"\n")
        _write_through(stream, b"\n" + line if was_cut_short else line)


def _write_through(stream: IO[bytes], content: bytes) -> None:
    stream.write(content)
    stream.flush()
    os.fsync(stream.fileno())


def _user() -> str | None:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # an account without a name
        return None
