"""Draft masks and LabelMe files from the Gaussian mixture."""

from pathlib import Path

from rbkeras.core.errors import RbkerasError, UnreadablePhoto
from rbkeras.core.geometry import Array
from rbkeras.core.labels import Labels
from rbkeras.core.photo import Photo, refused
from rbkeras.core.settings import FIELD_MM, Progress, Settings
from rbkeras.core.source import Source
from rbkeras.imaging import drafts
from rbkeras.imaging.drafts import Method, PatchJudge, draft_shapes
from rbkeras.io.files import read_json
from rbkeras.io.labelme import Origin
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import pixel_digest
from rbkeras.io.records import photo_record
from rbkeras.io.schema import Results
from rbkeras.io.sources import find_sources
from rbkeras.model.screening import Screener
from rbkeras.pipeline.batch import Paths, as_paths, open_batch
from rbkeras.study.drafts import draft_file, draft_for, save_draft
from rbkeras.study.pictures import write_mask, write_view

JUDGE_FILE = Path(drafts.__file__).with_name("patch_judge.json")


def label(
    photos: Paths,
    out: str | Path,
    *,
    healthy: Paths | None = None,
    method: Method = "default",
    field_mm: float = FIELD_MM,
    anonymize: bool = False,
    progress: Progress | None = None,
) -> Results:
    """Write a draft tumor mask and a LabelMe file for each photo. A file that a person has changed is kept."""
    if method not in ("default", "paper"):
        raise RbkerasError(f"The method is {method!r}; choose 'default' or 'paper'.")
    Settings(field_mm)  # refuses a width that is out of range
    out, screen, judge = Path(out), Screener(), patch_judge()
    references = _references(healthy, method, screen) if healthy else []
    with open_batch(photos, out, progress, anonymize=anonymize) as batch:

        def one(source: Source) -> Photo:
            file = draft_file(out, source.name)

            def work(rgb: Array) -> Photo:
                screening = screen(rgb, source.tags.stretch)
                if (view := screening.view) is None or screening.fault:
                    return refused(source, "ungradable", str(screening.fault))
                mask, shapes = draft_shapes(view, references, method, field_mm, judge)
                origin = Origin(
                    command="label",
                    name=source.name,
                    pixels=pixel_digest(rgb),
                    covers=["tumor"],
                    view=write_view(batch.folder, source.name, view),
                    placement=view.placement,
                    field_px=view.field.diameter_px / view.placement.zoom,
                    field_mm=field_mm,
                    cells=dict(source.row.cells),
                )
                labels = Labels(view.placement.size, tuple(shapes))
                save_draft(out, file, draft_for(file, None if anonymize else source.file, labels, origin), lambda: view)
                masks = {"tumor": write_mask(batch.folder, source.name, "tumor", mask)}
                return Photo(
                    source, masks=masks, pictures={"view": origin.view, "labels": file.relative_to(out).as_posix()}
                )

            return batch.once(
                source,
                ("label", method, field_mm, [r.tolist() for r in references], source.file, source.row.cells),
                work,
            )

        listed = batch.read_all("Drafting labels", one)
        results = batch.completed(
            Results(tuple(map(photo_record, listed)), command="label", settings={"method": method})
        )
        batch.finish(results, lambda: [draft_file(out, photo.name) for photo in listed if photo.status == "ok"])
    return results


def patch_judge() -> PatchJudge:
    return PatchJudge(**read_json(JUDGE_FILE))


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
