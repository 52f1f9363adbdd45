"""Every file under a folder, and what is passed over on the way."""

import os
from collections.abc import Callable
from pathlib import Path

from rbkeras.io.layout import LABELS_FOLDER, MARKER, OWNED_FOLDERS, SUMMARIES
from rbkeras.io.windows import real_path
from rbkeras.io.words import natural_order

Skip = Callable[[Path, str, bool], None]  # a path, why it is passed over, and whether it may hide a photo
_SYSTEM_FOLDERS = {
    **dict.fromkeys(("@eadir", "@__thumb", "thumbnails", "thumbs", "__macosx"), "a folder of thumbnails or metadata"),
    **dict.fromkeys(("$recycle.bin", "recycler", "#recycle", "@recycle", "#snapshot"), "a recycle bin or a backup"),
    **dict.fromkeys(("system volume information", "lost+found"), "a folder of the file system"),
}


def is_clutter(name: str) -> bool:
    """A hidden file or folder, or one that the system keeps for itself."""
    return name.startswith(".") or name.casefold() in _SYSTEM_FOLDERS


def walk(folder: Path, skip: Skip = lambda *_: None) -> list[Path]:
    """Every visible file, less what rbkeras wrote. Of an output folder's labels, only the label files count."""
    files: list[Path] = []
    visited, studies = set(), set()

    def unlisted(error: OSError) -> None:
        skip(Path(error.filename), f"the folder cannot be listed ({error.strerror})", True)

    for parent, folders, names in os.walk(folder, onerror=unlisted, followlinks=True):
        if (real := real_path(parent)) in visited:
            skip(Path(parent), "a link to a folder that was read already", False)
            folders.clear()
            continue
        visited.add(real)
        if MARKER in folders:
            studies.add(Path(parent, LABELS_FOLDER))
            folders[:] = [name for name in folders if name not in (MARKER, *OWNED_FOLDERS)]
            names = [name for name in names if name not in SUMMARIES]
        if not studies.isdisjoint([Path(parent), *Path(parent).parents]):
            names = [name for name in names if not name.endswith(".png")]
        kept = []
        for name in sorted(folders):
            if what := "a hidden folder" if name[0] == "." else _SYSTEM_FOLDERS.get(name.casefold()):
                skip(Path(parent, name), what, False)
            else:
                kept.append(name)
        folders[:] = kept
        for name in sorted(names):
            if name[0] == ".":
                skip(Path(parent, name), "a hidden file", False)
            else:
                files.append(Path(parent, name))
    return sorted(files, key=lambda file: natural_order(file.as_posix()))
