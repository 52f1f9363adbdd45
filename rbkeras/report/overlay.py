"""Pictures with the findings drawn in."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from rbkeras.core.geometry import Array, Circle, all_filled, borders, outlines
from rbkeras.core.results import PhotoResult
from rbkeras.report.style import as_points, bar_mm, rgb_of

_LONG_SIDE_PX = (640, 960)
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)


def draw_overlay(photo: PhotoResult, view_rgb: Array, vessels: Array | None, drawn: bool) -> Array:
    """In the photo's own shape, but made from the view, which has no caption. Vessels show over tumors only."""
    found, scale = photo.findings, photo.scale
    assert found is not None and scale is not None
    place = found.placement
    zoom = float(np.clip(max(place.size), *_LONG_SIDE_PX)) / max(place.size)
    size, picture = place.resized(zoom).size, place.resized(zoom).image_to_photo(view_rgb)

    def at(points: ArrayLike) -> Array:
        return (np.asarray(points) + 0.5) * zoom - 0.5

    if vessels is not None:
        tumors = all_filled((at(tumor.points) for tumor in found.tumors), size)
        over = tumors & cv2.resize(vessels, size, interpolation=cv2.INTER_NEAREST)
        cv2.polylines(picture, borders(over), True, rgb_of("vessels"))
    for box in photo.boxes:
        if box.score >= 0.3:
            first, last = as_points(at(box.corners.reshape(2, 2))).tolist()
            cv2.rectangle(picture, first, last, rgb_of("boxes"))
            _write(picture, f"{box.label} {box.score:.2f}", (first[0], first[1] - 4), rgb_of("boxes"), 0.4)
    for layer, regions in (
        ("scar", found.scars),
        ("blood", found.bleeds),
        ("seeds", found.clouds),
        ("tumor", found.tumors),
    ):
        _trace(picture, [at(region.points) for region in regions], layer)
    _trace(picture, [at(seed.circle.outline(16)) for seed in found.seeds or ()], "seeds", 1)
    if found.disc:
        _trace(picture, [at(found.disc.outline())], "disc", 1)
    if fovea := photo.fovea or photo.fovea_estimate:
        _trace(picture, [Circle.around(at(fovea.xy), 12).outline(4)], "fovea", 1)
        if not photo.fovea:
            _write(picture, "estimated", at(fovea.xy) + (9, 4), rgb_of("fovea"), 0.4)
    for region, tumor in list(zip(found.tumors, photo.tumors, strict=True))[:6]:
        spot = at([region.points[:, 0].mean(), region.points[:, 1].max()]) + (-28, 18)
        _write(picture, f"{'>' * tumor.cut_by_field}{tumor.diameter_mm:.1f} mm", spot, rgb_of("tumor"))

    length = bar_mm(scale, place.width)
    cv2.line(picture, (10, size[1] - 10), (10 + round(length / scale.mm_per_px * zoom), size[1] - 10), _WHITE, 2)
    _write(picture, f"{length} mm", (10, size[1] - 17), _WHITE)
    group = f", ICRB {photo.group}" if photo.group not in (None, "normal") else ""
    _write(picture, f"{'DRAWN: ' * drawn}{photo.finding}{group}", (8, 18), _WHITE)
    return picture


def outline_montage(picture: Array, tumors: Sequence[Array]) -> Array:
    """One line around all sightings of a tumor."""
    _trace(picture, outlines(all_filled(tumors, (picture.shape[1], picture.shape[0]))), "tumor")
    return picture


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
