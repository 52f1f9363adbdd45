"""Draft masks and LabelMe files from the Gaussian mixture."""

from pathlib import Path
from typing import Literal

import numpy as np

from rbkeras import __version__
from rbkeras.core.errors import RbkerasError, UnreadablePhoto
from rbkeras.core.geometry import Array, View
from rbkeras.core.labels import Labels, Shape
from rbkeras.core.results import PhotoResult, Results
from rbkeras.core.source import Source
from rbkeras.io import photos as pictures
from rbkeras.io.corrections import draft_file
from rbkeras.io.labelme import Origin, write_draft
from rbkeras.io.results import write_results
from rbkeras.io.sources import find_sources
from rbkeras.pipeline.batch import Paths, Progress, as_paths, open_batch, sentence
from rbkeras.vision import drafts
from rbkeras.vision.caption import without_captions
from rbkeras.vision.mixture import histogram
from rbkeras.vision.quality import NO_FIELD, find_fault, stands_out
from rbkeras.vision.regions import blobs, regions_of
from rbkeras.vision.view import make_view

Method = Literal["default", "paper"]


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
    out, references = Path(out), _references(healthy, method) if healthy else []
    with open_batch(photos, out, progress, anonymize=anonymize) as batch:

        def one(source: Source) -> PhotoResult:
            file = draft_file(out, source.name)

            def work(rgb: Array) -> PhotoResult:
                view = make_view(rgb)
                fault = view and find_fault(view)
                if view is None or (fault and fault.fatal):
                    return PhotoResult(source.name, "ungradable", sentence(fault.reason if fault else NO_FIELD))
                mask, shapes = _draft(rgb, view, references, method)
                if fault and not stands_out(view.placement.mask_to_view(mask), view):
                    return PhotoResult(source.name, "ungradable", sentence(fault.reason))
                origin = Origin(
                    command="label",
                    name=source.name,
                    pixels=pictures.pixel_digest(rgb),
                    covers=["tumor"],
                    view=batch.write_view(source, view),
                    placement=view.placement,
                    field_px=view.field.diameter_px / view.placement.zoom,
                    cells=dict(source.row.cells),
                )
                write_draft(
                    file, None if anonymize else source.file, Labels(view.placement.size, tuple(shapes)), origin
                )
                masks = {"tumor": batch.write_mask(source, "tumor", mask)}
                return PhotoResult(
                    source.name,
                    "ok",
                    masks=masks,
                    pictures={"view": origin.view, "labels": file.relative_to(out).as_posix()},
                )

            return batch.once(
                source, ("label", method, [r.tolist() for r in references], source.file, source.row.cells), work
            )

        listed = batch.map("Drafting labels", one, batch.sources)
        results = Results(tuple(listed), command="label", version=__version__, settings={"method": method})
        batch.drop_stale([draft_file(out, photo.path) for photo in listed if photo.status == "ok"])
        write_results(results, out)
    return results


def _draft(rgb: Array, view: View, references: list[Array], method: Method) -> tuple[Array, list[Shape]]:
    if method == "default":
        mask = drafts.draft(view, references)
        return view.placement.mask_to_photo(mask), [Shape("tumor", "polygon", r.points) for r in regions_of(mask, view)]
    # The paper's regions have holes, which a polygon cannot hold.
    mask = drafts.paper_draft(without_captions(rgb, view.placement.circle_to_photo(view.field)), references)
    corners = [(blob, np.reshape(blob.box("", 0).corners - (0, 0, 1, 1), (2, 2))) for blob in blobs(mask)]
    return mask, [Shape("tumor", "mask", points, blob.pixels) for blob, points in corners]


def _references(healthy: Paths, method: Method) -> list[Array]:
    """The histograms of three usable photos, from across the folder."""
    sources = find_sources(as_paths(healthy))
    step = max(1, len(sources) // drafts.REFERENCES)
    found: list[Array] = []
    for source in (source for offset in range(step) for source in sources[offset::step]):
        try:
            rgb = pictures.read_photo(source.file, source.frame)
        except UnreadablePhoto:
            continue
        view = make_view(rgb)
        if view and not find_fault(view):
            found.append(histogram(drafts.paper_grey(rgb)) if method == "paper" else drafts.field_histogram(view))
        if len(found) == drafts.REFERENCES:
            break
    if not found:
        raise RbkerasError(f"{healthy} holds no gradable photo to serve as a healthy reference.")
    return found
