"""The camera's circular field: proposed by the Hough transform, refined on its edge."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from rbkeras.core.geometry import Array, Circle, brightest, square_kernel
from rbkeras.imaging.rim import fit_circles, rim_points, voted_aspect, voted_circle

_HOUGH_PX = 128
_EDGE_PX = 640
_ANGLES = np.linspace(0, 2 * np.pi, 180, endpoint=False)
_RAYS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# On a log scale a dim edge against black is as clear as a bright one, and clearer than a tumor's.
_LOG = np.round(255 * np.log1p(np.arange(256) / 6) / np.log1p(255 / 6)).astype(np.uint8)
_MIN_STEP = 12
_MIN_RAYS = 30
_EVEN_SURROUND = 40
_SENSOR_SHAPES = (1, 5 / 4, 4 / 3, 3 / 2, 16 / 9)
_PLAINLY_OVAL = 0.06  # the logarithm of width over height


@dataclass(frozen=True)
class _Fit:
    circle: Array  # x, y and radius
    support: int  # the rays that end on it
    clean: bool  # its surround is even, as retina around a bright lesion is not

    @property
    def merit(self) -> tuple[bool, int]:
        return self.clean, self.support


def find_field(rgb: Array) -> Circle | None:
    """None when no circle fits: a guessed one would corrupt every millimetre."""
    return _circle(rgb)[0]


def find_oval_field(rgb: Array) -> tuple[Circle, float] | None:
    """The field, and the factor on the photo's height that makes it round. The circle is in the photo so stretched.

    Data sets often resize their photos to a square.
    """
    field, support = _circle(rgb)
    if support <= 2 * _MIN_RAYS and min(rgb.shape[:2]) >= 64:
        for aspect in filter(None, map(voted_aspect, rim_points(_light(rgb)[0]))):
            if _PLAINLY_OVAL < abs(np.log(aspect)) < np.log(2):
                stretch = round(_sensor_height(rgb.shape[1], rgb.shape[0] * aspect)) / rgb.shape[0]
                round_field, round_support = _circle(stretched(rgb, stretch))
                if round_field and round_support > 1.5 * max(support, _MIN_RAYS):
                    return round_field, stretch
    return (field, 1.0) if field else None


def _sensor_height(width_px: int, height_px: float) -> float:
    """A rim gives the photo's true shape to a few percent. Within that, it is the shape of a usual sensor."""
    nearest_px = min((width_px / shape for shape in _SENSOR_SHAPES), key=lambda usual_px: abs(usual_px - height_px))
    return nearest_px if abs(nearest_px / height_px - 1) < 0.06 else height_px


def stretched(rgb: Array, stretch: float) -> Array:
    return rgb if stretch == 1 else cv2.resize(rgb, (rgb.shape[1], round(rgb.shape[0] * stretch)))


def _light(rgb: Array) -> tuple[Array, int]:
    """A small picture of the brightness on a log scale, and the step between the pixels that it keeps."""
    step = max(1, max(rgb.shape[:2]) // _EDGE_PX)
    return cv2.blur(cv2.LUT(brightest(np.ascontiguousarray(rgb[::step, ::step])), _LOG), (3, 3)), step


def _circle(rgb: Array) -> tuple[Circle | None, int]:
    """The field, and the number of rays that end on it if its surround is clean."""
    if min(rgb.shape[:2]) < 64:
        return None, 0
    light, step = _light(rgb)
    best = None
    for guess in _proposals(light):
        support, circle = _refine(light, guess)
        if support and (fit := _checked(light, circle, support)) and not (best and best.merit >= fit.merit):
            best = fit
        if best and best.merit > (True, 2 * _MIN_RAYS):
            break
    if best is None:
        return None, 0
    x, y, radius = (best.circle * step).tolist()
    return Circle(x, y, 2 * radius), best.support * best.clean


def _proposals(light: Array) -> Iterator[Array]:
    zoom = _HOUGH_PX / max(light.shape)
    small = cv2.resize(light, None, fx=zoom, fy=zoom)
    if min(small.shape) < 8:
        return
    found = cv2.HoughCircles(
        cv2.GaussianBlur(small, (0, 0), 1.0),
        cv2.HOUGH_GRADIENT,
        dp=1.5,
        minDist=4,
        param1=80,
        param2=8,
        minRadius=min(small.shape) // 5,
        maxRadius=round(_HOUGH_PX * 0.66),
    )
    circles = [] if found is None else list(found[0, :4])
    # A short or faint arc gathers few votes; the circle around all that is lit still lies near it.
    lit = cv2.morphologyEx((small > small.min() + 40).astype(np.uint8), cv2.MORPH_OPEN, square_kernel(5))
    borders, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if borders:
        (x, y), radius = cv2.minEnclosingCircle(max(borders, key=cv2.contourArea))
        circles.insert(1, np.array([x, y, radius]))
    yield from ((circle + np.array([0.5, 0.5, 0])) / zoom for circle in circles)
    # In a photo that was cropped square, only the corners show the rim.
    yield from (voted_circle(points, 3)[0] for points in rim_points(light))


def _refine(light: Array, circle: Array) -> tuple[int, Array]:
    """Move a circle onto the nearby edge. Returns the number of rays that end on it, or 0 for too few."""
    in_picture = circle[:2] + circle[2] * _RAYS
    possible = ((in_picture > 2) & (in_picture < np.array(light.shape[::-1]) - 3)).all(1).sum()
    # Where little of the rim is in the picture, half of that must show.
    support, needed = 0, np.clip(possible / 2, _MIN_RAYS / 3, _MIN_RAYS)
    for reach in (0.12, 0.04):
        points = _edge_points(light, circle, reach)
        if len(points) < needed:
            return 0, circle
        tolerance = max(1.0, circle[2] * 0.02)  # a RetCam field is a little taller than wide
        on_edge = voted_circle(points, tolerance)[1]
        if on_edge.sum() < needed:
            return 0, circle
        circle, support = fit_circles(points[on_edge][None])[0], int(on_edge.sum())
    return support, circle


def _edge_points(light: Array, circle: Array, reach: float) -> Array:
    """On each ray, where the light falls most steeply."""
    span = int(np.clip(circle[2] * reach, 6, 100))
    radii = circle[2] + np.arange(-span, span + 1)
    grid = (circle[:2] + _RAYS[:, None] * radii[:, None]).astype(np.float32)
    profile = cv2.remap(light, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    fall = profile[:, :-4].astype(int) - profile[:, 4:]
    inside = ((grid > 2) & (grid < np.array(light.shape[::-1]) - 3)).all(2)
    fall *= inside[:, :-4] & inside[:, 4:]
    rays, at = np.arange(len(grid)), fall.argmax(1)
    return grid[rays, at + 2][fall[rays, at] >= _MIN_STEP].astype(float)


def _checked(light: Array, circle: Array, support: int) -> _Fit | None:
    """A field has darkness or an even grey around it; a round tumor or scar has retina."""
    height, width = light.shape
    x, y, radius = circle.tolist()
    if not (0 < x < width and 0 < y < height and min(light.shape) / 6 < radius < max(light.shape) * 0.7):
        return None
    rows, columns = np.ogrid[:height:4, :width:4]
    distance = np.hypot(columns - x, rows - y) / radius
    inside, outside = light[::4, ::4][distance < 0.95], light[::4, ::4][(distance > 1.03) & (distance < 1.2)]
    if outside.size < 8 or inside.size < 8:
        return None
    low, middle, high = np.percentile(outside, (15, 50, 85))
    even_grey = high - low < 4 and radius > 0.4 * min(light.shape)
    level = np.median(inside)
    if high >= level - 6 or not (even_grey or middle < min(_LOG[90], level - 15)):
        return None
    return _Fit(circle, support, clean=bool(high - low < _EVEN_SURROUND))
