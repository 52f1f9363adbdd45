"""One tumor at every exam, each picture turned and scaled as the first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rbkeras.clinical.unmatched import NOW_A_SCAR
from rbkeras.core.course import TumorChange
from rbkeras.core.geometry import Array, Circle, caliper_px
from rbkeras.core.photo import Photo
from rbkeras.imaging.sphere import Rotation, Warp, facing, from_globe, to_globe
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import encode, needed
from rbkeras.io.restored import restored_photo
from rbkeras.io.schema import EyeResult, PhotoResult
from rbkeras.report.wording import length_text

TILE_PX = 240
_AROUND = 1.35  # the tile's width, over the tumor's greatest
_NARROWEST_PX = 130


@dataclass(frozen=True)
class Tile:
    exam: EyeResult
    change: str | None
    words: str  # its size, or why it has none
    picture: bytes | None = None
    outlines: Sequence[Array] = ()
    is_aligned: bool = True


def tumor_strip(name: str, exams: Sequence[EyeResult], records: Mapping[str, PhotoResult], folder: Path) -> list[Tile]:
    """From the exam before it was first outlined, which shows its place."""
    sized = {exam.id: tumor for exam in exams for tumor in exam.tumors if tumor.size.name == name}
    photos = {exam: restored_photo(records[tumor.photo]) for exam, tumor in sized.items()}
    widest_px = max(caliper_px(_points(photo, name)) for photo in photos.values())
    zoom = TILE_PX / max(_NARROWEST_PX, _AROUND * widest_px)
    first = known = next(iter(photos.values()))
    tiles = []
    for exam in exams[max(0, [exam.id in sized for exam in exams].index(True) - 1) :]:
        rows = [row for row in (exam.since.tumors if exam.since else ()) if row.name == name]
        change = rows[0].words if rows else None
        if exam.id in sized:
            size, known = sized[exam.id].size, photos[exam.id]
            words = f"{length_text(size.diameter_mm, size.diameter_error_mm, size.cut_by_field)} mm"
            photo: Photo | None = known
        else:
            photo = _showing(_place(known, name), known, [restored_photo(records[path]) for path in exam.photos])
            words = _why_unsized(rows[0] if rows else None, is_in_view=photo is not None)
        if photo is None:
            tiles.append(Tile(exam, change, words))
            continue
        is_aligned = _group(photo) == _group(first)
        upright = _matrix(first if is_aligned else photo).T
        turn = facing(upright @ _place(known, name)) @ upright @ _matrix(photo)
        middle = Circle((TILE_PX - 1) / 2, (TILE_PX - 1) / 2, first.framed.field.diameter_px * zoom)
        warp = Warp((Rotation(turn, photo.framed.field, middle),))
        with needed(folder / photo.pictures["view"], "Run predict again to restore it."):
            picture = encode(warp.image(read_photo(folder / photo.pictures["view"]), (TILE_PX, TILE_PX)), ".jpg")
        outlines = [warp(tumor.points).round(1) for tumor in photo.tumors if tumor.name == name]
        tiles.append(Tile(exam, change, words, picture, outlines, is_aligned))
    return tiles


def _why_unsized(change: TumorChange | None, is_in_view: bool) -> str:
    if change and change.after:
        return f"part of {change.after.name}"
    if not is_in_view:
        return "not in view"
    return "now a scar" if change and change.text == NOW_A_SCAR else "not outlined"


def _points(photo: Photo, name: str) -> Array:
    return np.concatenate([tumor.points for tumor in photo.tumors if tumor.name == name])


def _place(photo: Photo, name: str) -> Array:
    """The tumor's middle on the globe, in the frame of its photo's bearing."""
    points = _points(photo, name)
    return np.asarray(_matrix(photo) @ to_globe((points.min(0) + points.max(0)) / 2, photo.framed.field))


def _showing(place: Array, known: Photo, photos: Sequence[Photo]) -> Photo | None:
    """The photo that has this place nearest to its centre."""
    linked = [photo for photo in photos if photo.frame and photo.bearing and _group(photo) == _group(known)]
    showing = [p for p in linked if p.framed.shows(from_globe(_matrix(p).T @ place, p.framed.field)[None])]
    return max(showing, key=lambda photo: (_matrix(photo).T @ place)[2], default=None)


def _matrix(photo: Photo) -> Array:
    return np.reshape(photo.bearing.matrix, (3, 3)) if photo.bearing else np.eye(3)


def _group(photo: Photo) -> object:
    return photo.bearing.group if photo.bearing else photo.name
