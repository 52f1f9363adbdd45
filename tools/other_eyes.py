"""The photos of other eyes and their annotators' masks, rewritten as data that `rbkeras train` reads."""

import csv
from pathlib import Path

import numpy as np

from rbkeras.imaging.field import find_field
from rbkeras.io.csv_file import csv_bytes
from rbkeras.io.files import write_bytes
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import read_mask, write_image

# A 45 degree field is about seven discs wide. This only sizes what is drawn on these photos in training.
FIELD_MM = 10.5


def manifests(data: Path, work: Path) -> list[Path]:
    return [data / "manifest.csv", prepare(data / "other_eyes", work / "other_eyes")]


def prepare(source: Path, folder: Path) -> Path:
    """Returns the new manifest. Neighbouring files and near copies stand in for a patient."""
    manifest = folder / "manifest.csv"
    if manifest.exists():
        return manifest
    with (source / "manifest.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    listed = []
    for row in rows:
        photo = source / row["path"]
        field = find_field(read_photo(photo))
        if row["outlined"] == "yes":
            _write_masks(photo, row["finding"], folder)
        cells = {"path": photo, "patient": row["cluster"], "fold": row["fold"], "finding": row["finding"]}
        listed.append(cells | {"mm_per_px": field and round(FIELD_MM / field.diameter_px, 5)})
    write_bytes(manifest, csv_bytes(listed))
    return manifest


def _write_masks(photo: Path, finding: str, folder: Path) -> None:
    """The active part of a lesion is retinitis, and the rest is scar."""
    name = f"{photo.stem}.png"
    lesion, active = read_mask(photo.parent / "lesion_masks" / name), photo.parent / "active_masks" / name
    other = read_mask(active) if active.exists() else lesion if finding == "retinitis" else np.zeros_like(lesion)
    write_image(folder / "scar_masks" / name, lesion & ~other)
    write_image(folder / "other_masks" / name, other)
