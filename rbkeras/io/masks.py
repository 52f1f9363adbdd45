"""Labels that are pictures: masks in a folder beside the photos."""

from pathlib import Path

from rbkeras.core.classes import MASK_LABELS
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.source import Source
from rbkeras.io import pixels
from rbkeras.io.words import label_named


def mask_label(folder: Path) -> str | None:
    """`vessels/` holds vessel masks; `masks/` holds tumor masks, unless it is in, say, `hemorrhage/train/`."""
    if folder.name.lower() == "masks":
        named = [label_named(parent.name) for parent in folder.parents[:2]]
        return next((label for label in named if label in ("hemorrhage", "vessels")), "tumor")
    label = label_named(folder.name.lower().removesuffix("_masks"))
    # A folder that is merely called `tumor` holds photos of tumors.
    return label if label in MASK_LABELS and (label == "vessels" or folder.name.endswith("_masks")) else None


def find_masks(source: Source, root: Path) -> tuple[tuple[str, Path], ...]:
    names = ("masks", "vessels", *(f"{label}_masks" for label in MASK_LABELS))
    folders = [parent / name for parent in dict.fromkeys([source.file.parent.parent, root]) for name in names]
    found: dict[str, Path] = {}
    for folder in filter(Path.is_dir, folders):
        files = [folder / f"{source.file.stem}{suffix}" for suffix in (".png", ".jpg", ".jpeg", ".tif", ".bmp")]
        file, label = next(filter(Path.is_file, files), None), mask_label(folder)
        if file and label and file != source.file:
            found.setdefault(label, file)
    return tuple(found.items())


def mask_for(file: Path, rgb: Array) -> Array:
    with pixels.needed(file):
        mask = pixels.read_mask(file)
    if mask.shape != rgb.shape[:2]:
        raise RbkerasError(f"{file}: the mask is {mask.shape[::-1]} pixels but its photo is {rgb.shape[1::-1]}.")
    return mask
