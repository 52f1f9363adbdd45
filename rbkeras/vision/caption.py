"""Burned-in text, which names the child and must reach neither a network nor an output."""

import cv2
import numpy as np

from rbkeras.core.geometry import Array, Circle, above, resized, square_kernel

_WIDTH = 640
_RETCAM_CORNER = (0.78, 0.925)  # where its two lines start, as shares of the width and height

Rectangle = tuple[float, float, float, float]  # left, top, right, bottom


def find_captions(rgb: Array, field: Circle) -> list[Rectangle]:
    """Rectangles, in photo pixels, around each line of text."""
    height, width = rgb.shape[:2]
    zoom = _WIDTH / max(width, height)
    small = resized(rgb, (max(1, round(width * zoom)), max(1, round(height * zoom))))
    red, green, blue = cv2.split(small)
    brightest, dimmest = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
    circle = field.resized(zoom)
    surround = ~circle.mask(small.shape[1::-1], margin_px=-5)

    # Inside the field only white counts, since calcium is yellow; outside, any colour does.
    white = above(dimmest, 135) & ~above(cv2.subtract(brightest, dimmest), 70)
    strokes = (white & _thin(dimmest, 45)) | (surround & _thin(brightest, 70))
    if not strokes.any():
        return []
    words = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, 15), np.uint8))
    captions: list[Rectangle] = []
    for border in cv2.findContours(words, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, w, h = cv2.boundingRect(border)
        window = np.s_[y : y + h, x : x + w]
        if w < 16 or not 5 <= h <= 70 or not _reads_as_text(strokes[window], dimmest[window], surround[window]):
            continue
        # Letters over a bright lesion do not stand out, so the blank runs well past those that do.
        margin = 3 * min(h, 14)
        captions.append(((x - margin) / zoom, (y - 4) / zoom, (x + w + margin) / zoom, (y + h + 4) / zoom))
    left, top = width * _RETCAM_CORNER[0], height * _RETCAM_CORNER[1]
    if any(right > left and bottom > top for _, _, right, bottom in captions):
        captions.append((left, top, width, height))
    return captions


def without_captions(rgb: Array, field: Circle) -> Array:
    clean = rgb.copy()
    for left, top, right, bottom in find_captions(rgb, field):
        clean[max(0, int(top)) : int(bottom) + 1, max(0, int(left)) : int(right) + 1] = 0
    return clean


def _thin(channel: Array, contrast: int) -> Array:
    return above(cv2.morphologyEx(channel, cv2.MORPH_TOPHAT, square_kernel(7)), contrast)


def _reads_as_text(strokes: Array, dimmest: Array, surround: Array) -> bool:
    """Many strokes side by side. Over retina alone they must also be pure white and in a level row."""
    lit = strokes > 0
    crossings = (lit[:, 1:] & ~lit[:, :-1]).sum(1)
    if np.percentile(crossings, 70) < 4:
        return False
    if (surround[lit] > 0).mean() > 0.15:
        return True
    return bool(lit.mean() > 0.15 and lit.any(0).mean() > 0.5 and np.percentile(dimmest[lit], 80) > 205)
