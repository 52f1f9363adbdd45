"""What two photos of one eye have in common: the retina's detail, without their lighting."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, lit_part, resized
from rbkeras.imaging.sphere import Rotation, Warp

FINE, COARSE = (320, 240), (107, 80)
STEP = VIEW_SIZE[0] / FINE[0]  # pixels of the view in one of a texture


@dataclass(frozen=True, eq=False)
class Texture:
    """A view's fine detail with its lighting taken out, so that a faint vessel counts like a bright edge."""

    detail: Array
    mask: Array
    field: Circle

    @cached_property
    def coarse(self) -> Array:
        return resized(cv2.GaussianBlur(self.detail, (0, 0), 1.5), COARSE)


def texture_of(view_rgb: Array, field: Circle) -> Texture:
    small = resized(view_rgb, FINE)
    mask = lit_part(small, 6, 6)
    weight = mask.astype(np.float32) / 255
    grey = np.log(cv2.transform(small, np.array([[0.3, 0.7, 0]])).astype(np.float32) + 15)

    def smooth(image: Array, sigma: float) -> Array:
        return cv2.GaussianBlur(image * weight, (0, 0), sigma) / (cv2.GaussianBlur(weight, (0, 0), sigma) + 1e-3)

    band = smooth(grey, 1.0) - smooth(grey, 4.0)
    detail = band / (np.sqrt(smooth(band**2, 8.0)) + 0.012) * weight
    return Texture(detail, mask, field.resized(1 / STEP))


def between_views(rotation: Rotation) -> Warp:
    """A rotation that was found between two textures, as the warp between their views."""
    return Warp((Rotation(rotation.matrix, rotation.start.resized(STEP), rotation.end.resized(STEP)),))
