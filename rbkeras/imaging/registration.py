"""Aligning two views of one eye from their pixels alone: a coarse search, then many small patches must agree."""

from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.geometry import Array, resized
from rbkeras.imaging.sphere import Rotation, Warp, best_rotation, to_globe
from rbkeras.imaging.texture import COARSE, FINE, Texture

_PADDED = (192, 144)
_ROLLS_DEG = (0, -8, 8, -16, 16, -24, 24, -32, 32)
_CANDIDATES = 4
_PATCH_PX, _STEP_PX, _REACH_PX = 28, 14, 12
_AGREE_PX = 3.0
_ZOOMS = (1.0, 0.97, 1.03, 0.93, 1.07)  # an eye grows, and lenses differ
MIN_EVIDENCE = 15.0  # docs/accuracy.md gives what different children reach


def register(start: Texture, end: Texture) -> Rotation | None:
    """The rotation of the globe between two textures, or None where too little of them agrees."""
    rotation, evidence = align(start, end)
    return rotation if evidence >= MIN_EVIDENCE else None


def align(start: Texture, end: Texture) -> tuple[Rotation, float]:
    best = (Rotation(np.eye(3), start.field, end.field), 0.0)
    for guess in _guesses(start, end):
        rotation, evidence = _refine(start, end, Rotation(guess, start.field, end.field))
        if evidence >= MIN_EVIDENCE / 2.5:
            rotation, evidence = _refine(start, end, rotation)
        best = max(best, (rotation, evidence), key=lambda found: found[1])
        if evidence >= 2 * MIN_EVIDENCE:
            break
    return best


def _guesses(start: Texture, end: Texture) -> list[Array]:
    """The best peaks of the cross-correlation over shifts and rolls."""

    def spectrum(image: Array) -> Array:
        return cv2.dft(
            cv2.copyMakeBorder(image, 0, _PADDED[1] - COARSE[1], 0, _PADDED[0] - COARSE[0], cv2.BORDER_CONSTANT)
        )

    def correlate(first: Array, second: Array) -> Array:
        return cv2.idft(
            cv2.mulSpectrums(first, spectrum(second), 0, conjB=True), flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE
        )

    zoom = FINE[0] / COARSE[0]
    target = spectrum(end.coarse)
    covers = [resized(texture.mask, COARSE).astype(np.float32) / 255 for texture in (end, start)]
    overlap = np.sqrt(np.maximum(correlate(spectrum(covers[0]), covers[1]), 0) + 1500)
    peaks = []
    for roll in _ROLLS_DEG:
        matrix = cv2.getRotationMatrix2D(
            tuple(start.field.xy / zoom), roll, end.field.diameter_px / start.field.diameter_px
        )
        rolled = cv2.warpAffine(start.coarse, matrix, COARSE)
        score = correlate(target, rolled) / overlap
        for _ in range(2):
            _, height, _, place = cv2.minMaxLoc(score)
            cv2.circle(score, place, 6, 0, -1)
            shift = (np.array(place) + np.array(_PADDED) / 2) % _PADDED - np.array(_PADDED) / 2
            peaks.append((height, matrix + np.column_stack([np.zeros((2, 2)), shift])))

    rotations: list[Array] = []
    for _, matrix in sorted(peaks, key=lambda peak: -peak[0]):
        # The flat match holds only where the detail that made it lies.
        product = cv2.warpAffine(start.coarse, matrix, COARSE) * end.coarse
        rows, columns = np.unravel_index(np.argpartition(product.ravel(), -60)[-60:], product.shape)
        there = np.column_stack([columns, rows]).astype(float)
        here = cv2.transform(there[None], cv2.invertAffineTransform(matrix))[0]
        rotation = best_rotation(
            to_globe((here + 0.5) * zoom - 0.5, start.field), to_globe((there + 0.5) * zoom - 0.5, end.field)
        )
        if all(np.linalg.norm(rotation - other) > 0.15 for other in rotations):
            rotations.append(rotation)
        if len(rotations) == _CANDIDATES:
            break
    return rotations


def _refine(start: Texture, end: Texture, rotation: Rotation) -> tuple[Rotation, float]:
    """A better rotation, and the evidence for it: the patches that agree on it, weighed by how well each matches."""
    origins, targets, weights = match_patches(start, end, rotation)
    return _consensus(rotation, origins, targets, weights) if len(weights) >= 4 else (rotation, 0.0)


def match_patches(start: Texture, end: Texture, rotation: Rotation) -> tuple[Array, Array, Array]:
    """Where patches of the first lie in the second, near where a rotation puts them, and how far to trust each."""
    warp = Warp((rotation,))
    moved = warp.image(start.detail, FINE)
    padded = cv2.copyMakeBorder(end.detail, _REACH_PX, _REACH_PX, _REACH_PX, _REACH_PX, cv2.BORDER_CONSTANT)
    window = (_PATCH_PX, _PATCH_PX)
    energy = np.minimum(*(cv2.blur(image**2, window, anchor=(0, 0)) for image in (moved, end.detail)))
    energy = energy[:-_PATCH_PX:_STEP_PX, :-_PATCH_PX:_STEP_PX]
    matches = []
    for index in np.argsort(-energy, axis=None)[:90]:
        row, column = np.unravel_index(index, energy.shape)
        if energy[row, column] < 0.03:
            break
        top, left, span = row * _STEP_PX, column * _STEP_PX, _PATCH_PX + 2 * _REACH_PX
        patch = moved[top : top + _PATCH_PX, left : left + _PATCH_PX]
        scores = cv2.matchTemplate(padded[top : top + span, left : left + span], patch, cv2.TM_CCOEFF_NORMED)
        _, score, _, (x, y) = cv2.minMaxLoc(scores)
        cv2.circle(scores, (x, y), 4, -1, -1)
        # A straight edge matches as well anywhere along itself, and so proves little.
        matches.append((left, top, x - _REACH_PX, y - _REACH_PX, score - max(0.0, float(scores.max()))))
    found = np.array(matches, float).reshape(-1, 5)
    centres = found[:, :2] + (_PATCH_PX - 1) / 2
    return warp.reversed()(centres), centres + found[:, 2:4], np.clip(found[:, 4] / 0.25, 0, 1)


def _consensus(rotation: Rotation, origins: Array, targets: Array, weights: Array) -> tuple[Rotation, float]:
    there = to_globe(targets, rotation.end)
    tolerance = np.linalg.norm(to_globe(rotation.end.xy + (_AGREE_PX, 0), rotation.end)[:2])
    strongest = np.argsort(-weights)[:12]
    pairs = strongest[np.column_stack(np.triu_indices(len(strongest), 1))]
    best = (rotation, 0.0)
    for zoom in _ZOOMS:
        field = replace(rotation.start, diameter_px=rotation.start.diameter_px * zoom)
        here = to_globe(origins, field)
        trials = best_rotation(here[pairs], there[pairs])
        agreeing = np.linalg.norm(here @ np.swapaxes(trials, 1, 2) - there, axis=2) < tolerance
        agreed = agreeing[(agreeing @ weights).argmax()]
        # A zoom changes every size that is compared across it, so it must earn its place.
        if agreed.sum() >= 3 and (evidence := float(weights[agreed].sum())) > 1.1 * best[1]:
            best = (
                Rotation(best_rotation(here[agreed] * weights[agreed, None], there[agreed]), field, rotation.end),
                evidence,
            )
    return best
