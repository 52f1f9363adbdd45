"""DICOM pixels, and the few tags that tell eyes apart."""

import warnings
from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_color_lut, pixel_array

from rbkeras.core.errors import UnreadablePhoto
from rbkeras.core.geometry import Array
from rbkeras.core.source import Tags
from rbkeras.io.files import short_digest
from rbkeras.io.photos import MAX_FRAMES, MAX_PIXELS, TOO_LARGE, as_rgb, decoding
from rbkeras.io.words import SIDES

# The span of retina, in mm across the picture, that a believable pixel spacing implies.
BELIEVABLE_SPAN_MM = (5.0, 50.0)
# GDCM is left only lossless JPEG, which the others lack: it is the least forgiving of damaged data.
_DECODERS: dict[object, str] = {
    uid.JPEGBaseline8Bit: "pillow",
    uid.JPEGLSLossless: "pyjpegls",
    uid.JPEGLSNearLossless: "pyjpegls",
    uid.JPEG2000Lossless: "pylibjpeg",
    uid.JPEG2000: "pylibjpeg",
    uid.RLELossless: "pydicom",
}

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
        return tags, max(1, int(header.get("NumberOfFrames") or 1))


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
    if int(header.get("NumberOfFrames") or 1) > MAX_FRAMES:
        raise UnreadablePhoto(f"the file is over the limit of {MAX_FRAMES} frames")
    syntax = header.file_meta.get("TransferSyntaxUID")
    source: Path | pydicom.Dataset = file  # so that only the one frame is read
    if header.preamble is None or syntax == uid.DeflatedExplicitVRLittleEndian:
        source = pydicom.dcmread(file, force=True)
        source.file_meta.TransferSyntaxUID = syntax or uid.ImplicitVRLittleEndian
    pixels = pixel_array(source, index=frame, decoding_plugin=_DECODERS.get(syntax, ""))  # converts YBR itself
    bits = header.BitsStored
    if header.PhotometricInterpretation == "PALETTE COLOR":
        pixels, bits = apply_color_lut(pixels, header), header.RedPaletteColorLookupTableDescriptor[2]
    pixels = (np.maximum(pixels, 0) >> max(0, bits - 8)).astype(np.uint8)
    return as_rgb(255 - pixels if header.PhotometricInterpretation == "MONOCHROME1" else pixels)
