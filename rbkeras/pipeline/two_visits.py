"""Sorting two visits' photos into eyes, whatever their names say, and following each eye."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rbkeras.clinical.course import followed
from rbkeras.clinical.exam import grade_exam
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo
from rbkeras.core.settings import FIELD_MM, Settings
from rbkeras.core.source import Side
from rbkeras.imaging.mosaic import Mosaic, build_mosaics
from rbkeras.io.restored import restored_exam
from rbkeras.io.schema import Results
from rbkeras.study.links import Links, witness_for
from rbkeras.study.records import Records

_SIDES: tuple[Side | None, ...] = ("right", "left", None)


class TwoVisits:
    def __init__(self, visits: Sequence[Results], homes: Sequence[Path], cache: Records) -> None:
        self._visits, self._homes, self._cache = visits, homes, cache
        self._photos: list[dict[Side | None, list[Photo]]] = []
        for visit, home in zip(visits, homes, strict=True):
            records = {photo.path: photo for photo in visit.photos}
            by_side: dict[Side | None, list[Photo]] = defaultdict(list)
            for eye in visit.eyes:
                by_side[eye.side] += restored_exam(eye, records, home).photos
            self._photos.append(by_side)
        # Both visits may hold the same photo, or another photo of the same name.
        home_of = {
            (photo.pixels, *photo.pictures.values()): home
            for visit, home in zip(visits, homes, strict=True)
            for photo in visit.photos
        }
        self._witness = witness_for(lambda photo: home_of[photo.pixels, *photo.pictures.values()], cache)

    def followed(self, repeatability: float) -> list[tuple[Exam | None, Exam | None]]:
        """Each eye before and after. One that a visit lacks is None there."""
        for visit in (0, 1):
            self._place_unsided(visit)
        eyes = []
        for side in _SIDES:
            exams = {n: Exam(side or "eye", side, tuple(own[side])) for n, own in enumerate(self._photos) if own[side]}
            mosaics = {n: self._mosaics(n, exam.gradable) for n, exam in exams.items()}

            def grade(visit: int, names: dict[str, str]) -> Exam:
                return grade_exam(exams[visit], self._settings(visit), mosaics[visit], names=names)  # noqa: B023

            graded = {visit: grade(visit, {}) for visit in exams}
            if len(graded) == 2:
                both = followed([graded[0], graded[1]], [mosaics[0], mosaics[1]], self._witness, repeatability, grade)
                graded = dict(enumerate(both))
            eyes += [(graded.get(0), graded.get(1))] if graded else []
        return eyes

    def _place_unsided(self, visit: int) -> None:
        """They take the side of photos that they align with, or else the one that is left for them."""
        own, other = self._photos[visit], self._photos[1 - visit]
        unsided, own[None] = own[None], []
        gradable = [photo for photo in unsided if photo.frame]
        sets = [[gradable[index] for index in mosaic.to_root] for mosaic in self._mosaics(visit, gradable)]
        seen = [{photo.side_seen for photo in photos} - {None} for photos in sets]
        shows_both = len({side for sides in seen for side in sides}) == 2
        known = [side for side in _SIDES[:2] if own[side] or other[side]]
        fallback = known[0] if len(known) == 1 else None
        for photos, sides in zip(sets, seen, strict=True):
            side = next((side for side in known if self._align(photos, [*other[side], *own[side]], visit)), None)
            by_fovea = next(iter(sides)) if len(sides) == 1 and (shows_both or known) else None
            own[side or by_fovea or fallback] += photos
        own[fallback] += [photo for photo in unsided if not photo.frame]

    def _align(self, photos: Sequence[Photo], others: Sequence[Photo], visit: int) -> bool:
        pairs = [(other, own) if visit else (own, other) for own in photos[:3] for other in others[:6] if other.frame]
        return any(self._witness.link(*pair) for pair in pairs)

    def _mosaics(self, visit: int, photos: Sequence[Photo]) -> list[Mosaic]:
        return build_mosaics(len(photos), Links(photos, self._homes[visit], self._cache))

    def _settings(self, visit: int) -> Settings:
        stored: dict[str, Any] = self._visits[visit].settings
        return Settings(stored.get("field_mm") or FIELD_MM, stored.get("mm_per_px"))
