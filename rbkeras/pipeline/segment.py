"""Tumor masks alone."""

from dataclasses import replace
from pathlib import Path

from rbkeras import __version__
from rbkeras.core.geometry import Array
from rbkeras.core.results import PhotoResult, Results
from rbkeras.core.source import Source
from rbkeras.io.results import write_results
from rbkeras.pipeline.analyzer import Analyzer
from rbkeras.pipeline.batch import Paths, Progress, open_batch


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
    """Write each photo's tumor mask to `out`, or with `soft` its chance of tumor from 0 to 255."""
    out, analyzer = Path(out), Analyzer(models, server=server)
    with open_batch(photos, out, progress, anonymize=anonymize) as batch:

        def one(source: Source) -> PhotoResult:
            def work(rgb: Array) -> PhotoResult:
                seen = analyzer.examine(source.name, rgb, tumors_only=True)
                if seen.view is None or seen.marks is None or seen.marks.soft is None:
                    return seen.result
                mask = seen.view.placement.image_to_photo(seen.marks.soft) if soft else seen.masks["tumor"]
                return replace(
                    seen.result, masks={"tumor": batch.write_mask(source, "soft" if soft else "tumor", mask)}
                )

            return batch.once(source, ("segment", analyzer.bundle.id, soft), work)

        listed = batch.map("Outlining tumors", one, batch.sources)
        results = Results(
            photos=tuple(listed),
            command="segment",
            version=__version__,
            models=analyzer.bundle.id,
            settings={"soft": soft},
            seen_in_training=analyzer.bundle.seen_in_training(listed),
        )
        batch.drop_stale()
        write_results(results, out)
    return results
