"""The notes of a study's visits: what each rests on, and writing them unsigned."""

from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.core.settings import Progress
from rbkeras.io.files import short_digest
from rbkeras.io.results import load_results, results_file
from rbkeras.io.visits import Visit
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.pipeline.settled import settled_study
from rbkeras.report.note import Note, note_pdf
from rbkeras.study.folder import open_output
from rbkeras.study.signed import Signature, note_stem, signatures_of
from rbkeras.study.treatments import Treatment


def write_notes(results: str | Path, out: str | Path, progress: Progress | None = None) -> list[Path]:
    """One unsigned PDF for each child and exam, with every correction that the results' folder holds."""
    out, tell = Path(out), progress or (lambda *_: None)
    if (command := load_results(results).command) != "predict":
        raise RbkerasError(f"{results} is the output of {command}. Name a study, or the output of predict.")
    study = settled_study(results_file(Path(results)).parent, tell)
    visits = list(study.results.visits.values())
    written: dict[str, Path] = {}
    with open_output(out, [], "") as notes:
        for visit in visits:
            stem = note_stem(visit)
            if stem.casefold() in written:
                stem += f" ({len(written) + 1})"
            written[stem.casefold()] = out / notes.write(f"{stem}.pdf", note_pdf(note_of(study, visit)))
            tell("Writing notes", len(written), len(visits))
        notes.drop_stale()
    return list(written.values())


def note_of(study: OpenStudy, visit: Visit) -> Note:
    photos = {name: study.results.photos[name] for name in visit.photos}
    heading = study.results.heading
    return Note(
        study.folder, visit, photos, _treatments(study, visit), heading.drawn, heading.models, heading.model_warnings
    )


def content_digest(study: OpenStudy, visit: Visit) -> str:
    """Of all that a person put in, and of the verdicts. Analysing the same photos again leaves it as it is."""
    photos = [study.results.photos[name] for name in visit.photos]
    return short_digest(
        [
            (e.patient, e.exam, e.side, e.group, e.finding, e.given_group, e.given_reason, e.response)
            for e in visit.eyes
        ],
        [sorted((name, float(value)) for name, value in eye.given.items()) for eye in visit.eyes],
        sorted((photo.pixels or "", photo.correction_digest or "", photo.models or "") for photo in photos),
        [
            (float(mark.x), mark.thickness_mm, mark.regression_type, mark.name)
            for photo in photos
            for mark in photo.marks
        ],
        [treatment.text for treatment in _treatments(study, visit)],
    )


def pixels_of(study: OpenStudy, visit: Visit) -> list[str]:
    return [study.results.photos[name].pixels or name for name in visit.photos]


def signed_notes(study: OpenStudy, visit: Visit) -> list[Signature]:
    return signatures_of(visit, pixels_of(study, visit), study.files.signatures.value)


def _treatments(study: OpenStudy, visit: Visit) -> list[Treatment]:
    """Those up to the visit's day."""
    day = visit.eyes[0].day
    return [treatment for treatment in study.files.treatments_of(visit.child) if not day or treatment.date <= day]
