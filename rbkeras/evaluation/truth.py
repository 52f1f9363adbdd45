"""Finding each labelled photo's result, and scoring the one against the other."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rbkeras.clinical.exam import grade_alone
from rbkeras.core.classes import REGION_LABELS, SEED_LABELS
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array, View
from rbkeras.core.labels import Labels
from rbkeras.core.photo import Photo
from rbkeras.core.settings import Settings
from rbkeras.core.source import GROUPS, Side, Source
from rbkeras.evaluation.scoring import Observations, score_finding, score_photo
from rbkeras.evaluation.tables import Case
from rbkeras.imaging.labelled import label_masks, with_labels
from rbkeras.imaging.regions import edge_of, frame_of
from rbkeras.imaging.view import make_view
from rbkeras.io.examples import Example
from rbkeras.io.pixels import needed, pixel_digest, read_mask
from rbkeras.io.schema import PhotoResult, Results


@dataclass(frozen=True, eq=False)
class Answer:
    """One photo's result, and the run that it came from."""

    photo: PhotoResult
    run: Results
    home: Path

    def masks(self, labels: Labels) -> dict[str, Array]:
        masks = {}
        scored = {"tumor", *(shape.label for shape in labels.named("vessels", "hemorrhage"))}
        scored.update(REGION_LABELS if labels.named("scar", "other") else ())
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

    view = make_view(rgb, example.source.tags.stretch) if whole and labels.named("tumor") else None
    truth = view and labelled_photo(example.source, labels, view)
    if truth and truth.tumors:
        truth = grade_alone(truth, side, Settings(**answer.run.settings))  # type: ignore[arg-type]
        assert truth.grade is not None
        group, why = group or truth.grade.group, f"result: {why}; labels: {truth.grade.rule}"
    if truth and truth.tumors and not labels.is_boxed("tumor"):
        true_mm = max(tumor.size.diameter.mm for tumor in truth.tumors)
        found_mm, stated_mm = max(((t.diameter_mm, t.diameter_error_mm) for t in photo.tumors), default=(0.0, 0.0))
        observations["size_error"].append([abs(found_mm / true_mm - 1)])
        observations["size_within_error"].append([abs(found_mm - true_mm) <= stated_mm])
        observations["size_half_width"] += [[stated_mm / found_mm]] if found_mm else []
        observations["diameters"].append([true_mm, found_mm])
    if whole and row.finding:
        score_finding(observations, photo.finding, row.finding)
    case = Case(
        photo.path, patient, None if has_tumor is None else bool(has_tumor), group, photo.finding, photo.group, why
    )
    if whole and has_tumor:
        observations["flagged"].append([case.flagged])
        observations["group_agreement"] += [[photo.group == group]] if group else []
    elif whole and has_tumor is not None and not row.finding and not labels.named(*REGION_LABELS, *SEED_LABELS):
        observations["specificity"].append([photo.finding == "none"])
    return Scored(example, answer, case, observations)


def labelled_photo(source: Source, labels: Labels, view: View) -> Photo:
    """The photo as its labels alone describe it."""
    return with_labels(Photo(source, frame=frame_of(view, edge_of(view))), labels, label_masks(labels, view), view)


def eye_cases(scored: Sequence[Scored]) -> list[Case]:
    """An eye's truth is its highest photo's."""
    eye_of = {
        (id(run), path): eye
        for run in {id(s.answer.run): s.answer.run for s in scored}.values()
        for eye in run.eyes
        for path in eye.photos
    }
    members = defaultdict(list)
    for item in scored:
        eye = eye_of[id(item.answer.run), item.answer.photo.path]
        members[id(item.answer.run), eye].append(item.case)
    return [
        Case(
            name=eye.id,
            patient=cases[0].patient,
            has_tumor=max((case.has_tumor for case in cases if case.has_tumor is not None), default=None),
            true_group=max((case.true_group for case in cases if case.true_group), key=GROUPS.index, default=None),
            finding=eye.finding,
            group=eye.group,
            why=eye.rule,
        )
        for (_, eye), cases in members.items()
    ]
