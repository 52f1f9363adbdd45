"""Aligning photos of one eye from different days, between which the lesions may have changed.

Anything in the pictures may prove that they show one eye, a tumor's own pattern too. The alignment itself is then
fitted to the vessels, the scars and the disc. A tumor may turn it, where those are too few, but never zoom it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, all_filled
from rbkeras.core.photo import Photo
from rbkeras.imaging.registration import MIN_EVIDENCE, align, match_patches
from rbkeras.imaging.sphere import Rotation, Warp, best_rotation, to_globe
from rbkeras.imaging.texture import STEP, Texture, between_views, texture_of

_TUMOR_ZOOMS = (1.25, 0.78)
_LATER_ATTEMPT = 0.8  # each further one is another chance for two strangers to match, so it counts for less
_DISC_WEIGHT, _TUMOR_WEIGHT = 4.0, 0.5  # beside a patch's, which is at most 1
_AGREE_PX = 7.0
_LEAST_ERROR_PX, _ERROR_BY_DISTANCE = 2.0, 0.12  # the lens is only roughly as `sphere.py` takes it
_ZOOMS = (0.97, 1.03, 0.93, 1.07)
_EVIDENCE_FOR_A_ZOOM = 8.0


@dataclass(frozen=True, eq=False)
class Picture:
    """A gradable photo with its view's pixels."""

    photo: Photo
    rgb: Array

    @property
    def field(self) -> Circle:
        return self.photo.framed.field

    @cached_property
    def whole(self) -> Texture:
        return texture_of(self.rgb, self.field)

    @cached_property
    def bare(self) -> Texture:
        """Without the lesions that grow, shrink and drift."""
        lesions = [lesion.points for lesion in self.photo.of("tumor", "seed_cloud", "hemorrhage")]
        return texture_of(cv2.copyTo(self.rgb, ~all_filled(lesions, VIEW_SIZE)), self.field) if lesions else self.whole


@dataclass(frozen=True, eq=False)
class Alignment:
    """From one view to another. `anchors` are the places in the first that it was fitted to."""

    warp: Warp
    anchors: Array
    residual_px: float

    def error_px(self, place: Array) -> float:
        """The most by which it may misplace something. That grows with the distance from the nearest anchor."""
        apart_px = float(np.linalg.norm(self.anchors - place, axis=1).min())
        return float(np.hypot(2 * max(self.residual_px, _LEAST_ERROR_PX), _ERROR_BY_DISTANCE * apart_px))


def realign(start: Picture, end: Picture) -> Alignment | None:
    """None where nothing proves that they show the same part of one eye."""
    for warp, evidence in _attempts(start, end):
        if evidence >= MIN_EVIDENCE and (alignment := refit(start, end, warp)):
            return alignment
    return None


def most_evidence(start: Picture, end: Picture) -> float:
    return max(evidence for _, evidence in _attempts(start, end))


def _attempts(start: Picture, end: Picture) -> Iterator[tuple[Warp, float]]:
    def attempt(first: Texture, second: Texture, weight: float, zoom: float = 1.0) -> tuple[Warp, float]:
        field = replace(first.field, diameter_px=first.field.diameter_px / zoom)
        found, evidence = align(replace(first, field=field), second)
        return between_views(found), weight * evidence

    yield attempt(start.whole, end.whole, 1.0)
    if start.bare is not start.whole or end.bare is not end.whole:
        yield attempt(start.bare, end.bare, _LATER_ATTEMPT)
    if start.photo.tumors and end.photo.tumors:
        yield from (attempt(start.whole, end.whole, _LATER_ATTEMPT, zoom) for zoom in _TUMOR_ZOOMS)


def refit(start: Picture, end: Picture, guess: Warp) -> Alignment | None:
    """Directly between two photos, from a guess that may have come through others. None where the discs forbid it."""
    tumors = np.array([tumor.points.mean(0) for tumor in start.photo.tumors] or [start.field.xy])
    pegs = np.concatenate([tumors + offset for offset in ((0, 0), (20, 0), (0, 20))])
    origins, targets, weights = [pegs], [guess(pegs)], [np.full(len(pegs), _TUMOR_WEIGHT / 3)]
    first, second = start.photo.disc, end.photo.disc
    if first and second:
        origins, targets = [*origins, first.xy[None]], [*targets, second.xy[None]]
        weights.append(np.array([_DISC_WEIGHT]))
    fixed = [np.concatenate(each) for each in (origins, targets, weights)]
    rotation = _fitted(fixed, start.field, end.field)
    if first and second and _miss_px(rotation, pegs, guess(pegs)).min() > 1.5 * second.diameter_px:
        return None
    best = _with_patches(start, end, rotation, fixed)
    plain = _fitted(_spread(guess, start, end), start.field, end.field)
    best = max(best, _with_patches(start, end, plain, fixed), key=lambda found: found[1])
    rotation, _, anchors, residual_px = _with_patches(start, end, best[0], fixed)
    return Alignment(Warp((rotation,)), anchors, residual_px)


def by_points(start: Circle, end: Circle, origins: Array, targets: Array) -> Alignment:
    """From the places that a person has matched in two views, which have these fields."""
    rotation = _fitted((origins, targets, np.ones(len(origins))), start, end)
    return Alignment(Warp((rotation,)), origins, float(_miss_px(rotation, origins, targets).max()))


def _with_patches(
    start: Picture, end: Picture, rotation: Rotation, fixed: list[Array]
) -> tuple[Rotation, float, Array, float]:
    """Fitted again with the patches outside the lesions that agree; their weight, the anchors, and the residual."""
    small = Rotation(rotation.matrix, rotation.start.resized(1 / STEP), rotation.end.resized(1 / STEP))
    origins, targets, weights = match_patches(start.bare, end.bare, small)
    origins, targets = ((points + 0.5) * STEP - 0.5 for points in (origins, targets))
    is_peg = fixed[2] < _TUMOR_WEIGHT
    discs = [each[~is_peg] for each in fixed]
    origins, targets, weights = (np.concatenate(pair) for pair in zip((origins, targets, weights), discs, strict=True))

    def agreeing(field: Circle) -> tuple[Rotation, Array]:
        trial = replace(rotation, start=field)
        for reach_px in (3 * _AGREE_PX, 1.5 * _AGREE_PX, _AGREE_PX):
            near = _miss_px(trial, origins, targets) < reach_px
            near[len(near) - len(discs[0]) :] = True
            used = (
                np.concatenate([own[near], pegs[is_peg]])
                for own, pegs in zip((origins, targets, weights), fixed, strict=True)
            )
            trial = _fitted(list(used), field, end.field)
        return trial, _miss_px(trial, origins, targets) < _AGREE_PX

    best, near = agreeing(start.field)
    for zoom in _ZOOMS:
        trial, own = agreeing(replace(start.field, diameter_px=start.field.diameter_px * zoom))
        if weights[own].sum() > max(1.1 * weights[near].sum(), _DISC_WEIGHT + _EVIDENCE_FOR_A_ZOOM):
            best, near = trial, own
    if weights[near].sum() < 1:
        return best, 0.0, fixed[0], 2 * _AGREE_PX
    residual_px = float(np.sqrt(np.average(_miss_px(best, origins, targets)[near] ** 2, weights=weights[near])))
    return best, float(weights[near].sum()), origins[near & (weights >= min(0.5, weights[near].max()))], residual_px


def _spread(guess: Warp, start: Picture, end: Picture) -> tuple[Array, Array, Array]:
    """Places across what the two photos share, and where the guess takes them."""
    middle = (start.field.xy + guess.reversed()(end.field.xy)) / 2
    places = Circle.around(middle, start.field.radius_px).outline(8)
    return places, guess(places), np.ones(len(places))


def _fitted(matches: Sequence[Array], start: Circle, end: Circle) -> Rotation:
    origins, targets, weights = matches
    return Rotation(best_rotation(to_globe(origins, start) * weights[:, None], to_globe(targets, end)), start, end)


def _miss_px(rotation: Rotation, origins: Array, targets: Array) -> Array:
    return np.asarray(np.linalg.norm(Warp((rotation,))(origins) - targets, axis=1))
