"""Which outline at one exam is which at another."""

from collections.abc import Iterable, Sequence

import numpy as np

from rbkeras.clinical.bearings import Bearings, Shot
from rbkeras.core.geometry import Array
from rbkeras.core.lesion import Lesion
from rbkeras.imaging.mosaic import overlap

Sightings = list[tuple[Shot, Lesion]]  # of one tumor at one exam
_SAME_TUMOR = 0.3  # of the smaller outline
_GUESS_ERROR_PX = 45.0
_MOST_PAIRS = 3  # of photos that are aligned directly for one match


def share(old: Sightings, new: Sightings, bearings: Bearings) -> float:
    """0 for different tumors, and up to 1 for the same place and size. The alignment's error widens the place."""
    pairs = [(a, x, b, y) for a, x in old for b, y in new if bearings.are_linked(a, b)]
    near = [
        (a, x, b, y) for a, x, b, y in pairs if overlap(bearings.guess(a, b)(_widened(x, _GUESS_ERROR_PX)), y.points)
    ]
    near.sort(key=lambda pair: _off_centre(*pair[:2]) + _off_centre(*pair[2:]))
    for before, first, after, second in near[:_MOST_PAIRS]:
        alignment = bearings.between(before, after)
        place = alignment.warp(_widened(first, alignment.error_px(first.points.mean(0))))
        if (shared := overlap(place, second.points)) > _SAME_TUMOR:
            return shared * (min(first.area_px, second.area_px) / max(first.area_px, second.area_px, 1)) ** 0.5 + 1e-6
    return 0.0


def knots(pairs: Iterable[tuple[str, str]]) -> list[tuple[list[str], list[str]]]:
    """The sets of earlier and later tumors that are tied together by these matches."""
    found: list[tuple[set[str], set[str]]] = []
    for old, new in sorted(pairs):
        tied = [knot for knot in found if old in knot[0] or new in knot[1]]
        joined = {old}.union(*(knot[0] for knot in tied)), {new}.union(*(knot[1] for knot in tied))
        found = [*(knot for knot in found if knot not in tied), joined]
    return [(sorted(old), sorted(new)) for old, new in found]


def best_pair(old: Sequence[Sightings], new: Sequence[Sightings], bearings: Bearings) -> tuple[Shot, Shot] | None:
    """The latest photos that show most of these tumors, whole and near their centres. None where none align."""

    def ranked(tumors: Sequence[Sightings]) -> list[Shot]:
        def merit(shot: Shot) -> tuple[int, int, float]:
            own = [lesion for seen in tumors for at, lesion in seen if at.key == shot.key]
            return (
                shot.exam,
                len({lesion.name for lesion in own}),
                -_off_centre(shot, max(own, key=lambda x: x.area_px)),
            )

        return sorted({shot.key: shot for seen in tumors for shot, _ in seen}.values(), key=merit, reverse=True)

    return next(((a, b) for a in ranked(old) for b in ranked(new) if bearings.are_linked(a, b)), None)


def _off_centre(shot: Shot, lesion: Lesion) -> float:
    """Under 1 for a whole tumor. For a cut one, the more is in view, the less."""
    frame = shot.photo.framed
    if lesion.cut_by_field:
        return 2 - lesion.area_px / frame.retina_px
    return float(np.linalg.norm(lesion.points.mean(0) - frame.field.xy)) / frame.field.radius_px


def _widened(lesion: Lesion, by_px: float) -> Array:
    centre = lesion.points.mean(0)
    return np.asarray(centre + (lesion.points - centre) * (1 + by_px / max(lesion.circle.radius_px, 1)))
