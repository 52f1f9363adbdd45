"""Two visits of one child: align them, match the tumors, and say what changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rbkeras import __version__
from rbkeras.clinical.change import TumorChange, Visits
from rbkeras.core.errors import RbkerasError
from rbkeras.core.settings import Settings
from rbkeras.core.source import Side
from rbkeras.imaging.mosaic import Mosaic, build_mosaics
from rbkeras.imaging.sphere import Warp
from rbkeras.io.files import json_bytes
from rbkeras.io.restored import restored_photo
from rbkeras.io.results import load_results, results_file, to_plain
from rbkeras.io.schema import Results
from rbkeras.io.sources import find_sources
from rbkeras.model.bundle import load_bundle
from rbkeras.pipeline.batch import Progress
from rbkeras.pipeline.predict import predict
from rbkeras.report.change import change_pictures
from rbkeras.report.page import render
from rbkeras.study.aliases import key_file
from rbkeras.study.folder import OutputFolder, open_output
from rbkeras.study.links import Links

FORMAT = 1
MAX_PHOTOS = 40  # a visit; every photo may have to be tried against every other
_URGENT_FIRST = ("new", "grown", "cannot tell", "not in view", "stable", "shrunk", "gone")


@dataclass(frozen=True)
class Pair:
    before: str
    after: str
    pictures: dict[str, str]


@dataclass(frozen=True)
class Comparison:
    aligned: bool
    reason: str | None
    repeatability: float
    all_read: bool
    tumors: tuple[TumorChange, ...] = ()
    pairs: tuple[Pair, ...] = ()
    notes: tuple[str, ...] = ()
    format: int = FORMAT
    version: str = __version__


def compare(
    before: str | Path,
    after: str | Path,
    out: str | Path,
    *,
    models: str | Path | None = None,
    settings: Settings = Settings(),
    anonymize: bool = False,
    progress: Progress | None = None,
) -> Comparison:
    """Each visit is photos or the output of predict. Writes compare.json and report.html, aligned or not."""
    out, given = Path(out), {"before": Path(before), "after": Path(after)}
    repeatability = load_bundle(Path(models) if models else None).thresholds.repeatability
    stored = {name: _stored(path, anonymize) for name, path in given.items()}
    inputs = [results_file(path) if stored[name] else path for name, path in given.items()]
    with open_output(out, inputs, "compare.json") as folder:
        homes = [results_file(path).parent if stored[name] else out / name for name, path in given.items()]
        folder.begin()
        for name in given:
            if (out / name).resolve() not in [home.resolve() for home in homes]:
                folder.discard(name)
        visits = [
            stored[name]
            or predict(
                path,
                out / name,
                models=models,
                settings=settings,
                anonymize=anonymize and key_file(out, name),
                progress=progress,
            )
            for name, path in given.items()
        ]
        comparison = _compare(visits, homes, repeatability, folder)
        folder.drop_stale()
        shown = zip(("Before", "After"), homes, visits, strict=True)
        folder.write("report.html", render("compare.html", comparison=comparison, visits=list(shown), folder=out))
        folder.write("compare.json", json_bytes(to_plain(comparison)))
    return comparison


def _stored(path: Path, anonymize: bool) -> Results | None:
    """A visit's earlier results; None for photos."""
    is_results = path.suffix.lower() == ".json" or (path / "results.json").is_file()
    results = load_results(path) if is_results else None
    if results and results.command != "predict":
        raise RbkerasError(f"{path} is the output of {results.command}. Give photos, or the output of predict.")
    if results and anonymize and any(photo.file for photo in results.photos):
        raise RbkerasError(f"{path} was made without --anonymize. Give its photos instead.")
    count = len(results.photos if results else find_sources([path]))
    if count > MAX_PHOTOS:
        raise RbkerasError(
            f"{path} holds {count} photos, over the limit of {MAX_PHOTOS} a visit. Give one child's photos of one exam."
        )
    return results


def _compare(
    results: Sequence[Results], homes: Sequence[Path], repeatability: float, folder: OutputFolder
) -> Comparison:
    failed = Comparison(False, None, repeatability, all(visit.all_read for visit in results))
    usable = [[restored_photo(photo) for photo in visit.photos if photo.findings] for visit in results]
    if not all(usable):
        return replace(failed, reason=f"The {'later' if usable[0] else 'earlier'} visit has no gradable photo.")
    side_of = [{path: eye.side for eye in visit.eyes for path in eye.photos} for visit in results]
    sides: list[Side | None] = [side_of[visit][photo.name] for visit in (0, 1) for photo in usable[visit]]
    photos, first_after = [*usable[0], *usable[1]], len(usable[0])
    earlier, later = set(sides[:first_after]), set(sides[first_after:])
    if None not in earlier | later and not earlier & later:
        return replace(
            failed, reason=f"The visits show different sides: the {earlier.pop()} eye, then the {later.pop()}."
        )

    links = Links(photos, [homes[visit] for visit in (0, 1) for _ in usable[visit]], folder)

    def link(start: int, end: int) -> Warp | None:
        return None if {sides[start], sides[end]} == {"right", "left"} else links(start, end)

    visits = Visits(photos, links.view, first_after, repeatability)
    mosaics = build_mosaics(len(photos), link, tries=len(photos))
    shared = [mosaic for mosaic in mosaics if visits.spans_both(mosaic)]
    if not shared:
        reason = "The visits do not align: they show different eyes or parts of one, or too much has changed."
        return replace(failed, reason=reason)
    tumors = sorted(
        (t for mosaic in mosaics for t in visits.changes(mosaic)), key=lambda t: _URGENT_FIRST.index(t.change)
    )
    apart = [photos[photo].name for mosaic in mosaics if mosaic not in shared for photo in mosaic.to_root]
    notes = {
        f"These photos align with nothing in the other visit: {', '.join(apart)}.": bool(apart),
        "Some photos were refused, and could hide a change.": sum(len(visit.photos) for visit in results) > len(photos),
        "A later photo is suspicious, or shows seeds; see its findings.": any(
            p.finding == "suspicious" or p.seeds or p.of("seed_cloud") for p in usable[1]
        ),
        "The visits were analysed by different models, which may outline differently.": results[0].models
        != results[1].models,
    }
    pairs = [_pair(mosaic, visits, folder, number) for number, mosaic in enumerate(shared, 1)]
    return replace(
        failed,
        aligned=True,
        tumors=tuple(tumors),
        pairs=tuple(pairs),
        notes=tuple(n for n, applies in notes.items() if applies),
    )


def _pair(mosaic: Mosaic, visits: Visits, folder: OutputFolder, number: int) -> Pair:
    old, new = visits.best_pair(mosaic)
    drawn = change_pictures(
        [visits.view(old), visits.view(new)], visits.photos[old], visits.photos[new], mosaic.between(new, old)
    )
    names = {kind: folder.write_image(f"overlays/{number}-{kind}.jpg", picture) for kind, picture in drawn.items()}
    return Pair(visits.photos[old].name, visits.photos[new].name, names)
