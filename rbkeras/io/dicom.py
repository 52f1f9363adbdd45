"""DICOM pixels, and the few tags that tell eyes apart."""

import io
import warnings
from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut, convert_color_space, pixel_array

from rbkeras.core.errors import UnreadablePhoto
from rbkeras.core.geometry import Array
from rbkeras.core.source import Tags
from rbkeras.io.files import short_digest
from rbkeras.io.pixels import MAX_FRAMES, MAX_PIXELS, TOO_LARGE, TOO_LONG, as_rgb, decode, decoding
from rbkeras.io.words import SIDES

# The span of retina, in mm across the picture, that a believable pixel spacing implies.
BELIEVABLE_SPAN_MM = (5.0, 50.0)
# pydicom's own plug-ins for these are under the GPL, or end the process on a damaged file. Pillow reads 8 bits.
_LOSSLESS_JPEG = (uid.JPEGLossless, uid.JPEGLosslessSV1)

# pydicom's warnings quote the offending value, which may be a name or a date.
warnings.filterwarnings("ignore", module="pydicom")


def read_header(file: Path) -> tuple[Tags, int]:
    """The tags and the number of frames."""
    with decoding():
        header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        patient = [str(header.get(tag) or "") for tag in ("PatientID", "PatientName", "PatientBirthDate")]
        study = [str(header.get(tag) or "") for tag in ("StudyInstanceUID", "StudyDate")]
        side = str(header.get("ImageLaterality") or header.get("Laterality") or "")
        tags = Tags(
            patient=short_digest(patient) if patient[0] else None,
            study=short_digest(study) if any(study) else None,
            side=SIDES.get(side.strip().lower()),
            mm_per_px=_spacing(header),
        )
        return tags, _frames(header)


def _frames(header: pydicom.Dataset) -> int:
    return max(1, int(header.get("NumberOfFrames") or 1))


def _spacing(header: pydicom.Dataset) -> float | None:
    spacing = np.ravel(np.array(header.get("PixelSpacing") or [], float))
    if len(spacing) != 2 or not np.isclose(spacing[0], spacing[1], rtol=0.02):
        return None
    low, high = BELIEVABLE_SPAN_MM
    return float(spacing[0]) if low <= spacing[0] * int(header.get("Columns") or 0) <= high else None


def read_frame(file: Path, frame: int) -> Array:
    header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    if "Rows" not in header:
        raise UnreadablePhoto("the DICOM file holds no picture")
    if header.Rows * header.Columns > MAX_PIXELS:
        raise UnreadablePhoto(TOO_LARGE)
    if _frames(header) > MAX_FRAMES:
        raise UnreadablePhoto(TOO_LONG)
    syntax = header.file_meta.get("TransferSyntaxUID")
    source: Path | pydicom.Dataset = file  # so that only the one frame is read
    if header.preamble is None or syntax in (uid.DeflatedExplicitVRLittleEndian, *_LOSSLESS_JPEG):
        source = pydicom.dcmread(file, force=True)
        source.file_meta.TransferSyntaxUID = syntax or uid.ImplicitVRLittleEndian
    if isinstance(source, pydicom.Dataset) and syntax in _LOSSLESS_JPEG and header.BitsAllocated == 8:
        pixels = decode(io.BytesIO(get_frame(source.PixelData, frame, number_of_frames=_frames(header))))
        if header.PhotometricInterpretation == "YBR_FULL":
            pixels = convert_color_space(pixels, "YBR_FULL", "RGB")
    else:
        pixels = pixel_array(source, index=frame)  # converts YBR itself
    bits = header.BitsStored
    if header.PhotometricInterpretation == "PALETTE COLOR":
        pixels, bits = apply_color_lut(pixels, header), header.RedPaletteColorLookupTableDescriptor[2]
    pixels = (np.maximum(pixels, 0) >> max(0, bits - 8)).astype(np.uint8)
    return as_rgb(255 - pixels if header.PhotometricInterpretation == "MONOCHROME1" else pixels)
