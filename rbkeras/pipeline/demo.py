"""predict, on photos that the program draws itself."""

from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.drawing.cases import demo_photos
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import needed, pixel_digest, write_image
from rbkeras.io.results import load_results
from rbkeras.io.schema import Results
from rbkeras.pipeline.batch import Progress
from rbkeras.pipeline.predict import predict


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
