"""Tumor masks alone."""

from dataclasses import replace
from pathlib import Path

from rbkeras.core.geometry import Array
from rbkeras.core.photo import Photo, seen_in_training
from rbkeras.core.settings import Progress
from rbkeras.core.source import Source
from rbkeras.io.records import photo_record
from rbkeras.io.schema import Results
from rbkeras.pipeline.analyzer import Analyzer
from rbkeras.pipeline.batch import Paths, open_batch
from rbkeras.study.pictures import write_mask


def segment(
    photos: Paths,
    out: str | Path,
    *,
    soft: bool = False,
    models: str | Path | None = None,
    server: str | None = None,
    anonymize: bool = False,
    progress: Progress | None = None,
) -> Results:
    """Write each photo's tumor mask to `out`, or with `soft` its probability of tumor from 0 to 255."""
    out, analyzer = Path(out), Analyzer(models, server=server, progress=progress)
    with open_batch(photos, out, progress, anonymize=anonymize) as batch:

        def one(source: Source) -> Photo:
            def work(rgb: Array) -> Photo:
                reading = analyzer.reader.segment(source, rgb)
                if reading.view is None or not reading.masks:
                    return reading.photo
                placement, label = reading.view.placement, "soft" if soft else "tumor"
                mask = (placement.image_to_photo if soft else placement.mask_to_photo)(reading.masks[label])
                return replace(reading.photo, masks={"tumor": write_mask(batch.folder, source.name, label, mask)})

            return batch.once(source, ("segment", analyzer.bundle.id, soft), work)

        listed = batch.read_all("Outlining tumors", one)
        results = Results(
            photos=tuple(map(photo_record, listed)),
            command="segment",
            models=analyzer.bundle.id,
            settings={"soft": soft},
            seen_in_training=seen_in_training(listed),
            model_warnings=analyzer.bundle.warnings,
        )
        results = batch.completed(results)
        batch.finish(results, drafts=list)
    return results
