"""Neutral names for --anonymize, and the key that undoes them."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from rbkeras.core.errors import RbkerasError
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo
from rbkeras.io.files import read_json, write_json
from rbkeras.io.sources import Inputs
from rbkeras.io.windows import real_path

FORMAT = 1
_ADDED = ("patient", "exam", "file")  # which a key of release 0.2.0 lacks
_DAYS_BACK = (30, 1000)


def key_file(out: Path, *parts: str) -> Path:
    """Beside the output folder, so that sharing the folder does not share the key."""
    out = real_path(out)
    return out.parent / ".".join([out.name, *parts, "key.json"])


class Aliases:
    """A later run adds to the key and takes nothing from it, so a photo keeps its alias."""

    def __init__(self, file: Path) -> None:
        self._file = file
        content: Any = read_json(self._file) if self._file.exists() else {"format": FORMAT, "photo": {}, "eye": {}}
        try:
            if content["format"] != FORMAT:
                raise ValueError
            self._known = {kind: {name: alias for alias, name in content[kind].items()} for kind in ("photo", "eye")}
            self._known |= {kind: {name: alias for alias, name in content.get(kind, {}).items()} for kind in _ADDED}
            self._days_back = {child: int(days) for child, days in content.get("days_back", {}).items()}
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise RbkerasError(
                f"{self._file} is not a key that this rbkeras wrote. Move it, or name another output folder."
            ) from error

    def of(self, kind: str, name: str) -> str:
        known = self._known[kind]
        return known.setdefault(name, f"{kind}-{len(known) + 1:04d}")

    def known(self, kind: str, name: str) -> str | None:
        return self._known[kind].get(name)

    def shifted(self, child: str, day: str) -> str:
        """All of a child's dates move back by one secret number of days. `child` is an alias."""
        days = self._days_back.setdefault(child, _DAYS_BACK[0] + secrets.randbelow(_DAYS_BACK[1] - _DAYS_BACK[0]))
        return (date.fromisoformat(day) - timedelta(days)).isoformat()

    def save(self) -> None:
        key = {kind: {alias: name for name, alias in known.items()} for kind, known in self._known.items()}
        write_json(self._file, {"format": FORMAT} | key | {"days_back": self._days_back})


def anonymized(inputs: Inputs, exams: Sequence[Exam], key: Path) -> tuple[Inputs, list[Exam]]:
    """A child's eyes and visits keep one stand-in for the child, and both eyes of a visit one for the visit.

    That is its shifted date, where it has a date.
    """
    aliases = Aliases(key)
    sources = {
        s: replace(s, name=aliases.of("photo", s.name), row=replace(s.row, cells={}, group_reason=None))
        for s in inputs.sources
    }
    passed_over = [replace(entry, name=aliases.of("file", entry.name)) for entry in inputs.passed_over]

    def renamed(exam: Exam) -> Exam:
        eye, child = aliases.of("eye", exam.id), exam.child and aliases.of("patient", exam.child.casefold())
        day = exam.day and aliases.shifted(child or eye, exam.day)
        visit = f"{(exam.child or exam.id).casefold()}/{exam.label}"
        return replace(
            exam,
            id=eye,
            photos=tuple(Photo(sources[source]) for source in exam.sources),
            patient=exam.patient and child,
            child=child,
            day=day,
            kin=exam.kin and aliases.of("eye", exam.kin),
            label=exam.label and (day or aliases.of("exam", visit)),
        )

    exams = list(map(renamed, exams))
    aliases.save()
    return Inputs(list(sources.values()), passed_over, inputs.notes), exams
