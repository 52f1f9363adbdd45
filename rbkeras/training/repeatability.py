"""The goal for the smallest change of a tumor that counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from rbkeras.core.geometry import Array
from rbkeras.core.thresholds import Thresholds
from rbkeras.drawing.growth import pasted, widening
from rbkeras.imaging.alignment import Picture, realign
from rbkeras.imaging.difference import Pair
from rbkeras.imaging.mosaic import overlap
from rbkeras.model.finder import find
from rbkeras.training.held_out import HeldOut
from rbkeras.training.merit import best_level, need_patients, patient_mean

_LEVELS = np.linspace(0.06, 0.2, 15)
_SAME_SIZE = 0.1  # labelled outlines that differ by less show an unchanged tumor
_WIDER, _MOST_PAIRS = 1.42, 8  # of each patient


def repeatability(photos: Sequence[HeldOut], thresholds: Thresholds) -> dict[str, Array]:
    """To part two photos of an unchanged tumor from two of which one has it 42% wider."""
    sick = [photo for photo in photos if photo.truth.tumors and photo.truth.source.patient]
    need_patients((first for first, second in combinations(sick, 2) if first.patient == second.patient), fewest=2)
    pictures = {
        p: Picture(find(p.truth.source, p.view, replace(p.evidence, fine_maps=None), thresholds)[0], p.view.rgb)
        for p in sick
    }
    measured: list[tuple[HeldOut, float, float]] = []
    for first, second in combinations(sick, 2):
        if first.patient == second.patient and sum(p.patient == first.patient for p, *_ in measured) < _MOST_PAIRS:
            measured += [(first, *changes) for changes in _changes(first, second, pictures[first], pictures[second])]
    need_patients((photo for photo, *_ in measured), fewest=2)

    def merit(level: float) -> float:
        return patient_mean(((photo, (same <= level) + (wider > level)) for photo, same, wider in measured), fewest=2)

    return {"repeatability": best_level(_LEVELS, merit)}


def _changes(first: HeldOut, second: HeldOut, before: Picture, after: Picture) -> Iterator[tuple[float, float]]:
    """For each unchanged tumor of two photos, the change that is measured, and that once it is widened."""
    if (alignment := realign(before, after)) is None:
        return
    for earlier in first.truth.tumors:
        place = alignment.warp(earlier.points)
        for later in (tumor for tumor in second.truth.tumors if overlap(place, tumor.points) > 0.5):
            old, new = (
                [t.points for t in p.photo.tumors if overlap(t.points, x.points) > 0.3]
                for p, x in ((before, earlier), (after, later))
            )
            is_cut = earlier.cut_by_field or later.cut_by_field
            if old and new and (is_cut or abs((later.area_px / earlier.area_px) ** 0.5 - 1) < _SAME_SIZE):
                wider = Picture(after.photo, pasted(after.rgb, after.rgb, later.points, widening(later.points, _WIDER)))
                same, grown = (Pair(before, picture, alignment).difference(old, new) for picture in (after, wider))
                if same.alike:
                    sizes = [(found.diameter_ratio, found.area_ratio**0.5) for found in (same, grown)]
                    yield max(max(sizes[0]), 1 / min(sizes[0])) - 1, max(sizes[1]) - 1
