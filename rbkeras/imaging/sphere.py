"""Two photos of one eye differ by a rotation of the globe. That has three unknowns, so few landmarks fix it."""

from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from rbkeras.core.geometry import Array, Circle, Size

HALF_ANGLE = 0.8  # radians of the globe, from the field's centre to its edge


def to_globe(points: Array, field: Circle) -> Array:
    """Unit vectors. The lens is taken to keep distances from its axis in proportion."""
    flat = (np.asarray(points, float) - field.xy) * (HALF_ANGLE / field.radius_px)
    angle = np.linalg.norm(flat, axis=-1, keepdims=True)
    return np.concatenate([flat * np.sinc(angle / np.pi), np.cos(angle)], axis=-1)


def from_globe(vectors: Array, field: Circle) -> Array:
    angle = np.arccos(np.clip(vectors[..., 2:], -0.999, 1))
    return np.asarray(vectors[..., :2] / np.sinc(angle / np.pi) * (field.radius_px / HALF_ANGLE) + field.xy)


def best_rotation(start: Array, end: Array) -> Array:
    """The rotation that takes the first vectors nearest to the second, for each set of them."""
    left, _, right = np.linalg.svd(np.swapaxes(end, -1, -2) @ start)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return np.asarray(left @ right)


def facing(vector: Array) -> Array:
    """The least rotation that brings a place on the globe to the centre of the field."""
    axis = np.cross(vector, (0, 0, 1))
    return np.asarray(cv2.Rodrigues(axis / np.sinc(np.arccos(np.clip(vector[2], -0.999, 1)) / np.pi))[0])


@dataclass(frozen=True, eq=False)
class Rotation:
    """Each field is in its own picture's pixels."""

    matrix: Array
    start: Circle
    end: Circle


@dataclass(frozen=True)
class Warp:
    """Carries points from one picture to another, through any pictures between them."""

    rotations: tuple[Rotation, ...] = ()

    def __call__(self, points: Array) -> Array:
        for rotation in self._joined():
            points = from_globe(to_globe(points, rotation.start) @ rotation.matrix.T, rotation.end)
        return points

    def _joined(self) -> list[Rotation]:
        """Rotations that meet in the same field are one, so that a long way through an exam's photos costs little."""
        joined: list[Rotation] = []
        for rotation in self.rotations:
            if joined and joined[-1].end == rotation.start:
                joined[-1] = Rotation(rotation.matrix @ joined[-1].matrix, joined[-1].start, rotation.end)
            else:
                joined.append(rotation)
        return joined

    @property
    def zoom(self) -> float:
        return float(np.prod([rotation.end.diameter_px / rotation.start.diameter_px for rotation in self.rotations]))

    @property
    def matrix(self) -> Array:
        """All of its rotations as one, without their small zooms."""
        return reduce(lambda so_far, rotation: rotation.matrix @ so_far, self.rotations, np.eye(3))

    def reversed(self) -> "Warp":
        return Warp(
            tuple(Rotation(rotation.matrix.T, rotation.end, rotation.start) for rotation in self.rotations[::-1])
        )

    def then(self, other: "Warp") -> "Warp":
        return Warp(self.rotations + other.rotations)

    def image(self, image: Array, size: Size) -> Array:
        """A picture of the start, as the end would see it. The warp is smooth, so a coarse grid serves."""
        step = 8
        cells = (-(-size[0] // step), -(-size[1] // step))
        x, y = (np.arange(-1, count + 1) * step + (step - 1) / 2 for count in cells)
        grid = self.reversed()(np.dstack(np.meshgrid(x, y))).astype(np.float32)
        grid = cv2.resize(grid, None, fx=step, fy=step)[step : step + size[1], step : step + size[0]]
        return cv2.remap(image, grid, None, cv2.INTER_LINEAR)


def shift(start: Circle, end: Circle) -> Warp:
    """The plain move and zoom that takes one circle onto another."""
    return Warp((Rotation(np.eye(3), start, end),))
