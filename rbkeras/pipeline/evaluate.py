"""Results against the truth: measures, tables, plots and a page."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.evaluation import plots
from rbkeras.evaluation.statistics import Measure
from rbkeras.evaluation.tables import Table, grouping_measures, grouping_table, pooled
from rbkeras.evaluation.truth import Answers, Scored, eye_cases, score_example
from rbkeras.io.csv_file import csv_bytes
from rbkeras.io.examples import Example, find_examples
from rbkeras.io.files import json_bytes
from rbkeras.io.identity import find_patients
from rbkeras.io.layout import EVALUATION_FOLDER
from rbkeras.io.results import load_results, results_file
from rbkeras.model.screening import Screener
from rbkeras.pipeline.batch import Paths, as_paths, cores
from rbkeras.report.page import render
from rbkeras.study.folder import OutputFolder, open_output

FORMAT = 1
_WORST = 8


@dataclass(frozen=True)
class Evaluation:
    photos: int
    patients: int
    unseen: bool
    measures: dict[str, Measure]
    tables: dict[str, Table]  # by photo and by eye
    notes: list[str]
    plots: list[str]
    worst: dict[str, str]
    folder: Path


def evaluate(
    results: Paths, truth: str | Path, out: str | Path | None = None, *, include_seen: bool = False
) -> Evaluation:
    """Score one output folder, or several pooled. Photos of patients that the models trained on are left out."""
    files = [results_file(path) for path in as_paths(results)]
    answers = Answers([(load_results(path), results_file(path).parent) for path in as_paths(results)])
    notes: list[str] = []
    scored = _score(Path(truth), answers, notes)
    if boxed := sum(bool(s.observations["tumor_recall"]) and not s.observations["tumor_dice"] for s in scored):
        notes.append(
            f"In {boxed} photos the truth has only boxes around the tumors, so they enter no Dice and no size."
        )
    if (missing := len(answers.all) - len(scored)) > 0:
        notes.append(f"{missing} results have no truth and were left out.")

    trained = {
        (id(s.answer.run), s.case.patient) for s in scored if s.answer.photo.path in s.answer.run.seen_in_training
    }
    unseen = [s for s in scored if (id(s.answer.run), s.case.patient) not in trained]
    seen = len(scored) - len(unseen)
    if seen and include_seen:
        notes.append(
            f"NOT A MEASURE OF ACCURACY: {seen} of these photos are of patients that the models were trained on."
        )
    elif not unseen:
        raise RbkerasError(
            "The models were trained on these photos, so they cannot be scored as unseen. "
            "Predict on the test.csv of a bundle trained --from imagenet, or on other patients."
        )
    elif seen:
        notes.append(f"{seen} photos of patients that the models were trained on were left out.")
        scored = unseen
    if corrected := sum(s.answer.photo.corrected for s in scored):
        notes.append(f"{corrected} results were corrected by a person, so this does not measure the models alone.")
    if nameless := sum(not s.example.source.patient for s in scored):
        notes.append(
            f"{nameless} photos name no patient, so each of their eyes counts as one; intervals may be too narrow."
        )
    whole = [s for s in scored if s.answer.run.command == "predict"]
    if any(s.case.has_tumor and not s.example.source.row.group for s in whole):
        notes.append("Where the truth has no group column, the true group is the ICRB rules applied to the labels.")

    out = Path(out) if out else files[0].parent / EVALUATION_FOLDER
    with open_output(out, [*files, Path(truth)], "evaluation.json") as folder:
        folder.begin()
        levels = {"photo": [s.case for s in whole], "eye": eye_cases(whole)} if whole else {}
        measures = pooled([(s.case.patient, s.observations) for s in scored])
        for level, cases in levels.items():
            measures |= grouping_measures(cases, level)
        tables = {level: grouping_table(cases) for level, cases in levels.items()}
        patients = len({s.case.patient for s in scored})
        pictures = _plots(scored, tables, folder), _worst(scored, folder)
        evaluation = Evaluation(
            len(scored), patients, not (seen and include_seen), measures, tables, notes, *pictures, out
        )
        folder.drop_stale()
        _write(evaluation, scored, folder)
    return evaluation


def _score(truth: Path, answers: Answers, notes: list[str]) -> list[Scored]:
    problems: list[str] = []
    examples = [
        e for e in find_examples(truth, problems, notes) if (e.labelled or e.source.row.group) and not e.rejected
    ]
    whose = {
        source: (patient.id, eye.side)
        for patient in find_patients([example.source for example in examples])
        for eye in patient.eyes
        for exam in eye.exams
        for source in exam.sources
    }

    def one(example: Example) -> Scored | None:
        try:
            return score_example(example, answers, *whose[example.source])
        except RbkerasError as error:
            problems.append(str(error))
            return None

    with ThreadPoolExecutor(cores()) as pool:
        scored = [item for item in pool.map(one, examples) if item]
    raise_all("The truth has faults. Mend them and run again:", sorted(problems))
    if not scored:
        raise RbkerasError(
            f"None of the results is of a photo that {truth} gives labels or a group for. {' '.join(notes)}".strip()
        )
    return scored


def _plots(scored: Sequence[Scored], tables: dict[str, Table], folder: OutputFolder) -> list[str]:
    figures = {
        f"plots/groups-by-{level}.png": plots.confusion_plot(table.confusion, level) for level, table in tables.items()
    }
    if dice := [row[0] for s in scored for row in s.observations["tumor_dice"]]:
        figures["plots/dice.png"] = plots.dice_plot(dice)
    if sizes := [row for s in scored for row in s.observations["diameters"]]:
        figures["plots/diameters.png"] = plots.size_plot(sizes)
    return [folder.write(name, plots.png(figure)) for name, figure in figures.items()]


def _dice(item: Scored) -> float | None:
    return next((round(row[0], 3) for row in item.observations["tumor_dice"]), None)


def _worst(scored: Sequence[Scored], folder: OutputFolder) -> dict[str, str]:
    """The poorest outlines, then tumors seen where there are none."""
    poor = sorted((s for s in scored if _dice(s) is not None), key=lambda s: _dice(s) or 0)[:_WORST]
    false = [s for s in scored if s.case.has_tumor is False and s.case.finding == "tumor"][: _WORST // 2]
    captions: dict[str, str] = {}
    screen = Screener()  # which blanks captions
    for item in (*poor, *false):
        rgb, labels = item.example.read()
        if view := screen(rgb).view:
            truth, name = labels.mask("tumor"), f"plots/worst-{len(captions) + 1}.jpg"
            marked = item.answer.masks(labels).get("tumor", np.zeros_like(truth))
            name = folder.write_image(name, plots.case_picture(view, truth, marked))
            captions[name] = f"{item.case.name}: " + (f"Dice {_dice(item):.2f}" if item in poor else "has no tumor")
    return captions


def _write(evaluation: Evaluation, scored: Sequence[Scored], folder: OutputFolder) -> None:
    rows = [asdict(measure) for measure in evaluation.measures.values()] + [
        asdict(rate) | {"title": f"{name}, by {level}: {rate.title}"}
        for level, table in evaluation.tables.items()
        for name, row in table.rows.items()
        for rate in row.rates.values()
    ]
    folder.write("measures.csv", csv_bytes(row | {"unseen": evaluation.unseen} for row in rows))
    names = ("has_tumor", "true_group", "finding", "group")
    photos = [{"path": s.case.name, "tumor_dice": _dice(s)} | {n: getattr(s.case, n) for n in names} for s in scored]
    folder.write("photos.csv", csv_bytes(photos))
    folder.write("report.html", render("evaluation.html", evaluation=evaluation, folder=folder.path))
    content = {name: value for name, value in asdict(evaluation).items() if name != "folder"}
    folder.write("evaluation.json", json_bytes({"format": FORMAT} | content))
