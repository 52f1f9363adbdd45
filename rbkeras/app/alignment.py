"""The change that the app makes to alignments.csv."""

import cv2
import numpy as np
from pydantic import BaseModel, Field

from rbkeras.app.editor import NoSuchThing
from rbkeras.app.rows import changing
from rbkeras.core.errors import RbkerasError
from rbkeras.core.lesion import flat
from rbkeras.imaging.alignment import by_points
from rbkeras.io.labelme import Coordinate
from rbkeras.io.restored import restored_photo
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.study.history import commit
from rbkeras.study.marks import pixels_cell
from rbkeras.study.pins import pins_sheet

_SMALLEST_TRIANGLE_PX, _LARGEST_MISS_PX = 600, 20


class Points(BaseModel):
    """In pixels of each photo's view, which is what the page shows."""

    earlier: str
    later: str
    there: list[tuple[Coordinate, Coordinate]] = Field(min_length=3, max_length=3)
    here: list[tuple[Coordinate, Coordinate]] = Field(min_length=3, max_length=3)


def pin(study: OpenStudy, given: Points) -> None:
    with changing(study):
        records = [study.results.photos.get(name) for name in (given.earlier, given.later)]
        photos = [restored_photo(record) for record in records if record and record.findings]
        if len(photos) < 2:
            raise NoSuchThing("This study has no such gradable photo.")
        (before, after), there, here = photos, np.array(given.there), np.array(given.here)
        if min(cv2.contourArea(points.astype(np.float32)) for points in (there, here)) < _SMALLEST_TRIANGLE_PX:
            raise RbkerasError("Set the three points well apart, and not along one line.")
        if by_points(before.framed.field, after.framed.field, there, here).residual_px > _LARGEST_MISS_PX:
            raise RbkerasError("The points do not lie alike in the two photos. Set them again, in the same order.")
        row = {"photo": after.name, "earlier_photo": before.name}
        for prefix, photo, points in (("", after, here), ("earlier_", before, there)):
            row[f"{prefix}pixels"] = pixels_cell(photo.pixels)
            row[f"{prefix}points"] = " ".join(map(str, flat(photo.framed.placement.to_photo(points))))
        sheet = pins_sheet(study.folder)
        sheet.rows = [
            *(old for old in sheet.rows if any(old.get(c) != row[c] for c in ("pixels", "earlier_pixels"))),
            row,
        ]
        commit(study.folder, sheet.to_save(), "align", row=row)


def unpin(study: OpenStudy, names: list[str]) -> None:
    with changing(study):
        sheet, photos = pins_sheet(study.folder), study.results.photos
        pixels = {pixels_cell(photos[name].pixels) for name in names if name in photos}
        removed = [row for row in sheet.rows if row.get("pixels") in pixels]
        sheet.rows = [row for row in sheet.rows if row not in removed]
        commit(study.folder, sheet.to_save(), "remove alignment", rows=removed)
