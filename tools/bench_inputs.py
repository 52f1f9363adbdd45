"""Inputs for the benchmark: distinct photos, made from real ones by turning, shifting and exposing them."""

from datetime import date, timedelta
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image
from pydicom import Dataset, uid

from rbkeras.core.geometry import VIEW_SIZE, Array, Size
from rbkeras.imaging.sphere import Rotation, Warp
from rbkeras.imaging.view import make_view
from rbkeras.io.csv_file import csv_bytes
from rbkeras.io.files import write_bytes
from rbkeras.io.photos import read_photo
from rbkeras.io.sources import find_sources


class Originals:
    """The RetCam photos, of which every even-numbered one has a tumor."""

    def __init__(self, data: Path) -> None:
        sources = [source for source in find_sources([data / "manifest.csv"]) if source.row.cells["camera"] == "retcam"]
        self._pools = [[s.file for s in sources if s.row.cells["tumor"] == answer] for answer in ("yes", "no")]

    def __getitem__(self, number: int) -> Array:
        pool = self._pools[number % 2]
        return read_photo(pool[number // 2 % len(pool)])


def write_photos(originals: Originals, folder: Path, count: int, size: Size = VIEW_SIZE, suffix: str = ".jpg") -> Path:
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True)
    for number in range(count):
        rgb = cv2.resize(originals[number], (size[0], size[0] * 3 // 4))
        matrix = cv2.getRotationMatrix2D((rgb.shape[1] / 2, rgb.shape[0] / 2), rng.uniform(-2, 2), 1)
        matrix[1, 2] += (size[1] - rgb.shape[0]) / 2
        _write(folder / f"{number}{suffix}", _exposed(rng, cv2.warpAffine(rgb, matrix, size)))
    return folder


def write_exams(originals: Originals, folder: Path, eyes: int, photos: int, visits: int = 1) -> Path:
    """Returns their manifest. Each photo of an eye looks in a slightly other direction."""
    rng, rows = np.random.default_rng(0), list[dict[str, str]]()
    folder.mkdir(parents=True)
    for eye in range(eyes):
        view = make_view(originals[7 * eye])
        assert view is not None
        for visit, _ in np.ndindex(visits, photos):
            turn = Rotation(cv2.Rodrigues(rng.uniform(-0.08, 0.08, 3))[0], view.field, view.field)
            rgb = cv2.copyTo(Warp((turn,)).image(_unframed(view.rgb, view.retina), VIEW_SIZE), view.retina)
            day = date(2024, 1, 1) + timedelta(30 * visit)
            rows.append({"path": f"{len(rows)}.jpg", "patient": f"p{eye}", "side": "right", "exam": day.isoformat()})
            _write(folder / rows[-1]["path"], _exposed(rng, rgb))
    write_bytes(folder / "manifest.csv", csv_bytes(rows))
    return folder / "manifest.csv"


def _unframed(rgb: Array, retina: Array) -> Array:
    """With the retina's mean colour around the field, so that a turned photo still fills it."""
    return np.where(retina[..., None] > 0, rgb, np.array(cv2.mean(rgb, retina)[:3], np.uint8))


def _exposed(rng: Generator, rgb: Array) -> Array:
    return cv2.convertScaleAbs(rgb, alpha=rng.uniform(0.92, 1.05))


def _write(path: Path, rgb: Array) -> None:
    if path.suffix != ".dcm":
        Image.fromarray(rgb).save(path, quality=92)
        return
    data = Dataset()
    data.SOPClassUID = uid.SecondaryCaptureImageStorage
    data.set_pixel_data(rgb, "RGB", 8)
    data.save_as(path, enforce_file_format=True)
