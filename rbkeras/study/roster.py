"""A study's own manifest.csv, which is in force for every photo that it lists."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rbkeras.core.source import Row, Source
from rbkeras.io.files import short_digest
from rbkeras.io.layout import MANIFEST
from rbkeras.io.manifest import read_manifest
from rbkeras.io.windows import real_path


def file_key(file: Path) -> str:
    return os.path.normcase(os.path.abspath(file))


def read_roster(folder: Path) -> dict[str, Source]:
    """By `file_key`. Each row has its digest."""
    file = real_path(folder) / MANIFEST
    listed = read_manifest(file, may_be_empty=True) if file.is_file() else []
    return {file_key(source.file): replace(source, row=_with_digest(source.row)) for source in listed}


def _with_digest(row: Row) -> Row:
    return replace(row, digest=short_digest(sorted(cell for cell in row.cells.items() if cell[1])))


def with_row(source: Source, own: Row) -> Source:
    """The scale of the row that the photo came with stays, unless the study's gives another."""
    mm_per_px, axial_mm = own.mm_per_px or source.row.mm_per_px, own.axial_length_mm or source.row.axial_length_mm
    return replace(source, row=replace(own, mm_per_px=mm_per_px, axial_length_mm=axial_mm))


def with_own_rows(folder: Path, sources: Sequence[Source], notes: list[str]) -> list[Source]:
    """A row from another manifest gives way only to one that a person has confirmed in the app."""
    if not (roster := read_roster(folder)):
        return list(sources)
    listed, overruled = [], 0
    for source in sources:
        own = roster.get(file_key(source.file)) or roster.get(file_key(real_path(source.file)))
        from_elsewhere = source.row.manifest and real_path(source.row.manifest) != real_path(folder) / MANIFEST
        if own and (own.row.confirmed or not from_elsewhere):
            source, overruled = with_row(source, own.row), overruled + bool(from_elsewhere)
        listed.append(source)
    if overruled:
        notes.append(f"For {overruled} photos, the row in the output folder's {MANIFEST} counts, not the one given.")
    return listed
