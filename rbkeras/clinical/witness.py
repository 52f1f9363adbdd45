"""What the pictures say of two photos from different exams. Each answer can be remembered."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np

from rbkeras.core.geometry import Array, Circle
from rbkeras.core.lesion import Lesion
from rbkeras.core.photo import Photo
from rbkeras.imaging.alignment import Alignment, Picture, by_points, realign, refit
from rbkeras.imaging.difference import Difference, Pair, Patch
from rbkeras.imaging.sphere import Rotation, Warp

Memory = Callable[[object, Callable[[], Any]], Any]  # gives what it has under a key, or else has that worked out
_CHAINED_RESIDUAL_PX = 10.0
_KEPT_PICTURES = 24


class Witness:
    def __init__(self, view: Callable[[Photo], Array], memory: Memory = lambda _key, work: work()) -> None:
        self._view, self._memory = view, memory
        self._pictures: dict[str, Picture] = {}
        self._keys: dict[int, tuple[Photo, str]] = {}

    def link(self, before: Photo, after: Photo) -> Alignment | None:
        """From the pictures alone, with no guess."""
        return self._alignment("realign", before, after, lambda: realign(self._picture(before), self._picture(after)))

    def pinned(self, before: Photo, after: Photo) -> Alignment | None:
        for pins in (pins for pins in after.pins if pins.earlier == before.pixels):
            there = before.framed.placement.to_view(np.reshape(pins.there, (-1, 2)))
            here = after.framed.placement.to_view(np.reshape(pins.here, (-1, 2)))
            return by_points(before.framed.field, after.framed.field, there, here)
        return None

    def between(self, before: Photo, after: Photo, guess: Warp) -> Alignment:
        """A direct match where the two overlap. Otherwise the guess, which came through other photos."""

        def direct() -> Alignment | None:
            apart_px = np.linalg.norm(guess(before.framed.field.xy) - after.framed.field.xy)
            overlap = apart_px < 0.85 * after.framed.field.diameter_px
            return refit(self._picture(before), self._picture(after), guess) if overlap else None

        rough = np.round(guess(before.framed.field.xy) / 16).tolist()
        found = self.pinned(before, after) or self._alignment(("refit", rough), before, after, direct)
        return found or Alignment(guess, before.framed.field.xy[None], _CHAINED_RESIDUAL_PX)

    def difference(
        self, before: Photo, after: Photo, alignment: Alignment, old: Sequence[Lesion], new: Sequence[Lesion]
    ) -> Difference:
        by_outlines = all(tumor.author == "person" for tumor in (*old, *new))

        def work() -> tuple[Any, ...]:
            outlines = [[tumor.points for tumor in own] for own in (old, new)]
            return astuple(self._pair(before, after, alignment).difference(outlines[0], outlines[1], by_outlines))

        asked = ("difference", _outlines(old), _outlines(new), by_outlines, _rough(alignment))
        diameter, area, alike, by_pattern, *patches = self._memory(self._key(asked, before, after), work)
        return Difference(diameter, area, alike, by_pattern, *(Patch(*patch) for patch in patches))

    def likeness(self, before: Photo, after: Photo, alignment: Alignment, lesion: Lesion, is_later: bool) -> float:
        key = self._key(("likeness", _outlines([lesion]), is_later, _rough(alignment)), before, after)
        return float(self._memory(key, lambda: self._pair(before, after, alignment).likeness(lesion.points, is_later)))

    def _alignment(
        self, asked: object, before: Photo, after: Photo, find: Callable[[], Alignment | None]
    ) -> Alignment | None:
        def work() -> list[Any]:
            if (found := find()) is None:
                return []
            (rotation,) = found.warp.rotations
            fields = astuple(rotation.start), astuple(rotation.end)
            return [rotation.matrix.tolist(), *fields, found.anchors.tolist(), found.residual_px]

        if not (known := self._memory(self._key(asked, before, after), work)):
            return None
        matrix, start, end, anchors, residual_px = known
        return Alignment(
            Warp((Rotation(np.array(matrix), Circle(*start), Circle(*end)),)), np.array(anchors), residual_px
        )

    def _pair(self, before: Photo, after: Photo, alignment: Alignment) -> Pair:
        return Pair(self._picture(before), self._picture(after), alignment)

    def _picture(self, photo: Photo) -> Picture:
        key = self._photo_key(photo)
        self._pictures[key] = self._pictures.pop(key) if key in self._pictures else Picture(photo, self._view(photo))
        if len(self._pictures) > _KEPT_PICTURES:
            del self._pictures[next(iter(self._pictures))]
        return self._pictures[key]

    def _key(self, asked: object, before: Photo, after: Photo) -> object:
        return asked, self._photo_key(before), self._photo_key(after)

    def _photo_key(self, photo: Photo) -> str:
        """All that the pictures' answers depend on. It is the same for a photo and for its stored result."""
        if id(photo) not in self._keys:
            disc = photo.disc and np.round(astuple(photo.disc)).tolist()
            lesions = _outlines(photo.of("tumor", "seed_cloud", "hemorrhage"))
            self._keys[id(photo)] = photo, repr((photo.pixels or photo.name, disc, lesions))
        return self._keys[id(photo)][1]


def _outlines(lesions: Sequence[Lesion]) -> list[list[int]]:
    return sorted(np.round(lesion.outline).astype(int).tolist() for lesion in lesions)


def _rough(alignment: Alignment) -> list[list[float]]:
    return list(np.round(alignment.warp(alignment.anchors[:1]) / 4).tolist())
