"""Everything that the commands print, and keeping the libraries from printing over it."""

import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
from rich.table import Table

from rbkeras.core.errors import RbkerasError

if TYPE_CHECKING:
    from rbkeras.io.schema import EyeResult, Results

_MAX_ROWS = 20
_MISTAKES = (RbkerasError, OSError)
_TRAIN_EXTRA = {
    "tensorflow",
    "keras",
    "tf_keras",
    "official",
    "tensorflow_serving",
    "huggingface_hub",
    "safetensors",
    "yaml",
}
# Names are printed as they are, never as markup.
console = Console(markup=False, emoji=False, highlight=False)


def say(text: str) -> None:
    console.print(printable(text), soft_wrap=True)


def printable(text: str) -> str:
    """A file's name may hold codes that a terminal would obey."""
    return "".join(letter if letter.isprintable() or letter in "\n\u200c" else repr(letter)[1:-1] for letter in text)


@contextmanager
def job() -> Iterator[None]:
    """Turns a user's mistake into a message and status 2. The libraries' chatter is shown only with a bug."""
    try:
        with _hushed():
            yield
    except _MISTAKES as error:
        typer.echo(printable(f"Error: {_explain(error)}"), err=True)
        raise typer.Exit(2) from error


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return (
            f"{error.filename or 'Writing failed'}: {error.strerror}. Mend that and run again; finished work is kept."
        )
    return str(error)


@contextmanager
def _hushed() -> Iterator[None]:
    """LiteRT and TensorFlow log from C++, past every Python setting, so the descriptor itself is diverted."""
    with tempfile.TemporaryFile("w+", errors="replace") as chatter:
        console.file = sys.stdout  # the one stream that is not diverted
        sys.stderr.flush()
        real, bug = os.dup(2), False
        os.dup2(chatter.fileno(), 2)
        try:
            with redirect_stdout(sys.stderr):
                yield
        except ModuleNotFoundError as error:
            if (error.name or "").partition(".")[0] not in _TRAIN_EXTRA:
                raise
            raise RbkerasError(
                'this command needs the train extra. In the rbkeras checkout, run: pip install ".[train]"'
            ) from error
        except Exception as error:
            bug = not isinstance(error, _MISTAKES)
            raise
        finally:
            sys.stderr.flush()
            os.dup2(real, 2)
            os.close(real)
            if bug:
                chatter.seek(0)
                sys.stderr.write(chatter.read()[-4000:])


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with (
        job(),
        Progress(*columns, console=console, refresh_per_second=4, redirect_stdout=False, redirect_stderr=False) as bar,
    ):
        tasks: dict[str, TaskID] = {}

        def advance(step: str, done: int, total: int) -> None:
            if step in tasks and bar.tasks[bar.task_ids.index(tasks[step])].completed > done:  # it begins again
                bar.remove_task(tasks.pop(step))
            if step not in tasks:
                tasks[step] = bar.add_task(step, total=total)
            bar.update(tasks[step], completed=done)

        yield advance


def show_table(header: list[str], rows: list[list[str]], most: int = _MAX_ROWS) -> None:
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(printable(name), overflow="fold")
    for row in rows[:most]:
        table.add_row(*map(printable, row))
    console.print(table)
    if len(rows) > most:
        say(f"... and {len(rows) - most} more.")


def _why(eye: "EyeResult") -> str:
    from rbkeras.report.wording import given_text, sentence

    return " ".join(
        filter(None, (eye.side_warning, sentence(eye.rule), f"Given: {given_text(eye)}." if eye.given else None))
    )


def finish(results: "Results", last: Path) -> None:
    """Say what came of a batch, and exit with 1 if some photos were unreadable."""
    from rbkeras.report.order import urgency
    from rbkeras.report.wording import finding_text, group_text

    if results.eyes:
        scheme = "tree" if results.settings.get("grader") == "tree" else "ICRB"
        eyes = sorted(results.eyes, key=urgency)
        rows = [[eye.id, eye.triage or "", finding_text(eye.finding), group_text(eye), _why(eye)] for eye in eyes]
        show_table(["Eye", "Triage", "Finding", f"Group ({scheme})", "Why"], rows)
    if strays := [entry for entry in results.passed_over if entry.may_be_photo]:
        for entry in strays[:_MAX_ROWS]:
            say(f"Not read: {entry.path}: {entry.reason}.")
    if others := len(results.passed_over) - len(strays):
        say(f"Passed over {others} files or folders that are no photos; results.json lists them.")
    unreadable = [photo for photo in results.photos if photo.status == "unreadable"]
    for photo in unreadable[:_MAX_ROWS]:
        say(f"Unreadable: {photo.path}: {photo.reason}")
    for note in (*results.notes, *results.model_warnings):
        say(note)
    if results.drawn:
        say("These photos are drawn, and show no patient.")
    counts = Counter(photo.status for photo in results.photos)
    say(f"Photos: {', '.join(f'{count} {status}' for status, count in counts.items())}. See {last}")
    if unreadable:
        raise typer.Exit(1)
