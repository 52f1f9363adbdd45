"""Where a tumor's sizes and treatments go in its chart. `child.html` draws it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

from rbkeras.io.schema import EyeResult
from rbkeras.study.treatments import Treatment

WIDTH, HEIGHT = 420, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 400, 24, 174
_DATE_PX = 74  # the room that one needs on the axis


def size_curve(name: str, exams: Sequence[EyeResult], treatments: Sequence[tuple[int, Treatment]]) -> dict[str, Any]:
    """All of an eye's tumors share one axis of time."""
    sizes = [(exam.day or "", t.size) for exam in exams for t in exam.tumors if t.size.name == name]
    days = sorted({*(exam.day or "" for exam in exams), *(treatment.date for _, treatment in treatments)})
    first, last = date.fromisoformat(days[0]), date.fromisoformat(days[-1])
    highest_mm = max(size.diameter_mm + size.diameter_error_mm for _, size in sizes)
    step_mm = next(step for step in (1, 2, 5, 10, 20, math.inf) if highest_mm <= 5 * step)
    steps = math.ceil(highest_mm / step_mm) or 1

    def x(day: str) -> float:
        share = (date.fromisoformat(day) - first).days / (last - first).days if last > first else 0.5
        return round(_LEFT + 14 + share * (_RIGHT - _LEFT - 34), 1)

    def y(mm: float) -> float:
        return round(_BOTTOM - max(0.0, mm) / (steps * step_mm) * (_BOTTOM - _TOP), 1)

    dates: list[tuple[float, str]] = []
    for day in reversed(days):
        dates += [(x(day), day)] if not dates or dates[-1][0] - x(day) > _DATE_PX else []
    given = defaultdict(list)
    for number, treatment in treatments:
        given[x(treatment.date)].append(str(number))
    return {
        "frame": (WIDTH, HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM),
        "levels": [(y(step * step_mm), f"{step * step_mm:g}") for step in range(steps + 1)],
        "dates": dates,
        "treatments": [(place, ",".join(numbers)) for place, numbers in given.items()],
        "points": [
            {"x": x(day), "y": y(s.diameter_mm), "cut": s.cut_by_field}
            | {"low": y(s.diameter_mm - s.diameter_error_mm), "high": y(s.diameter_mm + s.diameter_error_mm)}
            for day, s in sizes
        ],
    }
