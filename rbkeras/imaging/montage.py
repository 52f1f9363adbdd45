"""Photos that register, blended into one picture."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, halved, lit_part, resized
from rbkeras.imaging.mosaic import Mosaic
from rbkeras.imaging.sphere import Warp, shift

_SIDE_PX, _FIELD_PX = 1280, 560
_WEIGHTS = np.arange(256, dtype=np.float32) ** 3  # by a pixel's distance from its photo's edge


def draw_montage(
    mosaic: Mosaic, fields: Sequence[Circle], view: Callable[[int], Array]
) -> tuple[Array, dict[int, Warp]]:
    """The montage around its most central photo, and the warp from each photo's view into it."""
    photos = list(mosaic.to_root)
    centres = np.array([mosaic.to_root[photo](fields[photo].xy) for photo in photos])
    middle = photos[int(np.linalg.norm(centres - centres.mean(0), axis=1).argmin())]
    onto = shift(fields[middle], Circle(_SIDE_PX / 2, _SIDE_PX / 2, _FIELD_PX))
    warps = {photo: mosaic.between(photo, middle).then(onto) for photo in photos}
    rims = np.concatenate([warps[photo](fields[photo].outline()) for photo in photos]).clip(0, _SIDE_PX)
    corner, size = rims.min(0), np.ptp(rims, axis=0).astype(int)
    crop = shift(Circle.around(corner, 1e4), Circle(0, 0, 1e4))
    warps = {photo: warp.then(crop) for photo, warp in warps.items()}

    picture, so_far = np.zeros((size[1], size[0], 3), np.uint8), np.zeros((size[1], size[0]), np.float32)
    for photo, warp in warps.items():
        rgb = view(photo)
        placed = warp.image(cv2.merge([rgb, _depth(rgb)]), (size[0], size[1]))
        weight = cv2.LUT(cv2.extractChannel(placed, 3), _WEIGHTS)
        picture = cv2.blendLinear(picture, cv2.cvtColor(placed, cv2.COLOR_RGBA2RGB), so_far, weight)
        so_far += weight
    return picture, warps


def _depth(rgb: Array) -> Array:
    """Each pixel's distance from the edge of what its photo shows. It is smooth, so half the size serves."""
    halves = cv2.distanceTransform(lit_part(halved(rgb), 8, 2), cv2.DIST_L2, 3)
    return resized(cv2.convertScaleAbs(halves, alpha=2), VIEW_SIZE)
