"""Out-of-fold measurements of alignment across visits, and of the tracker's verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import cv2
import numpy as np
from probes import Case

from rbkeras.clinical.exam import grade_exam
from rbkeras.clinical.track import track
from rbkeras.clinical.witness import Witness
from rbkeras.core.course import URGENT_FIRST, TumorChange
from rbkeras.core.geometry import VIEW_SIZE, Array, View, caliper_px
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo
from rbkeras.core.threads import cores
from rbkeras.drawing.growth import pasted, widening
from rbkeras.evaluation.truth import labelled_photo
from rbkeras.imaging.alignment import Picture, most_evidence, realign
from rbkeras.imaging.mosaic import build_mosaics, overlap
from rbkeras.imaging.registration import MIN_EVIDENCE
from rbkeras.model.screening import Screening

_UNCHANGED_PATIENTS = ("P05", "P12")  # whose calcified tumors are the same at every visit
_NODULE_FROM, _NODULE_MM = "P13_2", 2.0
_RIGHT = {"enlarged": {"grown"}, "shrunk": {"shrunk"}, "widened": {"grown"}, "nodule": {"grown", "new"}}


@dataclass(frozen=True, eq=False)
class Shown:
    case: Case
    view: View
    picture: Picture
    truth: Photo

    def repainted(self, rgb: Array) -> Picture:
        """As the networks read it with other pixels."""
        reading = self.case.analyzer.reader.read_screened(self.case.source, Screening(replace(self.view, rgb=rgb), 1.0))
        return Picture(reading.photo, rgb)


def measure(cases: Sequence[Case]) -> dict[str, Any]:
    shown = [
        Shown(
            case, view, Picture(case.analysis.reading.photo, view.rgb), labelled_photo(case.source, case.labels, view)
        )
        for case in cases
        if case.analysis.result.findings and (view := case.analysis.reading.view)
    ]
    pairs = [pair for pair in combinations((each for each in shown if each.truth.tumors), 2) if _is_unchanged(*pair)]
    return {"alignment": _alignment(shown), "unchanged": _unchanged(pairs), "simulated": _simulated(shown, pairs)}


def _is_unchanged(first: Shown, second: Shown) -> bool:
    row, other = first.case.source.row, second.case.source.row
    return row.eye == other.eye and (bool(row.exam and row.exam == other.exam) or row.patient in _UNCHANGED_PATIENTS)


def _alignment(shown: Sequence[Shown]) -> dict[str, Any]:
    def rows(pair: tuple[Shown, Shown]) -> Any:
        return [each.case.source.row for each in pair]

    pairs = list(combinations(shown, 2))
    strangers = [pair for pair in pairs if rows(pair)[0].patient != rows(pair)[1].patient]
    with ThreadPoolExecutor(cores()) as pool:
        evidence = list(pool.map(lambda pair: most_evidence(pair[0].picture, pair[1].picture), strangers))
    same = [
        bool(realign(first.picture, second.picture))
        for first, second in pairs
        if rows((first, second))[0].eye == rows((first, second))[1].eye
        and all(each.truth.disc and each.truth.of("tumor", "scar") for each in (first, second))
    ]
    return {
        "same_eye": [sum(same), len(same)],
        "different_patients": [sum(each >= MIN_EVIDENCE for each in evidence), len(strangers)],
        "their_most_evidence": max(evidence),
    }


def _rows(case: Case, before: Picture, after: Picture) -> tuple[Sequence[TumorChange], list[dict[str, Array]]] | None:
    """The tracker's verdicts, and each photo's outlines by their lasting names. None where they do not align."""
    photos = [replace(picture.photo, pixels=str(number)) for number, picture in enumerate((before, after))]
    exams = [grade_exam(Exam(photo.name, None, (photo,))) for photo in photos]
    witness = Witness(lambda photo: (before, after)[int(photo.pixels or 0)].rgb)
    alone = build_mosaics(1, lambda *_: None)
    steps = track(exams, [alone, alone], witness, case.analyzer.bundle.thresholds.repeatability)
    named = [
        {step.names[t.name]: t.points for t in exam.photos[0].tumors} for step, exam in zip(steps, exams, strict=True)
    ]
    return (steps[1].since.tumors, named) if steps[1].since and steps[1].since.aligned else None


def _called(found: Any, visit: int, *places: Array) -> str:
    """The most urgent verdict on whatever is outlined at these places of one of the two photos."""
    if found is None:
        return "not aligned"
    rows, named = found
    there = {name for name, outline in named[visit].items() if any(overlap(outline, place) > 0.3 for place in places)}
    return min((row.change for row in rows if row.name in there), key=URGENT_FIRST.index, default="not outlined")


def _unchanged(pairs: Sequence[tuple[Shown, Shown]]) -> dict[str, Any]:
    """The visits' order is unknown, so each pair is taken both ways. P12's second tumor did change, and is left out."""
    called: dict[str, Counter[str]] = defaultdict(Counter)
    for first, second in (pair for own in pairs for pair in (own, own[::-1])):
        found, alignment = _rows(first.case, first.picture, second.picture), realign(first.picture, second.picture)
        labelled = [[tumor.points for tumor in each.truth.tumors] for each in (first, second)]
        for old in first.truth.tumors if alignment else ():
            for new in (
                t for t in second.truth.tumors if alignment and overlap(alignment.warp(old.points), t.points) > 0.5
            ):
                if first.case.source.row.patient != "P12" or _is_central(first, old.points):
                    kind = "cut by a photo's edge" if old.cut_by_field or new.cut_by_field else "whole"
                    called[kind][_called(found, 0, old.points)] += 1
        if found is None:
            called["pairs"]["not aligned"] += 1
            continue
        real = {
            n
            for own, places in zip(found[1], labelled, strict=True)
            for n in own
            if any(overlap(own[n], p) > 0.3 for p in places)
        }
        called["false outlines"].update(row.change for row in found[0] if row.name not in real)
    return called


def _is_central(shown: Shown, outline: Array) -> bool:
    """Whether it is the labelled tumor nearest to the disc, or the largest where no disc is in view."""
    disc = shown.truth.disc
    nearest = min(shown.truth.tumors, key=lambda t: np.linalg.norm(t.points.mean(0) - disc.xy) if disc else -t.area_px)
    return bool(np.array_equal(nearest.points, outline))


def _simulated(shown: Sequence[Shown], pairs: Sequence[tuple[Shown, Shown]]) -> dict[str, Any]:
    """Each photo's largest whole labelled tumor is changed, and compared with another photo or a turned copy."""
    donor = next(each for each in shown if each.case.name == _NODULE_FROM)
    called: dict[str, Counter[str]] = defaultdict(Counter)
    for own in shown:
        if (tumor := next((t for t in own.truth.tumors if not t.cut_by_field), None)) is None:
            continue
        other = _other_photo(own, tumor.points, pairs)
        for kind, rgb, places in _changed(own, tumor.points, donor):
            changed, base = own.repainted(rgb), other or own.repainted(_turned(own.view))
            pair = (changed, base) if kind == "shrunk" else (base, changed)
            verdict = _called(_rows(own.case, *pair), int(kind != "shrunk"), *places)
            called[kind][verdict] += 1
            called["named rightly"]["on another photo" if other else "on a turned copy"] += verdict in _RIGHT[kind]
            called["trials"]["on another photo" if other else "on a turned copy"] += 1
    return called


def _other_photo(own: Shown, outline: Array, pairs: Sequence[tuple[Shown, Shown]]) -> Picture | None:
    """One that shows the same tumor whole, of the same exam if there is one."""
    others = [each for pair in pairs if own in pair for each in pair if each is not own]
    others.sort(
        key=lambda other: not own.case.source.row.exam or other.case.source.row.exam != own.case.source.row.exam
    )
    for other in others:
        if (alignment := realign(own.picture, other.picture)) and other.truth.framed.shows(alignment.warp(outline)):
            return other.picture
    return None


def _changed(own: Shown, outline: Array, donor: Shown) -> Iterator[tuple[str, Array, list[Array]]]:
    """A shrinking is an enlargement by a third, seen backwards, so that no retina has to be invented."""
    rgb = own.view.rgb
    for kind, linear in (
        ("enlarged", 1.25 * np.eye(2)),
        ("shrunk", np.eye(2) / 0.75),
        ("widened", widening(outline, 1.42)),
    ):
        yield kind, pasted(rgb, rgb, outline, linear), [outline]
    scale = grade_exam(Exam("", None, (own.truth,))).photos[0].scale
    assert scale is not None
    nodule, width_px = donor.truth.tumors[0].points, _NODULE_MM / scale.mm_per_px
    inwards = own.view.field.xy - outline.mean(0)
    inwards /= np.linalg.norm(inwards)
    centre, zoom = outline[np.argmax(outline @ inwards)] + 0.4 * width_px * inwards, width_px / caliper_px(nodule)
    place = centre + (nodule - nodule.mean(0)) * zoom
    yield "nodule", pasted(rgb, donor.view.rgb, nodule, zoom * np.eye(2), centre), [outline, place]


def _turned(view: View) -> Array:
    matrix = cv2.getRotationMatrix2D((VIEW_SIZE[0] / 2, VIEW_SIZE[1] / 2), 6, 1) + [[0, 0, 8], [0, 0, 0]]
    return np.asarray(cv2.copyTo(cv2.warpAffine(view.rgb, matrix, VIEW_SIZE), view.retina))
