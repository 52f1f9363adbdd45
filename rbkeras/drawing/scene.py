"""A picture being drawn, with the truth about every pixel."""

from dataclasses import dataclass, field
from enum import IntEnum

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.classes import CLASSES, OWN_CODES
from rbkeras.core.geometry import Array, Circle, round_kernel
from rbkeras.drawing.texture import noise

BORDER_SHARE = 1 / 36  # the width of the band between touching tumors, as a share of the picture's width


class Kind(IntEnum):
    """The codes of the classes that are drawn."""

    RETINA = 0
    SCAR = CLASSES["scar"].code
    OTHER = CLASSES["other"].code
    HEMORRHAGE = CLASSES["hemorrhage"].code
    SEED_CLOUD = CLASSES["seed_cloud"].code
    TUMOR = CLASSES["tumor"].code
    BORDER = CLASSES["border"].code
    DISC = CLASSES["disc"].code
    UNCERTAIN = CLASSES["uncertain"].code
    UNOUTLINED = 255  # anything but tumor, in a photo whose lesions nobody outlined


def kind_mask(kinds: Array, *wanted: int) -> Array:
    """The 0/255 mask of the pixels that are of any of these kinds. A user's own classes are kinds of OTHER."""
    table = np.zeros(256, np.uint8)
    table[[*wanted, *(OWN_CODES if Kind.OTHER in wanted else ())]] = 255
    return cv2.LUT(kinds, table)


def mark_border(kinds: Array, first: Array, second: Array) -> None:
    """Mark the band along which two tumors touch. The second lies over the first."""
    reach = round_kernel(int(BORDER_SHARE * kinds.shape[1]) | 1)
    band = cv2.dilate(first & ~second, reach) & cv2.dilate(second, reach)
    kinds[(band > 0) & (kinds == Kind.TUMOR)] = Kind.BORDER


@dataclass
class Scene:
    rgb: Array  # float32, 0 to 255 and over until it is exposed
    kinds: Array
    retina: Array
    px_per_mm: float
    fovea: Array | None = None
    seeds: list[tuple[str, Circle]] = field(default_factory=list)

    def spot(self, rng: Generator, clear_px: float = 0.0) -> Array:
        """A random point on the retina, if possible this far from the disc."""
        height, width = self.retina.shape
        disc = np.argwhere(self.kinds[::4, ::4] == Kind.DISC)[:, ::-1] * 4
        for _ in range(30):
            point = rng.uniform((0, 0), (width - 1, height - 1))
            clear = not len(disc) or np.linalg.norm(disc - point, axis=1).min() > clear_px
            if self.retina[int(point[1]), int(point[0])] and clear:
                break
        return point

    def beside_disc(self, rng: Generator, distance_px: float) -> Array:
        """A random point this far from the disc's centre, or any point where there is no disc."""
        disc = np.argwhere(self.kinds == Kind.DISC)[:, ::-1]
        angle = rng.uniform(0, 2 * np.pi)
        return disc.mean(0) + distance_px * np.array([np.cos(angle), np.sin(angle)]) if len(disc) else self.spot(rng)

    def patch(self, centre: Array, reach_px: float) -> "Patch":
        height, width = self.retina.shape
        left, top = np.clip(centre - reach_px, 0, (width - 4, height - 4)).astype(int)
        right, bottom = np.clip(centre + reach_px + 1, (left + 4, top + 4), (width, height)).astype(int)
        window = np.s_[top:bottom, left:right]
        x = np.arange(left, right, dtype=np.float32)[None] - np.float32(centre[0])
        y = np.arange(top, bottom, dtype=np.float32)[:, None] - np.float32(centre[1])
        return Patch(self.rgb[window], self.kinds[window], self.retina[window], x, y)

    def whole(self, centre: Array) -> "Patch":
        return self.patch(centre, 1e5)

    def mask(self, *kinds: int) -> Array:
        return kind_mask(self.kinds, *kinds)

    def picture(self) -> Array:
        return cv2.copyTo(cv2.convertScaleAbs(cv2.threshold(self.rgb, 0, 0, cv2.THRESH_TOZERO)[1]), self.retina)


@dataclass
class Patch:
    """A window onto a scene, with coordinates from the centre of what is drawn in it."""

    rgb: Array
    kinds: Array
    retina: Array
    x: Array
    y: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.kinds.shape

    @property
    def centre(self) -> Array:
        return -np.array([self.x[0, 0], self.y[0, 0]], float)

    def ground(self) -> Array:
        """The mean colour under the patch."""
        return np.maximum(np.array(cv2.mean(self.rgb, self.retina)[:3], np.float32), 12)

    def blob(self, rng: Generator, radius_px: float, wobble: float, shift: Array | None = None) -> Array:
        """0 at the centre and 1 on the edge of a wobbly ellipse."""
        angle, stretch = rng.uniform(0, np.pi), 1 + rng.uniform(0, min(0.3, 3 * wobble))
        x, y = (self.x, self.y) if shift is None else (self.x - float(shift[0]), self.y - float(shift[1]))
        cos, sin = float(np.cos(angle) / radius_px), float(np.sin(angle) / radius_px)
        distance = cv2.magnitude(x * (cos / stretch) + y * (sin / stretch), y * (cos * stretch) - x * (sin * stretch))
        return distance * (1 + wobble * noise(rng, self.shape, radius_px * 0.6))

    def paint(self, colour: Array, alpha: Array, shade: Array | None = None) -> None:
        """Lay one colour or a picture over the patch, its brightness varied by `shade`."""
        if colour.ndim == 1:
            colour = cv2.merge([(np.ones_like(alpha) if shade is None else shade) * level for level in colour])
        self.rgb[:] = cv2.blendLinear(colour, self.rgb, alpha, 1 - alpha)

    def absorb(self, colour: tuple[float, float, float], alpha: Array) -> None:
        """Filter the light, as blood and pigment do; `colour` is the share let through."""
        self.rgb *= cv2.merge([1 - alpha * np.float32(1 - share) for share in colour])

    def mark(self, where: Array, kind: Kind) -> None:
        self.kinds[where] = kind
