"""Pairing results with the truth, and grading the labels by the same rules as the results."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.core.findings import Marks
from rbkeras.core.geometry import Array
from rbkeras.core.labels import Labels
from rbkeras.core.results import PhotoResult, Results
from rbkeras.core.settings import Settings
from rbkeras.core.source import Side
from rbkeras.evaluation.scoring import Observations, score_photo
from rbkeras.evaluation.tables import Case
from rbkeras.grading.measure import measure
from rbkeras.grading.rules import apply_rules
from rbkeras.grading.scale import choose_scale
from rbkeras.io.examples import Example
from rbkeras.io.photos import needed, pixel_digest, read_mask
from rbkeras.vision.labelled import with_labels
from rbkeras.vision.regions import to_findings
from rbkeras.vision.view import make_view


@dataclass(frozen=True, eq=False)
class Answer:
    """One photo's result, and the run that it came from."""

    photo: PhotoResult
    run: Results
    home: Path

    def masks(self, labels: Labels) -> dict[str, Array]:
        masks = {}
        scored = {"tumor", *(shape.label for shape in labels.named("vessels", "hemorrhage"))}
        for label in scored.intersection(self.photo.masks):
            file = self.home / self.photo.masks[label]
            with needed(file):
                masks[label] = read_mask(file, half=127 if self.run.settings.get("soft") else None)
            if masks[label].shape[::-1] != labels.size:
                raise RbkerasError(f"{file} is not the size of the photo that the truth has under this name.")
        return masks


@dataclass(frozen=True, eq=False)
class Scored:
    example: Example
    answer: Answer
    case: Case
    observations: Observations


class Answers:
    """Found by the photo's pixels where results record them, and otherwise by the end of its path."""

    def __init__(self, runs: Sequence[tuple[Results, Path]]) -> None:
        self.all = [Answer(photo, run, home) for run, home in runs for photo in run.photos]
        self._by: dict[str, list[Answer]] = defaultdict(list)
        for answer in self.all:
            self._by[answer.photo.pixels or answer.photo.path.rpartition("/")[2]].append(answer)

    def find(self, example: Example, rgb: Array) -> Answer | None:
        frame = example.source.name.rpartition("/")[2]
        own = [*example.source.file.resolve().parent.parts, frame][::-1]

        def shared(answer: Answer) -> int:
            theirs = [part for part in answer.photo.path.split("/") if part != ".."][::-1]
            return next((i for i, (a, b) in enumerate(zip(theirs, own, strict=False)) if a != b), len(theirs) + 1000)

        copies = self._by.get(pixel_digest(rgb), [])
        found = copies or [answer for answer in self._by.get(frame, []) if shared(answer) > 1000]
        return max(found, key=shared, default=None)


def score_example(example: Example, answers: Answers, patient: Hashable, side: Side | None) -> Scored | None:
    rgb, labels = example.read()
    answer = answers.find(example, rgb)
    if answer is None:
        return None
    photo, whole, row = answer.photo, answer.run.command == "predict", example.source.row
    observations = score_photo(photo, answer.masks(labels), labels, whole)
    has_tumor = bool(labels.mask("tumor").any()) if "tumor" in labels.covers else row.group and row.group != "normal"
    group, why = row.group or (None if has_tumor or has_tumor is None else "normal"), photo.rule or photo.reason or ""

    view = make_view(rgb) if whole and labels.named("tumor") else None
    findings = view and to_findings(with_labels(Marks(), labels, view), view)
    if findings and findings.tumors:
        settings = Settings(**answer.run.settings)  # type: ignore[arg-type]
        measured = measure(findings, choose_scale(findings, example.source, settings), side)
        grade = apply_rules([(photo.path, measured)])
        group, why = group or grade.group, f"result: {why}; labels: {grade.rule}"
        true_mm, found_mm = (
            max((tumor.diameter_mm for tumor in tumors), default=0.0) for tumors in (measured.tumors, photo.tumors)
        )
        observations["size_error"].append([abs(found_mm / true_mm - 1)])
        stated_mm = max((t.diameter_error_mm for t in photo.tumors if t.diameter_mm == found_mm), default=0.0)
        observations["size_within_error"].append([abs(found_mm - true_mm) <= stated_mm])
        observations["diameters"].append([true_mm, found_mm])
    case = Case(
        photo.path, patient, None if has_tumor is None else bool(has_tumor), group, photo.finding, photo.group, why
    )
    if whole and has_tumor:
        observations["flagged"].append([case.flagged])
        observations["group_agreement"] += [[photo.group == group]] if group else []
    elif whole and has_tumor is not None and not labels.named("scar", "hemorrhage", "seed_cloud", "seed"):
        observations["specificity"].append([photo.finding == "none"])
    return Scored(example, answer, case, observations)
