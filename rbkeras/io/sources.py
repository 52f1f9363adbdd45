"""From the files, folders and manifests that a user names to a list of photos."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rbkeras.core.errors import RbkerasError, UnreadablePhoto
from rbkeras.core.source import Source
from rbkeras.io import manifest, photos, pixels
from rbkeras.io.layout import MARKER, OWNED_FOLDERS
from rbkeras.io.words import natural_order


def find_sources(inputs: Sequence[Path]) -> list[Source]:
    """Names are relative to the input folder or, given several, to the folder that holds them all."""
    if not inputs:
        raise RbkerasError("Name at least one photo, folder or manifest.")
    for path in inputs:
        if not path.exists():
            raise RbkerasError(f"{path}: no such file or folder.")
        if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise RbkerasError(f"{path}: save the spreadsheet as 'CSV UTF-8' and name that file.")
    paths = [Path(os.path.abspath(path)) for path in inputs]
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    found: dict[str, Source] = {}
    for path in sorted(paths, key=lambda path: not is_manifest(path)):  # a manifest's row knows more
        for source in _listed(path, root):
            found.setdefault(os.path.normpath(source.file), source)
    if not found:
        raise RbkerasError(f"No photo was found in {', '.join(map(str, inputs))}.")
    return [frame for source in found.values() for frame in _frames(source)]


def is_manifest(path: Path) -> bool:
    return path.suffix.lower() in manifest.SUFFIXES and not path.is_dir()


def walk(folder: Path) -> list[Path]:
    """Every visible file under a folder, less the pictures that rbkeras wrote there."""
    files: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        ours = OWNED_FOLDERS if MARKER in folders else ()
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in ("__MACOSX", *ours))
        files += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(files, key=lambda file: natural_order(file.as_posix()))


def _refuse(error: OSError) -> None:
    raise RbkerasError(f"{error.filename}: this folder cannot be listed ({error.strerror}).")


def _listed(path: Path, root: Path) -> Iterator[Source]:
    if is_manifest(path):
        prefix = path.parent.relative_to(root)
        yield from (replace(s, name=(prefix / s.name).as_posix()) for s in manifest.read_manifest(path))
        return
    for file in filter(is_photo, walk(path)) if path.is_dir() else [path]:
        yield Source(file, file.relative_to(root).as_posix())


def is_photo(file: Path) -> bool:
    """By its name, so that a damaged photo still gets a row, or else by its content."""
    if file.suffix.lower() in photos.SUFFIXES:
        return True
    if file.name.upper() == "DICOMDIR" or not file.is_file():
        return False
    try:
        with pixels.decoding():
            return photos.is_dicom(file) or pixels.count_frames(file) > 0
    except UnreadablePhoto:
        return False


def _frames(source: Source) -> list[Source]:
    try:
        with pixels.decoding():
            if not source.file.is_file():
                count = 1
            elif photos.is_dicom(source.file):
                from rbkeras.io.dicom import read_header  # pydicom is slow to import

                tags, count = read_header(source.file)
                source = replace(source, tags=tags)
            else:
                count = pixels.count_frames(source.file)
    except UnreadablePhoto:
        count = 1  # reading it will fail too, and its row will say why
    if count == 1 or count > pixels.MAX_FRAMES:
        return [source]
    return [replace(source, name=f"{source.name}#{frame + 1}", frame=frame) for frame in range(count)]
