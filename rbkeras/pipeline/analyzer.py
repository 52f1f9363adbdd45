"""One photo, from pixels to findings."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rbkeras.core.errors import RbkerasError, UnreadablePhoto
from rbkeras.core.findings import Marks
from rbkeras.core.geometry import Array, View
from rbkeras.core.labels import Labels
from rbkeras.core.results import PhotoResult
from rbkeras.core.settings import Settings
from rbkeras.core.source import Source
from rbkeras.grading.measure import measure
from rbkeras.grading.photo import grade_photo
from rbkeras.grading.pooling import pool_eyes
from rbkeras.grading.scale import choose_scale
from rbkeras.grading.tree import read_tree
from rbkeras.inference.bundle import load_bundle
from rbkeras.inference.finder import Finder
from rbkeras.inference.runner import LocalRunner, Runner
from rbkeras.io.photos import as_rgb, read_photo
from rbkeras.io.sources import find_sources
from rbkeras.pipeline.batch import sentence
from rbkeras.vision.labelled import with_labels
from rbkeras.vision.quality import NO_FIELD, find_fault, stands_out
from rbkeras.vision.regions import to_findings
from rbkeras.vision.view import make_view


@dataclass(frozen=True)
class Analysis:
    """A photo's result, with what it was made from. A refused photo has no marks."""

    result: PhotoResult
    view: View | None = field(default=None, repr=False)
    marks: Marks | None = field(default=None, repr=False)

    @property
    def masks(self) -> dict[str, Array]:
        """0/255 masks of the photo's own size."""
        if not (self.view and self.marks):
            return {}
        return {label: self.view.placement.mask_to_photo(mask) for label, mask in self.marks.masks.items()}


class Analyzer:
    """Loads the models once and reads any number of photos. Threads may share one."""

    def __init__(
        self, models: str | Path | None = None, settings: Settings = Settings(), server: str | None = None
    ) -> None:
        self.settings = settings
        self.bundle = load_bundle(Path(models) if models else None)
        runner: Runner = LocalRunner(self.bundle)
        if server:
            from rbkeras.inference.serving import ServingRunner  # a local run loads no HTTP client

            runner = ServingRunner(server, self.bundle)
        self._finder = Finder(self.bundle, runner)
        if settings.grader == "tree" and "tree" not in self.bundle.parts:
            raise RbkerasError(f"{self.bundle.folder} has no tree. Add one with `rbkeras train tree`.")
        self.tree = read_tree(self.bundle.folder / "tree.json") if settings.grader == "tree" else None

    def analyze(self, photo: str | os.PathLike[str] | Array) -> Analysis:
        """Outline, measure and group one photo, given as a path or an RGB array. Writes nothing."""
        if isinstance(photo, str | os.PathLike):
            source, *others = find_sources([Path(photo)])
            if others:
                raise RbkerasError(f"{photo} holds {len(others) + 1} photos. Use rbkeras.predict for more than one.")
            try:
                rgb = read_photo(source.file)
            except UnreadablePhoto as error:
                return Analysis(PhotoResult(source.name, "unreadable", sentence(str(error))))
        else:
            source, rgb = Source(Path("array"), "array"), as_rgb(np.asarray(photo))
        seen = self.examine(source.name, rgb)
        if seen.result.findings is None:
            return seen
        scale = choose_scale(seen.result.findings, source, self.settings)
        measured = measure(seen.result.findings, scale, pool_eyes([source])[0].side)
        return Analysis(grade_photo(seen.result, measured, self.tree), seen.view, seen.marks)

    def examine(
        self,
        name: str,
        rgb: Array,
        labels: Labels | None = None,
        *,
        eye_has_tumor: bool = False,
        tumors_only: bool = False,
    ) -> Analysis:
        """As far as findings in pixels. `labels` are a person's corrections."""

        def refused(reason: str, view: View | None = None) -> Analysis:
            return Analysis(PhotoResult(name, "ungradable", sentence(reason)), view)

        view = make_view(rgb)
        if view is None:
            return refused(NO_FIELD)
        fault = find_fault(view)
        if fault and fault.fatal and not labels:
            return refused(fault.reason)
        if labels and labels.verdict == "rejected":
            return refused("its outlines were rejected in review", view)
        marks = self._finder.outline(view) if tumors_only else self._finder.find(view)
        if labels:
            marks = with_labels(marks, labels, view)
        has_tumor = marks.masks["tumor"].any()
        if fault and not (
            has_tumor and (labels or stands_out(marks.masks["tumor"], view, marks.masks.get("seed_cloud")))
        ):
            return refused(fault.reason, None if fault.fatal else view)
        if tumors_only:
            return Analysis(PhotoResult(name, "ok"), view, marks)
        if marks.seeds is None and (has_tumor or eye_has_tumor or marks.masks["seed_cloud"].any()):
            marks = self._finder.with_seeds(marks, view, fixed_outlines=labels is not None)
        return Analysis(
            PhotoResult(name, "ok", corrected=labels is not None, findings=to_findings(marks, view)), view, marks
        )
