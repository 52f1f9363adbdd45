"""Cutting the view out of a photo."""

from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, Placement, View, above, halved, square_kernel
from rbkeras.imaging.field import find_oval_field, stretched

Rectangle = tuple[float, float, float, float]  # left, top, right, bottom
_RIM_PX = 3  # the lens's bright edge
_BAR_LEVEL = 4  # rows and columns no brighter than this are padding


def make_view(rgb: Array, stretch: float = 1.0) -> View | None:
    """None when the photo has no field. `stretch` is a pixel's height over its width, where a file states it.

    Text within the field is still there: `model/screening.py` blanks it.
    """
    if min(rgb.shape[:2]) >= 2 * VIEW_SIZE[1]:
        view = make_view(halved(rgb), stretch)
        if view and view.placement.zoom <= 1.05:  # the half had all the detail that a view can hold
            placement = replace(view.placement.resized(2), width=rgb.shape[1], height=rgb.shape[0])
            return replace(view, placement=placement)
    stretch = max(1, round(len(rgb) * stretch)) / len(rgb)
    if (found := find_oval_field(stretched(rgb, stretch))) is None:
        return None
    field, stretch = found[0], stretch * found[1]
    view = _cut_out(stretched(rgb, stretch), field)
    placement = view.placement
    dy = placement.dy + placement.zoom * (stretch - 1) / 2
    return replace(
        view, placement=replace(placement, height=len(rgb), zoom=placement.zoom * stretch**0.5, dy=dy, stretch=stretch)
    )


def _cut_out(rgb: Array, field: Circle) -> View:
    left, top, right, bottom = _bounds(rgb, field)
    zoom = min(VIEW_SIZE[0] / (right - left), VIEW_SIZE[1] / (bottom - top))
    dx = (VIEW_SIZE[0] - 1 - (left + right - 1) * zoom) / 2
    dy = (VIEW_SIZE[1] - 1 - (top + bottom - 1) * zoom) / 2
    placement = Placement(rgb.shape[1], rgb.shape[0], zoom, dx, dy)

    circle = placement.circle_to_view(field)
    retina = np.zeros(VIEW_SIZE[::-1], np.uint8)
    _paint(retina, placement, (left, top, right - 1, bottom - 1), 255)
    retina &= circle.mask(VIEW_SIZE, _RIM_PX)
    return View(cv2.copyTo(placement.image_to_view(rgb), retina), retina, circle, placement)


def has_second_field(rgb: Array, view: View) -> bool:
    """Whether the photo holds another field beside the view's, as a page with both eyes does."""
    field = view.placement.circle_to_photo(view.field)
    if max(rgb.shape[:2]) < 1.35 * field.diameter_px:
        return False
    zoom = min(1.0, VIEW_SIZE[0] / max(rgb.shape[:2]))
    rest = cv2.resize(rgb, None, fx=zoom, fy=zoom)
    field = field.resized(zoom)
    rest[field.mask(rest.shape[1::-1], margin_px=-3) > 0] = 0
    # Padding and text are grey or thin. Retina is coloured, and broad.
    coloured = cv2.erode(above(np.ptp(rest, axis=2), 20) & above(rest[..., 0], 45), square_kernel(9))
    return bool(cv2.countNonZero(coloured) > 0.15 * np.pi * field.radius_px**2)


def _bounds(rgb: Array, field: Circle) -> Rectangle:
    """The part of the field that the camera recorded, whatever padding was added later."""
    height, width = rgb.shape[:2]
    left, right = max(0.0, field.x - field.radius_px), min(width, field.x + field.radius_px)
    top, bottom = max(0.0, field.y - field.radius_px), min(height, field.y + field.radius_px)
    middle = rgb[:, max(0, int(field.x - field.radius_px / 2)) : int(field.x + field.radius_px / 2) + 1 : 8]
    rows = np.flatnonzero(middle.reshape(height, -1).max(1) > _BAR_LEVEL)
    if len(rows) and min(bottom, rows[-1]) - max(top, rows[0]) > field.radius_px:
        top, bottom = max(top, float(rows[0])), min(bottom, float(rows[-1] + 1))
    return left, top, right, bottom


def _paint(mask: Array, placement: Placement, rectangle: Rectangle, value: int) -> None:
    first, last = np.round(placement.to_view(np.reshape(rectangle, (2, 2)))).astype(int).tolist()
    cv2.rectangle(mask, first, last, value, -1)
