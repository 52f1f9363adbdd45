"""Registering stored views to each other, each pair once."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from rbkeras import __version__
from rbkeras.clinical.witness import Witness
from rbkeras.core.geometry import Circle
from rbkeras.core.photo import Photo
from rbkeras.imaging.registration import register
from rbkeras.imaging.sphere import Rotation, Warp
from rbkeras.imaging.texture import Texture, between_views, texture_of
from rbkeras.io.files import short_digest
from rbkeras.study.pictures import read_view
from rbkeras.study.records import Records


class Links:
    """The warps between gradable photos' views, within one exam. `home` is their output folder."""

    def __init__(self, photos: Sequence[Photo], home: Path, cache: Records) -> None:
        self._photos, self._cache = photos, cache
        self._texture = lru_cache(maxsize=32)(lambda index: _texture_of(home, photos[index]))

    def __call__(self, start: int, end: int) -> Warp | None:
        pair = self._photos[start], self._photos[end]
        key = short_digest(__version__, "link", [photo.pixels for photo in pair])
        known = self._cache.recall(key)
        if known is None:
            found = register(self._texture(start), self._texture(end))
            known = [found.matrix.tolist(), astuple(found.start), astuple(found.end)] if found else []
            self._cache.remember(key, known)
        if not known:
            return None
        return between_views(Rotation(np.array(known[0]), Circle(*known[1]), Circle(*known[2])))


def _texture_of(home: Path, photo: Photo) -> Texture:
    return texture_of(read_view(home, photo).rgb, photo.framed.field)


def witness_for(home: Callable[[Photo], Path], cache: Records) -> Witness:
    """For photos of different exams. `home` gives each one's output folder."""

    def memory(asked: object, work: Callable[[], Any]) -> Any:
        key = short_digest(__version__, asked)
        if (known := cache.recall(key)) is None:
            cache.remember(key, known := work())
        return known

    return Witness(lambda photo: read_view(home(photo), photo).rgb, memory)
