"""What every training shares: its options, its folder, its split and the bundle that it ends with."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Size
from rbkeras.core.source import Source
from rbkeras.io.examples import Example
from rbkeras.io.files import check_folder, read_json, short_digest, write_json
from rbkeras.model.bundle import CARD, Bundle, Part, load_bundle
from rbkeras.model.networks import decode_maps
from rbkeras.model.runner import LocalRunner
from rbkeras.model.screening import Screener
from rbkeras.training.calibration import calibrated
from rbkeras.training.completion import complete, lacking_labels
from rbkeras.training.dataset import Item, load_dataset
from rbkeras.training.held_out import observe
from rbkeras.training.split import Split, save_split, split_by_patient

Say = Callable[[str], None]
WORK = "checkpoint"


@dataclass(frozen=True)
class TrainOptions:
    data: Sequence[Path]
    out: Path
    start: Path | None = None  # the bundle to fine-tune and to take the other parts from; None is the shipped one
    afresh: bool = False  # this network starts from ImageNet, or at random if it has no encoder
    steps: int | None = None
    fold: str | None = None
    use_all: bool = False
    seed: int = 0
    overwrite: bool = False
    cache: Path | None = None  # for the encoder's features, where several trainings can share them
    calibrate: bool = True  # off where the caller fits the thresholds itself, as a cross-validation does
    screen: bool = True  # off where the photos hold no captions, and no shipped network may touch them
    say: Say = lambda _: None


class Run:
    def __init__(self, name: str, options: TrainOptions, **recipe: Any) -> None:
        self.name, self.options = name, options
        if options.fold is not None and options.use_all:
            raise RbkerasError("--fold holds photos out and --all holds none out. Choose one.")
        check_folder(options.out)
        self.base = load_bundle(options.start)
        if self.base.folder.resolve() == options.out.resolve():
            raise RbkerasError(f"{options.out} is the bundle that this training starts from. Name another folder.")
        if (options.out / CARD).exists() and not options.overwrite:
            raise RbkerasError(f"{options.out} holds a trained bundle. Name another folder, or pass --overwrite.")
        self.parent = None if options.afresh else self.base.parts.get(name)
        self.recipe = recipe | {"seed": options.seed, "parent": self.parent.recipe if self.parent else None}
        self.work = options.out / WORK
        self._trained: list[str] = []
        self._held_out: set[str] = set()
        self._calibration: list[Example] = []

    def source_of(self, part: str) -> Bundle:
        """The bundle that this training starts from, or the shipped one where that lacks the part."""
        return self.base if part in self.base.parts else load_bundle()

    def inherit(self, part: Part) -> None:
        """For weights that come from another part than the parent."""
        assert self.parent is not None
        self.parent = replace(
            self.parent, credits=self.parent.credits + part.credits, trained_on=self.parent.trained_on + part.trained_on
        )

    def load(self, size: Size, layers: Sequence[str] = ()) -> tuple[list[Item], list[Item]]:
        """The training and validation photos, checked and split."""
        dataset = load_dataset(self.options.data, size, layers, Screener(self.base) if self.options.screen else None)
        for note in dataset.notes:
            self.options.say(note)
        items = dataset.items
        split = self.split(
            [item.example.source for item in items],
            [item.has_lesion for item in items],
            [item.digest for item in items],
            {index: item.example.document.file for index, item in enumerate(items) if item.example.document},
            short_digest([(short_digest(item.kinds.tobytes()), item.seeds) for item in items]),
        )
        self._calibration = [items[i].example for i in split.validation if i not in split.test]
        return [items[i] for i in split.train], [items[i] for i in split.validation]

    def completed(self, items: Sequence[Item]) -> list[Item]:
        """The photos, with pseudo-labels by the refiner of the bundle that this training starts from."""
        refiner = self.base.parts.get("refiner")
        if not (lacking := lacking_labels(items)):
            return list(items)
        if refiner is None or (self.options.afresh and self._held_out.intersection(refiner.trained_on)):
            self.options.say(f"Some photos lack labels for {lacking}; the others and drawn pictures must teach those.")
            return list(items)
        self.options.say(f"Where photos lack labels for {lacking}, the refiner's findings stand in.")
        runner = LocalRunner(self.base, threads=2)
        return complete(items, lambda rgb: decode_maps(runner.run("refiner", [rgb])[0]["maps"], "refiner"))

    def split(
        self,
        sources: Sequence[Source],
        sick: Sequence[bool],
        digests: Sequence[str],
        labels: Mapping[int, Path],
        truth: str,
    ) -> Split:
        options = self.options
        split = Split(list(range(len(sources))), [], [])
        if not options.use_all:
            split = split_by_patient(sources, sick, options.seed, options.fold, options.calibrate)
        self._held_out = {digests[i] for i in (*split.test, *split.validation)}
        split = replace(split, train=[i for i in split.train if digests[i] not in self._held_out])  # copies of a photo
        if not split.train:
            raise RbkerasError("No photo is left to train on after the split. Add patients, or pass --all.")
        self._trained = [digests[i] for i in split.train]
        self.recipe["photos"] = len(split.train)
        self._claim(short_digest(self.name, self.recipe, self._trained, truth))
        save_split(split, sources, labels, options.out)
        if split.note:
            options.say(split.note)
        options.say(
            f"{len(split.train)} photos to train on, {len(split.validation)} to validate, {len(split.test)} to test."
        )
        return split

    def _claim(self, identity: str) -> None:
        """A checkpoint is resumed only by the training that made it."""
        out, claim = self.options.out, self.work / "run.json"
        earlier = read_json(claim) if claim.exists() else None
        if earlier is None and not self.options.overwrite:
            taken = [name for name in ("test.csv", "split.json", "logs", WORK) if (out / name).exists()]
            if taken:
                raise RbkerasError(f"{out} already holds {', '.join(taken)}. Name another folder, or pass --overwrite.")
        if earlier not in (None, identity) and not self.options.overwrite:
            raise RbkerasError(
                f"{out} holds a training with other data or options. Name another folder, or pass --overwrite."
            )
        if earlier != identity or (out / CARD).exists():
            for folder in (self.work, out / "logs"):
                shutil.rmtree(folder, ignore_errors=True)
            (out / "test.csv").unlink(missing_ok=True)
            write_json(claim, identity)

    def finish(self, contents: Mapping[str, bytes], note: str, credits: Sequence[str] = ()) -> Bundle:
        """Write a whole bundle: this part, and the others of the bundle that the training started from."""
        (self.options.out / CARD).unlink(missing_ok=True)
        bundle = replace(self.base, folder=self.options.out, parts={}, accuracy={})
        for name, part in self.base.parts.items():
            if name == self.name or (name, self.name) == ("paper", "refiner"):
                continue
            if self.options.afresh and self._held_out.intersection(part.trained_on):
                self.options.say(f"The bundle goes without the {name} network, which has seen the held-out photos.")
                continue
            bundle = bundle.with_part(name, part, self.base.contents(name))
        parent = self.parent or Part()
        part = Part(
            recipe=self.recipe,
            note=note,
            credits=list(dict.fromkeys([*parent.credits, *credits])),
            trained_on=sorted({*parent.trained_on, *self._trained}),
        )
        bundle = bundle.with_part(self.name, part, contents)
        if self.name == "refiner" and "encoder" not in bundle.parts:
            source = self.source_of("encoder")
            bundle = bundle.with_part("encoder", source.parts["encoder"], source.contents("encoder"))
        if self.options.calibrate and self.name != "tree":
            bundle = self._calibrated(bundle)
        bundle.save()
        return bundle

    def _calibrated(self, bundle: Bundle) -> Bundle:
        """On the validation photos, less any that one of the bundle's networks has seen."""
        result = calibrated(bundle, observe(bundle, self._calibration))
        if fitted := [name for name, basis in result.calibration.items() if basis is not bundle.calibration.get(name)]:
            self.options.say(f"Fitted these thresholds to the validation photos: {', '.join(fitted)}.")
        else:
            self.options.say("Too few patients were held out to fit any threshold, so all stay as they were.")
        return result
