"""From masks in the view to outlines in the photo."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from rbkeras.core.findings import Box, Findings, Marks, Point, Region
from rbkeras.core.geometry import VIEW_SIZE, Array, View, lit_part, outlines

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


def edge_of(view: View) -> Array:
    """A redacted corner hides retina just as the field's edge does."""
    inner = lit_part(view.rgb, 2, _EDGE_PX)
    return ~(inner if cv2.hasNonZero(inner) else view.retina)


def regions_of(mask: Array, view: View, edge: Array | None = None, vessels: Array | None = None) -> tuple[Region, ...]:
    return tuple(
        Region(
            outline=tuple(np.round(view.placement.to_photo(_simplified(blob.border)), 1).ravel().tolist()),
            area_px=round(blob.area_px / view.placement.zoom**2, 1),
            cut_by_field=edge is not None and blob.peak(edge) > 0,
            vessel_share=None if vessels is None else round(blob.mean(vessels) / 255, 3),
        )
        for blob in blobs(mask)
    )


def to_findings(marks: Marks, view: View) -> Findings:
    placement, edge = view.placement, edge_of(view)

    def regions(label: str, vessels: Array | None = None) -> tuple[Region, ...]:
        return regions_of(marks.masks[label], view, edge, vessels) if label in marks.masks else ()

    def box(found: Box) -> Box:
        corners = placement.to_photo(found.corners.reshape(2, 2) - 0.5) + 0.5
        return Box(found.label, round(found.score, 3), *np.round(corners, 1).ravel().tolist())

    seeds = marks.seeds and tuple(replace(seed, circle=placement.circle_to_photo(seed.circle)) for seed in marks.seeds)
    return Findings(
        placement=placement,
        field=placement.circle_to_photo(view.field),
        retina=tuple(np.round(placement.to_photo(cv2.approxPolyDP(outlines(~edge)[0], 2, True))).ravel().tolist()),
        retina_px=round(cv2.countNonZero(view.retina) / placement.zoom**2, 1),
        tumors=regions("tumor", marks.masks.get("vessels")),
        scars=regions("scar"),
        clouds=regions("seed_cloud"),
        bleeds=regions("hemorrhage"),
        disc=marks.disc and placement.circle_to_photo(marks.disc),
        disc_cut=marks.disc is not None and bool((marks.disc.mask(VIEW_SIZE) & edge).any()),
        fovea=marks.fovea and Point(*np.round(placement.to_photo(marks.fovea.xy), 1).tolist()),
        seeds=seeds,
        boxes=tuple(map(box, marks.boxes)),
        confirmed=marks.confirmed,
        doubts=marks.doubts,
        exact=marks.exact,
    )


def _simplified(border: Array) -> Array:
    simple = cv2.approxPolyDP(border, 0.75, True)[:, 0]
    return simple if len(simple) >= 3 else cv2.boxPoints(cv2.minAreaRect(border))
