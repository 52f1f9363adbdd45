"""Many photos of one eye: which register to which, which tumors are the same, and their montage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rbkeras.core.findings import Findings
from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, filled, lit_part
from rbkeras.vision.sphere import Warp, shift

Link = Callable[[int, int], Warp | None]  # between two photos, in their own pixels
Sighted = tuple[int, int]  # a photo, and a tumor in it
_TRIES = 8  # a photo is tried against this many earlier ones, so that time grows in proportion
_MATCHES = 24  # and a tumor against this many earlier sightings
_SAME_TUMOR = 0.3  # of the smaller outline
_MONTAGE_PX, _MONTAGE_FIELD_PX = 1280, 560


@dataclass(frozen=True)
class Mosaic:
    """Photos that register to each other, each with its way to the first."""

    to_root: dict[int, Warp]

    def between(self, start: int, end: int) -> Warp:
        up, down = self.to_root[start].turns, self.to_root[end].turns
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


def same_tumors(mosaic: Mosaic, findings: Sequence[Findings]) -> list[list[Sighted]]:
    """The sightings of each tumor."""
    tumors: list[list[Sighted]] = []
    for photo in sorted(mosaic.to_root):
        for index, region in enumerate(findings[photo].tumors):

            def matches(seen: Sighted, photo: int = photo, outline: Array = region.points) -> bool:
                other = findings[seen[0]].tumors[seen[1]].points
                return seen[0] != photo and overlap(mosaic.between(photo, seen[0])(outline), other) > _SAME_TUMOR

            joined = [tumor for tumor in tumors if any(map(matches, tumor[-_MATCHES:]))]
            tumors = [tumor for tumor in tumors if tumor not in joined]
            tumors.append([*(seen for tumor in joined for seen in tumor), (photo, index)])
    return tumors


def view_to_photo(findings: Findings) -> Warp:
    return shift(findings.view_field, findings.field)


def draw_montage(
    mosaic: Mosaic, findings: Sequence[Findings], view: Callable[[int], Array]
) -> tuple[Array, dict[int, Warp]]:
    """The montage around its most central photo, and each photo's way into it."""
    photos = list(mosaic.to_root)
    centres = np.array([mosaic.to_root[photo](findings[photo].field.xy) for photo in photos])
    middle = photos[int(np.linalg.norm(centres - centres.mean(0), axis=1).argmin())]
    onto = shift(findings[middle].field, Circle(_MONTAGE_PX / 2, _MONTAGE_PX / 2, _MONTAGE_FIELD_PX))
    ways = {photo: mosaic.between(photo, middle).then(onto) for photo in photos}
    rims = np.concatenate([ways[photo](findings[photo].field.outline()) for photo in photos]).clip(0, _MONTAGE_PX)
    corner, size = rims.min(0), np.ptp(rims, axis=0).astype(int)
    crop = shift(Circle.around(corner, 1e4), Circle(0, 0, 1e4))
    ways = {photo: way.then(crop) for photo, way in ways.items()}

    total = np.zeros((size[1], size[0], 4), np.float32)
    for photo, way in ways.items():
        rgb = view(photo)
        weight = (cv2.distanceTransform(lit_part(rgb, 8, 3), cv2.DIST_L2, 3) / VIEW_SIZE[1]) ** 3
        weighted = cv2.merge([*(plane * weight for plane in cv2.split(rgb)), weight])
        total += view_to_photo(findings[photo]).then(way).image(weighted, (size[0], size[1]))
    return (total[..., :3] / (total[..., 3:] + 1e-12)).astype(np.uint8), ways
