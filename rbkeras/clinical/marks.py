"""What a clinician recorded of single tumors."""

from collections.abc import Sequence
from dataclasses import replace

from rbkeras.core.geometry import distance_px
from rbkeras.core.lesion import Lesion, Mark
from rbkeras.core.patient import Sighting
from rbkeras.core.photo import Photo
from rbkeras.core.source import Clinical

_REACH_PX = 4  # the gap that a split leaves


def marked_tumor(photo: Photo, mark: Mark) -> Lesion | None:
    if not photo.tumors:
        return None
    place = photo.framed.placement.to_view((mark.x, mark.y))
    nearest = min(photo.tumors, key=lambda tumor: distance_px(tumor.points, place))
    return nearest if distance_px(nearest.points, place) <= _REACH_PX else None


def with_mark(tumor: Sighting, photos: Sequence[Photo]) -> Sighting:
    """Where tumors that were marked apart have been merged, the thickest counts. The photos' lesions are named."""
    marks = [
        mark
        for photo in photos
        for mark in photo.marks
        if (marked := marked_tumor(photo, mark)) and marked.name == tumor.lesion.name
    ]
    return replace(tumor, mark=max(marks, key=lambda mark: mark.thickness_mm or 0, default=None))


def with_thickest(clinical: Clinical, photos: Sequence[Photo]) -> Clinical:
    """A thickness counts for the eye even when its tumor is no longer outlined."""
    given = [clinical.thickness_mm, *(mark.thickness_mm for photo in photos for mark in photo.marks)]
    return replace(clinical, thickness_mm=max((mm for mm in given if mm is not None), default=None))
