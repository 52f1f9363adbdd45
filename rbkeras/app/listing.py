"""The list of visits, by urgency, and the order in which the editor steps through photos."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

from rbkeras.app.summaries import TO_REVIEW, Json, PhotoState, eye_line, photo_state, visit_heading, visit_state
from rbkeras.io.visits import Visit
from rbkeras.pipeline.note import pixels_of
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.report.order import urgency

PAGE = 50


@dataclass(frozen=True)
class _Line:
    visit: Visit
    state: str
    photos: dict[str, PhotoState]


class Listing:
    """Made again only when the study has changed. The caller holds the study's lock."""

    def __init__(self, study: OpenStudy) -> None:
        self._study, self._version = study, -1
        self._lines: list[_Line] = []

    def page(self, search: str, state: str, start: int) -> Json:
        words = _searchable(search).split()
        found = [line for line in self._current() if not words or all(word in _text(line.visit) for word in words)]
        chosen = [line for line in found if state in ("all", line.state)]
        return {
            "counts": Counter(line.state for line in found),
            "total": len(chosen),
            "page": PAGE,
            "visits": [self._row(line) for line in chosen[start : start + PAGE]],
        }

    def step(self, name: str | None, way: str) -> str | None:
        """The photo before or after this one, or the next that waits for review."""
        lines = self._current()
        order = [photo for line in lines for photo in line.photos]
        place = order.index(name) if name in order else -1
        if way != "review":
            place += -1 if way == "previous" else 1
            return order[place] if 0 <= place < len(order) else None
        waiting = {
            photo for line in lines if line.state != "signed" for photo, s in line.photos.items() if s in TO_REVIEW
        }
        own = next((list(line.photos) for line in lines if name in line.photos), [])
        # A corrected eye may have sunk down the list, and the urgent ones must not wait behind it.
        rest = order[place + 1 :] + order[: max(place, 0)] if name in waiting else [*own, *order]
        return next((photo for photo in rest if photo in waiting), None)

    def _row(self, line: _Line) -> Json:
        return visit_heading(line.visit) | {
            "state": line.state,
            "eyes": [eye_line(self._study, eye) for eye in line.visit.eyes],
            "photos": len(line.photos),
            "to_review": sum(state in TO_REVIEW for state in line.photos.values()),
            "faulty": "faulty" in line.photos.values(),
            "first_photo": next(iter(line.photos)),
        }

    def _current(self) -> list[_Line]:
        study = self._study
        if self._version != study.version:
            visits = list(study.results.visits.values())
            if not study.results.are_drafts:
                visits.sort(key=lambda visit: min(map(urgency, visit.eyes)))
            signed = {known for each in study.files.signatures.value for known in (each.visit, each.photos)}
            self._lines, self._version = [self._line(visit, signed) for visit in visits], study.version
        return self._lines

    def _line(self, visit: Visit, signed: set[str | tuple[str, ...]]) -> _Line:
        study = self._study
        photos = {name: photo_state(study, study.results.photos[name]) for name in visit.photos}
        may_be_signed = bool(signed) and not signed.isdisjoint((visit.key, tuple(sorted(pixels_of(study, visit)))))
        return _Line(visit, visit_state(study, visit, list(photos.values()), may_be_signed), photos)


def _text(visit: Visit) -> str:
    return _searchable(" ".join([visit.title, visit.exam or "", *visit.photos]))


def _searchable(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(letter)
    )
