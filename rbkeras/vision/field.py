"""The camera's circular field: proposed by the Hough transform, refined on its edge."""

import cv2
import numpy as np

from rbkeras.core.geometry import Array, Circle, brightest, square_kernel

_HOUGH_PX = 128
_EDGE_PX = 640
_ANGLES = np.linspace(0, 2 * np.pi, 180, endpoint=False)
_RAYS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# On a log scale a dim edge against black is as clear as a bright one, and clearer than a tumor's.
_LOG = np.round(255 * np.log1p(np.arange(256) / 6) / np.log1p(255 / 6)).astype(np.uint8)
_MIN_STEP = 12
_MIN_RAYS = 30


def find_field(rgb: Array) -> Circle | None:
    """None when no circle fits: a guessed one would corrupt every millimetre."""
    if min(rgb.shape[:2]) < 64:
        return None
    skip = max(1, max(rgb.shape[:2]) // _EDGE_PX)
    light = brightest(np.ascontiguousarray(rgb[::skip, ::skip]))
    light = cv2.blur(cv2.LUT(light, _LOG), (3, 3))
    best: tuple[int, Array | None] = (0, None)
    for guess in _proposals(light):
        support, circle = _refine(light, guess)
        if support > best[0] and _is_field(light, circle):
            best = support, circle
        if best[0] > 2 * _MIN_RAYS:
            break
    if best[1] is None or best[0] < _MIN_RAYS:
        return None
    x, y, radius = (best[1] * skip).tolist()
    return Circle(x, y, 2 * radius)


def _proposals(light: Array) -> list[Array]:
    zoom = _HOUGH_PX / max(light.shape)
    small = cv2.resize(light, None, fx=zoom, fy=zoom)
    if min(small.shape) < 8:
        return []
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
    return [(circle + np.array([0.5, 0.5, 0])) / zoom for circle in circles]


def _refine(light: Array, circle: Array) -> tuple[int, Array]:
    """Move a circle onto the nearby edge. Returns the number of rays that end on it."""
    support = 0
    for reach in (0.12, 0.04):
        points = _edge_points(light, circle, reach)
        if len(points) < _MIN_RAYS:
            return 0, circle
        tolerance = max(1.0, circle[2] * 0.02)  # a RetCam field is a little taller than wide
        # Circles through spread-out triples vote, so that a tumor or a caption on the rim cannot pull the fit.
        triples = (np.arange(0, len(points), 2)[:, None] + np.arange(3) * (len(points) // 4)) % len(points)
        trials = _fit(points[triples])
        misses = np.abs(np.linalg.norm(points - trials[:, None, :2], axis=2) - trials[:, 2:])
        on_edge = misses[np.minimum(misses, tolerance).sum(1).argmin()] < tolerance
        if on_edge.sum() < _MIN_RAYS:
            return 0, circle
        circle, support = _fit(points[on_edge][None])[0], int(on_edge.sum())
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


def _fit(points: Array) -> Array:
    """Least-squares circles, one for each set of points."""
    terms = np.concatenate([2 * points, np.ones_like(points[..., :1])], axis=2)
    normal = terms.transpose(0, 2, 1)
    solved = np.linalg.solve(normal @ terms + 1e-6 * np.eye(3), normal @ (points**2).sum(2, keepdims=True))[..., 0]
    radius = np.sqrt(np.abs(solved[:, 2] + (solved[:, :2] ** 2).sum(1)))
    return np.column_stack([solved[:, :2], radius])


def _is_field(light: Array, circle: Array) -> bool:
    """A field has darkness or an even grey around it; a round tumor has retina."""
    height, width = light.shape
    x, y, radius = circle.tolist()
    if not (0 < x < width and 0 < y < height and min(light.shape) / 6 < radius < max(light.shape) * 0.7):
        return False
    rows, columns = np.ogrid[:height:4, :width:4]
    distance = np.hypot(columns - x, rows - y) / radius
    inside, outside = light[::4, ::4][distance < 0.95], light[::4, ::4][(distance > 1.03) & (distance < 1.2)]
    if outside.size < 8 or inside.size < 8:
        return False
    low, middle, high = np.percentile(outside, (15, 50, 85))
    even_grey = high - low < 4 and radius > 0.4 * min(light.shape)
    level = np.median(inside)
    return bool(high < level - 6 and (even_grey or middle < min(_LOG[90], level - 15)))
