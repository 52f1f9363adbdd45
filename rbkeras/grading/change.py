"""What became of each tumor between two visits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from rbkeras.core.findings import Findings
from rbkeras.core.geometry import VIEW_SIZE, Array
from rbkeras.core.results import PhotoResult
from rbkeras.grading.measure import caliper_px, runs_into_scar
from rbkeras.vision.difference import Difference, likeness, reconcile
from rbkeras.vision.mosaic import Mosaic, Sighted, overlap, same_tumors, view_to_photo
from rbkeras.vision.sphere import Warp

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

    photos: Sequence[PhotoResult]
    findings: Sequence[Findings]
    view: Callable[[int], Array]
    first_after: int
    repeatability: float

    def later(self, photo: int) -> bool:
        return photo >= self.first_after

    def spans_both(self, mosaic: Mosaic) -> bool:
        return len({self.later(photo) for photo in mosaic.to_root}) == 2

    def changes(self, mosaic: Mosaic) -> list[TumorChange]:
        found = []
        for sightings in same_tumors(mosaic, self.findings):
            before, after = (self._best([s for s in sightings if self.later(s[0]) == later]) for later in (False, True))
            found.append(
                self._matched(mosaic, before, after) if before and after else self._alone(mosaic, before or after)
            )
        return found

    def _best(self, sightings: Sequence[Sighted]) -> Sighted | None:
        """The whole sighting nearest its photo's centre or, where none is whole, the largest."""

        def merit(seen: Sighted) -> tuple[bool, float]:
            found = self.findings[seen[0]]
            region = found.tumors[seen[1]]
            off_centre = np.linalg.norm(region.points.mean(0) - found.field.xy) / found.field.radius_px
            return (False, region.area_px / found.retina_px) if region.cut_by_field else (True, -float(off_centre))

        largest = dict(sorted(sightings, reverse=True))  # regions come largest first
        return max(largest.items(), key=merit, default=None)

    def _size(self, seen: Sighted) -> Size:
        photo = self.photos[seen[0]]
        tumor = photo.tumors[seen[1]]
        return Size(photo.path, tumor.diameter_mm, tumor.area_mm2, tumor.cut_by_field)

    def _onto(self, mosaic: Mosaic, photo: int, other: int) -> tuple[Warp, Warp, Array]:
        """Each photo's way into the first one's view, and the other's picture there."""
        own = view_to_photo(self.findings[photo]).reversed()
        theirs = mosaic.between(other, photo).then(own)
        return own, theirs, view_to_photo(self.findings[other]).then(theirs).image(self.view(other), VIEW_SIZE)

    def _shows_in(self, mosaic: Mosaic, seen: Sighted, other: int) -> bool:
        """Whether another photo looks the same in a tumor's place, though none is outlined there."""
        if self.photos[other].corrected:
            return False
        found, (own, _, aligned) = self.findings[seen[0]], self._onto(mosaic, seen[0], other)
        outline = own(found.tumors[seen[1]].points)
        return likeness(outline, self.view(seen[0]), aligned, found.view_field) > _STILL_THERE

    def _matched(self, mosaic: Mosaic, first: Sighted, second: Sighted) -> TumorChange:
        """The later outline is carried into the earlier photo, so that neither disc's error enters the change."""
        before, seen = self._size(first), self._size(second)
        earlier, later = self.findings[first[0]], self.findings[second[0]]
        into_view, back, aligned = self._onto(mosaic, first[0], second[0])
        old = into_view(earlier.tumors[first[1]].points).astype(np.float32)
        new = back(later.tumors[second[1]].points).astype(np.float32)
        found = Difference(new, True, None)  # a person's outlines are taken as they are
        if not (self.photos[first[0]].corrected or self.photos[second[0]].corrected):
            scars = [way(scar.points) for way, at in ((into_view, earlier), (back, later)) for scar in at.scars]
            found = reconcile(old, new, self.view(first[0]), aligned, earlier.view_field, scars)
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
        scarred = not zoom and any(
            runs_into_scar(at.tumors[i], at) for at, i in ((earlier, first[1]), (later, second[1]))
        )
        if not alike and (change == "stable" or (change == "shrunk" and scarred)):
            change, text = "cannot tell", "the tumor or its surroundings look different, so its outlines may mislead"
        elif change == "grown" and scarred:
            text += ", though some of that may be scar"
        return TumorChange(change, text, before, after, round(ratio - 1, 3), alike)

    def _alone(self, mosaic: Mosaic, seen: Sighted | None) -> TumorChange:
        assert seen is not None
        is_later, outline = self.later(seen[0]), self.findings[seen[0]].tumors[seen[1]].points
        places = {p: mosaic.between(seen[0], p)(outline) for p in mosaic.to_root if self.later(p) != is_later}
        showing = [photo for photo, place in places.items() if self.findings[photo].shows(place)]
        other = "earlier" if is_later else "later"
        change: Change
        if not showing:
            change, text = "not in view", f"its place is not wholly in any {other} photo that aligns"
        elif any(self._shows_in(mosaic, seen, photo) for photo in showing):
            change, text = "cannot tell", f"no tumor is outlined in the {other} visit, but its place looks the same"
        elif is_later:
            change, text = "new", "no tumor was outlined in its place before"
        elif any(self.photos[photo].finding == "suspicious" or self._veiled(photo, places[photo]) for photo in showing):
            change, text = "cannot tell", "no tumor is outlined in its place now, but one may be hidden"
        else:
            scarred = any(overlap(places[p], scar.points) > 0.3 for p in showing for scar in self.findings[p].scars)
            change, text = "gone", "its place is in view and shows " + ("a scar" if scarred else "no tumor")
        size = self._size(seen)
        return TumorChange(change, text, None if is_later else size, size if is_later else None)

    def _veiled(self, photo: int, place: Array) -> bool:
        found = self.findings[photo]
        return any(overlap(place, region.points) > 0.1 for region in (*found.clouds, *found.bleeds))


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
