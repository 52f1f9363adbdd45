"""The main job: from photos to measured tumors, a group for each eye, and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from rbkeras.core.photo import Photo, seen_in_training
from rbkeras.core.settings import Progress, Settings
from rbkeras.core.source import Source
from rbkeras.core.threads import cores
from rbkeras.io.files import relative_path
from rbkeras.io.layout import LABELS_FOLDER
from rbkeras.io.records import eye_record, photo_record
from rbkeras.io.schema import Results
from rbkeras.pipeline.analyzer import Analyzer
from rbkeras.pipeline.batch import Batch, Paths, open_batch
from rbkeras.pipeline.exams import ExamSteps
from rbkeras.report.page import write_report
from rbkeras.report.tables import write_tables
from rbkeras.study.models import remember_models

if TYPE_CHECKING:
    from rbkeras.io.example import Example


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
    out, analyzer = Path(out), Analyzer(models, settings, server, progress)
    workers = 2 * cores() + 2 if server else 0  # they mostly wait
    with open_batch(
        photos, out, progress, anonymize=anonymize, eye_per_folder=settings.eye_per_folder, workers=workers
    ) as batch:
        notes: list[str] = []
        found = _corrections(batch, Path(corrections) if corrections else None, bool(anonymize), notes)
        studies = [*([Path(corrections)] if corrections else []), out]
        steps = ExamSteps(batch, analyzer, drawn)
        exams = steps.run(found, studies, bool(anonymize))
        by_source = {photo.source: photo for exam in exams for photo in exam.photos}
        graded = [by_source[source] for source in batch.sources]
        results = Results(
            photos=tuple(photo_record(p, None if anonymize else relative_path(p.source.file, out)) for p in graded),
            eyes=tuple(map(eye_record, exams)),
            models=analyzer.bundle.id,
            settings=asdict(settings),
            drawn=drawn,
            seen_in_training=seen_in_training(graded),
            notes=tuple(notes),
            model_warnings=analyzer.bundle.warnings,
        )
        results = batch.completed(results)
        remember_models(out, None if anonymize or not models else Path(models))
        write_tables(results, batch.folder)
        write_report(results, batch.folder, steps.recipes)
        batch.finish(results, lambda: _drafts(out, graded))
    return results


def _corrections(batch: Batch, given: Path | None, anonymize: bool, notes: list[str]) -> "Mapping[Source, Example]":
    out, found = batch.folder.path, {}
    if given or (out / LABELS_FOLDER).is_dir():
        # These bring in pydantic, which a plain run does without.
        from rbkeras.study.corrections import find_corrections
        from rbkeras.study.drafts import adopt_edits

        if (out / LABELS_FOLDER).is_dir() and not anonymize:
            notes += adopt_edits(out, (source.file for source in batch.sources))
        found = find_corrections(out, given, batch.sources, batch.pixel_digests, notes)
    if beside := sum(source not in found and source.file.with_suffix(".json").is_file() for source in batch.sources):
        notes.append(f"{beside} photos have a JSON file beside them that was not used. For labels, see --corrections.")
    return found


def _drafts(out: Path, photos: Sequence[Photo]) -> list[Path]:
    """Those of this run's photos stay, since a review page may have them open."""
    from rbkeras.study.drafts import draft_file

    usual = [draft_file(out, photo.name) for photo in photos]
    taken = (photo for photo, file in zip(photos, usual, strict=True) if file.exists())
    return [*usual, *(draft_file(out, photo.name, photo.pixels) for photo in taken)]
