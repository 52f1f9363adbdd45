"""The commands. Each imports its job only when it runs, so that --help and a cold start stay quick."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from rbkeras import __version__
from rbkeras.cli import exchange, measuring, train
from rbkeras.cli.console import finish, job, progress_bar, say, show_table
from rbkeras.cli.options import Anonymize, Browser, EyePerFolder, FieldMm, Models, Out, Photos, Port, Server
from rbkeras.core.settings import FIELD_MM, Settings

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(train.app, name="train")


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"rbkeras {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    """Outline, measure and group retinoblastoma in wide-field fundus photos. For research use."""


@app.command()
def predict(
    photos: Photos,
    out: Out,
    models: Models = None,
    corrections: Annotated[
        Path | None, Option(metavar="DIR", help="Measure from the outlines reviewed in this folder.")
    ] = None,
    grader: Annotated[
        Literal["rules", "tree"], Option(help="Group by the ICRB rules or by the decision tree.")
    ] = "rules",
    field_mm: FieldMm = FIELD_MM,
    mm_per_px: Annotated[float | None, Option(help="A known scale, for every photo.")] = None,
    eye_per_folder: EyePerFolder = False,
    server: Server = None,
    anonymize: Anonymize = False,
) -> None:
    """Measure tumors, group each eye, and write a report."""
    gc.set_threshold(200_000)  # a large study's outlines are millions of small objects, and none is garbage
    with progress_bar() as progress:
        from rbkeras.pipeline.predict import predict as run

        settings = Settings(field_mm, mm_per_px, grader, eye_per_folder)
        results = run(
            photos,
            out,
            models=models,
            settings=settings,
            corrections=corrections,
            server=server,
            anonymize=anonymize,
            progress=progress,
        )
    finish(results, out / "report.html")


@app.command()
def demo(out: Out = Path("demo")) -> None:
    """Run predict on photos that the program draws itself."""
    with progress_bar() as progress:
        from rbkeras.pipeline.demo import demo as run

        results = run(out, progress)
    finish(results, out / "report.html")


@app.command()
def segment(
    photos: Photos,
    out: Out,
    soft: Annotated[
        bool, Option("--soft", help="Write the probability of tumor, 0 to 255, in place of a mask.")
    ] = False,
    models: Models = None,
    server: Server = None,
    anonymize: Anonymize = False,
) -> None:
    """Write tumor masks alone."""
    with progress_bar() as progress:
        from rbkeras.pipeline.segment import segment as run

        results = run(photos, out, soft=soft, models=models, server=server, anonymize=anonymize, progress=progress)
    finish(results, out / "masks")


@app.command()
def label(
    photos: Photos,
    out: Out,
    healthy: Annotated[
        Path | None, Option(metavar="DIR", help="Healthy photos from the same camera, as references.")
    ] = None,
    method: Annotated[Literal["default", "paper"], Option(help="'paper' follows paper 1 to the letter.")] = "default",
    field_mm: FieldMm = FIELD_MM,
    anonymize: Anonymize = False,
) -> None:
    """Draft tumor masks and LabelMe files. A Gaussian mixture makes them, without a tumor network."""
    with progress_bar() as progress:
        from rbkeras.pipeline.label import label as run

        results = run(
            photos, out, healthy=healthy, method=method, field_mm=field_mm, anonymize=anonymize, progress=progress
        )
    finish(results, out / "labels")


@app.command("app")
def clinic(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="A study, which is made if need be. Without one, you choose.")
    ] = None,
    port: Port = None,
    browser: Browser = True,
    models: Models = None,
) -> None:
    """Import, correct and sign off photos in a browser."""
    _serve(folder, port, browser, models, review=False)


@app.command()
def review(
    folder: Annotated[Path, Argument(metavar="DIR", help="The output of label or predict.")],
    port: Port = None,
    browser: Browser = True,
) -> None:
    """Open the app's editor on drafts or predictions."""
    _serve(folder, port, browser, None, review=True)


def _serve(folder: Path | None, port: int | None, browser: bool, models: Path | None, review: bool) -> None:
    with job():
        import webbrowser

        from rbkeras.app.launch import open_app

        with open_app(folder, port, models, review) as running:
            say(f"rbkeras is at {running.address} - each change is saved at once. Ctrl-C stops.")
            if browser:
                webbrowser.open(running.address)
            running.wait()


@app.command()
def note(results: Annotated[Path, Argument(help="A study, or the output of predict.")], out: Out) -> None:
    """Write an unsigned PDF note for each child and exam."""
    with progress_bar() as progress:
        from rbkeras.pipeline.note import write_notes

        written = write_notes(results, out, progress)
    say(f"Wrote {len(written)} unsigned {'note' if len(written) == 1 else 'notes'} to {out}")


@app.command()
def compare(
    before: Annotated[Path, Argument(help="The earlier visit: photos, or the output of predict.")],
    after: Annotated[Path, Argument(help="The later visit.")],
    out: Out,
    models: Models = None,
    field_mm: FieldMm = FIELD_MM,
    anonymize: Anonymize = False,
) -> None:
    """Say what changed between two visits of one child."""
    with progress_bar() as progress:
        from rbkeras.pipeline.compare import compare as run
        from rbkeras.report.wording import eye_title

        comparison = run(
            before, after, out, models=models, settings=Settings(field_mm), anonymize=anonymize, progress=progress
        )
    for note in comparison.notes:
        say(note)
    if comparison.reason and not comparison.eyes:
        say(comparison.reason)
    for eye in comparison.eyes:
        say(f"{eye_title(eye.side)}: {eye.text}")
        if rows := [[t.name, t.change, t.text] for t in comparison.tumors if t.side == eye.side]:
            show_table(["Tumor", "Change", "Detail"], rows)
        for other in eye.others:
            say(f"{other.text}.")
    say(f"See {out / 'report.html'}")
    raise typer.Exit(2 if not comparison.aligned else 0 if comparison.all_read else 1)


@app.command()
def timeline(
    photos: Annotated[
        list[Path], Argument(metavar="PHOTOS...", help="Photos, a manifest, or a study.", readable=False)
    ],
    out: Out,
    models: Models = None,
    field_mm: FieldMm = FIELD_MM,
    eye_per_folder: EyePerFolder = False,
    anonymize: Anonymize = False,
) -> None:
    """Follow each child's tumors over all dated exams."""
    with progress_bar() as progress:
        from rbkeras.pipeline.timeline import timeline as run
        from rbkeras.report.wording import eye_title

        settings = Settings(field_mm, eye_per_folder=eye_per_folder)
        found = run(photos, out, models=models, settings=settings, anonymize=anonymize, progress=progress)
    rows = [
        [
            child.name,
            eye_title(own[-1].side),
            str(len(own)),
            own[-1].since.text if own[-1].since else "One exam so far.",
        ]
        for child in found.children
        for own in child.eyes
    ]
    show_table(["Child", "Eye", "Exams", "Since the last exam"], rows)
    for note in found.notes:
        say(note)
    say(f"See {out / 'timeline.html'}")
    raise typer.Exit(0 if found.results.all_read else 1)


for command in (measuring.evaluate, measuring.cross_validate, exchange.convert, exchange.export):
    app.command()(command)


def main() -> None:
    # Photos are spread over the cores, so threads within NumPy would only contend.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app(prog_name="rbkeras")


def main_without_terminal() -> None:
    """For a desktop shortcut. Windows gives such a program no streams, so what it would print goes to a log."""
    from platformdirs import user_log_path

    with (user_log_path("rbkeras", False, ensure_exists=True) / "app.log").open("w", encoding="utf-8") as log:
        sys.stdout = sys.stderr = log
        os.dup2(log.fileno(), 2)
        sys.argv.insert(1, "app")
        main()
