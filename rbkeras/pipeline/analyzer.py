"""One photo, from pixels to its result."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rbkeras.clinical.exam import grade_alone
from rbkeras.core.errors import RbkerasError, UnreadablePhoto
from rbkeras.core.geometry import Array
from rbkeras.core.photo import refused
from rbkeras.core.settings import Settings
from rbkeras.core.source import Source
from rbkeras.io.identity import find_exams
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import as_rgb
from rbkeras.io.records import photo_record
from rbkeras.io.schema import PhotoResult
from rbkeras.io.sources import find_sources
from rbkeras.model.bundle import load_bundle
from rbkeras.model.reader import Reader, Reading
from rbkeras.model.runner import LocalRunner, Runner
from rbkeras.model.tree import read_tree


@dataclass(frozen=True)
class Analysis:
    """A photo's result, with what it was made from."""

    result: PhotoResult
    reading: Reading = field(repr=False)

    @property
    def masks(self) -> dict[str, Array]:
        """0/255 masks of the photo's own size. A refused photo has none."""
        view, masks = self.reading.view, self.reading.masks
        return {label: view.placement.mask_to_photo(masks[label]) for label in masks if view and label != "soft"}


class Analyzer:
    """Loads the models once and reads any number of photos. Threads may share one."""

    def __init__(
        self, models: str | Path | None = None, settings: Settings = Settings(), server: str | None = None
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

            runner = ServingRunner(server, self.bundle)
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
        return Analysis(photo_record(graded), reading)
