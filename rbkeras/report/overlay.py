"""Pictures with the findings drawn in."""

from collections.abc import Sequence

import cv2
import numpy as np

from rbkeras.core.classes import own_title
from rbkeras.core.geometry import Array, Circle, all_filled, borders, outlines
from rbkeras.core.photo import Photo
from rbkeras.report.style import DRAWN_REGIONS, as_points, bar_mm, rgb_of
from rbkeras.report.wording import tumor_tag

_LONG_SIDE_PX = (640, 960)
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)


def draw_overlay(photo: Photo, view_rgb: Array, vessels: Array | None, drawn: bool) -> Array:
    """In the photo's own shape, but made from the view, which has no caption. Vessels show over tumors only."""
    assert photo.scale is not None and photo.grade is not None
    own = photo.framed.placement
    placement = own.resized(float(np.clip(max(own.size), *_LONG_SIDE_PX)) / max(own.size))
    size, picture, at = placement.size, placement.image_to_photo(view_rgb), placement.to_photo

    if vessels is not None:
        tumors = all_filled((at(tumor.points) for tumor in photo.tumors), size)
        over = tumors & cv2.resize(vessels, size, interpolation=cv2.INTER_NEAREST)
        cv2.polylines(picture, borders(over), True, rgb_of("vessels"))
    for box in photo.boxes:
        if box.score >= 0.3:
            first, last = as_points(at(box.corners.reshape(2, 2))).tolist()
            cv2.rectangle(picture, first, last, rgb_of("boxes"))
            _write(picture, f"{box.label} {box.score:.2f}", (first[0], first[1] - 4), rgb_of("boxes"), 0.4)
    for row in DRAWN_REGIONS:
        _trace(picture, [at(lesion.points) for lesion in photo.of(row.label)], row.layer)
    for lesion in (lesion for lesion in photo.lesions if lesion.own_class):
        text = f"{lesion.name} {own_title(lesion.own_class)}"
        _write(picture, text, _below(at(lesion.points)) - (36, 0), rgb_of("other"))
    _trace(picture, [at(seed.points) for seed in photo.seeds], "seeds", 1)
    if photo.disc:
        _trace(picture, [at(photo.disc.outline())], "disc", 1)
    if fovea := photo.fovea or photo.fovea_estimate:
        _trace(picture, [Circle.around(at(fovea.xy), 12).outline(4)], "fovea", 1)
        if not photo.fovea:
            _write(picture, "estimated", at(fovea.xy) + (9, 4), rgb_of("fovea"), 0.4)
    for tumor in photo.tumors:
        text = tumor_tag(tumor.name, tumor.sure, tumor.size.diameter.mm, tumor.cut_by_field)
        _write(picture, text, _below(at(tumor.points)) - (36, 0), rgb_of("tumor"))

    length_mm = bar_mm(photo.scale, photo.framed.field.diameter_px)
    length_px = round(length_mm / photo.scale.mm_per_px / placement.zooms[0])
    cv2.line(picture, (10, size[1] - 10), (10 + length_px, size[1] - 10), _WHITE, 2)
    _write(picture, f"{length_mm} mm", (10, size[1] - 17), _WHITE)
    group = f", ICRB {photo.grade.group}" if photo.tumors else ""
    _write(picture, f"{'DRAWN: ' if drawn else ''}{photo.finding}{group}", (8, 18), _WHITE)
    return picture


def outline_montage(picture: Array, tumors: Sequence[tuple[str, Array]]) -> Array:
    """One line around all sightings of a tumor, which are those of one name."""
    size = (picture.shape[1], picture.shape[0])
    for name in dict(tumors):
        lines = outlines(all_filled((outline for own, outline in tumors if own == name), size))
        _trace(picture, lines, "tumor")
        if lines:
            _write(picture, name, _below(lines[0]) + (-12, 6), rgb_of("tumor"), 0.8)
    return picture


def _below(outline: Array) -> Array:
    return np.array([outline[:, 0].mean(), outline[:, 1].max() + 18])


def _trace(picture: Array, lines: Sequence[Array], layer: str, width: int = 2) -> None:
    """On a black line, so that it shows on any fundus."""
    points = [as_points(line) for line in lines]
    cv2.polylines(picture, points, True, _BLACK, width + 1, cv2.LINE_AA)
    cv2.polylines(picture, points, True, rgb_of(layer), width, cv2.LINE_AA)


def _write(picture: Array, text: str, spot: Sequence[float] | Array, colour: Sequence[int], size: float = 0.5) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    x, y = np.clip(spot, (2, height + 2), (picture.shape[1] - width - 2, picture.shape[0] - 4)).astype(int).tolist()
    picture[max(0, y - height) : y + 3, max(0, x - 2) : x + width + 2] //= 3
    cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)
