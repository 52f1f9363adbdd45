"""Reading a photo by its content, whatever its name says."""

from pathlib import Path

from rbkeras.core.errors import UnreadablePhoto
from rbkeras.core.geometry import Array
from rbkeras.core.source import Tags
from rbkeras.io import pixels
from rbkeras.io.pixels import decode, decoding

SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".png",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".jp2",
    ".gif",
    ".dcm",
    ".dicom",
    ".heic",
    ".heif",
}


def is_dicom(file: Path) -> bool:
    with file.open("rb") as stream:
        start = stream.read(132)
    # Some writers leave the preamble out and begin with a tag of group 2 or 8.
    return start[128:] == b"DICM" or (start[:2] in (b"\2\0", b"\10\0") and b"1.2.840.10008" in start)


def read_header(file: Path) -> tuple[Tags, int]:
    """The tags and the number of frames."""
    if is_dicom(file):
        from rbkeras.io.dicom_tags import read_tags  # pydicom is slow to import

        return read_tags(file)
    return pixels.read_header(file)


def read_photo(file: Path, frame: int = 0) -> Array:
    with decoding():
        if file.stat().st_size == 0:
            raise UnreadablePhoto("the file is empty")
        if is_dicom(file):
            from rbkeras.io.dicom import read_frame  # pydicom is slow to import

            return read_frame(file, frame)
        return decode(file, frame)
