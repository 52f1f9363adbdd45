"""Telling a change in a tumor from a change in how it was outlined, by the pictures themselves."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rbkeras.core.geometry import (
    VIEW_SIZE,
    Array,
    Circle,
    above,
    all_filled,
    caliper_px,
    lit_part,
    outlines,
    resized,
    round_kernel,
    square_kernel,
)
from rbkeras.imaging.alignment import Alignment, Picture
from rbkeras.imaging.pattern import Match, Pattern
from rbkeras.imaging.regions import Blob, keep
from rbkeras.imaging.texture import Texture, texture_of

# Correlations: the tumor is recognised, a new size of it is believed, and no other size need be tried.
# The best of the many sizes that are tried reaches 0.55 by chance.
_ALIKE, _CREDIBLE, _VERY_ALIKE = 0.42, 0.6, 0.8
_BETTER = 0.08  # by which another size must match better than the same one
_LENS, _PLAINLY = 0.1, 0.15  # logarithms of a zoom: what the lens alone may give, and what outlines plainly show
_DEPTHS = (0.0, 0.25, 0.5)  # an outline may hold a ring of scar, so its inner parts are matched as well
_FLOOR, _BRIGHTER = 20, 0.12  # added to a level before its logarithm is taken; and a step in that logarithm
_NOISE = 0.03  # in that logarithm
_SHRINK, _SPOT_RADII_PX = 4, np.array([20, 27, 35, 46])


@dataclass(frozen=True)
class Patch:
    """The widest round piece of a change at the edge, in the earlier view."""

    x: float = 0.0
    y: float = 0.0
    width_px: float = 0.0
    contrast: float = 0.0  # of a spot's edge, over what is usual around this tumor
    outlined: float = 1.0  # the share of it that the later outline holds


@dataclass(frozen=True)
class Difference:
    """The ratios are of the later size to the earlier one, both taken in the earlier view."""

    diameter_ratio: float
    area_ratio: float
    alike: bool  # its pattern is recognised, at the same size or another
    by_pattern: bool  # the ratios are the pattern's own, and so hold even where a photo's edge cuts the tumor
    gained: Patch = Patch()
    lost: Patch = Patch()
    spot: Patch = Patch()


class Pair:
    """An earlier picture, and a later one carried into its view."""

    def __init__(self, before: Picture, after: Picture, alignment: Alignment) -> None:
        self._before, self._after, self._alignment = before, after, alignment
        self._back = alignment.warp.reversed()
        self._rgb = self._back.image(after.rgb, VIEW_SIZE)
        self._texture = texture_of(self._rgb, before.field)

    def likeness(self, outline: Array, is_later: bool) -> float:
        """How well what is outlined in one picture shows at its place in the other."""
        mask = all_filled([self._back(outline) if is_later else outline], VIEW_SIZE)
        own, other = self._textures(is_later)
        return Pattern(mask, own.detail, other.detail, other.mask, self._reach_px(mask)).unchanged().correlation

    def difference(self, old: Sequence[Array], new: Sequence[Array], by_outlines: bool = False) -> Difference:
        """Each outline is in its own view. `by_outlines` takes both as they are."""
        later = [self._back(outline) for outline in new]
        was, now, of_outlines = all_filled(old, VIEW_SIZE), all_filled(later, VIEW_SIZE), _ratios(old, later)
        if by_outlines:
            shared = lit_part(self._before.rgb, 4, 3) & lit_part(self._rgb, 4, 3)
            return Difference(*of_outlines, True, False, _widest(now & ~was & shared), _widest(was & ~now & shared))
        matches = [*self._matches(was, is_later=False), *self._matches(now, is_later=True)]
        # A smooth dome has little pattern, and a chance match must not turn its outlines' verdict around.
        outlined = np.log(of_outlines[1]) / 2

        def is_plausible(match: Match) -> bool:
            return bool(abs(outlined) < _PLAINLY or np.log(match.zoom) * np.sign(outlined) > -_LENS)

        # Where the whole tumor matches as it is, only a very good match of another size outweighs that.
        is_unchanged = any(same.correlation >= _CREDIBLE for _, same in matches[:: len(_DEPTHS)])
        needed = _VERY_ALIKE if is_unchanged else _CREDIBLE
        resizing = [
            best
            for best, same in matches
            if is_plausible(best) and best.correlation >= max(needed, same.correlation + _BETTER)
        ]
        resized_to = max(
            resizing, key=lambda match: match.correlation * (abs(np.log(match.zoom)) > _LENS), default=None
        )
        whole = max((best for best, _ in matches[:: len(_DEPTHS)]), key=lambda match: match.correlation)
        alike = whole.correlation >= _ALIKE and is_plausible(whole)
        # A small change of size is the lens's, and is taken out before the pixels are compared.
        local = whole.matrix if alike and abs(np.log(whole.zoom)) < _LENS else np.eye(2, 3)
        gained, lost, spot = self._at_the_edge(was, now, local)
        patches = _widest(gained), _widest(lost), spot
        if resized_to and abs(np.log(resized_to.zoom)) > _LENS:
            diameter, _ = _ratios(old, list(map(resized_to, old)))
            return Difference(diameter, resized_to.zoom**2, True, True, *patches)
        if not alike:
            return Difference(*of_outlines, False, False, *patches)
        diameter, area = _ratios(outlines(was), outlines((was | gained) & ~lost) or old)
        return Difference(diameter * whole.zoom, area * whole.zoom**2, True, False, *patches)

    def _textures(self, is_later: bool) -> tuple[Texture, Texture]:
        return (self._texture, self._before.whole) if is_later else (self._before.whole, self._texture)

    def _reach_px(self, mask: Array) -> float:
        left, top, width, height = cv2.boundingRect(mask)
        return 1.5 * self._alignment.error_px(np.array([left + width / 2, top + height / 2]))

    def _matches(self, mask: Array, is_later: bool) -> list[tuple[Match, Match]]:
        """For each depth, the best match and that at the same size. Both run from the earlier picture."""
        own, other = self._textures(is_later)
        depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
        reach_px, found = max(self._reach_px(mask), float(depth.max()) / 2), []
        for share in _DEPTHS:
            pattern = Pattern(above(depth, share * depth.max()), own.detail, other.detail, other.mask, reach_px)
            same = pattern.unchanged()
            best = same if same.correlation >= _VERY_ALIKE else max(same, pattern.best(), key=lambda m: m.correlation)
            found.append((best.reversed(), same.reversed()) if is_later else (best, same))
        return found

    def _at_the_edge(self, was: Array, now: Array, local: Array) -> tuple[Array, Array, Patch]:
        """What the later outline rightly gains and loses, and the plainest new round spot."""

        def moved(image: Array) -> Array:
            return cv2.warpAffine(image, local, VIEW_SIZE, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

        now, rgb = above(moved(now), 127), moved(self._rgb)
        shared = lit_part(self._before.rgb, 4, 10) & lit_part(rgb, 4, 10)
        brighter = np.log(rgb + np.float32(_FLOOR)) - np.log(self._before.rgb + np.float32(_FLOOR))
        grey, core = cv2.transform(brighter, np.full((1, 3), 1 / 3)), was & now & shared
        gained = _confirmed(now & ~was & shared, shared & ~(was | now), core, grey)
        lost = _confirmed(was & ~now & shared, shared & ~(was | now), core, -grey)
        others = (
            above(moved(all_filled((self._back(t.points) for t in self._after.photo.tumors), VIEW_SIZE)), 127) & ~now
        )
        return gained, lost, _new_spot(brighter, shared, was | now, now, others)


def _confirmed(departures: Array, retina: Array, core: Array, brighter: Array) -> Array:
    """The departures from an outline that have brightened, against both the retina beside them and the tumor.

    The lighting differs too much between photos for more than such a local contrast to count.
    """

    def has_brightened(blob: Blob) -> bool:
        own = np.zeros_like(departures)
        blob.paint(own)
        near = cv2.dilate(own, square_kernel(25))
        beside = [cv2.mean(brighter, near & other)[0] for other in (retina, core) if cv2.hasNonZero(near & other)]
        return bool(beside) and blob.mean(brighter) - max(beside) > _BRIGHTER

    return keep(cv2.morphologyEx(departures, cv2.MORPH_OPEN, round_kernel(9)), has_brightened)


def _new_spot(brighter: Array, shared: Array, tumor: Array, now: Array, others: Array) -> Patch:
    """A nodule has an edge nearly all round that the earlier picture lacks, whether or not it was outlined.

    `others` are the other tumors, which get verdicts of their own.
    """
    size = (VIEW_SIZE[0] // _SHRINK, VIEW_SIZE[1] // _SHRINK)
    small, seen = cv2.GaussianBlur(resized(brighter, size), (0, 0), 0.8), resized(shared, size) == 255
    from_tumor = cv2.distanceTransform(~above(resized(tumor, size), 127), cv2.DIST_L2, 3)
    best = Patch()
    for radius in _SPOT_RADII_PX / _SHRINK:
        steps = []
        for towards in Circle(0, 0, 2).outline(12):
            inner, outer = (tuple(-np.round(towards * (radius + side)).astype(int)[::-1]) for side in (-2, 2))
            step = np.roll(small, inner, (0, 1)) - np.roll(small, outer, (0, 1))
            both_seen = np.roll(seen, inner, (0, 1)) & np.roll(seen, outer, (0, 1))
            steps.append(np.sqrt(cv2.transform(step**2, np.full((1, 3), 1 / 3))) * both_seen)
        edges, near = np.partition(steps, 3, axis=0)[3], (from_tumor <= radius) & seen
        near &= resized(others, size) == 0
        usual = np.percentile(edges[near], 75) if near.any() else 0.0
        _, contrast, _, place = cv2.minMaxLoc(edges * near / (usual + _NOISE))
        if contrast > best.contrast:
            spot = Circle.around((np.array(place) + 0.5) * _SHRINK, 2 * radius * _SHRINK)
            outlined = cv2.mean(now, spot.mask(VIEW_SIZE))[0] / 255
            best = Patch(spot.x, spot.y, spot.diameter_px, round(contrast, 3), round(outlined, 2))
    return best


def _ratios(old: Sequence[Array], new: Sequence[Array]) -> tuple[float, float]:
    def area(listed: Sequence[Array]) -> float:
        return max(1.0, sum(cv2.contourArea(outline.astype(np.float32)) for outline in listed))

    return caliper_px(np.concatenate(new)) / max(1.0, caliper_px(np.concatenate(old))), area(new) / area(old)


def _widest(mask: Array) -> Patch:
    _, depth, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(mask, cv2.DIST_L2, 5))
    return Patch(x, y, round(2 * depth, 1))
