"""From masks to lesions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from rbkeras.core.classes import base_label, own_class_in
from rbkeras.core.geometry import VIEW_SIZE, Array, Box, Circle, View, filled, lit_part, outlines, square_kernel
from rbkeras.core.lesion import Author, Lesion, flat
from rbkeras.core.photo import Frame, Photo

_EDGE_PX = 4  # a region this near the end of the retina may go on past it


@dataclass(frozen=True, eq=False)
class Blob:
    """One connected region of a mask, within its bounding window."""

    border: Array
    window: tuple[slice, slice]
    pixels: Array

    @property
    def area_px(self) -> int:
        return cv2.countNonZero(self.pixels)

    def box(self, label: str, score: float) -> Box:
        rows, columns = self.window
        return Box(label, score, columns.start, rows.start, columns.stop, rows.stop)

    def peak(self, image: Array) -> float:
        return float(cv2.minMaxLoc(image[self.window], self.pixels)[1])

    def mean(self, image: Array) -> float:
        return float(cv2.mean(image[self.window], self.pixels)[0])

    def paint(self, mask: Array) -> None:
        mask[self.window] |= self.pixels


def blobs(mask: Array) -> Iterator[Blob]:
    """Largest first."""
    for border in outlines(mask):
        left, top, width, height = cv2.boundingRect(border)
        window = np.s_[top : top + height, left : left + width]
        inside = np.zeros((height, width), np.uint8)
        cv2.fillPoly(inside, [border], 255, offset=(-left, -top))
        yield Blob(border, window, inside & mask[window])


def keep(mask: Array, wanted: Callable[[Blob], bool]) -> Array:
    kept = np.zeros_like(mask)
    for blob in filter(wanted, blobs(mask)):
        blob.paint(kept)
    return kept


def split_along(mask: Array, border: Array, smallest_px: float) -> Array:
    """The mask with a narrow gap wherever a border cuts a region into parts of at least this size."""
    if not cv2.hasNonZero(mask & border):
        return mask
    cores = keep(mask & ~border, lambda blob: blob.area_px >= smallest_px)
    if len(outlines(cores)) <= len(outlines(mask)):
        return mask
    # Every pixel goes to its nearest core, and the gap runs where two cores' pixels meet.
    nearest = cv2.distanceTransformWithLabels(~cores, cv2.DIST_L2, 3)[1].astype(np.float32)
    gap = cv2.compare(cv2.morphologyEx(nearest, cv2.MORPH_GRADIENT, square_kernel(5)), 0, cv2.CMP_GT)
    return keep(mask & ~gap, lambda blob: blob.peak(cores) > 0)


def edge_of(view: View) -> Array:
    """A redacted corner hides retina just as the field's edge does."""
    inner = lit_part(view.rgb, 2, _EDGE_PX)
    return ~(inner if cv2.hasNonZero(inner) else view.retina)


def frame_of(view: View, edge: Array) -> Frame:
    """`edge` is the view's, as `edge_of` gives it."""
    retina = cv2.approxPolyDP(outlines(~edge)[0], 2, True)
    return Frame(view.placement, view.field, flat(retina), cv2.countNonZero(view.retina))


def lesion_of(blob: Blob, label: str, edge: Array, author: Author = "model") -> Lesion:
    """`edge` is the view's, as `edge_of` gives it."""
    lesion = Lesion(base_label(label), flat(simplified(blob.border)), blob.area_px, own_class=own_class_in(label))
    return replace(lesion, author=author, cut_by_field=blob.peak(edge) > 0)


def simplified(border: Array) -> Array:
    simple = cv2.approxPolyDP(border, 0.75, True)[:, 0]
    return simple if len(simple) >= 3 else cv2.boxPoints(cv2.minAreaRect(border))


def is_cut(disc: Circle | None, view: View) -> bool:
    """A disc that only touches the field's edge is still a ruler: it seems less than a tenth too narrow."""
    if disc is None:
        return False
    inside_px = cv2.countNonZero(disc.mask(VIEW_SIZE) & view.retina)
    whole_px = cv2.countNonZero(replace(disc, x=VIEW_SIZE[0] / 2, y=VIEW_SIZE[1] / 2).mask(VIEW_SIZE))
    return inside_px < 0.95 * whole_px


def with_vessel_shares(photo: Photo, vessels: Array) -> Photo:
    """Notes on each tumor how much of it the vessels cover."""

    def noted(lesion: Lesion) -> Lesion:
        if lesion.label != "tumor":
            return lesion
        return replace(lesion, vessel_share=round(cv2.mean(vessels, filled(lesion.points, VIEW_SIZE))[0] / 255, 3))

    return replace(photo, lesions=tuple(map(noted, photo.lesions)))
