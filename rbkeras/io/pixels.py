"""Picture formats into upright 8-bit arrays, and back."""

import hashlib
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from rbkeras.core.errors import RbkerasError, UnreadablePhoto
from rbkeras.core.geometry import Array, above, brightest
from rbkeras.core.source import Tags
from rbkeras.io.files import write_bytes

MAX_PIXELS = 100_000_000
MAX_FRAMES = 1000
TOO_LARGE = f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels"
TOO_LONG = f"the file is over the limit of {MAX_FRAMES} frames"
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "JPEG2000", "GIF")

# Our own limit stands in for Pillow's warning, which starts a little under it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def decoding() -> Iterator[None]:
    """Decoders raise many types on damaged files; each becomes a sentence about the photo."""
    try:
        yield
    except UnreadablePhoto:
        raise
    except FileNotFoundError as error:
        raise UnreadablePhoto("the file does not exist") from error
    except PermissionError as error:
        raise UnreadablePhoto("there is no permission to read the file") from error
    except Image.DecompressionBombError as error:
        raise UnreadablePhoto(TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise UnreadablePhoto("the file is not a JPEG, PNG, BMP, TIFF, WebP, HEIF or DICOM picture") from error
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise UnreadablePhoto(f"the file is damaged or cut short ({cause})") from error


@contextmanager
def needed(file: Path, advice: str = "") -> Iterator[None]:
    """For a picture that the job cannot go on without."""
    try:
        yield
    except UnreadablePhoto as error:
        raise RbkerasError(f"{file}: {error}. {advice}".strip()) from error


def read_header(file: Path) -> tuple[Tags, int]:
    """The day on which the photo was taken, if its EXIF data says so, and the number of frames."""
    with decoding(), _opened(file) as image:
        # Asking a PNG for EXIF data that it has not shown yet would decode it.
        exif = image.getexif() if image.format != "PNG" or "exif" in image.info else Image.Exif()
        taken = str(exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal, ""))
        return Tags(day=taken[:10].replace(":", "-") if taken[:1] in ("1", "2") else None), _frames(image)


def _opened(file: Path | IO[bytes]) -> ImageFile.ImageFile:
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        from pillow_heif import register_heif_opener  # slow to import, and seldom needed

        register_heif_opener()
        return Image.open(file, formats=["HEIF"])


def check_jpeg(content: bytes) -> None:
    """Pillow fills a hole in a JPEG's data with grey and says nothing, and a tumor may have been there."""
    try:
        simplejpeg.decode_jpeg(content, "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as error:
        # Some cameras leave a few bytes of padding, which is harmless.
        if re.search(r"Corrupt JPEG data: (?!\d\d? extraneous)|Premature end", str(error)):
            raise UnreadablePhoto(f"the file is damaged or cut short ({error})") from error


def _frames(image: Image.Image) -> int:
    """Only a TIFF's further pages are photos: a JPEG's are its thumbnails."""
    return int(getattr(image, "n_frames", 1)) if image.format == "TIFF" else 1


def decode(file: Path | IO[bytes], frame: int = 0) -> Array:
    with decoding(), _opened(file) as opened:
        if frame == 0 and _frames(opened) > MAX_FRAMES:
            raise UnreadablePhoto(TOO_LONG)
        opened.seek(frame)
        if opened.width * opened.height > MAX_PIXELS:
            raise UnreadablePhoto(TOO_LARGE)
        if opened.format in ("JPEG", "MPO") and opened.fp:
            opened.fp.seek(0)
            check_jpeg(opened.fp.read())
        ImageOps.exif_transpose(opened, in_place=True)
        if opened.mode.startswith("I"):
            grey = np.asarray(opened)
            return as_rgb(grey.astype(np.uint16 if grey.max() > 255 else np.uint8))
        if opened.has_transparency_data:
            return as_rgb(np.asarray(opened.convert("RGBA")))
        if opened.mode == "L":
            return as_rgb(np.asarray(opened))
        return np.asarray(opened if opened.mode == "RGB" else opened.convert("RGB"))


def as_rgb(pixels: Array) -> Array:
    """Grey, RGB or RGBA, as 8 or 16 bits or as floats from 0 to 1, into 8-bit RGB."""
    if pixels.ndim == 2 and pixels.size:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.dtype == np.uint8 else np.dstack([pixels] * 3)
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or pixels.size == 0:
        raise RbkerasError(f"A photo must be an array of height x width x 3 (RGB), not of shape {pixels.shape}.")
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise UnreadablePhoto(TOO_LARGE)
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    elif pixels.dtype.kind == "f" and pixels.min() >= 0 and pixels.max() <= 1:
        pixels = np.round(pixels * 255).astype(np.uint8)
    elif pixels.dtype != np.uint8:
        raise RbkerasError(f"A photo must be uint8, uint16 or floats from 0 to 1; this one is {pixels.dtype}.")
    if pixels.shape[2] == 4:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA)[..., :3]
    return np.ascontiguousarray(pixels)


def read_mask(file: Path | IO[bytes], half: int | None = None) -> Array:
    """0/1, 0/255, coloured or JPEG: all give the same 0/255 mask."""
    levels = brightest(decode(file))
    return above(levels, int(levels.max()) // 2 if half is None else half)


def pixel_digest(rgb: Array) -> str:
    """Names a photo by its pixels, so that a renamed or losslessly converted copy is the same."""
    return hashlib.sha256(np.ascontiguousarray(rgb).data).hexdigest()[:20]


def encode(image: Array, suffix: str, *options: int) -> bytes:
    """Pixels only: nothing of the input's metadata can follow."""
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(suffix, pixels, options)[1].tobytes()


def write_image(path: Path, image: Array) -> None:
    write_bytes(path, encode(image, path.suffix))
