"""One training photo. Its pixels stay on disk and its masks are compressed, so that a large set fits in memory."""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from rbkeras.core.classes import LESION_LABELS, base_label
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array, Circle, Size, above, brightest, resized
from rbkeras.imaging.view import make_view
from rbkeras.io.example import Example
from rbkeras.io.pixels import pixel_digest

_KEPT_PHOTOS = 600  # of 1.2 MB each


class Packed:
    """A mask, in a few kilobytes."""

    def __init__(self, mask: Array) -> None:
        self.content, self._shape = zlib.compress(mask.tobytes(), 4), mask.shape

    @property
    def array(self) -> Array:
        return np.frombuffer(zlib.decompress(self.content), np.uint8).reshape(self._shape)


@dataclass(frozen=True, eq=False)
class OnDisk:
    """What it takes to make a photo's view again. `retina` is the view's, less any caption."""

    example: Example
    digest: str
    retina: Packed
    size: Size


@lru_cache(maxsize=_KEPT_PHOTOS)
def _pictures(photo: OnDisk) -> tuple[Array, Array]:
    source, rgb, retina = photo.example.source, photo.example.pixels(), photo.retina.array
    if pixel_digest(rgb) != photo.digest or (view := make_view(rgb, source.tags.stretch)) is None:
        raise RbkerasError(f"{source.file} has changed since the training began. Run it again with --overwrite.")
    small = resized(cv2.copyTo(view.rgb, retina), photo.size)
    return small, above(resized(retina, photo.size), 254) & above(brightest(small), 2)


def forget_pictures() -> None:
    _pictures.cache_clear()


@dataclass(frozen=True, eq=False)
class Item:
    """At a network's size. `layers` holds the masks that may overlap `kinds`."""

    on_disk: OnDisk
    signature: Array
    packed_kinds: Packed
    layers: dict[str, Packed]
    px_per_mm: float
    fovea: Array | None
    seeds: list[tuple[str, Circle]]
    used: frozenset[str]  # full labels
    covers: frozenset[str]
    boxed: bool  # some labels are rectangles, which can be neither turned nor cut out

    @property
    def example(self) -> Example:
        return self.on_disk.example

    @property
    def digest(self) -> str:
        return self.on_disk.digest

    @property
    def rgb(self) -> Array:
        return _pictures(self.on_disk)[0]

    @property
    def retina(self) -> Array:
        return _pictures(self.on_disk)[1]

    @property
    def kinds(self) -> Array:
        return self.packed_kinds.array

    @property
    def finding(self) -> str | None:
        return self.example.source.row.finding

    @property
    def has_other_disease(self) -> bool:
        """A scar or a lesion in an eye without retinoblastoma."""
        return self.finding in ("scar", "other") and "tumor" not in self.used

    @property
    def sickness(self) -> int:
        """2 with a tumor, 1 with another lesion, and 0 without any."""
        return self.has_lesion + ("tumor" in self.used)

    @property
    def has_lesion(self) -> bool:
        return self.has_other_disease or any(base_label(label) in LESION_LABELS for label in self.used)
