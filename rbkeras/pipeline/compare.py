"""Two visits of one child: the tracker's case of two exams, for each eye on its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rbkeras import __version__
from rbkeras.core.course import OtherChange, TumorChange
from rbkeras.core.errors import RbkerasError
from rbkeras.core.patient import Exam
from rbkeras.core.settings import Progress, Settings
from rbkeras.core.source import Side
from rbkeras.imaging.alignment import Picture
from rbkeras.io.files import json_bytes
from rbkeras.io.identity import find_exams
from rbkeras.io.records import photo_record
from rbkeras.io.results import load_results, results_file
from rbkeras.io.schema import EyeResult, Results
from rbkeras.io.sources import find_sources
from rbkeras.io.windows import real_path
from rbkeras.model.bundle import load_bundle
from rbkeras.pipeline.predict import predict
from rbkeras.pipeline.settled import settled_study
from rbkeras.pipeline.two_visits import TwoVisits
from rbkeras.report.change import change_pictures
from rbkeras.report.page import render
from rbkeras.report.wording import eye_title
from rbkeras.study.aliases import key_file
from rbkeras.study.folder import OutputFolder, open_output
from rbkeras.study.pictures import read_view

FORMAT = 1
MAX_PHOTOS = 40  # a visit; every photo may have to be tried against every other
_ADVICE = "Give one child's photos of one exam, or use timeline."


@dataclass(frozen=True)
class Pair:
    before: str
    after: str
    pictures: dict[str, str]
    side: Side | None = None


@dataclass(frozen=True)
class EyeChange:
    side: Side | None
    aligned: bool
    worsened: bool
    text: str
    others: tuple[OtherChange, ...] = ()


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
    eyes: tuple[EyeChange, ...] = ()  # those that do not align come first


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
    _check_one_child(given, stored)
    inputs = [results_file(path) if stored[name] else path for name, path in given.items()]
    with open_output(out, inputs, "compare.json") as folder:
        homes = [results_file(path).parent if stored[name] else out / name for name, path in given.items()]
        folder.begin()
        for name in given:
            if real_path(out / name) not in [real_path(home) for home in homes]:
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
        eyes = TwoVisits(visits, homes, folder).followed(repeatability)
        comparison = _compared(visits, homes, eyes, repeatability, folder)
        folder.drop_stale()
        records = [[photo_record(p) for pair in eyes if (exam := pair[n]) for p in exam.photos] for n in (0, 1)]
        shown = zip(("Before", "After"), homes, visits, records, strict=True)
        folder.write("report.html", render("compare.html", comparison=comparison, visits=list(shown), folder=out))
        folder.write("compare.json", json_bytes(comparison))
    return comparison


def _stored(path: Path, anonymize: bool) -> Results | None:
    """A visit's earlier results, with every correction that was made since. None for photos."""
    if path.suffix.lower() != ".json" and not (path / "results.json").is_file():
        return None
    results, file = load_results(path), results_file(path)
    if results.command != "predict":
        raise RbkerasError(f"{path} is the output of {results.command}. Give photos, or the output of predict.")
    if anonymize and any(photo.file for photo in results.photos):
        raise RbkerasError(f"{path} was made without --anonymize. Give its photos instead.")
    return settled_study(file.parent).results.whole if file.name == "results.json" else results


def _check_one_child(given: dict[str, Path], stored: dict[str, Results | None]) -> None:
    """Before any work is done."""
    patients = []
    for name, path in given.items():
        results = stored[name]
        sources = [] if results else find_sources([path])
        if (count := len(results.photos if results else sources)) > MAX_PHOTOS:
            raise RbkerasError(f"{path} holds {count} photos, over the limit of {MAX_PHOTOS} a visit. {_ADVICE}")
        eyes: Sequence[Exam | EyeResult] = results.eyes if results else find_exams(sources)
        labels = (eye.day or (eye.label if isinstance(eye, Exam) else eye.exam) for eye in eyes)
        for what, names in (("children", (eye.child for eye in eyes)), ("exams", labels)):
            if len(listed := sorted({name.casefold(): name for name in names if name}.values())) > 1:
                raise RbkerasError(f"{path} holds {len(listed)} {what}: {', '.join(listed[:4])}. {_ADVICE}")
        is_anonymous = results and not any(photo.file for photo in results.photos)
        named = {eye.patient.casefold() for eye in eyes if eye.patient and not is_anonymous}
        patients.append((named, {source.tags.patient for source in sources} - {None}))
    if any(first and second and first != second for first, second in zip(*patients, strict=True)):
        raise RbkerasError("The two visits name different patients, in their manifests or their DICOM tags.")


def _compared(
    visits: Sequence[Results],
    homes: Sequence[Path],
    eyes: Sequence[tuple[Exam | None, Exam | None]],
    repeatability: float,
    folder: OutputFolder,
) -> Comparison:
    both = [(before, after, after.since) for before, after in eyes if before and after and after.since]
    both.sort(key=lambda each: (each[2].aligned, not each[2].worsened))
    changes = tuple(EyeChange(after.side, s.aligned, s.worsened, s.text, s.others) for _, after, s in both)
    comparison = Comparison(False, None, repeatability, all(visit.all_read for visit in visits), eyes=changes)
    comparison = replace(comparison, notes=_notes(visits, eyes))
    if not both:
        sides = [" and ".join(str(pair[n].side) for pair in eyes if pair[n]) for n in (0, 1)]  # type: ignore[union-attr]
        return replace(comparison, reason=f"The visits show different sides: the {sides[0]} eye, then the {sides[1]}.")
    reason = " ".join(f"{eye_title(eye.side)}: {eye.text}" for eye in changes if not eye.aligned) or None
    if not any(eye.aligned for eye in changes):
        return replace(comparison, reason=reason)
    pairs: list[Pair] = []
    for before, after, since in (each for each in both if each[2].photos):
        photos = [
            next(p for p in exam.photos if p.name == n)
            for exam, n in zip((before, after), since.photos or (), strict=True)
        ]
        earlier, later = (Picture(photo, read_view(home, photo).rgb) for photo, home in zip(photos, homes, strict=True))
        drawn = change_pictures(earlier, later, since.by_hand)
        names = {kind: folder.write_image(f"overlays/{len(pairs) + 1}-{kind}.jpg", drawn[kind]) for kind in drawn}
        pairs.append(Pair(photos[0].name, photos[1].name, names, after.side))
    tumors = tuple(tumor for _, _, since in both for tumor in since.tumors)
    return replace(comparison, aligned=reason is None, reason=reason, tumors=tumors, pairs=tuple(pairs))


def _notes(visits: Sequence[Results], eyes: Sequence[tuple[Exam | None, Exam | None]]) -> tuple[str, ...]:
    days = [next((eye.day for eye in visit.eyes if eye.day), None) for visit in visits]
    models = {visit.models for visit in visits}
    notes = {
        f"The dates run backwards: the earlier visit is of {days[0]}, and the later of {days[1]}. If they were given "
        "in the wrong order, every change is reversed.": bool(days[0] and days[1] and days[0] > days[1]),
        "Some photos were refused, and could hide a change.": any(p.status != "ok" for v in visits for p in v.photos),
        "A later photo is suspicious; see its findings.": any(p.finding == "suspicious" for p in visits[1].photos),
        "The visits were analysed by different models, which may outline differently.": len(models) > 1,
    }
    notes |= {warning: True for visit in visits for warning in visit.model_warnings}
    for before, after in eyes:
        if exam := (None if before and after else before or after):
            notes[f"{eye_title(exam.side)}: only the {'earlier' if before else 'later'} visit has photos of it."] = True
        elif before and after and after.since and after.since.aligned:
            groups = [{photo.bearing.group for photo in own.gradable if photo.bearing} for own in (before, after)]
            photos = (*before.gradable, *after.gradable)
            apart = [p.name for p in photos if p.bearing and p.bearing.group not in groups[0] & groups[1]]
            notes[f"These photos align with nothing in the other visit: {', '.join(apart)}."] = bool(apart)
    return tuple(note for note, applies in notes.items() if applies)
