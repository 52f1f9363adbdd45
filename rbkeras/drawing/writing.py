"""Burned-in text in any colour, font and script, as cameras and viewers write it."""

import string
from functools import cache
from importlib.resources import files

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from rbkeras.core.geometry import Array, square_kernel
from rbkeras.drawing.texture import log_uniform

# Matplotlib brings these along. Only the first has every alphabet below.
_FONTS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSerif", "STIXGeneral", "cmss10", "cmtt10", None)
_LATIN = (string.ascii_uppercase, string.ascii_lowercase, string.digits, string.digits + "/:-.")
_OTHER_SCRIPTS = ("абвгдежзиклмнопрстуфхцчшэюя", "ابپتثجچحخدذرزسشصضطعغفقکگلمنوهی", "αβγδεζηθικλμνξοπρστυφχψω")
_INKS = ((255, 255, 255), (255, 255, 0), (0, 255, 0), (0, 255, 255), (255, 0, 0), (0, 0, 255), (255, 0, 255), (0, 0, 0))


def write_lines(rng: Generator, rgb: Array) -> tuple[Array, Array]:
    """The float picture with one to three lines of text on it, and the mask of their boxes."""
    height, width = rgb.shape[:2]
    size_px, font = round(log_uniform(rng, 8, 30)), _FONTS[rng.integers(len(_FONTS))]
    plotter = rng.random() < 0.15
    ink, boxes = np.zeros((2, height, width), np.uint8)
    left, top = rng.integers((-30, -size_px), (width - 20, height - 6)).tolist()
    for _ in range(rng.integers(1, 4)):
        line = _line(rng, (left, top), size_px, font, plotter, (width, height))
        x, y, line_width, line_height = cv2.boundingRect(line)
        boxes[y : y + line_height, x : x + line_width] = 255
        ink, top = cv2.max(ink, line), top + round(size_px * rng.uniform(1.1, 1.5))
    if rng.random() < 0.08:
        ink, boxes = (
            cv2.warpAffine(m, cv2.getRotationMatrix2D((width / 2, height / 2), 90, 1), (width, height))
            for m in (ink, boxes)
        )
    if rng.random() < 0.2:  # a dark outline or plate behind the letters
        rgb = _over(rgb, cv2.dilate(ink if rng.random() < 0.7 else boxes, square_kernel(3)), np.zeros(3))
    if rng.random() < 0.4:
        ink = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.3, 0.07 * size_px))
    ground = np.array(cv2.mean(rgb, boxes)[:3])
    least = 15 if rng.random() < 0.25 else 35  # the difference from the ground in some channel
    colours = (_colour(rng, ground) for _ in range(8))
    return _over(rgb, ink, next((c for c in colours if np.abs(c - ground).max() > least), 255 - ground)), boxes


def _line(
    rng: Generator, corner: tuple[int, int], size_px: int, font: str | None, plotter: bool, size: tuple[int, int]
) -> Array:
    alphabets = _OTHER_SCRIPTS if font == _FONTS[0] and not plotter and rng.random() < 0.6 else _LATIN
    words = (
        rng.choice(list(alphabets[rng.integers(len(alphabets))]), rng.integers(2, 10))
        for _ in range(rng.integers(1, 5))
    )
    text = " ".join("".join(word) for word in words)
    if plotter:
        origin = (corner[0], corner[1] + size_px)
        return cv2.putText(
            np.zeros(size[::-1], np.uint8), text, origin, cv2.FONT_HERSHEY_SIMPLEX, size_px / 30, 255, 1 + size_px // 20
        )
    picture = Image.new("L", size)
    pen = ImageDraw.Draw(picture)
    pen.fontmode = "1" if rng.random() < 0.15 else "L"
    pen.text(corner, text, 255, _font(font, size_px))
    return np.asarray(picture)


@cache
def _font(name: str | None, size_px: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if name is None:
        return ImageFont.load_default(size_px)
    return ImageFont.truetype(str(files("matplotlib") / f"mpl-data/fonts/ttf/{name}.ttf"), size_px)


def _colour(rng: Generator, ground: Array) -> Array:
    choice = rng.random()
    if choice < 0.12:  # hardly brighter than the ground
        return np.minimum(ground + rng.uniform(-15, 55, 3), 255)
    if choice < 0.42:
        return np.full(3, min(255, rng.uniform(130, 300)))
    return np.array(_INKS[rng.integers(len(_INKS))], float) if choice < 0.75 else rng.uniform(0, 255, 3)


def _over(rgb: Array, ink: Array, colour: Array) -> Array:
    alpha = ink[..., None] * np.float32(1 / 255)
    return np.asarray(rgb + alpha * (colour.astype(np.float32) - rgb))
