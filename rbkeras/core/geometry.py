"""The camera's field, and the view: that field at one standard size."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Size = tuple[int, int]  # width, height
VIEW_SIZE: Size = (640, 480)


@dataclass(frozen=True)
class Point:
    x: float
    y: float

    @property
    def xy(self) -> Array:
        return np.array([self.x, self.y])


@dataclass(frozen=True)
class Box:
    label: str
    score: float
    left: float
    top: float
    right: float
    bottom: float

    @property
    def corners(self) -> Array:
        return np.array([self.left, self.top, self.right, self.bottom])

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        shared = max(0.0, width) * max(0.0, height)
        return shared / max(1e-9, self.area + other.area - shared)

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)


@dataclass(frozen=True)
class Circle:
    x: float
    y: float
    diameter_px: float

    @classmethod
    def around(cls, centre: Array, diameter_px: float) -> "Circle":
        return cls(float(centre[0]), float(centre[1]), float(diameter_px))

    @property
    def radius_px(self) -> float:
        return self.diameter_px / 2

    @property
    def xy(self) -> Array:
        return np.array([self.x, self.y])

    def resized(self, zoom: float) -> "Circle":
        """Where it lies once its picture is resized."""
        return Circle((self.x + 0.5) * zoom - 0.5, (self.y + 0.5) * zoom - 0.5, self.diameter_px * zoom)

    def mask(self, size: Size, margin_px: float = 0.0) -> Array:
        mask = np.zeros(size[::-1], np.uint8)
        centre = (round(self.x * 16), round(self.y * 16))
        cv2.circle(mask, centre, max(0, round((self.radius_px - margin_px) * 16)), 255, -1, shift=4)
        return mask

    def outline(self, corners: int = 48) -> Array:
        angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
        return self.xy + self.radius_px * np.column_stack([np.cos(angles), np.sin(angles)])


@dataclass(frozen=True)
class Placement:
    """Where a photo's pixels lie in its view: view = photo * zooms + (dx, dy).

    `stretch` undoes a photo that was resized out of shape: it is the vertical zoom over the horizontal one.
    """

    width: int
    height: int
    zoom: float  # the geometric mean of the two
    dx: float
    dy: float
    stretch: float = 1.0

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def zooms(self) -> Array:
        return np.array([self.zoom * self.stretch**-0.5, self.zoom * self.stretch**0.5])

    @property
    def matrix(self) -> Array:
        return np.column_stack([np.diag(self.zooms), (self.dx, self.dy)])

    def resized(self, factor: float) -> "Placement":
        """The same view's placement, once the photo is resized."""
        dx, dy = ((self.dx, self.dy) + self.zooms * (1 / factor - 1) / 2).tolist()
        return Placement(
            round(self.width * factor), round(self.height * factor), self.zoom / factor, dx, dy, self.stretch
        )

    def to_view(self, points: ArrayLike) -> Array:
        return np.asarray(points, float) * self.zooms + (self.dx, self.dy)

    def to_photo(self, points: ArrayLike) -> Array:
        return (np.asarray(points, float) - (self.dx, self.dy)) / self.zooms

    def circle_to_view(self, circle: Circle) -> Circle:
        return Circle.around(self.to_view(circle.xy), circle.diameter_px * self.zoom)

    def circle_to_photo(self, circle: Circle) -> Circle:
        x, y = self.to_photo(circle.xy).tolist()
        return Circle(round(x, 2), round(y, 2), round(circle.diameter_px / self.zoom, 2))

    def image_to_view(self, image: Array) -> Array:
        if self.zoom < 0.7:  # halving first averages the pixels that a plain warp would skip
            return self.resized(0.5).image_to_view(halved(image))
        return cv2.warpAffine(image, self.matrix, VIEW_SIZE)

    def image_to_photo(self, image: Array) -> Array:
        return cv2.warpAffine(image, self.matrix, self.size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def mask_to_view(self, mask: Array) -> Array:
        return above(self.image_to_view(mask), 127)

    def mask_to_photo(self, mask: Array) -> Array:
        """Only the part that holds something is warped, which on a large photo is most of the saving."""
        whole = np.zeros(self.size[::-1], np.uint8)
        x, y, width, height = cv2.boundingRect(mask)
        corners = self.to_photo([[x - 1, y - 1], [x + width + 2, y + height + 2]])
        (left, top), (right, bottom) = np.clip(corners, 0, self.size).astype(int).tolist()
        if width and right > left and bottom > top:
            dx, dy = self.to_view((left, top)).tolist()
            part = replace(self, width=right - left, height=bottom - top, dx=dx, dy=dy)
            whole[top:bottom, left:right] = above(part.image_to_photo(mask), 127)
        return whole


@dataclass(frozen=True, eq=False)
class View:
    """The field at VIEW_SIZE, black outside it and over captions. Every algorithm works on this."""

    rgb: Array
    retina: Array
    field: Circle
    placement: Placement


def above(image: Array, level: float) -> Array:
    """The 0/255 mask of the pixels over a level."""
    return cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1].astype(np.uint8, copy=False)


def resized(image: Array, size: Size) -> Array:
    if image.shape[1::-1] == size:
        return image
    shrinks_much = size[0] <= image.shape[1] / 2
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks_much else cv2.INTER_LINEAR)


def brightest(rgb: Array) -> Array:
    """Each pixel's highest channel."""
    red, green, blue = cv2.split(rgb)
    return cv2.max(cv2.max(red, green), blue)


def halved(image: Array) -> Array:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def filled(points: ArrayLike, size: Size) -> Array:
    """The 0/255 mask of a polygon."""
    mask = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(mask, [np.round(np.asarray(points) * 16).astype(np.int32)], 255, shift=4)
    return mask


def all_filled(polygons: Iterable[ArrayLike], size: Size) -> Array:
    mask = np.zeros(size[::-1], np.uint8)
    for polygon in polygons:
        mask |= filled(polygon, size)
    return mask


def borders(mask: Array) -> list[Array]:
    """Every border in a mask, those of holes too, as x, y rows."""
    return [line[:, 0] for line in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]]


def outlines(mask: Array) -> list[Array]:
    """The outer border of each region of a mask, as x, y rows, largest region first."""
    found, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [border[:, 0] for border in sorted(found, key=cv2.contourArea, reverse=True)]


def equal_area_circle(mask: Array) -> Circle:
    moments = cv2.moments(mask, binaryImage=True)
    area = moments["m00"]
    return Circle(moments["m10"] / area, moments["m01"] / area, float(2 * np.sqrt(area / np.pi)))


def caliper_px(outline: Array) -> float:
    """The greatest distance between two of an outline's points."""
    hull = cv2.convexHull(outline.astype(np.float32))[:, 0]
    return float(np.linalg.norm(hull[:, None] - hull, axis=2).max())


def distance_px(outline: Array, point: Array) -> float:
    """0 inside the outline."""
    return max(0.0, -cv2.pointPolygonTest(outline.astype(np.float32), (float(point[0]), float(point[1])), True))


def round_kernel(diameter_px: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter_px, diameter_px))


def square_kernel(side_px: int) -> Array:
    return np.ones((side_px, side_px), np.uint8)


def lit_part(rgb: Array, level: int, margin_px: int) -> Array:
    """Where a view shows retina, this far in from its black surround and any redaction."""
    lit = above(cv2.extractChannel(rgb, 0), level)
    return cv2.erode(lit, square_kernel(2 * margin_px + 1), borderValue=0)
