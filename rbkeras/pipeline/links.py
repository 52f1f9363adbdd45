"""Registering stored views to each other."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path

import numpy as np

from rbkeras import __version__
from rbkeras.core.findings import Findings
from rbkeras.core.geometry import Array, Circle
from rbkeras.core.results import PhotoResult
from rbkeras.io.files import short_digest
from rbkeras.io.output import OutputFolder
from rbkeras.io.photos import needed, read_photo
from rbkeras.vision.registration import register
from rbkeras.vision.sphere import Turn, Warp, shift
from rbkeras.vision.texture import Texture, texture_field, texture_of


class Links:
    """The warps between gradable photos, each in its own pixels. `homes` are their output folders."""

    def __init__(self, photos: Sequence[PhotoResult], homes: Sequence[Path], cache: OutputFolder) -> None:
        self._photos, self._homes, self._cache = photos, homes, cache
        self.findings: list[Findings] = [photo.findings for photo in photos if photo.findings]
        self._texture = lru_cache(maxsize=32)(self._read_texture)

    def view(self, index: int) -> Array:
        file = self._homes[index] / self._photos[index].pictures["view"]
        with needed(file, "Run predict again to restore it."):
            return read_photo(file)

    def __call__(self, start: int, end: int) -> Warp | None:
        key = short_digest(
            __version__, "link", [(self._photos[i].pixels, self.findings[i].tumors) for i in (start, end)]
        )
        known = self._cache.recall(key)
        if known is None:
            turn = register(self._texture(start), self._texture(end))
            known = [turn.matrix.tolist(), astuple(turn.start), astuple(turn.end)] if turn else []
            self._cache.remember(key, known)
        if not known:
            return None
        turn = Turn(np.array(known[0]), Circle(*known[1]), Circle(*known[2]))
        return self._into_texture(start).then(Warp((turn,))).then(self._into_texture(end).reversed())

    def _into_texture(self, index: int) -> Warp:
        return shift(self.findings[index].field, texture_field(self.findings[index].view_field))

    def _read_texture(self, index: int) -> Texture:
        found = self.findings[index]
        return texture_of(self.view(index), found.view_field, [found.placement.to_view(t.points) for t in found.tumors])
