"""Reading a photo by its content, whatever its name says."""

from pathlib import Path

from rbkeras.core.errors import UnreadablePhoto
from rbkeras.core.geometry import Array
from rbkeras.io.pixels import decode, decoding

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".jp2", ".gif", ".dcm", ".dicom", ".heic"}


def is_dicom(file: Path) -> bool:
    with file.open("rb") as stream:
        start = stream.read(132)
    # Some writers leave the preamble out and begin with a tag of group 2 or 8.
    return start[128:] == b"DICM" or (start[:2] in (b"\2\0", b"\10\0") and b"1.2.840.10008" in start)


def read_photo(file: Path, frame: int = 0) -> Array:
    with decoding():
        if file.stat().st_size == 0:
            raise UnreadablePhoto("the file is empty")
        if is_dicom(file):
            from rbkeras.io.dicom import read_frame  # pydicom is slow to import

            return read_frame(file, frame)
        return decode(file, frame)
