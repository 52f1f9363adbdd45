"""Drawn inputs, and the command line as a user runs it."""

import io
import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space

from rbkeras.core.geometry import outlines
from rbkeras.drawing import lesions
from rbkeras.drawing.cases import at_mm, drawn_eye
from rbkeras.drawing.scene import Kind
from rbkeras.model.screening import Screener
from rbkeras.training.dataset import load_dataset
from rbkeras.training.options import TrainOptions

ROOT = Path(__file__).parent.parent
needs_tensorflow = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs the train extra")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs links or limits that Windows lacks")


def command(*arguments):
    return [sys.executable, "-m", "rbkeras", *map(str, arguments)]


def environment(**extra):
    return os.environ | {"PYTHONPATH": str(ROOT), "COLUMNS": "200", "PYTHONIOENCODING": "utf-8"} | extra


def run(*arguments, status=0, **options):
    done = subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", env=environment(), **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def write_photo(path, rgb, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgb).save(path, **options)
    return path


def write_dicom(path, pixels, how="RGB", **tags):
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.SOPClassUID, data.SOPInstanceUID = uid.SecondaryCaptureImageStorage, uid.generate_uid()
    data.PatientName, data.PatientID, data.PatientBirthDate = "Testchild^Zed", "MRN774411", "20240229"
    data.StudyInstanceUID, data.ImageLaterality = "1.2.3", "R"
    if how == "YBR":
        data.set_pixel_data(convert_color_space(pixels, "RGB", "YBR_FULL"), "YBR_FULL", 8)
    elif how == "16 bits":
        data.set_pixel_data(pixels.astype(np.uint16) * 257, "RGB", 16)
    else:
        data.set_pixel_data(pixels, "RGB", 8)
    if how == "planar":
        data.PlanarConfiguration, data.PixelData = 1, pixels.transpose(2, 0, 1).tobytes()
    elif how == "JPEG":
        stream = io.BytesIO()
        Image.fromarray(pixels).save(stream, "JPEG", quality=95, subsampling=1)
        data.PixelData, data.PhotometricInterpretation = encapsulate([stream.getvalue()]), "YBR_FULL_422"
        data.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    elif isinstance(how, uid.UID):
        data.compress(how)
    data.update(tags)
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return path


def shape(label, points, kind="polygon", **extra):
    return {"label": label, "points": np.asarray(points, float).tolist(), "shape_type": kind, **extra}


def write_labelme(path, shapes, size=(640, 480), **extra):
    content = {
        "shapes": shapes,
        "imagePath": path.with_suffix(".png").name,
        "imageWidth": size[0],
        "imageHeight": size[1],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content | extra))
    return path


def true_shapes(scene):
    shapes = [
        shape(kind.name.lower(), border)
        for kind in (Kind.TUMOR, Kind.DISC, Kind.SCAR)
        for border in outlines(cv2.compare(scene.kinds, int(kind), cv2.CMP_EQ) & scene.retina)
        if len(border) > 2
    ]
    shapes += [shape("seed", [seed.xy, seed.xy + (seed.radius_px, 0)], "circle") for _, seed in scene.seeds]
    return [*shapes, shape("fovea", [scene.fovea], "point")]


def write_dataset(root):
    """Six patients with two photos each, in three folds; four have a tumor, and two of those seeds."""
    rows = ["path,patient,side,exam,fold,group"]
    for patient in range(6):
        for exam in range(2):
            scene = drawn_eye(10 * patient + exam, [(-3.5, 2.0 - exam, 4.0 + patient)] if patient < 4 else [])
            for x in range(4 if patient < 2 else 0):
                lesions.seed(np.random.default_rng(x), scene, at_mm(scene, 3 + x, 4), "subretinal_seed")
            name = f"p{patient}/{exam}.png"
            write_photo(root / name, scene.picture())
            write_labelme((root / name).with_suffix(".json"), true_shapes(scene))
            rows.append(f"{name},p{patient},right,e{exam},{patient % 3},{'DDBB'[patient] if patient < 4 else 'normal'}")
    (root / "manifest.csv").write_text("\n".join(rows))
    return root / "manifest.csv"


def training_items(data, size=(384, 288), **options):
    return load_dataset(TrainOptions([data], Path(), **options), size, Screener()).items


def dice(first, second):
    return 2 * ((first > 0) & (second > 0)).sum() / ((first > 0).sum() + (second > 0).sum())


def snapshot(folder):
    """Each file's time of writing."""
    return {
        path.relative_to(folder).as_posix(): path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()
    }
