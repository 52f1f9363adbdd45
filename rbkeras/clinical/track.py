"""Following an eye's tumors over any number of exams. `compare` is the case of two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rbkeras.clinical.bearings import Bearings, Shot
from rbkeras.clinical.change import Outlined, Verdict, judge, judge_by_size
from rbkeras.clinical.matching import Sightings, best_pair, knots, share
from rbkeras.clinical.other_changes import other_changes, plain_differences, summed_up
from rbkeras.clinical.unmatched import judge_unmatched
from rbkeras.clinical.witness import Witness
from rbkeras.core.course import URGENT_FIRST, Bearing, Since, Sized, TumorChange
from rbkeras.core.lesion import Lesion
from rbkeras.core.patient import Exam, Sighting
from rbkeras.imaging.mosaic import Mosaic

NEW = "new"  # as a mark's name: a person says that this is none of the earlier tumors


@dataclass(frozen=True)
class Followed:
    """What tracking adds to one exam."""

    names: dict[str, str]  # each tumor's lasting name, by the one that it had in its exam alone
    since: Since | None
    bearings: dict[str, Bearing]


@dataclass
class _Track:
    """A tumor, as it was last outlined."""

    name: str
    seen: Sightings
    sized: Sized
    is_gone: bool = False
    is_fused: bool = False


def track(
    exams: Sequence[Exam], mosaics: Sequence[Sequence[Mosaic]], witness: Witness, repeatability: float
) -> list[Followed]:
    """For one eye's graded exams, the earliest first, each with the mosaics of its own photos."""
    tracker = _Tracker(exams, witness, repeatability)
    steps = [tracker.step(own) for own in mosaics]
    bearings = tracker.bearings
    return [
        Followed(names, since, {shot.photo.name: bearings.of(shot) for shot in shots})
        for (names, since), shots in zip(steps, bearings.exams, strict=True)
    ]


class _Tracker:
    def __init__(self, exams: Sequence[Exam], witness: Witness, repeatability: float) -> None:
        self._exams, self._witness, self._repeatability = exams, witness, repeatability
        self.bearings = Bearings(witness)
        self._tracks: dict[str, _Track] = {}

    def step(self, mosaics: Sequence[Mosaic]) -> tuple[dict[str, str], Since | None]:
        """Takes in the next exam."""
        exam = self._exams[len(self.bearings.exams)]
        assert exam.assessment is not None
        self.bearings.add(exam.gradable, mosaics)
        *earlier, shots = self.bearings.exams
        tumors = {tumor.lesion.name: tumor for tumor in exam.assessment.tumors}
        seen = {name: [(s, t) for s in shots for t in s.photo.tumors if t.name == name] for name in tumors}
        shares = self._shares(tumors, seen)
        names = self._named(tumors, shares)
        now = {name: _Track(names[name], seen[name], _sized(tumors[name], names[name])) for name in tumors}
        aligned = any(self.bearings.are_linked(old, new) for own in earlier for old in own for new in shots)
        rows = list(self._rows(now, shares, aligned)) if earlier else []
        self._tracks |= {tumor.name: tumor for tumor in now.values()}
        return names, self._since(exam, rows, aligned) if earlier else None

    def _shares(self, tumors: dict[str, Sighting], seen: dict[str, Sightings]) -> dict[tuple[str, str], float]:
        """How well each earlier tumor fits each of this exam's. A person's word comes before the pictures."""
        told = {name: tumor.mark.name for name, tumor in tumors.items() if tumor.mark and tumor.mark.name}
        told = {name: lasting for name, lasting in told.items() if lasting == NEW or lasting in self._tracks}
        shares = {(lasting, name): 2.0 for name, lasting in told.items() if lasting != NEW}
        for old in (old for old in self._tracks.values() if old.name not in told.values()):
            for name in tumors.keys() - told.keys():
                if fit := share(old.seen, seen[name], self.bearings):
                    shares[old.name, name] = fit / (2 if old.is_gone else 1)
        return shares

    def _named(self, tumors: dict[str, Sighting], shares: dict[tuple[str, str], float]) -> dict[str, str]:
        names: dict[str, str] = {}
        for lasting, name in sorted(shares, key=lambda pair: (-shares[pair], pair)):
            if name not in names and lasting not in names.values():
                names[name] = lasting
        unnamed = [name for name in tumors if name not in names]
        return names | {name: f"T{number}" for number, name in enumerate(unnamed, len(self._tracks) + 1)}

    def _rows(
        self, now: dict[str, _Track], shares: dict[tuple[str, str], float], aligned: bool
    ) -> Iterator[TumorChange]:
        *earlier, shots = self.bearings.exams
        for old_names, new_names in knots(shares):
            yield from self._matched([self._tracks[name] for name in old_names], [now[name] for name in new_names])
        for new in (now[name] for name in now if all(name != pair[1] for pair in shares)):
            verdict = Verdict("cannot tell", "the photos do not align, so it is not known which earlier tumor it is")
            for own in reversed(earlier) if aligned else ():
                verdict = judge_unmatched(*_plainest(new.seen), own, True, self.bearings, self._witness)
                if verdict.change != "not in view":
                    break
            yield TumorChange(verdict.change, verdict.text, None, new.sized, name=new.name)
        matched = {pair[0] for pair in shares}
        for old in (old for old in self._tracks.values() if aligned and old.name not in matched):
            if not (old.is_gone or old.is_fused):
                verdict = judge_unmatched(*_plainest(old.seen), shots, False, self.bearings, self._witness)
                old.is_gone = verdict.change == "gone"
                yield TumorChange(verdict.change, verdict.text, old.sized, None, name=old.name)

    def _matched(self, old: list[_Track], new: list[_Track]) -> Iterator[TumorChange]:
        """Tumors that overlap in any way are compared as a whole, and each is then accounted for."""
        later = {tumor.name: tumor for tumor in new}
        current = [tumor for tumor in old if not tumor.is_gone and (not tumor.is_fused or tumor.name in later)]
        if not current:
            yield from (TumorChange("new", "it is back where it had gone", None, t.sized, name=t.name) for t in new)
            return
        row = self._compared(current, new)
        names = list(dict.fromkeys([*(tumor.name for tumor in current), *later]))
        for name in names:
            before, after = next((t for t in current if t.name == name), None), later.get(name)
            together = ", ".join(other for other in names if other != name)
            how = "outlined as one with" if len(current) > len(new) else "compared together with"
            text = f"{how} {together}; {row.text}" if together else row.text
            yield replace(
                row, text=text, name=name, before=before.sized if before else None, after=(after or new[0]).sized
            )
        for tumor in old:
            tumor.is_fused = tumor.name not in later

    def _compared(self, old: list[_Track], new: list[_Track]) -> TumorChange:
        pair = best_pair([tumor.seen for tumor in old], [tumor.seen for tumor in new], self.bearings)
        if pair is None:
            verdict = judge_by_size(old[0].sized, new[0].sized)
            return TumorChange(verdict.change, verdict.text, None, None)
        before, after = (
            Outlined(shot.photo, [lesion for tumor in own for at, lesion in tumor.seen if at.key == shot.key])
            for shot, own in zip(pair, (old, new), strict=True)
        )
        alignment = self.bearings.between(*pair)
        found = self._witness.difference(before.photo, after.photo, alignment, before.outlines, after.outlines)
        verdict = judge(
            before, after, found, alignment.error_px(before.outlines[0].points.mean(0)), self._repeatability
        )
        text = verdict.text
        if pair[0].exam < pair[1].exam - 1:
            text += f" (since {self._exams[pair[0].exam].label or self._exams[pair[0].exam].day})"
        diameter, area = (round(ratio - 1, 3) for ratio in (found.diameter_ratio, found.area_ratio))
        return TumorChange(
            verdict.change,
            text,
            None,
            None,
            diameter,
            found.alike,
            area_change=area,
            clock_hour=verdict.clock_hour,
            unchanged_in_view=verdict.unchanged_in_view,
        )

    def _since(self, exam: Exam, rows: list[TumorChange], aligned: bool) -> Since:
        *earlier, shots = self.bearings.exams
        linked = [n for n, own in enumerate(earlier) if any(self.bearings.are_linked(a, b) for a in own for b in shots)]
        gradable = [n for n, own in enumerate(earlier) if own]
        index = (linked or gradable or [len(earlier) - 1])[-1]
        last = self._exams[index]
        rows = sorted((replace(row, side=exam.side) for row in rows), key=lambda row: URGENT_FIRST.index(row.change))
        since = Since(last.id, last.label or last.day, aligned, "", tumors=tuple(rows))
        if not aligned:
            text, worsened = plain_differences(last, exam)
            return replace(since, text=text, worsened=worsened)
        others = other_changes(earlier[index], shots, self.bearings)
        text, worsened = summed_up(rows, others)
        before, after = max(
            ((a, b) for a in earlier[index] for b in shots if self.bearings.are_linked(a, b)), key=self._shows_most
        )
        photos, by_hand = (before.photo.name, after.photo.name), len(earlier) in self.bearings.by_hand
        return replace(since, text=text, worsened=worsened, others=others, photos=photos, by_hand=by_hand)

    def _shows_most(self, pair: tuple[Shot, Shot]) -> float:
        old, new = (shot.photo.framed.field for shot in pair)
        apart = np.linalg.norm(self.bearings.guess(*pair)(old.xy) - new.xy) / new.diameter_px
        return sum(bool(shot.photo.tumors) for shot in pair) - 3 * float(apart)


def _sized(tumor: Sighting, name: str) -> Sized:
    size = tumor.lesion.size
    return Sized(tumor.photo, size.diameter.mm, size.area_mm2, tumor.lesion.cut_by_field, name, size.diameter.error_mm)


def _plainest(seen: Sightings) -> tuple[Shot, Lesion]:
    return max(seen, key=lambda each: (each[1].sure, not each[1].cut_by_field, each[1].area_px))
