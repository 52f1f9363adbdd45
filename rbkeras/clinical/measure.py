"""From outlines in pixels to sizes and distances in millimetres."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rbkeras.clinical.neighbours import Borrowed
from rbkeras.core.classes import SEED_LABELS
from rbkeras.core.geometry import Array, Circle, Point, caliper_px, distance_px
from rbkeras.core.lesion import Length, Lesion, Size
from rbkeras.core.photo import Photo, Scale
from rbkeras.core.source import Side

OUTLINE_ERROR_MM = 0.05
FOVEA_ESTIMATE_ERROR_MM = 1.0
_FOVEA_FROM_DISC_MM = np.array([4.5, 0.4])  # towards the temple, and down


def measure(photo: Photo, scale: Scale, side: Side | None = None, borrowed: Borrowed = Borrowed()) -> Photo:
    """The photo with its scale, and a size on each lesion."""
    mm_per_px = scale.mm_per_px
    disc, fovea = photo.disc or borrowed.disc, photo.fovea or borrowed.fovea
    estimate = None if fovea or not disc else _estimated_fovea(photo, disc, mm_per_px, side)
    fovea = fovea or estimate
    tumors = [*(tumor.points for tumor in photo.tumors), *borrowed.tumors]

    def distance(outlines: Sequence[Array], points: Array, radius_px: float = 0.0, slack_mm: float = 0.0) -> Length:
        """From the farthest of the points to the outline nearest to it."""
        gap_px = max(min(distance_px(outline, point) for outline in outlines) for point in points)
        gap_mm = round(max(0.0, gap_px - radius_px) * mm_per_px, 2)
        return Length(gap_mm, round(gap_mm * scale.uncertainty + OUTLINE_ERROR_MM + slack_mm, 2))

    def size_of(lesion: Lesion) -> Size:
        # An outline runs through the centres of the edge's pixels, half a pixel short at each end.
        diameter_mm = round((caliper_px(lesion.points) + 0.5) * mm_per_px, 2)
        # The ruler and the outline err independently of each other.
        error_mm = max(OUTLINE_ERROR_MM, diameter_mm * float(np.hypot(scale.uncertainty, lesion.edge_error)))
        size = Size(Length(diameter_mm, round(error_mm, 2)), round(lesion.area_px * mm_per_px**2, 2))
        if lesion.label == "tumor":
            edge_mm = diameter_mm * lesion.edge_error / 2
            fovea_mm = edge_mm + FOVEA_ESTIMATE_ERROR_MM * bool(estimate)
            return replace(
                size,
                to_disc=distance([lesion.points], disc.xy[None], disc.radius_px, edge_mm) if disc else None,
                to_fovea=distance([lesion.points], fovea.xy[None], slack_mm=fovea_mm) if fovea else None,
                fovea_estimated=estimate is not None,
            )
        if tumors and lesion.label in SEED_LABELS:
            return replace(size, to_tumor=distance(tumors, lesion.circle.xy[None], lesion.circle.radius_px))
        if tumors and lesion.label == "seed_cloud":
            return replace(size, to_tumor=distance(tumors, lesion.points))
        return size

    lesions = tuple(replace(lesion, size=size_of(lesion)) for lesion in photo.lesions)
    return replace(photo, lesions=lesions, scale=scale, fovea_estimate=estimate)


def fovea_places(disc: Circle, mm_per_px: float, side: Side | None) -> list[Array]:
    """Towards the temple from the disc: one place, or two where the side is unknown."""
    signs = {"right": [-1], "left": [1], None: [-1, 1]}[side]
    return [disc.xy + _FOVEA_FROM_DISC_MM * (sign, 1) / mm_per_px for sign in signs]


def _estimated_fovea(photo: Photo, disc: Circle, mm_per_px: float, side: Side | None) -> Point | None:
    """Without a side, only where a lesion covers just one of the two places."""
    places = fovea_places(disc, mm_per_px, side)
    if side is None:
        covers = [lesion.points for lesion in photo.of("tumor", "scar", "other", "hemorrhage")]
        near_px = FOVEA_ESTIMATE_ERROR_MM / mm_per_px
        places = [place for place in places if any(distance_px(cover, place) < near_px for cover in covers)]
    return Point(*np.round(places[0], 1).tolist()) if len(places) == 1 else None
