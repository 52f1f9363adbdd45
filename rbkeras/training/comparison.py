"""A trained bundle beside its parent, on the same held-out patients."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from rbkeras.clinical.exam import grade_alone
from rbkeras.core.classes import own_class_in
from rbkeras.core.settings import Progress, Settings
from rbkeras.core.threads import in_threads
from rbkeras.evaluation.scoring import Observations
from rbkeras.evaluation.tables import pooled
from rbkeras.evaluation.truth import Truth, judge
from rbkeras.io.example import Example
from rbkeras.io.records import photo_record
from rbkeras.model.bundle import Bundle, Part
from rbkeras.model.reader import Reader
from rbkeras.model.runner import LocalRunner
from rbkeras.training.held_out import some_of
from rbkeras.training.merit import FEWEST_PATIENTS

TOLERANCE = 0.02
_LOWER_IS_BETTER = ("false_tumor", "sick_called_none")
_COMPARED = (
    *("tumor_dice", "flagged", "specificity", "healthy_called_none", *_LOWER_IS_BETTER),
    *("disc_found", "seed_f1", "cloud_found", "vessel_f1", "hemorrhage_dice"),
)
Needs = dict[str, tuple[str, ...]]
_TUMORS: Needs = {"tumor": ("flagged",), "healthy retina": ("specificity", "healthy_called_none")}
# What the test photos must hold for a verdict on a network, and the measures of which one shows that they do.
_NEEDED: dict[str, Needs] = {
    "seeds": {"seed": ("seed_f1",)},
    "vessels": {"vessel or blood": ("vessel_f1", "hemorrhage_dice")},
}


@dataclass(frozen=True)
class Score:
    title: str
    parent: float
    new: float
    count: int
    lower_is_better: bool = False

    @property
    def gain(self) -> float:
        return round((self.new - self.parent) * (-1 if self.lower_is_better else 1), 6)


@dataclass(frozen=True)
class Comparison:
    part: str
    photos: int
    patients: int
    scores: dict[str, Score]
    flaw: str | None = None  # why the scores cannot show that the new bundle is as good

    @property
    def verdict(self) -> Literal["worse", "unmeasured", "better", "as good"]:
        gains = [score.gain for score in self.scores.values()]
        if min(gains, default=0) < -TOLERANCE:
            return "worse"
        return "unmeasured" if self._why_unmeasured else "better" if max(gains) > TOLERANCE else "as good"

    @property
    def _why_unmeasured(self) -> str | None:
        if not self.photos:
            return "no photo with reviewed labels was held out"
        too_few = f"it takes {FEWEST_PATIENTS} held-out patients, and there were {self.patients}"
        return self.flaw or (too_few if self.patients < FEWEST_PATIENTS else None)

    @property
    def sentence(self) -> str:
        subject = f"The trained {self.part} {'' if self.part in ('refiner', 'detector', 'tree') else 'network '}"
        if self.verdict == "unmeasured":
            return f"{subject}could not be measured, and may be worse than its parent: {self._why_unmeasured}."
        if self.verdict != "worse":
            return f"{subject}is {'better than' if self.verdict == 'better' else 'as good as'} its parent."
        fallen = (f"{s.title}, from {s.parent:.2f} to {s.new:.2f}" for s in self.scores.values() if s.gain < -TOLERANCE)
        return f"{subject}is WORSE than its parent on {self.patients} held-out patients: {'; '.join(fallen)}."

    @property
    def text(self) -> str:
        heading = f"On {self.photos} test photos of {self.patients} patients"
        rows = [(heading, "Parent", "New", "n")] if self.scores else []
        rows += [(f"  {s.title}", f"{s.parent:.3f}", f"{s.new:.3f}", str(s.count)) for s in self.scores.values()]
        return "\n".join(
            [*(f"{title:52}{parent:>8}{new:>8}{count:>6}" for title, parent, new, count in rows), self.sentence]
        )

    @property
    def record(self) -> dict[str, Any]:
        return asdict(self) | {"verdict": self.verdict}

    def warnings(self, parent: Part) -> list[str]:
        """What was held against the parent stands until a training has shown itself better."""
        own = [f"Warning: {self.sentence}"] if self.verdict in ("worse", "unmeasured") else []
        return list(dict.fromkeys([*own, *([] if self.verdict == "better" else parent.warnings)]))


def compare_bundles(
    part: str, parent: Bundle, new: Bundle, test: Sequence[Example], progress: Progress | None
) -> Comparison:
    """Each photo goes through all of `predict` on its own, and is scored as by `evaluate`."""
    if not all(bundle.parts.keys() & {"refiner", "paper"} for bundle in (parent, new)):
        return Comparison(part, len(test), 0, {}, "it takes a refiner in both bundles")
    readers = [Reader(bundle, LocalRunner(bundle)) for bundle in (parent, new)]

    def score(example: Example) -> tuple[Hashable, bool, list[Observations]]:
        (rgb, labels), source = example.read(), example.source
        truth, patient = Truth(example, rgb, labels, source.row.side), source.patient or source.file
        readings = [reader.read(source, rgb) for reader in readers]
        records = [photo_record(grade_alone(reading.photo, source.row.side)) for reading in readings]
        observed = [
            judge(truth, record, reading.photo_masks, Settings(), patient)[1]
            for record, reading in zip(records, readings, strict=True)
        ]
        return patient, readings[0].photo.seen_in_training, observed

    scored = in_threads(score, some_of(test), "Scoring both bundles", progress)
    seen = {patient for patient, is_seen, _ in scored if is_seen}
    unseen = [photo for photo in scored if photo[0] not in seen]
    # Photos that the parent knows flatter it, and still show a collapse.
    is_fair = not seen or len({patient for patient, _, _ in unseen}) >= FEWEST_PATIENTS
    scored = unseen if is_fair else scored
    before, after = (pooled([(patient, own[n]) for patient, _, own in scored], intervals=False) for n in (0, 1))
    scores = {
        key: Score(
            measure.title,
            round(before[key].value or 0, 4),
            round(measure.value or 0, 4),
            measure.count,
            key in _LOWER_IS_BETTER,
        )
        for key, measure in after.items()
        if key in before and (key in _COMPARED or (own_class_in(key) and key.endswith(":dice")))
    }
    lacking = [what for what, keys in _NEEDED.get(part, _TUMORS).items() if scores.keys().isdisjoint(keys)]
    flaw = f"the test photos hold no labelled {lacking[0]}" if lacking else None
    flaw = flaw if is_fair else "the parent was trained on the test patients"
    return Comparison(part, len(scored), len({patient for patient, _, _ in scored}), scores, flaw)
