"""A training photo as another shot would show it: turned, shifted, and through any lens from 130 to 30 degrees."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array, Circle, Size, above
from rbkeras.drawing.scene import Kind, Scene, kind_mask
from rbkeras.drawing.texture import log_uniform
from rbkeras.training.item import Item

_NARROW_FIELD_MM = (5.5, 15.0)
_MAX_ZOOM = 3.0


@dataclass(frozen=True, eq=False)
class Shot:
    """Where a photo's pixels go in a training picture, and the part of that picture which the lens lights."""

    matrix: Array
    size: Size
    aperture: Array | None = None

    @property
    def zoom(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.matrix[:, :2]))))

    def image(self, image: Array) -> Array:
        return cv2.warpAffine(image, self.matrix, self.size)

    def kinds(self, kinds: Array) -> Array:
        return cv2.warpAffine(kinds, self.matrix, self.size, flags=cv2.INTER_NEAREST)

    def coarse(self, image: Array, item: Item) -> Array:
        """For a smooth image that covers the photo with far fewer pixels."""
        step = item.rgb.shape[1] / image.shape[1]
        matrix = self.matrix @ [[step, 0, (step - 1) / 2], [0, step, (step - 1) / 2], [0, 0, 1]]
        return cv2.warpAffine(image, matrix, self.size, borderMode=cv2.BORDER_REPLICATE)

    def point(self, point: Array) -> Array:
        return np.asarray(self.matrix @ [*point, 1])

    def scene(self, item: Item) -> Scene:
        retina = above(self.image(item.retina), 254)
        return Scene(
            rgb=self.image(item.rgb).astype(np.float32),
            kinds=self.kinds(item.kinds),
            retina=retina if self.aperture is None else retina & self.aperture,
            px_per_mm=item.px_per_mm * self.zoom,
            fovea=None if item.fovea is None else self.point(item.fovea),
            seeds=[(label, Circle.around(self.point(s.xy), s.diameter_px * self.zoom)) for label, s in item.seeds],
        )


def plain_shot(item: Item, size: Size) -> Shot:
    zoom = size[0] / item.rgb.shape[1]
    return Shot(np.array([[zoom, 0, (zoom - 1) / 2], [0, zoom, (zoom - 1) / 2]]), size)


def any_shot(rng: Generator, item: Item, size: Size, narrow: bool) -> Shot:
    width, height = size
    whole = width / item.rgb.shape[1]  # the zoom that shows the whole photo
    middle = (np.array(size) - 1) / 2
    # Left and right matter to the fovea, so only photos without one turn freely.
    angle = rng.uniform(0, 360) if item.fovea is None and rng.random() < 0.4 else rng.normal(0, 9) * rng.integers(2)
    if narrow:
        field = Circle.around(middle, height if rng.random() < 0.55 else rng.uniform(height, 1.1 * width))
        zoom = field.diameter_px / log_uniform(rng, *_NARROW_FIELD_MM) / item.px_per_mm
        zoom = float(np.clip(zoom, whole, _MAX_ZOOM * whole))
        centre, aperture = _aim(rng, item, field.radius_px / zoom), field.mask(size)
    else:
        zoom, aperture = whole * log_uniform(rng, 0.85, 1.18), None
        centre = (np.array(item.rgb.shape[1::-1]) - 1) / 2 + rng.normal(0, 0.025 * item.rgb.shape[1], 2)
    linear = cv2.getRotationMatrix2D((0, 0), 0 if item.boxed else angle, zoom)[:, :2]
    linear = linear * rng.choice([-1, 1], 2) * rng.uniform(0.95, 1.05, 2)
    return Shot(np.column_stack([linear, middle - linear @ centre]), size, aperture)


def _aim(rng: Generator, item: Item, radius_px: float) -> Array:
    """A photographer aims near the disc or a lesion, and keeps the narrow field on the retina."""
    size = np.array(item.rgb.shape[1::-1])
    subject = (Kind.DISC,) if rng.random() < 0.5 else (Kind.TUMOR, Kind.SCAR, Kind.OTHER)
    places = np.argwhere(kind_mask(item.kinds[::4, ::4], *subject))[:, ::-1] * 4
    aim = places[rng.integers(len(places))] if len(places) else rng.uniform(0, size)
    offset = aim + rng.uniform(-0.55, 0.55, 2) * radius_px - size / 2
    room = np.maximum(np.array(cv2.boundingRect(item.retina)[2:]) / 2 - 0.85 * radius_px, 1)
    return np.asarray(size / 2 + offset / max(1.0, float(np.linalg.norm(offset / room))))
