"""Where predict's time goes, step by step."""

import importlib
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

import rbkeras

# Each step, and the name under which its caller knows it.
STEPS = {
    "decode": "pipeline.batch.read_photo",
    "field and view": "model.screening.make_view",
    "networks": "model.runner.LocalRunner.run",
    "outlines": "model.reader.find",
    "masks and views": "pipeline.exams.write_reading",
    "measuring and grouping": "pipeline.exams.grade_exam",
    "overlays": "pipeline.exams.ExamSteps._with_overlay",
    "report": "pipeline.predict.write_report",
}


def print_steps(files: Sequence[Path], out: Path) -> None:
    spent: Counter[str] = Counter()

    def timed(step: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any, **options: Any) -> Any:
            start = time.thread_time_ns()
            try:
                return function(*arguments, **options)
            finally:
                spent[f"network: {arguments[1]}" if step == "networks" else step] += time.thread_time_ns() - start

        return wrapper

    with ExitStack() as patches:
        for step, name in STEPS.items():
            package, module, *path = name.split(".")
            owner: Any = importlib.import_module(f"rbkeras.{package}.{module}")
            owner = getattr(owner, path[0]) if len(path) > 1 else owner
            patches.enter_context(mock.patch.object(owner, path[-1], timed(step, getattr(owner, path[-1]))))
        start = time.process_time_ns()
        rbkeras.predict(files, out)
        spent["all else"] = time.process_time_ns() - start - spent.total()
    for step, nanoseconds in spent.most_common():
        print(f"  {step:40}{nanoseconds / 1e6 / len(files):8.1f} ms of one core, a photo")

    analyzer, start = rbkeras.Analyzer(), time.perf_counter_ns()
    for file in files:
        analyzer.analyze(file)
    print(f"{'Analyzer.analyze, a photo':42}{(time.perf_counter_ns() - start) / 1e6 / len(files):8.1f} ms")
