"""Results against the truth: measures, tables, plots and a page."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.settings import Progress
from rbkeras.core.threads import in_threads
from rbkeras.evaluation.answers import Run, Scored, eye_cases, name_of, rivals, score_example
from rbkeras.evaluation.remarks import cautions, truth_sources
from rbkeras.evaluation.statistics import Measure
from rbkeras.evaluation.tables import (
    Paired,
    Photos,
    Table,
    grouping_measures,
    grouping_table,
    paired,
    pooled,
    subgroup_measures,
)
from rbkeras.io.columns import column_names
from rbkeras.io.csv_file import csv_bytes
from rbkeras.io.example import Example
from rbkeras.io.examples import find_examples
from rbkeras.io.files import json_bytes
from rbkeras.io.identity import find_patients
from rbkeras.io.layout import EVALUATION_FOLDER
from rbkeras.io.words import natural_order
from rbkeras.pipeline.batch import Paths, as_paths
from rbkeras.pipeline.evaluation_pictures import Mistake, dice_of, write_cases, write_plots
from rbkeras.report.page import ONE_FILE_PHOTOS, render
from rbkeras.study.folder import OutputFolder, open_output

FORMAT = 1
MAX_SUBGROUPS = 200  # of one column
_LETTERS = "ABCDEFGH"


@dataclass(frozen=True)
class Evaluation:
    """Where results are compared, all but `comparisons` and `mistakes` is of the first, A."""

    photos: int
    patients: int
    unseen: bool
    measures: dict[str, Measure]
    tables: dict[str, Table]  # by photo and by eye
    notes: list[str]
    plots: list[str]
    worst: dict[str, str]
    folder: Path
    results: dict[str, str]  # by letter
    truth: list[str]
    comparisons: dict[str, dict[str, Paired]]  # of B, C and so on with A
    subgroups: dict[str, dict[str, dict[str, Measure]]]  # by column, then by value
    mistakes: list[Mistake]


def evaluate(
    results: Paths,
    truth: Paths,
    out: str | Path | None = None,
    *,
    include_seen: bool = False,
    by: Sequence[str] = (),
    classes: str | Path | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Score output folders. Those of different photos are pooled, and those of the same photos are compared.

    Photos of patients that the models trained on are left out. `by` names manifest columns for subgroups.
    """
    runs, truths, notes = list(map(Run, as_paths(results))), as_paths(truth), list[str]()
    examples = _examples(truths, Path(classes) if classes else None, notes)
    columns = subgroup_columns(by, examples)
    every = _score(examples, runs, progress)
    if not every:
        named = " and ".join(map(str, truths))
        raise RbkerasError(
            f"None of the results is of a photo that {named} gives labels or a group for. {' '.join(notes)}".strip()
        )
    if (missing := sum(len(run.results.photos) for run in runs) - len(every)) > 0:
        notes.append(f"{missing} results have no truth and were left out.")
    listed, unseen = _without_seen(_on_common_photos(rivals(runs, every), notes), include_seen, notes)
    pools, scored = dict(zip(_LETTERS, listed, strict=False)), listed[0]
    notes += dict.fromkeys(note for pool in listed for note in cautions(pool))

    out = Path(out) if out else runs[0].file.parent / EVALUATION_FOLDER
    with open_output(out, [*(run.file for run in runs), *truths], "evaluation.json") as folder:
        folder.begin()
        whole = [item for item in scored if item.run.settings]
        levels = {"photo": [item.case for item in scored]} | ({"eye": eye_cases(whole)} if whole else {})
        measures = pooled(_photos(scored))
        for level, cases in levels.items():
            measures |= grouping_measures(cases, level)
        tables = {level: grouping_table(cases) for level, cases in levels.items()}
        worst, mistakes = write_cases(pools, folder)
        evaluation = Evaluation(
            photos=len(scored),
            patients=len({item.case.patient for item in scored}),
            unseen=unseen,
            measures=measures,
            tables=tables,
            notes=notes,
            plots=write_plots(pools, measures, tables, folder),
            worst=worst,
            folder=out,
            results={letter: name_of(pool) for letter, pool in pools.items()},
            truth=[*(path.as_posix() for path in truths), *truth_sources(scored)],
            comparisons={letter: paired(_photos(scored), _photos(pools[letter])) for letter in list(pools)[1:]},
            subgroups={column: _subgroups(scored, column) for column in columns},
            mistakes=mistakes,
        )
        folder.drop_stale()
        _write(evaluation, pools, folder)
    return evaluation


def _examples(truths: Sequence[Path], classes: Path | None, notes: list[str]) -> list[Example]:
    problems: list[str] = []
    found = [example for path in truths for example in find_examples(path, problems, notes, classes)]
    raise_all("The truth has faults. Mend them and run again:", sorted(problems))
    return [example for example in found if (example.labelled or example.source.row.group) and not example.rejected]


def subgroup_columns(by: Sequence[str], examples: Sequence[Example]) -> list[str]:
    by = [by] if isinstance(by, str) else by
    known = list(dict.fromkeys(column for example in examples for column in example.source.row.cells))
    columns = [column_names([name, *known])[0] for name in by]
    for name, column in zip(by, columns, strict=True):
        if column not in known:
            raise RbkerasError(
                f"The truth has no manifest column {name!r}. Its columns are: {', '.join(known) or 'none'}."
            )
        if len({example.source.row.cells.get(column) for example in examples}) > MAX_SUBGROUPS:
            raise RbkerasError(f"The column {name!r} has over {MAX_SUBGROUPS} values. Add a column that groups them.")
    return columns


def _score(examples: Sequence[Example], runs: Sequence[Run], progress: Progress | None) -> list[Scored]:
    problems: list[str] = []
    whose = {
        source: (patient.id, eye.side)
        for patient in find_patients([example.source for example in examples])
        for eye in patient.eyes
        for exam in eye.exams
        for source in exam.sources
    }

    def one(example: Example) -> list[Scored]:
        try:
            return score_example(example, runs, *whose[example.source])
        except RbkerasError as error:
            problems.append(str(error))
            return []

    scored = [item for items in in_threads(one, examples, "Scoring photos", progress) for item in items]
    raise_all("The truth has faults. Mend them and run again:", sorted(problems))
    return scored


def _on_common_photos(pools: list[list[Scored]], notes: list[str]) -> list[list[Scored]]:
    if len(pools) > len(_LETTERS):
        raise RbkerasError(f"{len(pools)} results are of the same photos. Compare up to {len(_LETTERS)} at a time.")
    photos = [{id(item.example) for item in pool} for pool in pools]
    common = set.intersection(*photos)
    if not common:
        raise RbkerasError("No photo is in all of the results that are compared. Evaluate them two at a time.")
    if lone := len(set.union(*photos) - common):
        notes.append(f"{lone} photos are not in all of the compared results, and were left out.")
    return [[item for item in pool if id(item.example) in common] for pool in pools]


def _without_seen(pools: list[list[Scored]], include_seen: bool, notes: list[str]) -> tuple[list[list[Scored]], bool]:
    """Also whether all that is left is unseen. A patient whom one rival has seen is left out for all."""
    every = [item for pool in pools for item in pool]
    trained = {(item.run, item.case.patient) for item in every if item.photo.path in item.run.seen_in_training}
    seen = {id(item.example) for item in every if (item.run, item.case.patient) in trained}
    if seen and include_seen:
        notes.append(
            f"NOT A MEASURE OF ACCURACY: {len(seen)} of these photos are of patients that the models were trained on."
        )
        return pools, False
    if len(seen) == len(pools[0]):
        raise RbkerasError(
            "The models were trained on these photos, or on near copies, so they cannot be scored as unseen. "
            "Use `rbkeras cross-validate --from imagenet`, or predict on other patients."
        )
    if seen:
        notes.append(f"{len(seen)} photos of patients that the models were trained on were left out.")
    return [[item for item in pool if id(item.example) not in seen] for pool in pools], True


def _photos(scored: Sequence[Scored]) -> Photos:
    return [(item.case.patient, item.observations) for item in scored]


def _subgroups(scored: Sequence[Scored], column: str) -> dict[str, dict[str, Measure]]:
    members, spellings = defaultdict(list), dict[str, str]()
    for item in scored:
        row = item.example.source.row
        value = (row.side if column == "side" else row.cells.get(column)) or "not given"
        members[spellings.setdefault(value.casefold(), value)].append(item)
    return {value: subgroup_measures(_photos(members[value])) for value in sorted(members, key=natural_order)}


def _write(evaluation: Evaluation, pools: Mapping[str, Sequence[Scored]], folder: OutputFolder) -> None:
    titled = [(measure.title, measure) for measure in evaluation.measures.values()]
    for level, table in evaluation.tables.items():
        titled += [
            (f"{name}, by {level}: {r.title}", r) for name, row in table.rows.items() for r in row.rates.values()
        ]
    for letter, pairs in evaluation.comparisons.items():
        titled += [(f"{letter}: {pair.second.title}", pair.second) for pair in pairs.values()]
        titled += [(f"{letter} less A: {pair.second.title}", pair.difference) for pair in pairs.values()]
    for column, groups in evaluation.subgroups.items():
        titled += [(f"{column} {value}: {m.title}", m) for value, own in groups.items() for m in own.values()]
    rows = (asdict(measure) | {"title": title, "unseen": evaluation.unseen} for title, measure in titled)
    folder.write("measures.csv", csv_bytes(rows))
    photos = [
        {"path": item.case.name, "tumor_dice": dice_of(item)}
        | {name: getattr(item.case, name) for name in ("has_tumor", "true_group", "finding", "group")}
        | {"results": letter}
        for letter, pool in pools.items()
        for item in pool
    ]
    folder.write("photos.csv", csv_bytes(photos))
    home = folder.path if len(evaluation.mistakes) <= ONE_FILE_PHOTOS else None
    folder.write("report.html", render("evaluation.html", evaluation=evaluation, folder=home))
    content = {name: value for name, value in asdict(evaluation).items() if name != "folder"}
    folder.write("evaluation.json", json_bytes({"format": FORMAT} | content))
