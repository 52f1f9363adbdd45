"""Each child over all dated exams: a page each, and tumors.csv."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.core.settings import Progress, Settings
from rbkeras.io.layout import HISTORY, MANIFEST, MARKER
from rbkeras.io.schema import Results
from rbkeras.io.sources import is_manifest
from rbkeras.io.windows import real_path
from rbkeras.pipeline.batch import Paths, as_paths
from rbkeras.pipeline.predict import predict
from rbkeras.pipeline.settled import settled_study
from rbkeras.report.child import Child, child_page, children_of
from rbkeras.report.page import render
from rbkeras.report.tables import write_tumors
from rbkeras.study.aliases import Aliases, key_file
from rbkeras.study.folder import file_stem, open_output
from rbkeras.study.treatments import Treatment, read_treatments

_ADVICE = "Give a manifest with patient, side and exam, or the folder above paths such as ali/2026-01-25/OD."


@dataclass(frozen=True)
class Timeline:
    results: Results
    children: Sequence[Child]
    notes: tuple[str, ...]


def timeline(
    photos: Paths,
    out: str | Path,
    *,
    models: str | Path | None = None,
    settings: Settings = Settings(),
    anonymize: bool = False,
    progress: Progress | None = None,
) -> Timeline:
    """`photos` are as for `predict`, whose output is written too. Or they are a study, which is taken as it stands."""
    paths, out = as_paths(photos), Path(out)
    study = paths[0] if len(paths) == 1 and (paths[0] / MARKER).is_dir() and _holds_results(paths[0]) else None
    folders = [study] if study else [*(path.parent if is_manifest(path) else path for path in paths), out]
    treatments = list(dict.fromkeys(t for folder in folders if folder.is_dir() for t in read_treatments(folder)))
    if study and not (anonymize or models or settings != Settings()):
        home, results = study, _as_it_stands(study)
    else:
        if study and not (study / MANIFEST).is_file():
            raise RbkerasError(f"These options need the photos, and {study} does not list them. Name the photos.")
        given, corrections = [study / MANIFEST] if study else paths, study if study and _is_edited(study) else None
        results = predict(
            given,
            out,
            models=models,
            settings=settings,
            corrections=corrections,
            anonymize=anonymize,
            progress=progress,
        )
        home = out
    children = children_of(results.eyes)
    if not children:
        raise RbkerasError(f"No photo has both a child and a date, so there is nothing to follow. {_ADVICE}")
    if anonymize:
        treatments = _anonymous(treatments, Aliases(key_file(out)))
    left_out = len(results.eyes) - sum(len(own) for child in children for own in child.eyes)
    note = f"{left_out} eyes lack a child or a date, or share both with another, and are left out. {_ADVICE}"
    found = Timeline(results, children, (note, *results.model_warnings) if left_out else results.model_warnings)
    _write(found, home, out, treatments, progress or (lambda *_: None))
    return found


def _holds_results(folder: Path) -> bool:
    return (folder / "results.json").is_file() or (folder / MANIFEST).is_file()


def _is_edited(study: Path) -> bool:
    return (study / HISTORY).is_file()


def _as_it_stands(folder: Path) -> Results:
    study = settled_study(folder)
    if not study.is_writable:
        raise RbkerasError(f"{folder} holds drafts, or results of release 0.2.0. Name the photos instead.")
    return study.results.whole


def _anonymous(treatments: Sequence[Treatment], aliases: Aliases) -> list[Treatment]:
    """A remark may name the child, so it is left out."""
    named = [(aliases.known("patient", treatment.patient.casefold()), treatment) for treatment in treatments]
    return [replace(t, patient=alias, date=aliases.shifted(alias, t.date), remark="") for alias, t in named if alias]


def _write(found: Timeline, home: Path, out: Path, treatments: Sequence[Treatment], tell: Progress) -> None:
    photos, is_home = {photo.path: photo for photo in found.results.photos}, real_path(home) == real_path(out)
    with open_output(out, [], "results.json" if is_home else "") as folder:
        folder.delete(name for name in folder.names() if name.startswith("children/"))
        pages: list[str] = []
        for child in found.children:
            own = [treatment for treatment in treatments if treatment.patient.casefold() == child.name.casefold()]
            page = child_page(child, photos, home, own, found.results.drawn)
            pages.append(
                folder.write(f"children/{file_stem(child.name.replace('/', ' '))}-{len(pages) + 1}.html", page)
            )
            tell("Drawing each child's page", len(pages), len(found.children))
        write_tumors(found.results, folder)
        folder.write("timeline.html", render("timeline.html", timeline=found, pages=pages))
