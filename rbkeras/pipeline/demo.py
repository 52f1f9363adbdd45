"""predict and the app, on photos that the program draws itself."""

from dataclasses import asdict
from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.core.settings import Progress, Settings
from rbkeras.drawing.cases import demo_photos, demo_visits
from rbkeras.io.csv_file import csv_bytes
from rbkeras.io.files import write_bytes
from rbkeras.io.layout import MANIFEST, PHOTOS_FOLDER
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import needed, pixel_digest, write_image
from rbkeras.io.results import load_results, results_json
from rbkeras.io.schema import Results
from rbkeras.pipeline.predict import predict
from rbkeras.study.folder import open_output


def demo(out: str | Path, progress: Progress | None = None) -> Results:
    photos = {Path(out) / "drawn" / name: rgb for name, rgb in demo_photos().items()}
    ours = {pixel_digest(rgb) for rgb in photos.values()}
    if (Path(out) / "results.json").is_file() and (earlier := load_results(out)).drawn:  # another release drew others
        ours.update(photo.pixels or "" for photo in earlier.photos)
    for file in filter(Path.exists, photos):
        with needed(file, "It is not the demo's. Name another output folder."):
            if pixel_digest(read_photo(file)) not in ours:
                raise RbkerasError(f"{file} exists and is not the demo's. Name another output folder.")
    for file, rgb in photos.items():
        write_image(file, rgb)
    return predict(list(photos), out, progress=progress, drawn=True)


def demo_study(folder: Path) -> Path:
    """A study of drawn children, which the app then analyses. One that is there already stays as it is."""
    if (folder / MANIFEST).exists():
        return folder
    rows = []
    with open_output(folder, []) as out:
        out.write("results.json", results_json(Results((), drawn=True, settings=asdict(Settings()))))
    for number, (patient, exam, side, rgb) in enumerate(demo_visits(), 1):
        rows.append({"path": f"{PHOTOS_FOLDER}/{number:06d}.jpg", "patient": patient, "exam": exam, "side": side})
        write_image(folder / rows[-1]["path"], rgb)
    write_bytes(folder / MANIFEST, csv_bytes(rows))
    return folder
