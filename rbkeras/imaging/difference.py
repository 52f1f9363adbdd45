"""Telling a change in a tumor from a change in how it was outlined."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rbkeras.core.geometry import (
    VIEW_SIZE,
    Array,
    Circle,
    all_filled,
    filled,
    lit_part,
    outlines,
    resized,
    round_kernel,
)
from rbkeras.imaging.texture import FINE, texture_of

_SAME_TEXTURE = 0.3  # correlation, within a square
_SQUARE_PX = 41
_SAME_LEVEL = 0.35  # of the way from the retina's brightness to the tumor's
_ALIKE = 0.45  # correlation, over the whole tumor
_CLEARLY_BETTER = 0.2
_VERY_ALIKE = 0.8
_NEAR_PX = 3  # of the texture; what registration leaves
_ZOOMS = 1.04 ** np.arange(-12, 15)


@dataclass(frozen=True, eq=False)
class Difference:
    """`outline` is the later one, less its departures from the earlier where both pictures show the same tissue."""

    outline: Array
    alike: bool
    zoom: float | None  # where the later picture shows the same tumor at another size, whatever was outlined


def likeness(outline: Array, picture: Array, other: Array, field: Circle) -> float:
    """How well what is outlined in one picture shows in another, which has been aligned to it."""
    own, theirs = (texture_of(rgb, field).detail for rgb in (picture, other))
    return _match_in_place(filled(outline, VIEW_SIZE), own, theirs)


def reconcile(
    old: Array, new: Array, before: Array, after: Array, field: Circle, scars: Sequence[Array] = ()
) -> Difference:
    """All is in the earlier view, to which `new` and `after` have been aligned. `scars` are those of both visits."""
    details = [texture_of(rgb, field).detail for rgb in (before, after)]
    was, now = filled(old, VIEW_SIZE), filled(new, VIEW_SIZE)
    same = _same_tissue(was, now, all_filled(scars, VIEW_SIZE), [before, after], details)
    settled = cv2.morphologyEx(np.where(same, was, now), cv2.MORPH_OPEN, round_kernel(5))

    matches = _matches(was, details[0], details[1], _ZOOMS)
    unzoomed = matches[np.abs(_ZOOMS - 1) < 0.05].max()  # registration leaves this much
    zoomed = matches.max() > max(_ALIKE, unzoomed + _CLEARLY_BETTER)
    weights = np.maximum(matches - 0.9 * matches.max(), 0)
    zoom = float(np.average(_ZOOMS, weights=weights)) if zoomed else None
    # Setting much of the later outline aside is good news, which takes more proof.
    much = cv2.countNonZero(now & ~settled) > 0.25 * cv2.countNonZero(settled)
    alike = (
        unzoomed > _ALIKE and not zoomed and (not much or _match_in_place(now, details[1], details[0]) > _VERY_ALIKE)
    )
    return Difference(next(iter(outlines(settled)), new).astype(np.float32), bool(alike), zoom)


def _same_tissue(was: Array, now: Array, scar: Array, pictures: list[Array], details: list[Array]) -> Array:
    """Judged in small squares, as one departure may hold both real change and a slip of the outline."""

    def nearby(image: Array) -> Array:
        return cv2.blur(image, (_SQUARE_PX, _SQUARE_PX))

    around = cv2.dilate(was | now, round_kernel(31)) & ~(was | now)
    earlier, later = (_level(rgb, was & now, around) for rgb in pictures)
    first, second = (resized(detail, VIEW_SIZE) for detail in details)
    correlation = nearby(first * second) / np.sqrt(np.maximum(nearby(first**2) * nearby(second**2), 1e-6))
    as_bright = (np.abs(nearby(earlier - later)) < _SAME_LEVEL) | (scar > 0)  # a scar is as bright as a tumor
    unseen = lit_part(pictures[0], 4, 0) == 0
    return np.asarray(((correlation > _SAME_TEXTURE) & as_bright) | unseen)


def _level(rgb: Array, tumor: Array, around: Array) -> Array:
    """0 at the brightness of the retina around, and 1 at the tumor's."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    high, low = (cv2.mean(grey, where & cv2.compare(grey, 4, cv2.CMP_GT))[0] for where in (tumor, around))
    return (grey - np.float32(low)) / np.float32(max(high - low, 10))


def _match_in_place(mask: Array, own: Array, theirs: Array) -> float:
    return float(_matches(mask, own, theirs, np.ones(1), _NEAR_PX)[0])


def _matches(mask: Array, before: Array, after: Array, zooms: Array, reach: int = 0) -> Array:
    """For each zoom, the best correlation of the tumor's edge and pattern with the later picture near it."""
    tumor = cv2.dilate(resized(mask, FINE), round_kernel(7)) > 0
    left, top, width, height = cv2.boundingRect(tumor.astype(np.uint8))
    if not width:
        return np.zeros_like(zooms)
    window, reach = np.s_[top : top + height, left : left + width], reach or max(6, max(width, height) // 4)
    inside = tumor[window].astype(np.float32)
    pattern, size = before[window] * inside, (width + 2 * reach, height + 2 * reach)
    middle = np.array([left + width / 2, top + height / 2])

    def best(zoom: float) -> float:
        matrix = np.column_stack([zoom * np.eye(2), middle - zoom * np.array(size) / 2])
        later = cv2.warpAffine(after, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        energy = cv2.matchTemplate(later**2, inside, cv2.TM_CCORR) * (pattern**2).sum()
        return float((cv2.matchTemplate(later, pattern, cv2.TM_CCORR) / np.sqrt(np.maximum(energy, 1.0))).max())

    return np.array([best(zoom) for zoom in zooms])
