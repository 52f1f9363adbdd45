"""predict, on photos that the program draws itself."""

from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.core.results import Results
from rbkeras.drawing.cases import demo_photos
from rbkeras.io.files import write_bytes
from rbkeras.io.photos import encode
from rbkeras.pipeline.batch import Progress
from rbkeras.pipeline.predict import predict


def demo(out: str | Path, progress: Progress | None = None) -> Results:
    files = []
    for name, rgb in demo_photos().items():
        file, content = Path(out) / "drawn" / name, encode(rgb, ".png")
        if file.exists() and file.read_bytes() != content:
            raise RbkerasError(f"{file} exists and is not the demo's. Name another output folder.")
        write_bytes(file, content)
        files.append(file)
    return predict(files, out, progress=progress, drawn=True)
