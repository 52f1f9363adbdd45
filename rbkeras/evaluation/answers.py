"""Finding each labelled photo's result among some runs, and telling folds from rivals."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rbkeras.core.classes import REGION_LABELS, own_class_in
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.labels import Labels
from rbkeras.core.settings import Settings
from rbkeras.core.source import GROUPS, Side
from rbkeras.evaluation.scoring import Observations
from rbkeras.evaluation.tables import Case
from rbkeras.evaluation.truth import Truth, judge
from rbkeras.io.example import Example
from rbkeras.io.pixels import needed, pixel_digest, read_mask
from rbkeras.io.results import load_results, results_file
from rbkeras.io.schema import PhotoResult
from rbkeras.io.windows import real_path

_WHOLE_PATH = 1000  # added to the number of shared parts, where they are all that the result's path has


class Run:
    """One output folder. A photo is found by its pixels where the results record them, or else by its path's end."""

    def __init__(self, path: Path) -> None:
        self.name, self.file, self.results = path.as_posix(), results_file(path), load_results(path)
        self.seen_in_training = frozenset(self.results.seen_in_training)
        chosen: dict[str, Any] = self.results.settings
        self.settings = Settings(**chosen) if self.results.command == "predict" else None
        self._by: dict[str, list[PhotoResult]] = defaultdict(list)
        for photo in self.results.photos:
            self._by[photo.pixels or photo.path.rpartition("/")[2]].append(photo)

    def find(self, example: Example, digest: str) -> tuple[int, PhotoResult] | None:
        """The result, and how much of its path is the photo's."""
        frame = example.source.name.rpartition("/")[2]
        own = [*real_path(example.source.file).parent.parts, frame][::-1]

        def shared(photo: PhotoResult) -> int:
            theirs = [part for part in photo.path.split("/") if part != ".."][::-1]
            differing = (index for index, (a, b) in enumerate(zip(theirs, own, strict=False)) if a != b)
            return next(differing, len(theirs) + _WHOLE_PATH)

        found = self._by.get(digest) or [photo for photo in self._by.get(frame, []) if shared(photo) > _WHOLE_PATH]
        return max(((shared(photo), photo) for photo in found), key=lambda pair: pair[0], default=None)

    def masks(self, photo: PhotoResult, labels: Labels) -> dict[str, Array]:
        """Those that the labels can score."""
        scored = {
            "tumor",
            *filter(own_class_in, photo.masks),
            *(s.label for s in labels.named("vessels", "hemorrhage")),
        }
        scored.update(REGION_LABELS if labels.named("scar", "other") else ())
        masks = {}
        for label in scored.intersection(photo.masks):
            file = self.file.parent / photo.masks[label]
            with needed(file):
                masks[label] = read_mask(file, half=127 if self.results.settings.get("soft") else None)
            if masks[label].shape[::-1] != labels.size:
                raise RbkerasError(f"{file} is not the size of the photo that the truth has under this name.")
        return masks


@dataclass(frozen=True, eq=False)
class Scored:
    example: Example
    run: Run
    photo: PhotoResult
    closeness: int  # of the result's path to the photo's
    case: Case
    observations: Observations


def score_example(example: Example, runs: Sequence[Run], patient: Hashable, side: Side | None) -> list[Scored]:
    """In each run that has the photo."""
    truth = Truth(example, *example.read(), side)
    digest = pixel_digest(truth.rgb)
    found = [(run, *answer) for run in runs if (answer := run.find(example, digest))]
    return [
        Scored(example, run, photo, close, *judge(truth, photo, run.masks(photo, truth.labels), run.settings, patient))
        for run, close, photo in found
    ]


def rivals(runs: Sequence[Run], scored: Sequence[Scored]) -> list[list[Scored]]:
    """Runs on different photos are pooled, as folds are. One that mostly repeats a pool's photos is its rival."""
    pools: list[dict[int, Scored]] = []
    for run in runs:
        own = {id(item.example): item for item in scored if item.run is run}
        if not own:
            raise RbkerasError(
                f"None of the results in {run.name} is of a photo that the truth has labels or a group for."
            )
        pool = next((p for p in pools if 2 * len(p.keys() & own.keys()) <= min(len(p), len(own))), None)
        if pool is None:
            pools.append(own)
        else:
            pool |= {key: item for key, item in own.items() if key not in pool or item.closeness > pool[key].closeness}
    return [list(pool.values()) for pool in pools]


def name_of(pool: Sequence[Scored]) -> str:
    return " + ".join(dict.fromkeys(item.run.name for item in pool))


def eye_cases(scored: Sequence[Scored]) -> list[Case]:
    """An eye's truth is its highest photo's."""
    eye_of = {(run, path): eye for run in {s.run for s in scored} for eye in run.results.eyes for path in eye.photos}
    members = defaultdict(list)
    for item in scored:
        members[item.run, eye_of[item.run, item.photo.path]].append(item.case)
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
