"""The commands that measure a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rbkeras.cli.console import progress_bar, say, show_table
from rbkeras.cli.options import BatchSize, By, Classes, Data, LearningRate, Out, Seed, Steps

if TYPE_CHECKING:
    from rbkeras.pipeline.evaluate import Evaluation


def evaluate(
    results: Annotated[
        list[Path],
        Argument(
            metavar="RESULTS...",
            help="Output folders of predict, segment or label. Those of the same photos are compared, others pooled.",
        ),
    ],
    truth: Annotated[list[Path], Option(metavar="DATA", help="A manifest or folder with the true labels or groups.")],
    out: Annotated[Path | None, Option("--out", "-o", metavar="DIR", help="By default, RESULTS/evaluation.")] = None,
    by: By = None,
    classes: Classes = None,
    include_seen: Annotated[bool, Option("--include-seen", help="Score training photos too, marked as such.")] = False,
) -> None:
    """Measure results against the truth. It gives both papers' tables, with intervals and plots."""
    with progress_bar() as progress:
        from rbkeras.pipeline.evaluate import evaluate as run

        evaluation = run(
            results, truth, out, include_seen=include_seen, by=by or (), classes=classes, progress=progress
        )
    _show(evaluation)


def cross_validate(
    data: Data,
    out: Out,
    start: Annotated[
        str | None,
        Option(
            "--from", metavar="imagenet|DIR", help="Train anew, or fine-tune this bundle. By default, the shipped one."
        ),
    ] = None,
    parts: Annotated[
        list[str] | None,
        Option(
            "--part", metavar="NAME", help="A network to train. By default the refiner, or all with --from imagenet."
        ),
    ] = None,
    folds: Annotated[int | None, Option(min=2, help="By default, the manifest's fold column or else 3.")] = None,
    vessel_data: Annotated[
        list[Path] | None, Option(metavar="DATA", help="More photos, for training the vessel network alone.")
    ] = None,
    steps: Steps = None,
    batch_size: BatchSize = None,
    learning_rate: LearningRate = None,
    classes: Classes = None,
    by: By = None,
    seed: Seed = 0,
) -> None:
    """Measure a training on patients that it never saw. It trains and calibrates once for each fold."""
    say("Reading the photos, to deal them into folds.")
    with progress_bar() as progress:
        from rbkeras.pipeline.cross_validate import cross_validate as run

        validated = run(
            data,
            out,
            start=start,
            parts=parts or (),
            folds=folds,
            vessel_data=vessel_data or (),
            classes=classes,
            by=by or (),
            steps=steps,
            batch_size=batch_size,
            learning_rate=learning_rate,
            seed=seed,
            say=say,
            progress=progress,
        )
    _show(validated.evaluation)


def _show(evaluation: "Evaluation") -> None:
    for letter, pairs in evaluation.comparisons.items():
        say(f"A is {evaluation.results['A']}, and {letter} is {evaluation.results[letter]}.")
        rows = [
            [
                p.first.title,
                p.first.text,
                p.second.text,
                f"{p.difference.value:+.3f}",
                p.difference.interval_text,
                str(p.second.count),
            ]
            for p in pairs.values()
        ]
        show_table(["Measure", "A", letter, f"{letter} less A", "95% interval", "n"], rows, most=len(rows))
    tables = {"Measure": evaluation.measures} if not evaluation.comparisons else {}
    for column, groups in evaluation.subgroups.items():
        tables |= {f"{column}: {value}": measures for value, measures in groups.items()}
    for heading, measures in tables.items():
        rows = [[m.title, m.text, m.interval_text, str(m.count)] for m in measures.values()]
        show_table([heading, "Value", "95% interval", "n"], rows, most=len(rows))
    for note in evaluation.notes:
        say(note)
    say(f"See {evaluation.folder / 'report.html'}")
