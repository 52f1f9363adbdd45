"""What became of each tumor between two visits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from rbkeras.core.classes import LESION_LABELS
from rbkeras.core.geometry import VIEW_SIZE, Array, caliper_px, distance_px
from rbkeras.core.lesion import Lesion
from rbkeras.core.photo import Photo
from rbkeras.imaging.difference import Difference, likeness, reconcile
from rbkeras.imaging.mosaic import Mosaic, Seen, overlap, same_lesions

Change = Literal["new", "grown", "stable", "shrunk", "gone", "not in view", "cannot tell"]
MAX_REPEATABILITY = 0.2
_STILL_THERE = 0.6  # correlation
_SMALLEST_CHANGE_MM = 0.2  # an outline's own error, which a small tumor's share would hide


@dataclass(frozen=True)
class Size:
    photo: str
    diameter_mm: float
    area_mm2: float
    cut_by_field: bool
    name: str = ""  # as in that visit's own pictures


@dataclass(frozen=True)
class TumorChange:
    change: Change
    text: str
    before: Size | None
    after: Size | None
    diameter_change: float | None = None  # as a share of the diameter before
    looks_alike: bool | None = None


@dataclass(frozen=True)
class Visits:
    """Both visits' gradable photos in one list; those from `first_after` on are the later visit's."""

    photos: Sequence[Photo]
    view: Callable[[int], Array]
    first_after: int
    repeatability: float

    def later(self, photo: int) -> bool:
        return photo >= self.first_after

    def spans_both(self, mosaic: Mosaic) -> bool:
        return len({self.later(photo) for photo in mosaic.to_root}) == 2

    def changes(self, mosaic: Mosaic) -> list[TumorChange]:
        found = []
        for places in same_lesions(mosaic, self.photos, ["tumor"]):
            before, after = (self._best([s for s in places if self.later(s.photo) == later]) for later in (False, True))
            found.append(
                self._matched(mosaic, before, after) if before and after else self._alone(mosaic, before or after)
            )
        return found

    def best_pair(self, mosaic: Mosaic) -> tuple[int, int]:
        """An earlier and a later photo that show most tumor and overlap most."""

        def merit(pair: tuple[int, int]) -> float:
            old, new = (self.photos[photo].framed.field for photo in pair)
            apart = np.linalg.norm(mosaic.between(*pair)(old.xy) - new.xy) / new.diameter_px
            return sum(bool(self.photos[photo].tumors) for photo in pair) - float(apart)

        members = list(mosaic.to_root)
        return max(((a, b) for a in members for b in members if self.later(b) and not self.later(a)), key=merit)

    def _tumor(self, seen: Seen) -> Lesion:
        return self.photos[seen.photo].lesions[seen.lesion]

    def _best(self, places: Sequence[Seen]) -> Seen | None:
        """The whole sighting nearest its photo's centre or, where none is whole, the largest."""

        def merit(seen: Seen) -> tuple[bool, float]:
            frame, tumor = self.photos[seen.photo].framed, self._tumor(seen)
            off_centre = np.linalg.norm(tumor.points.mean(0) - frame.field.xy) / frame.field.radius_px
            return (False, tumor.area_px / frame.retina_px) if tumor.cut_by_field else (True, -float(off_centre))

        largest_in_each_photo = {seen.photo: seen for seen in sorted(places, reverse=True)}
        return max(largest_in_each_photo.values(), key=merit, default=None)

    def _size(self, seen: Seen) -> Size:
        tumor = self._tumor(seen)
        return Size(
            self.photos[seen.photo].name, tumor.size.diameter.mm, tumor.size.area_mm2, tumor.cut_by_field, tumor.name
        )

    def _shows_in(self, mosaic: Mosaic, seen: Seen, other: int) -> bool:
        """Whether another photo looks the same in a tumor's place, though none is outlined there."""
        if self.photos[other].corrected:
            return False
        aligned = mosaic.between(other, seen.photo).image(self.view(other), VIEW_SIZE)
        field = self.photos[seen.photo].framed.field
        return likeness(self._tumor(seen).points, self.view(seen.photo), aligned, field) > _STILL_THERE

    def _matched(self, mosaic: Mosaic, first: Seen, second: Seen) -> TumorChange:
        """The later outline is carried into the earlier photo, so that neither disc's error enters the change."""
        before, seen = self._size(first), self._size(second)
        earlier, later = self.photos[first.photo], self.photos[second.photo]
        back = mosaic.between(second.photo, first.photo)
        old, new = self._tumor(first).points, back(self._tumor(second).points).astype(np.float32)
        found = Difference(new, True, None)  # a person's outlines are taken as they are
        if not (earlier.corrected or later.corrected):
            scars = [scar.points for scar in earlier.of("scar")] + [back(scar.points) for scar in later.of("scar")]
            aligned = back.image(self.view(second.photo), VIEW_SIZE)
            found = reconcile(old, new, self.view(first.photo), aligned, earlier.framed.field, scars)
        ratio, alike = caliper_px(found.outline) / max(caliper_px(old), 1.0), found.alike
        area_ratio = cv2.contourArea(found.outline) / max(cv2.contourArea(old), 1.0)
        # The pictures outrank the outlines, except that a shrinking core may have a growing margin.
        zoom = found.zoom if found.zoom and found.zoom > min(1, ratio) else None
        if zoom:
            ratio, area_ratio = zoom, zoom**2
        after = replace(
            seen, diameter_mm=round(before.diameter_mm * ratio, 2), area_mm2=round(before.area_mm2 * area_ratio, 2)
        )
        change, text = judge(before, after, self.repeatability, whole=zoom is not None)
        # Where the pictures differ, good news needs more than an outline: scar and tumor are easily confused.
        scarred = not zoom and any(_runs_into_scar(self._tumor(s), self.photos[s.photo]) for s in (first, second))
        if not alike and (change == "stable" or (change == "shrunk" and scarred)):
            change, text = "cannot tell", "the tumor or its surroundings look different, so its outlines may mislead"
        elif change == "grown" and scarred:
            text += ", though some of that may be scar"
        return TumorChange(change, text, before, after, round(ratio - 1, 3), alike)

    def _alone(self, mosaic: Mosaic, seen: Seen | None) -> TumorChange:
        assert seen is not None
        is_later, outline = self.later(seen.photo), self._tumor(seen).points
        places = {p: mosaic.between(seen.photo, p)(outline) for p in mosaic.to_root if self.later(p) != is_later}
        showing = [photo for photo, place in places.items() if self.photos[photo].framed.shows(place)]
        other = "earlier" if is_later else "later"
        change: Change
        if not showing:
            change, text = "not in view", f"its place is not wholly in any {other} photo that aligns"
        elif any(self._shows_in(mosaic, seen, photo) for photo in showing):
            change, text = "cannot tell", f"no tumor is outlined in the {other} visit, but its place looks the same"
        elif is_later:
            change, text = "new", "no tumor was outlined in its place before"
        elif any(
            self.photos[photo].finding in ("suspicious", "other") or self._veiled(photo, places[photo])
            for photo in showing
        ):
            change, text = "cannot tell", "no tumor is outlined in its place now, but one may be hidden"
        else:
            scarred = any(overlap(places[p], scar.points) > 0.3 for p in showing for scar in self.photos[p].of("scar"))
            change, text = "gone", "its place is in view and shows " + ("a scar" if scarred else "no tumor")
        size = self._size(seen)
        return TumorChange(change, text, None if is_later else size, size if is_later else None)

    def _veiled(self, photo: int, place: Array) -> bool:
        return any(overlap(place, veil.points) > 0.1 for veil in self.photos[photo].of("seed_cloud", "hemorrhage"))


def _runs_into_scar(tumor: Lesion, photo: Photo) -> bool:
    """Or into any other lesion. The networks place such a border poorly."""
    near_px = 0.01 * photo.framed.field.diameter_px
    beside = photo.of(*LESION_LABELS[1:]) if tumor.author == "model" else ()
    return any(distance_px(other.points, point) < near_px for other in beside for point in tumor.points)


def judge(before: Size, after: Size, repeatability: float, whole: bool = False) -> tuple[Change, str]:
    """`whole` says that the change holds for the whole tumor, even where part of it is out of view."""
    change = after.diameter_mm / before.diameter_mm - 1
    limit = max(repeatability, _SMALLEST_CHANGE_MM / before.diameter_mm)
    if change > limit and (whole or not before.cut_by_field):
        return "grown", f"diameter up {'at least ' * (after.cut_by_field and not whole)}{change:.0%}"
    if change < -limit and not after.cut_by_field:
        return "shrunk", f"diameter down {'at least ' * before.cut_by_field}{-change:.0%}"
    if before.cut_by_field or after.cut_by_field:
        return "cannot tell", "the tumor runs out of a photo, so its whole size is not known"
    if limit > MAX_REPEATABILITY:
        return "cannot tell", f"its diameter repeats only to within {limit:.0%}"
    return "stable", f"no change beyond {limit:.0%}"
