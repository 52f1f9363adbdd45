"""Drawing, reshaping, splitting and merging outlines. Each is rows of x and y."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import LineString, Point, Polygon
from shapely.ops import nearest_points, substring

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array, Size

_SMALLEST_PX = 4.0


def enclosed(points: Array, size: Size) -> Array:
    """The outline of what a stroke surrounds within the photo, however it crosses itself."""
    parts = _parts(_area(points) & shapely.box(0, 0, size[0] - 1, size[1] - 1)) if len(points) > 2 else []
    if not parts:
        raise RbkerasError("That line encloses nothing in the photo. Draw right around the lesion.")
    return _outline(parts[0])


def reshaped(outline: Array, stroke: Array, size: Size) -> Array:
    """The stroke takes the place of the edge between its two ends, on the side that changes the lesion least."""
    area, line = _parts(_lesion(outline))[0], LineString(stroke)
    ring = area.exterior
    crossings = sorted(map(line.project, shapely.points(shapely.get_coordinates(line & ring))))
    if len(crossings) > 1 and crossings[-1] - crossings[0] > line.length / 3:  # she began and ended across the edge
        line = substring(line, crossings[0], crossings[-1])
    ends = [Point(line.coords[0]), Point(line.coords[-1])]
    if max(map(ring.distance, ends)) > max(line.length, np.sqrt(area.area)) / 2:
        raise RbkerasError("Begin and end the new edge on the outline.")
    start, end = map(ring.project, ends)
    twice = LineString([*ring.coords, *ring.coords[1:]])
    onwards = substring(twice, end, start + ring.length * (start < end))
    backwards = substring(twice, start, end + ring.length * (end <= start)).reverse()
    closed = [np.array([*line.coords, *rest.coords]) for rest in (onwards, backwards)]
    return enclosed(min((c for c in closed if len(c) > 2), key=lambda points: (_area(points) ^ area).area), size)


def split(outline: Array, stroke: Array, gap_px: float) -> list[Array]:
    """The parts, largest first. They are left a gap apart, since outlines that touch are one lesion."""
    parts = _parts(_area(outline) - LineString(stroke).buffer(gap_px / 2), gap_px**2)
    if len(parts) < 2:
        raise RbkerasError("Draw the line right across the lesion, from outside to outside.")
    return list(map(_outline, parts))


def merged(outlines: Sequence[Array], gap_px: float) -> Array:
    """Closes the gaps that a split leaves. Lesions that lie farther apart are joined by a narrow bridge."""
    whole = shapely.union_all(list(map(_lesion, outlines)))
    whole |= whole.buffer(2 * gap_px, join_style="mitre").buffer(-2 * gap_px, join_style="mitre") & whole.convex_hull
    while len(parts := _parts(whole)) > 1:
        whole |= LineString(nearest_points(parts[0], shapely.union_all(parts[1:]))).buffer(gap_px)
    return _outline(parts[0])


def inside(outline: Array) -> Array:
    """The place that lies deepest within an outline."""
    parts = _parts(_area(outline), 0)
    return np.array(shapely.maximum_inscribed_circle(parts[0], 1).coords[0]) if parts else outline.mean(0)


def _area(points: Array) -> shapely.Geometry:
    return shapely.make_valid(Polygon(points), method="structure", keep_collapsed=False)


def _lesion(outline: Array) -> shapely.Geometry:
    """A streak or a speck is widened until it can be edited."""
    area = _area(outline)
    return area if _parts(area) else LineString(outline).buffer(np.sqrt(_SMALLEST_PX))


def _parts(area: shapely.Geometry, smallest_px: float = _SMALLEST_PX) -> list[Polygon]:
    """Largest first, and without their holes."""
    parts = [Polygon(part.exterior) for part in shapely.get_parts(area) if part.area > smallest_px]
    return sorted(parts, key=lambda part: -part.area)


def _outline(part: Polygon) -> Array:
    return np.array(part.simplify(0.2).exterior.coords)[:-1]
