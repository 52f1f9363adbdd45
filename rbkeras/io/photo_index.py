"""Finding the photo that a label file means, and none where two could be meant."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from rbkeras.core.source import Source
from rbkeras.io.labelme import Document
from rbkeras.io.windows import real_path


class PhotoIndex:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._by: dict[str, list[Source]] = defaultdict(list)
        for source in sources:
            file = source.file
            stem = real_path(file.parent / file.stem)
            for key in (
                f"path:{real_path(file)}",
                f"stem:{stem}",
                f"name:{source.name}",
                f"file:{file.name}",
                f"file:{file.stem}",
            ):
                self._by[key] += [] if source in self._by[key] else [source]

    def may_be_labelled_by(self, file: Path) -> bool:
        """Spares a manifest the faults in the label files of photos that it does not list."""
        others = any(file.with_suffix(suffix).exists() for suffix in (".jpg", ".png"))
        return f"stem:{real_path(file.with_suffix(''))}" in self._by or not others

    def find(self, document: Document, nearby_only: bool = False) -> Source | None:
        """With `nearby_only`, a file that names no existing photo must lie in or beside one of its photo's folders."""
        named, origin = document.photo, document.origin
        keys = [f"stem:{real_path(document.file.with_suffix(''))}"] if document.format == "labelme" or not named else []
        keys += [f"path:{real_path(named)}"] if named else []
        keys += (
            [f"name:{origin.name}"] if origin else []
        )  # it also holds the photo's digest, so a namesake is found out
        for key in keys:
            found = self._by.get(key, [])
            if len(found) > 1 and origin:  # frames of one file
                found = [source for source in found if source.frame == frame_in(origin.name)]
            if len(found) == 1:
                return found[0]
        if origin or not named or os.path.isfile(named):
            return None
        # An export names its photos from a folder of its own, or the photos have moved since.
        found = [
            s for s in self._by.get(f"file:{named.name}", []) if not nearby_only or _is_nearby(document.file, s.file)
        ]
        shared = [_shared_folders(named, source.file) for source in found]
        return found[shared.index(max(shared))] if found and shared.count(max(shared)) == 1 else None


def frame_in(name: str) -> int:
    number = name.rpartition("#")[2]
    return int(number) - 1 if "#" in name and number.isdecimal() else 0


def _shared_folders(first: Path, second: Path) -> int:
    """How many of the folders just above two files have the same names."""
    return len(os.path.commonprefix([first.parent.parts[::-1], second.parent.parts[::-1]]))


def _is_nearby(labels: Path, photo: Path) -> bool:
    folder = labels.parent
    is_for_labels = folder.name.casefold().rstrip("s") in (
        "annotation",
        "label",
        "json",
        "xml",
        "voc",
        "coco",
        "labelme",
    )
    return photo.is_relative_to(folder.parent if is_for_labels else folder)
