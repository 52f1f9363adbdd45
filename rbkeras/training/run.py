"""What every training shares: its folder, its split, its schedule and the bundle that it ends with."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array, Size
from rbkeras.core.networks import MAPS
from rbkeras.io.class_list import CLASS_LIST, class_list_for, merged
from rbkeras.io.example import Example
from rbkeras.io.files import check_folder, read_json, short_digest, write_bytes, write_json
from rbkeras.model.bundle import CARD, Bundle, Part, load_bundle, seen_file
from rbkeras.model.networks import decode_maps
from rbkeras.model.runner import LocalRunner
from rbkeras.model.screening import Screener
from rbkeras.training.calibration import calibrated
from rbkeras.training.comparison import Comparison, compare_bundles
from rbkeras.training.completion import complete, lacking_labels
from rbkeras.training.dataset import load_dataset
from rbkeras.training.held_out import observe
from rbkeras.training.item import Item, forget_pictures
from rbkeras.training.options import TrainOptions
from rbkeras.training.split import Split, originals, save_split, split_by_patient

WORK = "checkpoint"
# A fine-tune's steps grow with its photos, and then its learning rate. Few photos must not undo what many taught.
_STEPS_A_PHOTO, _FINE_STEPS, _FINE_RATE, _PHOTOS_FOR_FULL_RATE = 3, (60, 500), 0.2, 200
_NEW_CLASS_STEPS = 300


class Run:
    def __init__(self, name: str, options: TrainOptions, **recipe: Any) -> None:
        self.name, self.options = name, options
        check_folder(options.out)
        self.base = load_bundle(options.start)
        if self.base.folder.resolve() == options.out.resolve():
            raise RbkerasError(f"{options.out} is the bundle that this training starts from. Name another folder.")
        if (options.out / CARD).exists() and not options.overwrite:
            raise RbkerasError(f"{options.out} holds a trained bundle. Name another folder, or pass --overwrite.")
        self.parent = None if options.afresh or name == "tree" else self.base.parts.get(name)
        chosen = {"steps": options.steps, "batch": options.batch_size, "learning_rate": options.learning_rate}
        self.recipe: dict[str, Any] = (
            recipe | chosen | {"seed": options.seed, "parent": self.parent.recipe if self.parent else None}
        )
        self.work = options.out / WORK
        self.own_labels = self.parent.own_labels if self.parent else []
        self.may_choose = False  # whether the validation photos are others than the test's, and so may choose weights
        self._signatures = [self.base.signatures(name) if self.parent else self.base.signatures()]
        self._trained: list[str] = []
        self._held_out: tuple[list[str], list[Array]] = [], []
        self._calibration: list[Example] = []
        self._test: list[Example] = []

    def source_of(self, part: str) -> Bundle:
        """The bundle that this training starts from, or the shipped one where that lacks the part."""
        return self.base if part in self.base.parts else load_bundle()

    def inherit(self, source: Bundle) -> None:
        """For weights that come from another bundle than the parent's."""
        assert self.parent is not None
        part = source.parts[self.name]
        self._signatures.append(source.signatures(self.name))
        self.parent = replace(
            self.parent, credits=self.parent.credits + part.credits, trained_on=self.parent.trained_on + part.trained_on
        )

    def steps(self, afresh: int) -> int:
        photos, (fewest, most) = len(self._trained), _FINE_STEPS
        fine = max(_NEW_CLASS_STEPS if self._adds_a_class else fewest, min(_STEPS_A_PHOTO * photos, most), photos // 4)
        self.recipe["steps"] = self.options.steps or (fine if self.parent else max(afresh, photos // 2))
        return int(self.recipe["steps"])

    def batch_size(self, default: int) -> int:
        self.recipe["batch"] = self.options.batch_size or default
        return int(self.recipe["batch"])

    def learning_rate(self, afresh: float) -> float:
        share = 1.0 if self._adds_a_class else min(1.0, len(self._trained) / _PHOTOS_FOR_FULL_RATE) ** 0.5
        self.recipe["learning_rate"] = self.options.learning_rate or afresh * (_FINE_RATE * share if self.parent else 1)
        return float(self.recipe["learning_rate"])

    @property
    def _adds_a_class(self) -> bool:
        return self.parent is not None and self.own_labels != self.parent.own_labels

    def load(self, size: Size, layers: Sequence[str] = ()) -> tuple[list[Item], list[Item]]:
        """The training and validation photos, checked and split."""
        dataset = load_dataset(self.options, size, Screener(self.base), layers, self.own_labels)
        for note in dataset.notes:
            self.options.say(note)
        items, self.own_labels = dataset.items, dataset.own_labels if self.name == "refiner" else []
        split = self.split(
            [item.example for item in items],
            [item.sickness for item in items],
            [item.digest for item in items],
            [item.signature for item in items],
            short_digest([(short_digest(item.packed_kinds.content), item.seeds) for item in items], self.own_labels),
        )
        return [items[i] for i in split.train], [items[i] for i in split.validation]

    def completed(self, items: Sequence[Item], quietly: bool = False) -> list[Item]:
        """The photos, with pseudo-labels by the refiner of the bundle that this training starts from."""
        if not (lacking := lacking_labels(items)):
            return list(items)
        say = (lambda _: None) if quietly else self.options.say
        if "refiner" not in self.base.parts or self._is_tainted("refiner"):
            say(f"Some photos lack labels for {lacking}; the others and drawn pictures must teach those.")
            return list(items)
        say(f"Where photos lack labels for {lacking}, the refiner's findings stand in.")
        runner = LocalRunner(self.base)
        return complete(
            items,
            lambda rgb: decode_maps(runner.run("refiner", [rgb])[0]["maps"], MAPS["refiner"]),
            self.options.progress,
        )

    def split(
        self,
        examples: Sequence[Example],
        sick: Sequence[int],
        digests: Sequence[str],
        signatures: Sequence[Array],
        truth: str,
    ) -> Split:
        options, sources = self.options, [example.source for example in examples]
        split = Split(list(range(len(sources))), [], [])
        if not options.use_all:
            original = originals(sources, signatures)
            split = split_by_patient(sources, sick, original, options.seed, options.fold, options.measure)
        if not split.train:
            raise RbkerasError("No photo is left to train on after the split. Add patients, or pass --all.")
        held_out = [*split.test, *split.validation]
        self._held_out = [digests[i] for i in held_out], [signatures[i] for i in held_out]
        self._trained = [digests[i] for i in split.train]
        self._signatures += [signatures[i][None] for i in split.train]
        self.may_choose = bool(split.validation) and split.validation != split.test
        self._calibration = [examples[i] for i in split.validation if self.may_choose and not examples[i].is_draft]
        self._test = [examples[i] for i in split.test if not examples[i].is_draft]
        self.recipe["photos"] = len(split.train)
        self._claim(short_digest(self.name, self.recipe, self._trained, truth))
        save_split(split, sources, {i: e.document.file for i, e in enumerate(examples) if e.document}, options.out)
        if (classes := merged(class_list_for(path, options.classes) for path in options.data)).meanings:
            write_bytes(options.out / CLASS_LIST, classes.as_csv())  # for `evaluate --truth test.csv`
        if split.note:
            options.say(split.note)
        options.say(
            f"{len(split.train)} photos to train on, {len(split.validation)} to validate, {len(split.test)} to test."
        )
        return split

    def _claim(self, identity: str) -> None:
        """A checkpoint is resumed only by the training that made it."""
        out, claim, listings = self.options.out, self.work / "run.json", ("test.csv", CLASS_LIST)
        earlier = read_json(claim) if claim.exists() else None
        if earlier is None and not self.options.overwrite:
            taken = [name for name in (*listings, "split.json", "logs", WORK) if (out / name).exists()]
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

    def _is_tainted(self, part: str) -> bool:
        """A training from scratch must owe nothing to a network that has seen its held-out photos."""
        return self.options.afresh and self.base.has_seen(part, *self._held_out)

    def finish(
        self, contents: Mapping[str, bytes], note: str, credits: Sequence[str] = (), compared: Comparison | None = None
    ) -> Bundle:
        """Write a whole bundle: this part, and the others of the bundle that the training started from."""
        forget_pictures()
        (self.options.out / CARD).unlink(missing_ok=True)
        parent = self.parent or Part()
        part = Part(
            recipe=self.recipe,
            note=note,
            credits=list(dict.fromkeys([*parent.credits, *credits])),
            trained_on=sorted({*parent.trained_on, *self._trained}),
            own_labels=self.own_labels,
        )
        seen = {seen_file(self.name): np.unique(np.concatenate(self._signatures), axis=0).tobytes()}
        bundle = self._other_parts().with_part(self.name, part, {**contents, **seen})
        if self.options.measure:
            bundle = bundle if self.name == "tree" else self._calibrated(bundle)
            compared = compared or compare_bundles(self.name, self.base, bundle, self._test, self.options.progress)
            self.options.say(compared.text)
            part = replace(bundle.parts[self.name], comparison=compared.record, warnings=compared.warnings(parent))
            bundle = replace(bundle, parts=bundle.parts | {self.name: part})
        bundle.save()
        return bundle

    def _other_parts(self) -> Bundle:
        bundle = replace(self.base, folder=self.options.out, parts={}, accuracy={})
        for name, part in self.base.parts.items():
            if name == self.name or (name, self.name) == ("paper", "refiner"):
                continue
            if self._is_tainted(name):
                self.options.say(f"The bundle goes without the {name} network, which has seen the held-out photos.")
                continue
            bundle = bundle.with_part(name, part, self.base.contents(name))
        if self.name == "refiner" and "encoder" not in bundle.parts:
            source = self.source_of("encoder")
            bundle = bundle.with_part("encoder", source.parts["encoder"], source.contents("encoder"))
        return bundle

    def _calibrated(self, bundle: Bundle) -> Bundle:
        """On the validation photos, less any that one of the bundle's networks has seen."""
        result = calibrated(bundle, observe(bundle, self._calibration, self.options.progress))
        if fitted := [name for name, basis in result.calibration.items() if basis is not bundle.calibration.get(name)]:
            self.options.say(f"Fitted these thresholds to the validation photos: {', '.join(fitted)}.")
        else:
            self.options.say("Too few new patients were held out to fit any threshold, so all stay as they were.")
        return result
