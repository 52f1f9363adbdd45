"""The masks and views that a run writes for each photo, and reading a view back."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, View, above, brightest, resized
from rbkeras.core.photo import Photo
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import encode, needed
from rbkeras.model.reader import Reading
from rbkeras.study.folder import OutputFolder, file_stem

_PAGE_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 82)
_QUICK_PNG = (cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP)  # also smaller, and twice as quick to read


def write_reading(folder: OutputFolder, reading: Reading) -> Photo:
    """The reading's photo, with the names of its files. A view that it has already is not written again."""
    photo, view = reading.photo, reading.view
    if view is None:
        return photo
    stem, masks, pictures = file_stem(photo.name), dict(reading.masks), dict(photo.pictures)
    if "view" not in pictures:
        pictures["view"] = write_view(folder, photo.name, view)
    if masks and "lossless" not in pictures:
        pictures["lossless"] = folder.write_image(f"views/{stem}.view.png", view.rgb, *_QUICK_PNG)
    if "soft" in masks:
        soft = resized(masks.pop("soft"), (VIEW_SIZE[0] // 8, VIEW_SIZE[1] // 8))
        pictures["soft"] = folder.write_image(f"views/{stem}.soft.png", soft)
    names = {
        label: write_mask(folder, photo.name, label, view.placement.mask_to_photo(masks[label])) for label in masks
    }
    return replace(photo, masks=photo.masks | names, pictures=pictures)


def write_mask(folder: OutputFolder, photo: str, label: str, mask: Array) -> str:
    content = encode(mask, ".png") if cv2.hasNonZero(mask) else _blank(mask.shape)
    return folder.write(f"masks/{file_stem(photo)}.{label.replace(':', '-')}.png", content)


def write_view(folder: OutputFolder, photo: str, view: View) -> str:
    """The small copy that pages show."""
    return folder.write_image(f"views/{file_stem(photo)}.jpg", view.rgb, *_PAGE_JPEG)


def read_view(folder: Path, photo: Photo) -> View:
    """The very pixels that the networks saw. Release 0.2.0 kept only the small copy."""
    file = folder / photo.pictures.get("lossless", photo.pictures["view"])
    with needed(file, "Run predict again to restore it."):
        rgb = read_photo(file)
    return View(rgb, above(brightest(rgb), 0), photo.framed.field, photo.framed.placement)


@lru_cache(maxsize=8)
def _blank(shape: tuple[int, ...]) -> bytes:
    return encode(np.zeros(shape, np.uint8), ".png")
