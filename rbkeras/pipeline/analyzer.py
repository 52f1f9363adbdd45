"""One photo, from pixels to its result."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from rbkeras.clinical.exam import grade_alone
from rbkeras.core.errors import RbkerasError, UnreadablePhoto
from rbkeras.core.geometry import Array
from rbkeras.core.photo import refused
from rbkeras.core.settings import Progress, Settings
from rbkeras.core.source import Source
from rbkeras.io.identity import find_exams
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import as_rgb, encode
from rbkeras.io.records import photo_record
from rbkeras.io.schema import PhotoResult
from rbkeras.io.sources import find_sources
from rbkeras.model.bundle import load_bundle
from rbkeras.model.reader import Reader, Reading
from rbkeras.model.runner import LocalRunner, Runner
from rbkeras.model.tree import read_tree
from rbkeras.report.overlay import draw_overlay


@dataclass(frozen=True)
class Analysis:
    """A photo's result, with what it was made from."""

    result: PhotoResult
    reading: Reading = field(repr=False)
    model_warnings: tuple[str, ...] = ()

    @property
    def masks(self) -> dict[str, Array]:
        """0/255 masks of the photo's own size. A refused photo has none."""
        return self.reading.photo_masks

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        from rbkeras.report.page import render

        photo, view = self.reading.photo, self.reading.view
        overlay = encode(draw_overlay(photo, view.rgb, None, False), ".jpg") if view and photo.frame else None
        return render("analysis.html", photo=self.result, overlay=overlay, warnings=self.model_warnings).decode()


class Analyzer:
    """Loads the models once and reads any number of photos. Threads may share one."""

    def __init__(
        self,
        models: str | Path | None = None,
        settings: Settings = Settings(),
        server: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.settings = settings
        self.bundle = load_bundle(Path(models) if models else None)
        folder, parts = self.bundle.folder, self.bundle.parts
        if not parts.keys() & {"refiner", "paper"}:
            raise RbkerasError(f"{folder} has no refiner. Add one with `rbkeras train refiner --models {folder}`.")
        if settings.grader == "tree" and "tree" not in parts:
            raise RbkerasError(f"{folder} has no tree. Add one with `rbkeras train tree`.")
        runner: Runner = LocalRunner(self.bundle)
        if server:
            from rbkeras.model.serving import ServingRunner  # a local run loads no HTTP client

            runner = ServingRunner(server, self.bundle, progress)
        self.reader = Reader(self.bundle, runner)
        self.tree = read_tree(folder / "tree.json") if settings.grader == "tree" else None

    def analyze(self, photo: str | os.PathLike[str] | Array) -> Analysis:
        """Outline, measure and group one photo, given as a path or an RGB array. Writes nothing."""
        if isinstance(photo, str | os.PathLike):
            source, *others = find_sources([Path(photo)])
            if others:
                raise RbkerasError(f"{photo} holds {len(others) + 1} photos. Use rbkeras.predict for more than one.")
            try:
                reading = self.reader.read(source, read_photo(source.file))
            except UnreadablePhoto as error:
                reading = Reading(refused(source, "unreadable", str(error)))
        else:
            source = Source(Path("array"), "array")
            reading = self.reader.read(source, as_rgb(np.asarray(photo)))
        graded = grade_alone(reading.photo, find_exams([source])[0].side, self.settings, self.tree)
        return Analysis(photo_record(graded), replace(reading, photo=graded), self.bundle.warnings)
