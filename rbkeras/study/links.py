"""Registering stored views to each other, each pair once."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path

import numpy as np

from rbkeras import __version__
from rbkeras.core.geometry import Array, Circle
from rbkeras.core.photo import Photo
from rbkeras.imaging.registration import register
from rbkeras.imaging.sphere import Rotation, Warp
from rbkeras.imaging.texture import Texture, between_views, texture_of
from rbkeras.io.files import short_digest
from rbkeras.study.pictures import read_view
from rbkeras.study.records import Records


class Links:
    """The warps between gradable photos' views. `homes` are their output folders."""

    def __init__(self, photos: Sequence[Photo], homes: Sequence[Path], cache: Records) -> None:
        self._photos, self._homes, self._cache = photos, homes, cache
        self._texture = lru_cache(maxsize=32)(self._read_texture)

    def view(self, index: int) -> Array:
        return read_view(self._homes[index], self._photos[index]).rgb

    def __call__(self, start: int, end: int) -> Warp | None:
        pair = self._photos[start], self._photos[end]
        key = short_digest(
            __version__, "link", [(p.pixels, [t.points.round().tolist() for t in p.tumors]) for p in pair]
        )
        known = self._cache.recall(key)
        if known is None:
            found = register(self._texture(start), self._texture(end))
            known = [found.matrix.tolist(), astuple(found.start), astuple(found.end)] if found else []
            self._cache.remember(key, known)
        if not known:
            return None
        rotation = Rotation(np.array(known[0]), Circle(*known[1]), Circle(*known[2]))
        return between_views(rotation, pair[0].framed.field, pair[1].framed.field)

    def _read_texture(self, index: int) -> Texture:
        photo = self._photos[index]
        return texture_of(self.view(index), photo.framed.field, [tumor.points for tumor in photo.tumors])
