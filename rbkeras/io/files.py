"""Writes that leave the whole file or none, and reads with a size limit."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rbkeras.core.errors import RbkerasError
from rbkeras.io.windows import real_path, replace_file

MAX_TEXT_BYTES = 200_000_000


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream that takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
        replace_file(partial, path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


def json_bytes(content: Any, indent: int | None = 1) -> bytes:
    """A dataclass is written as its fields."""
    text = json.dumps(content, indent=indent, ensure_ascii=False, allow_nan=False, check_circular=False, default=vars)
    # A file name that is not valid Unicode becomes a JSON escape, and so reads back the same.
    return text.encode(errors="backslashreplace") + b"\n"


def write_json(path: Path, content: Any, indent: int | None = 1) -> None:
    write_bytes(path, json_bytes(content, indent))


def read_limited(path: Path, limit: int | None = MAX_TEXT_BYTES) -> bytes:
    if not path.is_file():
        raise RbkerasError(f"{path}: no such file.")
    if limit and path.stat().st_size > limit:
        raise RbkerasError(f"{path}: the file is over the limit of {limit // 10**6} MB.")
    return path.read_bytes()


def read_json(path: Path, limit: int | None = MAX_TEXT_BYTES) -> Any:
    try:
        return json.loads(read_limited(path, limit))
    except (ValueError, RecursionError) as error:
        raise RbkerasError(f"{path}: not valid JSON ({error}).") from error


def read_versioned(path: Path, kind: str, version: int, limit: int | None = MAX_TEXT_BYTES) -> Any:
    """The content of a file in this version of its format, or in an earlier one."""
    content = read_json(path, limit)
    stated = content.get("format") if isinstance(content, dict) else None
    if stated not in range(1, version + 1):
        raise RbkerasError(f"{path} has {kind} format {stated}, but this rbkeras reads {version}. Upgrade rbkeras.")
    return content


def check_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise RbkerasError(f"{out} is a file. Name a folder for the output.")


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def short_digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:20]


def relative_path(path: Path, start: Path) -> str:
    """`path` as seen from a folder, so that the two can move together."""
    path, start = path.absolute(), real_path(start)
    return Path(os.path.relpath(path, start) if path.anchor == start.anchor else path).as_posix()
