"""From the files, folders and manifests that a user names to a list of photos, and of all that is none."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from rbkeras.core.errors import NotAPhoto, RbkerasError, UnreadablePhoto
from rbkeras.core.source import PassedOver, Source
from rbkeras.io import photos, pixels, table
from rbkeras.io.manifest import read_manifest
from rbkeras.io.walk import walk
from rbkeras.io.words import plain

Namer = Callable[[Path], PurePath]
# Files of these kinds hold no picture. Any other file that is not read might.
_NOTES = {".txt", ".md", ".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".json", ".jsonl", ".xml", ".yaml", ".yml"}
_SYSTEM = {".db", ".ini", ".inf", ".log", ".xmp", ".aae", ".md5", ".sha256", ".exe", ".dll", ".py", ".css", ".js"}
_PLAIN_NAMES = {"dicomdir", "readme", "license", "licence", "lockfile", "version"}


@dataclass
class Inputs:
    sources: list[Source] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_sources(inputs: Sequence[Path]) -> list[Source]:
    return read_inputs(inputs).sources


def read_inputs(inputs: Sequence[Path]) -> Inputs:
    """Names are relative to the input folder or, given several, to the folder that holds them all."""
    if not inputs:
        raise RbkerasError("Name at least one photo, folder or manifest.")
    for path in inputs:
        if not path.exists():
            raise RbkerasError(f"{path}: no such file or folder.")
    # A DICOMDIR is the index of the folder that it lies in.
    paths = [Path(os.path.abspath(path.parent if path.name.upper() == "DICOMDIR" else path)) for path in inputs]
    found, name_of = Inputs(), _namer(paths)
    listed: dict[str, Source] = {}
    for path in sorted(paths, key=lambda path: not is_manifest(path)):  # a manifest's row knows more
        for source in _listed(path, name_of, found):
            listed.setdefault(os.path.normpath(source.file), source)
    for source in listed.values():
        try:
            found.sources += frames_of(source)
        except NotAPhoto as error:
            found.passed_over.append(PassedOver(source.file, source.name, str(error), error.may_hold_photos))
    if not found.sources:
        causes = "".join(f"\n  {entry.name}: {entry.reason}." for entry in found.passed_over[:5])
        raise RbkerasError(f"No photo was found in {', '.join(map(str, inputs))}.{causes}")
    read = {path for path in paths if is_manifest(path)} | {source.file for source in found.sources}
    found.passed_over = [entry for entry in dict.fromkeys(found.passed_over) if entry.file not in read]
    return found


def is_manifest(path: Path) -> bool:
    return path.suffix.lower() in table.SUFFIXES and not path.is_dir()


def _namer(paths: Sequence[Path]) -> Namer:
    """Photos on several drives have no folder in common, so each name then starts with its drive."""
    folders = [path if path.is_dir() else path.parent for path in paths]
    roots = {
        anchor: Path(os.path.commonpath([folder for folder in folders if Path(folder.anchor) == anchor]))
        for anchor in {Path(folder.anchor) for folder in folders}
    }

    def name_of(file: Path) -> PurePath:
        root = roots[Path(file.anchor)]
        if len(roots) == 1:
            return file.relative_to(root)
        drive = f"drive{file.drive[0].upper()}" if file.drive.endswith(":") else plain(file.drive)
        return drive / file.relative_to(root.parent)

    return name_of


def _listed(path: Path, name_of: Namer, found: Inputs) -> Iterator[Source]:
    def skip(file: Path, reason: str, may_be_photo: bool) -> None:
        found.passed_over.append(PassedOver(file, name_of(file).as_posix(), reason, may_be_photo))

    if is_manifest(path):
        prefix = name_of(path.parent)
        yield from (replace(s, name=(prefix / s.name).as_posix()) for s in read_manifest(path, found.notes))
        return
    for file in walk(path, skip) if path.is_dir() else [path]:
        if file == path or is_photo(file):
            yield Source(file, name_of(file).as_posix())
        elif holds_no_picture(file.name):
            skip(file, "not a picture", False)
        else:
            skip(file, _why_unread(file), True)


def holds_no_picture(name: str) -> bool:
    return Path(name).suffix.lower() in _NOTES | _SYSTEM or name.casefold() in _PLAIN_NAMES


def _why_unread(file: Path) -> str:
    if not os.path.isfile(file):
        return "a broken link, or not a plain file"
    return "the file is empty" if not file.stat().st_size else "not in a picture format that rbkeras reads"


def is_photo(file: Path) -> bool:
    """By its name, so that a damaged photo still gets a row, or else by its content."""
    if file.suffix.lower() in photos.SUFFIXES:
        return True
    if file.name.upper() == "DICOMDIR" or not os.path.isfile(file):
        return False
    try:
        with pixels.decoding():
            return photos.is_dicom(file) or pixels.read_header(file)[1] > 0
    except UnreadablePhoto:
        return False


def frames_of(source: Source) -> list[Source]:
    """With the tags from its header."""
    count = 1
    try:
        with pixels.decoding():
            if source.file.is_file():
                tags, count = photos.read_header(source.file)
                source = replace(source, tags=tags)
    except NotAPhoto:
        raise
    except UnreadablePhoto:
        pass  # reading it will fail too, and its row will say why
    if count == 1 or count > pixels.MAX_FRAMES:
        return [source]
    return [replace(source, name=f"{source.name}#{frame + 1}", frame=frame) for frame in range(count)]
