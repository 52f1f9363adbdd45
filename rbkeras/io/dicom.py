"""DICOM pixels."""

import io
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut, convert_color_space, pixel_array

from rbkeras.core.errors import UnreadablePhoto
from rbkeras.core.geometry import Array
from rbkeras.io.dicom_tags import frame_count
from rbkeras.io.pixels import MAX_FRAMES, MAX_PIXELS, TOO_LARGE, TOO_LONG, as_rgb, check_jpeg, decode

# pydicom's own plug-ins for these are under the GPL, or end the process on a damaged file. Pillow reads 8 bits.
_LOSSLESS_JPEG = (uid.JPEGLossless, uid.JPEGLosslessSV1)


def read_frame(file: Path, frame: int) -> Array:
    header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    if "Rows" not in header:
        raise UnreadablePhoto("the DICOM file holds no picture")
    if header.Rows * header.Columns > MAX_PIXELS:
        raise UnreadablePhoto(TOO_LARGE)
    if frame_count(header) > MAX_FRAMES:
        raise UnreadablePhoto(TOO_LONG)
    syntax = header.file_meta.get("TransferSyntaxUID")
    if syntax in uid.JPEGLSTransferSyntaxes and not find_spec("jpeg_ls"):
        raise UnreadablePhoto("it is compressed as JPEG-LS, for which Python 3.14 has no decoder yet; use Python 3.13")
    source: Path | pydicom.Dataset = file  # so that only the one frame is read
    if header.preamble is None or syntax in (uid.DeflatedExplicitVRLittleEndian, uid.JPEGBaseline8Bit, *_LOSSLESS_JPEG):
        source = pydicom.dcmread(file, force=True)
        source.file_meta.TransferSyntaxUID = syntax or uid.ImplicitVRLittleEndian
    if isinstance(source, pydicom.Dataset) and syntax == uid.JPEGBaseline8Bit:
        check_jpeg(get_frame(source.PixelData, frame, number_of_frames=frame_count(header)))
    if isinstance(source, pydicom.Dataset) and syntax in _LOSSLESS_JPEG and header.BitsAllocated == 8:
        pixels = decode(io.BytesIO(get_frame(source.PixelData, frame, number_of_frames=frame_count(header))))
        if header.PhotometricInterpretation == "YBR_FULL":
            pixels = convert_color_space(pixels, "YBR_FULL", "RGB")
    else:
        pixels = pixel_array(source, index=frame)  # converts YBR itself
    bits = header.BitsStored
    if header.PhotometricInterpretation == "PALETTE COLOR":
        pixels, bits = apply_color_lut(pixels, header), header.RedPaletteColorLookupTableDescriptor[2]
    pixels = (np.maximum(pixels, 0) >> max(0, bits - 8)).astype(np.uint8)
    return as_rgb(255 - pixels if header.PhotometricInterpretation == "MONOCHROME1" else pixels)
