"""Time whole commands against their yardsticks, in one run, on two cores. Needs Linux and the train extra.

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
from subprocess import DEVNULL
from typing import Any

import numpy as np
from bench_inputs import Originals, write_exams, write_photos
from steps import print_steps

from rbkeras.io.photos import read_photo

PHOTOS, FEW, MANY = 328, 48, 3000
RELEASE = "ec9c6af"  # 0.2.0
ROOT = Path(__file__).resolve().parent.parent


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def python(*arguments: object, where: Path = ROOT) -> int:
    """Returns the most memory that it took, in MB."""
    with subprocess.Popen([sys.executable, *map(str, arguments)], cwd=where, stdout=DEVNULL, stderr=DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, process.args)
    return usage.ru_maxrss // 1024


def show(name: str, ours: float, theirs: float | None = None, beside: str = "") -> None:
    ratio = ""
    if theirs:
        ratio = f"{theirs / ours:.1f} times faster than" if theirs > ours else f"{ours / theirs:.2f} times as long as"
        ratio = f"  {ratio} {beside} ({1000 * theirs:.1f} ms)"
    print(f"{name:46}{1000 * ours:9.1f} ms{ratio}", flush=True)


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


class Bench:
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work, self.out, self.originals = data, work, work / "out", Originals(data)
        self.photos = write_photos(self.originals, work / "photos", PHOTOS)

    def command(self, *words: object, repeats: int = 1, where: Path = ROOT) -> float:
        """Into an empty folder."""

        def afresh() -> float:
            shutil.rmtree(self.out, ignore_errors=True)
            return seconds(lambda: python("-m", "rbkeras", *words, "--out", self.out, where=where))

        return statistics.median(afresh() for _ in range(repeats))

    def analysis(self) -> None:
        paper, released = paper_network_s(), self.work / "released"
        ours = {job: self.command(job, self.photos) / PHOTOS for job in ("segment", "predict")}
        for job in ours:
            show(f"{job}, a photo of {PHOTOS}", ours[job], paper, "the paper's network")
        subprocess.run(["git", "archive", "-o", f"{released}.tar", RELEASE], cwd=ROOT, check=True)
        shutil.unpack_archive(f"{released}.tar", released)
        show("predict", ours["predict"], self.command("predict", self.photos, where=released) / PHOTOS, RELEASE)
        importing = seconds(lambda: python("-c", "import tensorflow"), 3)
        cold = self.command("predict", self.photos / "0.jpg", repeats=5)
        show("predict, one photo from a cold start", cold, importing, "importing TensorFlow")
        show("--help", seconds(lambda: python("-m", "rbkeras", "--help"), 3))
        print_steps(sorted(self.photos.iterdir())[:100], self.work / "steps")

    def drafts(self) -> None:
        per_pixel, by_histogram = per_pixel_mixture_s(self.photos)
        show("mixture fit", by_histogram, per_pixel, "per-pixel scikit-learn")
        labelling = self.command("label", self.photos, "--healthy", self.data / "infant") / PHOTOS
        show(f"label, a photo of {PHOTOS}", labelling, per_pixel, "per-pixel scikit-learn")

    def exams(self) -> None:
        for count in (5, 20):
            manifest = write_exams(self.originals, self.work / f"exams-{count}", 80 // count, count)
            alone = self.command("predict", manifest.parent) / 80
            show(f"predict, a photo of an exam of {count}", self.command("predict", manifest) / 80, alone, "alone")
        study = self.out.rename(self.work / "study")
        show("note, one of 4 with 20 photos", self.command("note", study) / 4)
        for target in ("coco", "dicom"):
            show(f"convert --to {target}, a photo of 80", self.command("convert", study, "--to", target) / 80)
        visits = write_exams(self.originals, self.work / "visits", 2, 3, visits=20)
        show("timeline, a photo of 20 visits of 3", self.command("timeline", visits) / 120)
        show("compare, two photos", self.command("compare", visits.with_name("0.jpg"), visits.with_name("3.jpg")))

    def formats(self) -> None:
        for size, suffix in (((1600, 1200), ".jpg"), ((2040, 2040), ".jpg"), ((640, 480), ".dcm")):
            name = f"{size[0]}x{size[1]}{suffix}"
            photos = write_photos(self.originals, self.work / name, FEW, size, suffix)
            show(f"predict {name}, a photo of {FEW}", self.command("predict", photos) / FEW)

    def large(self) -> None:
        photos, study = write_photos(self.originals, self.work / "many", MANY), self.work / "large"
        line, memory = ("-m", "rbkeras", "predict", photos, "--out", study), []
        first = seconds(lambda: memory.append(python(*line)))
        for name, spent in app_screens(study, "0.jpg").items():  # which corrects that photo
            show(f"app on {MANY} photos: {name}", spent)
        again = seconds(lambda: memory.append(python(*line)))
        show(f"predict on {MANY} again, after one correction", again, first, "the first run")
        print(f"Most memory: {memory[0]} MB in the first run, and {memory[1]} MB in the second")


def app_screens(study: Path, photo: str) -> dict[str, float]:
    """The server's time for what each screen asks. The app is then left without writing its results."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_time_app, study, photo).result()


def _time_app(study: Path, photo: str) -> dict[str, float]:
    from rbkeras.app.home import Home
    from rbkeras.app.server import create_app

    home = Home()
    client, spent = create_app(home, "token", lambda: None).test_client(), {}

    def ask(screen: str, path: str, body: object = None, **query: str) -> Any:
        start = time.perf_counter()
        answer = client.open(f"{api}/{path}", method="POST" if body else "GET", json=body, query_string=query)
        spent[screen] = time.perf_counter() - start
        assert answer.status_code == 200, answer.text
        return answer.get_json(silent=True)

    spent["opening"] = seconds(lambda: setattr(home, "only", home.open(study)))
    assert home.only is not None
    home.only.started.wait()
    api = f"/study/{home.only.id}/api"
    client.get("/?token=token")
    ask("the list", "list")
    shown = ask("a photo", "photo", name=photo)
    ask("its picture", "picture", name=photo)
    ask("its exam", "visit", key=shown["visit"]["key"])
    edit = {
        "revision": shown["revision"],
        "action": "draw",
        "label": "tumor",
        "points": [[300, 60], [340, 60], [320, 99]],
    }
    ask("an edit", "edit", edit, name=photo)
    return spent


def main() -> None:
    sections = ("analysis", "drafts", "exams", "formats", "large")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="a folder that does not exist yet")
    parser.add_argument("--only", choices=sections, action="append")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    bench = Bench(arguments.data.resolve(), arguments.work.resolve())
    for section in arguments.only or sections:
        getattr(bench, section)()


if __name__ == "__main__":
    main()
