"""Labels that are pictures: masks in a folder beside the photos, of one class or of several."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rbkeras.core.classes import MASK_LABELS, base_label
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array, above, brightest
from rbkeras.core.source import Source
from rbkeras.io import pixels
from rbkeras.io.class_list import ClassList
from rbkeras.io.files import read_limited
from rbkeras.io.words import label_named, plain

_CLASS_FOLDER, _INSTANCE_FOLDER = "SegmentationClass", "SegmentationObject"  # Pascal VOC's
_LABEL_MAPS = ("labelmap.txt", "classes.txt", "class_names.txt")
_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".bmp")


@dataclass(frozen=True)
class MaskFile:
    """A mask of one class, unless a label map says what its values mean."""

    file: Path
    label: str
    label_map: Path | None = None
    classes: ClassList = ClassList()

    @property
    def labels(self) -> list[str]:
        return list(filter(None, _meanings(self.label_map, self.classes).values())) if self.label_map else [self.label]


def mask_label(folder: Path, classes: ClassList = ClassList()) -> str | None:
    """`vessels/` holds vessel masks; `masks/` holds tumor masks, unless it is in, say, `hemorrhage/train/`."""
    if folder.name.lower() == "masks" or folder.name in (_CLASS_FOLDER, _INSTANCE_FOLDER):
        named = [label_named(parent.name) for parent in folder.parents[:2]]
        return next((label for label in named if label in ("hemorrhage", "vessels")), "tumor")
    name = folder.name.lower().removesuffix("_masks")
    label = (classes.knows(name) and classes.label_for(name)) or ""
    # A folder that is merely called `tumor` holds photos of tumors.
    is_masks = base_label(label) in MASK_LABELS and (label == "vessels" or folder.name.endswith("_masks"))
    return label if is_masks else None


def is_mask(file: Path, root: Path) -> bool:
    folders = (folder for folder in file.parents if folder.is_relative_to(root))
    return any(mask_label(folder) or (folder != root and folder.name.endswith("_masks")) for folder in folders)


def find_masks(
    sources: Sequence[Source], root: Path, problems: list[str], classes: ClassList = ClassList()
) -> dict[Source, tuple[MaskFile, ...]]:
    """A mask has its photo's name, under the photo's own subfolders where two photos share a name."""
    homes = dict.fromkeys([root, *(source.file.parent.parent for source in sources)])
    folders = {home: _mask_folders(home) for home in homes}
    found: dict[Source, dict[str, MaskFile]] = {source: {} for source in sources}
    for source in sources:
        for folder in (*folders[source.file.parent.parent], *folders[root]):
            if (label := mask_label(folder, classes)) and (file := _mask_in(folder, source)):
                lists = [home / name for home in (folder, folder.parent) for name in _LABEL_MAPS]
                mixed = folder.name in ("masks", _CLASS_FOLDER)
                label_map = next(filter(Path.is_file, lists), None) if mixed else None
                found[source].setdefault(folder.name, MaskFile(file, label, label_map, classes))
    uses = Counter(mask.file for source, masks in found.items() for mask in masks.values() if not source.frame)
    problems += [
        f"{file}: {count} photos have this name. Put each mask under its photo's subfolders."
        for file, count in uses.items()
        if count > 1
    ]
    return {
        source: tuple(mask for mask in masks.values() if uses[mask.file] == 1)
        for source, masks in found.items()
        if not source.frame
    }


def _mask_folders(home: Path) -> list[Path]:
    named = [home / name for name in ("masks", _CLASS_FOLDER, "vessels")]
    return list(filter(Path.is_dir, [*named, *sorted(home.glob("*_masks"))]))


def _mask_in(folder: Path, source: Source) -> Path | None:
    """The one that repeats most of the photo's path."""
    parts = source.file.parts[-4:-1]
    places = [folder.joinpath(*parts[first:]) for first in range(len(parts) + 1)]
    files = (place / f"{source.file.stem}{suffix}" for place in filter(os.path.isdir, places) for suffix in _SUFFIXES)
    return next((file for file in files if file.is_file() and file != source.file), None)


def read_masks(mask: MaskFile, size: tuple[int, int] | None = None) -> dict[str, Array]:
    """A 0/255 mask for each class that the file speaks for. `size` is its photo's."""
    with pixels.needed(mask.file):
        rgb = pixels.decode(mask.file)
    if size and rgb.shape[1::-1] != size:
        raise RbkerasError(f"{mask.file}: the mask is {rgb.shape[1::-1]} pixels but its photo is {size}.")
    if mask.label_map:
        return _by_label_map(mask, mask.label_map, rgb)
    levels = brightest(rgb)
    marked = above(levels, int(levels.max()) // 2)
    flat = _flat_colours(rgb) if mask.file.suffix == ".png" else []
    # A field that is cut off above and below can be all tumor, and its corners are still black.
    if (
        len([colour for colour in flat if any(colour)]) > 1
        or marked[:: len(marked) - 1 or 1, :: rgb.shape[1] - 1 or 1].all()
    ):
        values = _listed(flat or [(0, 0, 0), (255, 255, 255)])
        raise RbkerasError(
            f"{mask.file}: the mask holds the values {values}, and not one class on black. "
            "Say what they mean in labelmap.txt, with a line such as tumor:1,1,1 for each."
        )
    return {mask.label: marked}


def _flat_colours(rgb: Array) -> list[tuple[int, ...]]:
    """The colours that fill an area. Those along a smoothed edge do not."""
    flat = brightest(cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))) == 0
    packed = np.unique(rgb[::2, ::2][flat[::2, ::2]] @ np.array([1 << 16, 1 << 8, 1]))
    return [(value >> 16, value >> 8 & 255, value & 255) for value in packed.tolist()]


def _listed(colours: Sequence[tuple[int, ...]]) -> str:
    return ", ".join(str(colour[0]) if len(set(colour)) == 1 else str(colour) for colour in colours[:12])


def _meanings(label_map: Path, classes: ClassList) -> dict[tuple[int, ...], str | None]:
    """A line is a name, or a name and its colour as CVAT writes them. A grey value is a line's number from 0."""
    lines = read_limited(label_map).decode("utf-8-sig", errors="replace").splitlines()
    rows = [line.strip().split(":") for line in lines if line.strip() and not line.startswith("#")]
    rows = [row for row in rows if plain(row[0]) != "ignore"]
    if not any(plain(row[0]) == "background" for row in rows):
        rows.insert(0, ["background"])
    try:
        labels = [None if plain(row[0]) == "background" else classes.label_for(row[0]) for row in rows]
        meanings: dict[tuple[int, ...], str | None] = {(index,) * 3: label for index, label in enumerate(labels)}
        meanings |= {
            tuple(map(int, (row[1].split(",") * 3)[:3])): label
            for row, label in zip(rows, labels, strict=True)
            if row[1:] and row[1]
        }
    except ValueError as error:
        raise RbkerasError(f"{label_map}: {error}.") from error
    return meanings


def _by_label_map(mask: MaskFile, label_map: Path, rgb: Array) -> dict[str, Array]:
    meanings = _meanings(label_map, mask.classes)
    if unknown := [colour for colour in _flat_colours(rgb) if colour not in meanings]:
        raise RbkerasError(f"{mask.file}: {label_map.name} does not say what these values mean: {_listed(unknown)}.")
    masks: dict[str, Array] = {}
    for colour, label in meanings.items():
        if label:
            masks[label] = masks.get(label, 0) | cv2.inRange(rgb, colour, colour)
    return masks
