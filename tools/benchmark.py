"""Time whole commands against their yardsticks, in one run, on two cores. Needs the train extra.

python tools/benchmark.py DATA WORK
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from steps import print_steps

from rbkeras.io.examples import find_examples
from rbkeras.io.photos import read_photo

PHOTOS, FEW = 328, 48


def make_photos(data: Path, folder: Path, size: tuple[int, int], count: int, suffix: str = ".jpg") -> Path:
    """Distinct photos, every other one with a tumor: real ones, each turned and exposed a little differently."""
    sources = [
        example.source
        for example in find_examples(data / "manifest.csv", [])
        if example.source.row.cells["camera"] == "retcam"
    ]
    pools = [[source for source in sources if source.row.cells["tumor"] == answer] for answer in ("yes", "no")]
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True)
    for number in range(count):
        pool = pools[number % 2]
        rgb = cv2.resize(read_photo(pool[number // 2 % len(pool)].file), (size[0], size[0] * 3 // 4))
        matrix = cv2.getRotationMatrix2D((rgb.shape[1] / 2, rgb.shape[0] / 2), rng.uniform(-2, 2), 1)
        matrix[1, 2] += (size[1] - rgb.shape[0]) / 2
        rgb = cv2.convertScaleAbs(cv2.warpAffine(rgb, matrix, size), alpha=rng.uniform(0.92, 1.05))
        if suffix == ".dcm":
            _write_dicom(folder / f"{number}.dcm", rgb)
        else:
            Image.fromarray(rgb).save(folder / f"{number}{suffix}", quality=92)
    return folder


def _write_dicom(path: Path, rgb: np.ndarray) -> None:
    from pydicom import Dataset, uid

    data = Dataset()
    data.SOPClassUID = uid.SecondaryCaptureImageStorage
    data.set_pixel_data(rgb, "RGB", 8)
    data.save_as(path, enforce_file_format=True)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def paper_network_s() -> float:
    """The faster of its two forms. oneDNN speeds up its wide kernels on some processors, and slows them on others."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return min(pool.map(_time_paper_network, "01"))


def _time_paper_network(one_dnn: str) -> float:
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = one_dnn
    from rbkeras.networks.paper import build_paper

    model, image = build_paper(), np.zeros((1, 320, 480, 3), np.float32)
    model.predict_on_batch(image)
    return seconds(lambda: model.predict_on_batch(image), 5)


def per_pixel_mixture_s(photos: Path) -> tuple[float, float]:
    """scikit-learn on the pixels of a photo stacked with three others, and the same fit on their histogram."""
    from sklearn.mixture import GaussianMixture

    from rbkeras.imaging.drafts import paper_grey
    from rbkeras.imaging.mixture import fit_histogram, histogram

    grey = np.vstack([paper_grey(read_photo(photos / f"{number}.jpg")) for number in (0, 1, 3, 5)])
    theirs = seconds(lambda: GaussianMixture(6, n_init=25, random_state=0).fit(grey.reshape(-1, 1).astype(float)))
    return theirs, seconds(lambda: fit_histogram(histogram(grey)), 9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="a folder that does not exist yet")
    arguments = parser.parse_args()
    data, work = arguments.data, arguments.work
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    photos, out = make_photos(data, work / "photos", (640, 480), PHOTOS), work / "out"

    def command(*words: object, repeats: int = 1) -> float:
        def afresh() -> float:
            shutil.rmtree(out, ignore_errors=True)
            return seconds(lambda: python("-m", "rbkeras", *words, "--out", out))

        return statistics.median(afresh() for _ in range(repeats))

    def show(name: str, ours: float, theirs: float | None = None, beside: str = "") -> None:
        ratio = f"  {theirs / ours:7.1f} times faster than {beside} ({theirs:.3f} s)" if theirs else ""
        print(f"{name:42}{1000 * ours:8.1f} ms{ratio}", flush=True)

    paper = paper_network_s()
    for job in ("segment", "predict"):
        show(f"{job}, a photo of {PHOTOS}", command(job, photos) / PHOTOS, paper, "the paper's network")
    show("predict again, a photo", seconds(lambda: python("-m", "rbkeras", "predict", photos, "--out", out)) / PHOTOS)
    importing = seconds(lambda: python("-c", "import tensorflow"), 3)
    show(
        "predict, one photo from a cold start",
        command("predict", photos / "0.jpg", repeats=5),
        importing,
        "importing TensorFlow",
    )
    show("--help", seconds(lambda: python("-m", "rbkeras", "--help"), 3))
    per_pixel, by_histogram = per_pixel_mixture_s(photos)
    show("mixture fit", by_histogram, per_pixel, "per-pixel scikit-learn")
    show(
        f"label, a photo of {PHOTOS}",
        command("label", photos, "--healthy", data / "infant") / PHOTOS,
        per_pixel,
        "per-pixel scikit-learn",
    )
    for name, size, suffix in (
        ("1600x1200", (1600, 1200), ".jpg"),
        ("2040x2040", (2040, 2040), ".jpg"),
        ("DICOM", (640, 480), ".dcm"),
    ):
        show(
            f"predict {name}, a photo of {FEW}",
            command("predict", make_photos(data, work / name, size, FEW, suffix)) / FEW,
        )
    show("compare, two photos", command("compare", photos / "0.jpg", photos / "2.jpg"))
    python("-m", "rbkeras", "predict", data / "manifest.csv", "--out", work / "results")
    evaluating = command("evaluate", work / "results", "--truth", data / "manifest.csv", "--include-seen")
    show("evaluate, a photo of the manifest", evaluating / len(find_examples(data / "manifest.csv", [])))
    print_steps(sorted(photos.iterdir())[:100], work / "steps")


if __name__ == "__main__":
    main()
