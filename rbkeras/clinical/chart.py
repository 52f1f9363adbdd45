"""The retinal chart: an exam's lesions on a polar map around the fovea."""

from collections.abc import Sequence

import cv2
import numpy as np

from rbkeras.core.course import Chart, Charted
from rbkeras.core.geometry import Array, Circle
from rbkeras.core.lesion import Lesion, flat
from rbkeras.core.photo import Photo
from rbkeras.core.settings import DISC_MM
from rbkeras.imaging.mosaic import Mosaic
from rbkeras.imaging.sphere import Rotation, Warp, facing, to_globe

_SMALLEST_BLEED_MM2 = 1.0


def clock_hour(towards: Array) -> int:
    """12 is up in the photo."""
    return int(round(np.arctan2(towards[0], -towards[1]) * 6 / np.pi) - 1) % 12 + 1


def chart_of(photos: Sequence[Photo], mosaics: Sequence[Mosaic]) -> Chart | None:
    """For measured photos with named lesions. None where no photo locates the fovea."""
    to_chart = {index: warp for mosaic in mosaics for index, warp in _to_chart(photos, mosaic).items()}
    if not to_chart:
        return None
    largest: dict[str, tuple[int, Lesion]] = {}
    for index, photo in enumerate(photos):
        for lesion in photo.lesions:
            if lesion.name not in largest or lesion.size.diameter.mm > largest[lesion.name][1].size.diameter.mm:
                largest[lesion.name] = index, lesion
    shown = [(i, x) for i, x in largest.values() if x.label != "hemorrhage" or x.size.area_mm2 >= _SMALLEST_BLEED_MM2]
    marks = [
        _charted(x.label, x.name, to_chart[i](x.points), x.size.diameter.mm, x.sure) for i, x in shown if i in to_chart
    ]
    discs = [(to_chart[index], photos[index].disc) for index in to_chart]
    marks += [_charted("disc", "", warp(disc.outline(12)), DISC_MM, True) for warp, disc in discs if disc][:1]
    return Chart(
        seen=tuple(_simplified(warp(np.reshape(photos[i].framed.retina, (-1, 2)))) for i, warp in to_chart.items()),
        marks=tuple(sorted(marks, key=lambda mark: (mark.name[:1] != "T", len(mark.name), mark.name))),
        unplaced=tuple(lesion.name for index, lesion in shown if index not in to_chart),
    )


def _to_chart(photos: Sequence[Photo], mosaic: Mosaic) -> dict[int, Warp]:
    """By way of the photo that locates the fovea best."""

    def merit(index: int) -> tuple[bool, bool, float]:
        photo = photos[index]
        fovea, field = photo.fovea or photo.fovea_estimate, photo.framed.field
        return fovea is not None, photo.fovea is not None, -float(np.linalg.norm(fovea.xy - field.xy)) if fovea else 0

    anchor = max(mosaic.to_root, key=merit)
    photo = photos[anchor]
    if not ((fovea := photo.fovea or photo.fovea_estimate) and photo.scale):
        return {}
    field = photo.framed.field
    in_mm = Circle(0, 0, field.diameter_px * photo.scale.mm_per_px)
    onto = Warp((Rotation(facing(to_globe(fovea.xy, field)), field, in_mm),))
    return {index: mosaic.between(index, anchor).then(onto) for index in mosaic.to_root}


def _charted(label: str, name: str, outline: Array, diameter_mm: float, sure: bool) -> Charted:
    centre = (outline.min(0) + outline.max(0)) / 2
    from_fovea_dd, size_dd = (round(float(mm) / DISC_MM, 1) for mm in (np.linalg.norm(centre), diameter_mm))
    return Charted(label, name, _simplified(outline), clock_hour(centre), from_fovea_dd, size_dd, sure)


def _simplified(outline: Array) -> tuple[float, ...]:
    return flat(cv2.approxPolyDP(outline.astype(np.float32), 0.06, True), 2)
