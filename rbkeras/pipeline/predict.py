"""The main job: from photos to measured tumors, a group for each eye, and the report."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rbkeras import __version__
from rbkeras.core.geometry import VIEW_SIZE, Array, resized
from rbkeras.core.labels import Labels
from rbkeras.core.results import EyeResult, PhotoResult, Results
from rbkeras.core.settings import Settings
from rbkeras.core.source import Source
from rbkeras.grading.features import FEATURES
from rbkeras.grading.pooling import Eye
from rbkeras.io.files import file_digest, relative_path, short_digest
from rbkeras.io.output import file_stem
from rbkeras.io.photos import read_mask, read_photo, write_image
from rbkeras.io.results import write_results, write_tables
from rbkeras.pipeline.analyzer import Analyzer
from rbkeras.pipeline.batch import Batch, Paths, Progress, cores, open_batch
from rbkeras.pipeline.eyes import assemble_eye
from rbkeras.report.overlay import draw_overlay
from rbkeras.report.page import write_report

if TYPE_CHECKING:
    from rbkeras.io.labelme import Document


def predict(
    photos: Paths,
    out: str | Path,
    *,
    models: str | Path | None = None,
    settings: Settings = Settings(),
    corrections: str | Path | None = None,
    server: str | None = None,
    anonymize: bool | Path = False,
    progress: Progress | None = None,
    drawn: bool = False,
) -> Results:
    """Analyse files, folders or a manifest, and write results, masks, overlays and report.html to `out`.

    `anonymize` may be the path for the key, which otherwise goes beside `out`.
    """
    out, analyzer = Path(out), Analyzer(models, settings, server)
    workers = 2 * cores() + 2 if server else 0  # they mostly wait
    with open_batch(
        photos, out, progress, anonymize=anonymize, eye_per_folder=settings.eye_per_folder, workers=workers
    ) as batch:
        documents: Mapping[Source, Document] = {}
        notes: list[str] = []
        if corrections:
            from rbkeras.io.corrections import read_corrections  # brings in pydantic, which a plain run does without

            documents, notes = read_corrections(Path(corrections), batch.sources)
        job = _Job(batch, analyzer, documents, drawn)
        eyes, graded = job.run()
        listed = [
            replace(graded[s.name], file=None if anonymize else relative_path(s.file, out)) for s in batch.sources
        ]
        results = Results(
            photos=tuple(listed),
            eyes=tuple(eyes),
            version=__version__,
            models=analyzer.bundle.id,
            settings=asdict(settings),
            drawn=drawn,
            seen_in_training=analyzer.bundle.seen_in_training(listed),
            notes=tuple(notes),
        )
        batch.drop_stale()
        write_tables(results, out, list(FEATURES))
        write_report(results, out)
        write_results(results, out)
    return results


class _Job:
    def __init__(self, batch: Batch, analyzer: Analyzer, corrections: "Mapping[Source, Document]", drawn: bool) -> None:
        self._batch, self._analyzer, self._corrections, self._drawn = batch, analyzer, corrections, drawn
        self._examined: dict[Source, PhotoResult] = {}

    def run(self) -> tuple[list[EyeResult], dict[str, PhotoResult]]:
        batch = self._batch
        self._examined = examined = dict(
            zip(batch.sources, batch.map("Reading photos", self._examine, batch.sources), strict=True)
        )
        sick = [eye for eye in batch.eyes if any((found := examined[s].findings) and found.tumors for s in eye.sources)]
        unsearched = [s for eye in sick for s in eye.sources if (found := examined[s].findings) and found.seeds is None]
        examined.update(zip(unsearched, batch.map("Searching for seeds", self._search_seeds, unsearched), strict=True))
        assembled = batch.map("Grouping eyes", self._assemble, batch.eyes)
        return [eye for eye, _ in assembled], {photo.path: photo for _, photos in assembled for photo in photos}

    def _recipe(self, source: Source) -> tuple[str, str | None]:
        document = self._corrections.get(source)
        return self._analyzer.bundle.id, file_digest(document.file) if document else None

    def _labels(self, source: Source, rgb: Array) -> Labels | None:
        if source not in self._corrections:
            return None
        from rbkeras.io.examples import labels_for

        return labels_for(self._corrections[source], rgb)

    def _examine(self, source: Source) -> PhotoResult:
        batch = self._batch

        def work(rgb: Array) -> PhotoResult:
            seen = self._analyzer.examine(source.name, rgb, self._labels(source, rgb))
            if seen.view is None:
                return seen.result
            pictures = {"view": batch.write_view(source, seen.view)}
            if seen.marks is None:
                return replace(seen.result, pictures=pictures)
            masks = {label: batch.write_mask(source, label, mask) for label, mask in seen.masks.items()}
            if seen.marks.soft is not None:
                pictures["soft"] = f"views/{file_stem(source.name)}.soft.png"
                write_image(
                    batch.folder.path / pictures["soft"],
                    resized(seen.marks.soft, (VIEW_SIZE[0] // 8, VIEW_SIZE[1] // 8)),
                )
            return replace(seen.result, masks=masks, pictures=pictures)

        return batch.once(source, ("predict", self._recipe(source)), work)

    def _search_seeds(self, source: Source) -> PhotoResult:
        """A photo without a tumor is searched too when its eye has one."""

        def work(rgb: Array) -> PhotoResult:
            return self._analyzer.examine(source.name, rgb, self._labels(source, rgb), eye_has_tumor=True).result

        again = self._batch.once(source, ("seeds", self._recipe(source)), work)
        return replace(self._examined[source], findings=again.findings) if again.findings else again

    def _assemble(self, eye: Eye) -> tuple[EyeResult, list[PhotoResult]]:
        result, photos = assemble_eye(eye, self._examined, self._analyzer, self._batch.folder)
        return result, [self._with_overlay(photo) if photo.findings else photo for photo in photos]

    def _with_overlay(self, photo: PhotoResult) -> PhotoResult:
        folder, name = self._batch.folder, f"overlays/{file_stem(photo.path)}.jpg"
        key = short_digest(__version__, "overlay", photo, self._drawn)
        if folder.recall(key) is None:
            vessels = (
                read_mask(folder.path / photo.masks["vessels"]) if photo.tumors and "vessels" in photo.masks else None
            )
            write_image(
                folder.path / name,
                draw_overlay(photo, read_photo(folder.path / photo.pictures["view"]), vessels, self._drawn),
            )
            folder.remember(key, name, [name])
        return replace(photo, pictures=photo.pictures | {"overlay": name})
