"""Draft masks and LabelMe files from the Gaussian mixture."""

from pathlib import Path

from rbkeras import __version__
from rbkeras.core.errors import RbkerasError, UnreadablePhoto
from rbkeras.core.geometry import Array
from rbkeras.core.labels import Labels
from rbkeras.core.photo import Photo, refused
from rbkeras.core.source import Source
from rbkeras.imaging import drafts
from rbkeras.imaging.drafts import Method, draft_shapes
from rbkeras.io.labelme import Origin, write_draft
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import pixel_digest
from rbkeras.io.records import photo_record
from rbkeras.io.results import write_results
from rbkeras.io.schema import Results
from rbkeras.io.sources import find_sources
from rbkeras.model.screening import Screener
from rbkeras.pipeline.batch import Paths, Progress, as_paths, open_batch
from rbkeras.study.corrections import draft_file
from rbkeras.study.pictures import write_mask, write_view


def label(
    photos: Paths,
    out: str | Path,
    *,
    healthy: Paths | None = None,
    method: Method = "default",
    anonymize: bool = False,
    progress: Progress | None = None,
) -> Results:
    """Write a draft tumor mask and a LabelMe file for each photo. A file that a person has changed is kept."""
    if method not in ("default", "paper"):
        raise RbkerasError(f"The method is {method!r}; choose 'default' or 'paper'.")
    out, screen = Path(out), Screener()
    references = _references(healthy, method, screen) if healthy else []
    with open_batch(photos, out, progress, anonymize=anonymize) as batch:

        def one(source: Source) -> Photo:
            file = draft_file(out, source.name)

            def work(rgb: Array) -> Photo:
                screening = screen(rgb)
                if (view := screening.view) is None or screening.fault:
                    return refused(source, "ungradable", str(screening.fault))
                mask, shapes = draft_shapes(view, references, method)
                origin = Origin(
                    command="label",
                    name=source.name,
                    pixels=pixel_digest(rgb),
                    covers=["tumor"],
                    view=write_view(out, source.name, view),
                    placement=view.placement,
                    field_px=view.field.diameter_px / view.placement.zoom,
                    cells=dict(source.row.cells),
                )
                write_draft(
                    file, None if anonymize else source.file, Labels(view.placement.size, tuple(shapes)), origin
                )
                masks = {"tumor": write_mask(out, source.name, "tumor", mask)}
                return Photo(
                    source, masks=masks, pictures={"view": origin.view, "labels": file.relative_to(out).as_posix()}
                )

            return batch.once(
                source, ("label", method, [r.tolist() for r in references], source.file, source.row.cells), work
            )

        listed = batch.map("Drafting labels", one, batch.sources)
        results = Results(
            tuple(map(photo_record, listed)), command="label", version=__version__, settings={"method": method}
        )
        batch.drop_stale([draft_file(out, photo.name) for photo in listed if photo.status == "ok"])
        write_results(results, out)
    return results


def _references(healthy: Paths, method: Method, screen: Screener) -> list[Array]:
    """The histograms of three usable photos, from across the folder."""
    sources = find_sources(as_paths(healthy))
    step = max(1, len(sources) // drafts.REFERENCES)
    found: list[Array] = []
    for source in (source for offset in range(step) for source in sources[offset::step]):
        try:
            rgb = read_photo(source.file, source.frame)
        except UnreadablePhoto:
            continue
        screening = screen(rgb)
        if screening.view and not screening.fault:
            found.append(drafts.reference_histogram(screening.view, method))
        if len(found) == drafts.REFERENCES:
            break
    if not found:
        raise RbkerasError(f"{healthy} holds no gradable photo to serve as a healthy reference.")
    return found
