"""Many photos of one eye: which register to which, and which lesions are the same."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from rbkeras.core.geometry import Array, filled
from rbkeras.core.photo import Photo
from rbkeras.imaging.sphere import Warp

Link = Callable[[int, int], Warp | None]  # between two photos, from one view to the other
_TRIES = 8  # a photo is tried against this many earlier ones, so that time grows in proportion
_MATCHES = 24  # and its lesions against those of this many
_SAME_LESION = 0.3  # of the smaller outline


class Seen(NamedTuple):
    """Where a lesion shows: the index of a photo, and the lesion's index in it."""

    photo: int
    lesion: int


@dataclass(frozen=True)
class Mosaic:
    """Photos that register to each other, each with its way to the first."""

    to_root: dict[int, Warp]

    def between(self, start: int, end: int) -> Warp:
        up, down = self.to_root[start].rotations, self.to_root[end].rotations
        while up and down and up[-1] is down[-1]:  # no need to go all the way to the root and back
            up, down = up[:-1], down[:-1]
        return Warp(up).then(Warp(down).reversed())


def build_mosaics(count: int, link: Link, tries: int = _TRIES) -> list[Mosaic]:
    mosaic_of = {photo: Mosaic({photo: Warp()}) for photo in range(count)}
    for photo in range(count):
        for other in range(photo - 1, max(-1, photo - 1 - tries), -1):
            own, theirs = mosaic_of[photo], mosaic_of[other]
            if own is not theirs and (warp := link(photo, other)):
                bridge = own.to_root[photo].reversed().then(warp).then(theirs.to_root[other])
                for member, way in own.to_root.items():
                    theirs.to_root[member], mosaic_of[member] = way.then(bridge), theirs
    return list({id(mosaic): mosaic for mosaic in mosaic_of.values()}.values())


def overlap(first: Array, second: Array) -> float:
    """The share of the smaller outline that lies within the other."""
    corner = np.minimum(first.min(0), second.min(0))
    zoom = 160 / max(1.0, float((np.maximum(first.max(0), second.max(0)) - corner).max()))
    masks = [filled((outline - corner) * zoom, (162, 162)) for outline in (first, second)]
    return cv2.countNonZero(masks[0] & masks[1]) / max(1, min(map(cv2.countNonZero, masks)))


def same_lesions(mosaic: Mosaic, photos: Sequence[Photo], labels: Sequence[str]) -> list[list[Seen]]:
    """For each lesion of these classes, the places where the mosaic's photos show it."""
    members = sorted(mosaic.to_root)
    places = {p: [Seen(p, n) for n, lesion in enumerate(photos[p].lesions) if lesion.label in labels] for p in members}
    outlines = {seen: photos[seen.photo].lesions[seen.lesion].points for p in members for seen in places[p]}
    members = [photo for photo in members if places[photo]]
    joined = {seen: [seen] for seen in outlines}
    for count, photo in enumerate(members):
        for other in members[max(0, count - _MATCHES) : count]:
            if len({id(joined[seen]) for seen in (*places[photo], *places[other])}) == 1:
                continue
            carried = _carried(mosaic.between(photo, other), [outlines[seen] for seen in places[photo]])
            for own, theirs in _boxes_that_meet(carried, [outlines[seen] for seen in places[other]]):
                first, second = joined[places[other][theirs]], joined[places[photo][own]]
                if first is not second and overlap(carried[own], outlines[places[other][theirs]]) > _SAME_LESION:
                    first += second
                    joined.update(dict.fromkeys(second, first))
    return sorted(sorted(group) for group in {id(group): group for group in joined.values()}.values())


def _carried(warp: Warp, outlines: Sequence[Array]) -> list[Array]:
    return np.split(warp(np.concatenate(outlines)), np.cumsum([len(outline) for outline in outlines])[:-1])


def _boxes_that_meet(first: Sequence[Array], second: Sequence[Array]) -> list[list[int]]:
    """The pairs of outlines that are worth a closer look."""
    own, theirs = (np.array([[outline.min(0), outline.max(0)] for outline in listed]) for listed in (first, second))
    meet = (own[:, None, 0] <= theirs[:, 1]) & (own[:, None, 1] >= theirs[:, 0])
    return list(np.argwhere(meet.all(2)).tolist())
