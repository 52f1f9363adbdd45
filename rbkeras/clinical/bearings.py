"""How the photos of all of an eye's exams lie to each other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rbkeras.clinical.witness import Witness
from rbkeras.core.course import Bearing
from rbkeras.core.geometry import Array
from rbkeras.core.lesion import flat
from rbkeras.core.photo import Photo
from rbkeras.imaging.alignment import Alignment
from rbkeras.imaging.mosaic import Mosaic
from rbkeras.imaging.sphere import Rotation, Warp

_EXAMS_BACK = 4  # an exam that aligns with none of these starts afresh
_PAIRS = (12, 4)  # that are tried with the last exam, and with each one before it


class Shot(NamedTuple):
    """A gradable photo, and the index of its exam."""

    exam: int
    photo: Photo

    @property
    def key(self) -> tuple[int, str]:
        return self.exam, self.photo.name


def warp_between(start: Photo, end: Photo, bearings: tuple[Bearing, Bearing]) -> Warp:
    first, second = (np.reshape(bearing.matrix, (3, 3)) for bearing in bearings)
    return Warp((Rotation(second.T @ first, start.framed.field, end.framed.field),))


class Bearings:
    """Exams are added from the first to the last."""

    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self.exams: list[list[Shot]] = []
        self._group: dict[tuple[int, str], int] = {}
        self._matrix: dict[tuple[int, str], Array] = {}
        self.by_hand: set[int] = set()  # the exams that a person's points have aligned

    def add(self, photos: Sequence[Photo], mosaics: Sequence[Mosaic]) -> None:
        shots = [Shot(len(self.exams), photo) for photo in photos]
        for mosaic in mosaics:
            group = len(self._group)
            for index, warp in mosaic.to_root.items():
                self._group[shots[index].key], self._matrix[shots[index].key] = group, warp.matrix
        for mosaic in mosaics:
            self._join([shots[index] for index in mosaic.to_root])
        self.exams.append(shots)

    def are_linked(self, first: Shot, second: Shot) -> bool:
        return self._group[first.key] == self._group[second.key]

    def of(self, shot: Shot) -> Bearing:
        return Bearing(self._group[shot.key], flat(self._matrix[shot.key], 5))

    def guess(self, start: Shot, end: Shot) -> Warp:
        return warp_between(start.photo, end.photo, (self.of(start), self.of(end)))

    def between(self, before: Shot, after: Shot) -> Alignment:
        return self._witness.between(before.photo, after.photo, self.guess(before, after))

    def _join(self, own: Sequence[Shot]) -> None:
        """With each set of the last exam's photos that it overlaps. Failing that, with an earlier exam."""
        for before in (shot for shots in self.exams for shot in shots):
            for after in own:
                if not self.are_linked(before, after) and (found := self._witness.pinned(before.photo, after.photo)):
                    self._merge(before, after, found)
                    self.by_hand.add(after.exam)
        for back, shots in enumerate(self.exams[: -_EXAMS_BACK - 1 : -1]):
            if back and any(self.are_linked(shot, own[0]) for earlier in self.exams for shot in earlier):
                return
            for before, after in list(_promising_first(shots, own))[: _PAIRS[min(back, 1)]]:
                if not self.are_linked(before, after) and (found := self._witness.link(before.photo, after.photo)):
                    self._merge(before, after, found)

    def _merge(self, before: Shot, after: Shot, alignment: Alignment) -> None:
        turn = self._matrix[before.key] @ alignment.warp.matrix.T @ self._matrix[after.key].T
        joining = self._group[after.key]
        for key in [key for key, group in self._group.items() if group == joining]:
            self._group[key], self._matrix[key] = self._group[before.key], turn @ self._matrix[key]


def _promising_first(earlier: Sequence[Shot], later: Sequence[Shot]) -> Iterator[tuple[Shot, Shot]]:
    def promise(pair: tuple[Shot, Shot]) -> float:
        first, second = (shot.photo for shot in pair)
        alike = sum(bool(first.of(label)) and bool(second.of(label)) for label in ("tumor", "scar"))
        if not (first.disc and second.disc):
            return alike - bool(first.disc or second.disc)
        return alike + 3 - 2 * float(np.linalg.norm(first.disc.xy - second.disc.xy)) / first.framed.field.radius_px

    return iter(sorted(((before, after) for before in earlier for after in later), key=promise, reverse=True))
