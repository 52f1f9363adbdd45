"""The files in a study's `labels/`, kept up to date without reading the unchanged ones again."""

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.io.documents import read_documents
from rbkeras.io.files import file_digest, short_digest
from rbkeras.io.labelme import Document
from rbkeras.io.layout import LABELS_FOLDER
from rbkeras.io.schema import PhotoResult
from rbkeras.study.corrections import chosen, rejects_a_mixture
from rbkeras.study.drafts import draft_file

Stamp = tuple[int, int, int]


def stamp_of(file: Path | str) -> Stamp | None:
    """Changes whenever the file does. None where there is none."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino


@dataclass(frozen=True)
class _Read:
    stamp: Stamp
    digest: str
    document: Document | None
    problem: str | None


class LabelFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[str, _Read] = {}
        self._by_pixels: dict[str | None, set[str]] = defaultdict(set)
        self._usual: dict[str, str] = {}  # each photo's own draft file

    def changed_files(self) -> list[Path]:
        walked = os.walk(self._folder / LABELS_FOLDER)
        found = {os.path.join(parent, name) for parent, _, names in walked for name in names if name.endswith(".json")}
        known = dict(self._read)
        return [Path(f) for f in found.union(known) if stamp_of(f) != (known[f].stamp if f in known else None)]

    def reread(self, file: Path) -> bool:
        """Whether it had changed."""
        key, stamp = str(file), stamp_of(file)
        earlier = self._read.get(key)
        if stamp == (earlier and earlier.stamp):
            return False
        if earlier and earlier.document and earlier.document.origin:
            self._by_pixels[earlier.document.origin.pixels].discard(key)
        self._read.pop(key, None)
        if stamp:
            problems: list[str] = []
            try:
                digest, documents = short_digest([file_digest(file)]), read_documents([file], problems)
            except OSError as error:
                digest, documents, problems = "", [], [f"{file}: {error.strerror}."]
            document = next((each for each in documents if each.format == "labelme"), None)
            self._read[key] = _Read(stamp, digest, document, next(iter(problems), None))
            if document and document.origin:
                self._by_pixels[document.origin.pixels].add(key)
        return True

    def digest(self, document: Document) -> str:
        """As a result's `correction_digest`."""
        return self._read[str(document.file)].digest

    def draft(self, photo: PhotoResult) -> Document | None:
        """The photo's file, whether or not a person has touched it."""
        for file in self._places(photo):
            document = self._read[file].document if file in self._read else None
            if document and (not document.origin or photo.pixels in (None, document.origin.pixels)):
                return document
        return None

    def correction(self, photo: PhotoResult) -> Document | None:
        """The person's work that is in force. Raises where a file that may hold some cannot be used."""
        for file in self._places(photo):
            if file in self._read and (problem := self._read[file].problem):
                raise RbkerasError(problem)
        drafts = (self._read[file].document for file in sorted(self._by_pixels.get(photo.pixels, ())))
        touched = [draft for draft in drafts if draft and draft.touched and not rejects_a_mixture(draft)]
        problems: list[str] = []
        document = chosen(touched, photo.path, problems) if touched else self.draft(photo)
        if problems:
            raise RbkerasError(problems[0])
        return document if document and (touched or not document.origin) else None

    def files_of(self, photo: PhotoResult) -> list[Path]:
        """Every file that is, or may be, this photo's."""
        return [Path(file) for file in {*self._places(photo), *self._by_pixels.get(photo.pixels, ())}]

    def _places(self, photo: PhotoResult) -> list[str]:
        if photo.path not in self._usual:
            self._usual[photo.path] = str(draft_file(self._folder, photo.path))
        usual = self._usual[photo.path]
        used = [str(self._folder / photo.correction)] if photo.correction else []
        return [*used, f"{usual.removesuffix('.json')}.{(photo.pixels or '')[:8]}.json", usual]
