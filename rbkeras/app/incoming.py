"""Photos that were dropped on the page. They wait outside the study until a person says whose they are."""

import os
import re
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from pydantic import BaseModel, ValidationError

from rbkeras.app.editor import NoSuchThing
from rbkeras.app.rows import add_photos, changing, typed
from rbkeras.app.sorting import suggest
from rbkeras.core.errors import NotAPhoto, RbkerasError
from rbkeras.core.source import Side, Source
from rbkeras.io.files import replacing, short_digest, write_bytes
from rbkeras.io.layout import MARKER, PHOTOS_FOLDER
from rbkeras.io.sources import frames_of, holds_no_picture, is_photo
from rbkeras.io.walk import is_clutter
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.study.history import ChangedElsewhere, editing
from rbkeras.study.label_files import Stamp, stamp_of
from rbkeras.study.roster import file_key

UNREAD = "unread"  # in place of a sitting, for files that may hold a photo and cannot be read as one


class Arrival(BaseModel):
    file: str  # its name, here and later in `photos/`
    original: str
    sitting: str
    patient: str = ""
    date: str = ""
    basis: str = ""
    side: Side | None = None
    side_basis: str = ""
    tagged_child: str | None = None
    # From its analysis.
    analysed: bool = False
    registered: bool = False
    digests: list[str] = []  # of each frame's pixels, or of the file where it has none
    side_seen: Side | None = None
    reason: str | None = None
    written: list[str] = []  # its masks and views

    @property
    def name(self) -> str:
        return f"{PHOTOS_FOLDER}/{self.file}"


class Incoming:
    """Each arrival is a copy of the file and a record beside it, so it outlasts the program."""

    def __init__(self, study: OpenStudy) -> None:
        self._study, self.folder = study, study.folder / MARKER / "incoming"
        self._read: dict[Path, tuple[Stamp | None, Arrival]] = {}
        self.discarded: list[str] = []  # masks and views, to be removed when the study is next locked

    def arrivals(self) -> list[Arrival]:
        """In the order in which they came."""
        with self._study.lock:
            known, self._read = self._read, {}
            for file in sorted(self.folder.glob("*.arrival")):
                with suppress(OSError, ValidationError):  # another process has just confirmed it
                    stamp = stamp_of(file)
                    is_known = file in known and known[file][0] == stamp
                    self._read[file] = (
                        known[file] if is_known else (stamp, Arrival.model_validate_json(file.read_bytes()))
                    )
            listed = self._study.files.roster.value
            return [each for _, each in self._read.values() if file_key(self._study.folder / each.name) not in listed]

    def named(self, files: Collection[str]) -> list[Arrival]:
        found = [arrival for arrival in self.arrivals() if arrival.file in files]
        if not found or len(found) != len(set(files)):
            raise NoSuchThing("These photos are no longer waiting. They were confirmed or removed elsewhere.")
        return found

    def source(self, arrival: Arrival) -> Source:
        """Under the name that it will have, so that its analysis is not done twice."""
        return Source(self.folder / arrival.file, arrival.name)

    def receive(self, path: str, stream: IO[bytes]) -> bool:
        """False for a file that plainly holds no photo. `path` is its place within what was dropped."""
        study, place = self._study, PurePosixPath(typed(path.replace("\\", "/")))
        if study.results.heading.drawn:
            raise RbkerasError("The demo holds drawn photos only. Start a study of your own.")
        if holds_no_picture(place.name) or any(map(is_clutter, place.parts)):
            return False
        suffix = place.suffix.lower() if re.fullmatch(r"\.[A-Za-z][A-Za-z0-9]{1,4}", place.suffix) else ""
        with changing(study):
            file = self.folder / f"{self._next_number():06d}{suffix}"
            write_bytes(file, b"")  # which reserves the number
        try:
            with replacing(file) as copy:
                shutil.copyfileobj(stream, copy)
            arrival = self._sorted(file, place.as_posix())
            if arrival:
                self.save(arrival)
            else:
                file.unlink()
        except BaseException:
            file.unlink(missing_ok=True)
            raise
        return arrival is not None

    def assign(self, files: Collection[str], change: Mapping[str, str | None]) -> None:
        """A new `patient`, `date`, `side` or `sitting`. An empty sitting is a new one."""
        with changing(self._study):
            chosen, update = self.named(files), {key: value and typed(value) for key, value in change.items()}
            if "side" in update:
                update["side_basis"] = "you"
            if update.get("sitting") == "":
                update |= {"sitting": short_digest(chosen[0].sitting, chosen[0].file), "patient": "", "basis": ""}
            elif "sitting" in update:
                host = next((each for each in self.arrivals() if each.sitting == update["sitting"] != UNREAD), None)
                if host is None:
                    raise ChangedElsewhere("That set of photos was confirmed or removed elsewhere.")
                update |= {"patient": host.patient, "date": host.date, "basis": host.basis}
            for arrival in (each for each in chosen if each.sitting != UNREAD):
                self.save(Arrival.model_validate(vars(arrival) | update))

    def duplicates(self) -> dict[str, str]:
        """For each arrival that is here or in the study already, the name of its twin."""
        study = self._study
        with study.lock:
            first = {photo.pixels: photo.path for photo in study.results.photos.values() if photo.pixels}
            # A confirmed arrival stands for its photo until the results hold that.
            confirmed = [each for _, each in self._read.values() if each.analysed]
        waiting, twins = self.arrivals(), {}
        first |= {digest: each.name for each in confirmed if each not in waiting for digest in each.digests}
        for arrival in waiting:
            if arrival.digests and all(digest in first for digest in arrival.digests):
                twins[arrival.file] = first[arrival.digests[0]]
            else:
                first = dict.fromkeys(arrival.digests, arrival.name) | first
        return twins

    def confirm(self, sides: Mapping[str, Side], patient: str, date: str) -> None:
        """Takes exactly what the page showed."""
        with changing(self._study):
            chosen, twins = self.named(sides), self.duplicates()
            if any(not each.analysed or each.file in twins or each.sitting == UNREAD for each in chosen):
                raise ChangedElsewhere("Some of these photos are not read yet, or are in the study already.")
            if len({each.tagged_child for each in chosen} - {None}) > 1:
                raise RbkerasError("The DICOM tags of these photos name different children. Part them first.")
            copies = [(a.name, a.original, sides[a.file], (self.folder / a.file).read_bytes()) for a in chosen]
            add_photos(self._study, copies, patient, date)
            if left_out := [a.file for a in self.arrivals() if a.sitting == chosen[0].sitting and a.file in twins]:
                self.discard(left_out)

    def discard(self, files: Collection[str]) -> None:
        """Only our copy goes."""
        with self._study.lock, editing(self._study.folder):
            for arrival in self.named(files):
                self._remove(arrival)
                self.discarded += arrival.written

    def tidy(self) -> None:
        """Removes the copies of the arrivals that the results now hold."""
        with self._study.lock:
            self.arrivals()
            held = self._study.results.file_keys
            for _, arrival in list(self._read.values()):
                is_held = arrival.name in held or f"{arrival.name}#1" in held
                if is_held and (self._study.folder / arrival.name).is_file():
                    self._remove(arrival)

    def save(self, arrival: Arrival) -> None:
        write_bytes(self._record(arrival), arrival.model_dump_json().encode())

    def _remove(self, arrival: Arrival) -> None:
        self._record(arrival).unlink(missing_ok=True)
        (self.folder / arrival.file).unlink(missing_ok=True)

    def _record(self, arrival: Arrival) -> Path:
        return self.folder / f"{arrival.file}.arrival"

    def _next_number(self) -> int:
        folders = (self.folder, self._study.folder / PHOTOS_FOLDER)
        names = [name for folder in folders if folder.is_dir() for name in os.listdir(folder)]
        names += [name.removeprefix(f"{PHOTOS_FOLDER}/") for name in self._study.results.photos]
        return 1 + max((int(name[:6]) for name in names if re.match(r"[0-9]{6}(\.|#|$)", name)), default=0)

    def _sorted(self, file: Path, path: str) -> Arrival | None:
        unread = Arrival(file=file.name, original=path, sitting=UNREAD, analysed=True, registered=True)
        if not is_photo(file):
            return unread.model_copy(update={"reason": "It is not in a picture format that rbkeras reads."})
        try:
            source = frames_of(Source(file, path))[0]
        except NotAPhoto as error:
            return unread.model_copy(update={"reason": f"It is {error}."}) if error.may_hold_photos else None
        with self._study.lock:
            children = {eye.patient for eye in self._study.results.eyes.values() if eye.patient}
        found = suggest(path, source, children)
        own = {"file": file.name, "original": path, "tagged_child": source.tags.patient}
        return Arrival.model_validate(vars(found) | own | {"sitting": short_digest(found.sitting)})
