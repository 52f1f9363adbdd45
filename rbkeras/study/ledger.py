"""The list of the files that rbkeras wrote into a folder, by which it shows that one is its own and unchanged."""

import hashlib
import json
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.io.files import file_digest, read_json, write_bytes
from rbkeras.io.layout import COCO_FILE, JOB_FILES, MARKER, OWNED_FOLDERS, SUMMARIES

_COPY_SLACK_S = 60  # copying a folder renews its files' times, in any order


class Ledger:
    """A line of name and SHA-256 goes in before each file is written, so a run that is killed forgets none."""

    def __init__(self, folder: Path) -> None:
        self.file, self._folder, self._lock = folder / MARKER / "owned.jsonl", folder, threading.Lock()
        self._digests: dict[str, list[str]] = defaultdict(list)
        if not self.file.exists():
            self._digests.update({name: [file_digest(folder / name)] for name in _of_release_0_2(folder)})
            self._write()
        for line in self.file.read_text("ascii", "replace").splitlines():
            with suppress(ValueError):  # a line that was cut short
                name, digest = json.loads(line)
                if _may_be_ours(name):
                    self._digests[name].append(digest)

    def names(self) -> list[str]:
        return list(self._digests)

    def owns(self, name: str) -> bool:
        file = self._folder / name
        return name in self._digests and file.is_file() and file_digest(file) in self._digests[name]

    def add(self, name: str, content: bytes) -> None:
        digest = hashlib.sha256(content).hexdigest()
        with self._lock, self.file.open("ab") as stream:
            stream.write(_line(name, digest))
            self._digests[name].append(digest)

    def keep_only(self, names: Collection[str]) -> None:
        """The file is also written anew once most of its lines are outdated."""
        kept = {name: digests for name, digests in self._digests.items() if name in names}
        if len(kept) < len(self._digests) or sum(map(len, kept.values())) > 3 * len(kept):
            self._digests = defaultdict(list, {name: digests[-2:] for name, digests in kept.items()})
            self._write()

    def _write(self) -> None:
        write_bytes(self.file, b"".join(_line(name, digest) for name, own in self._digests.items() for digest in own))


def _may_be_ours(name: str) -> bool:
    top, *rest = name.split("/")
    if rest:
        return name == COCO_FILE or (top in OWNED_FOLDERS and ".." not in rest)
    return top in SUMMARIES or top.endswith((".pdf", ".dcm"))


def _line(name: str, digest: str) -> bytes:
    return b"\n" + json.dumps([name, digest]).encode()


def _of_release_0_2(folder: Path) -> Iterator[str]:
    """It kept no ledger. Its files are those that it named, and that nobody has saved since its run ended."""
    for record in (folder / MARKER / "records").glob("*.json"):
        with suppress(RbkerasError, FileNotFoundError):
            files = read_json(record)["files"]
            yield from (name for name, (size, _) in files.items() if (folder / name).stat().st_size == size)
    for job in (folder / name for name in JOB_FILES if (folder / name).is_file()):
        text, ended_s = job.read_text("utf-8", "replace"), job.stat().st_mtime + _COPY_SLACK_S
        pictures = [f"{name}/{file.name}" for name in ("plots", "overlays") for file in (folder / name).glob("*.*")]
        for name in (*SUMMARIES, *(name for name in pictures if job.name != "results.json" and f'"{name}"' in text)):
            if (folder / name).is_file() and (folder / name).stat().st_mtime <= ended_s:
                yield name
