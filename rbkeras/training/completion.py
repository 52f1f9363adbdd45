"""Pseudo-labels: filling in the labels that a data set lacks, so that training does not teach them as absent."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.classes import CLASSES, LESION_LABELS, class_probabilities
from rbkeras.core.geometry import Array, resized
from rbkeras.core.networks import INPUT_SIZES
from rbkeras.core.settings import Progress
from rbkeras.core.threads import in_threads
from rbkeras.drawing.scene import Kind
from rbkeras.imaging.regions import blobs
from rbkeras.training.item import Item, Packed
from rbkeras.training.synthesis import Sample

Teacher = Callable[[Array], dict[str, Array]]  # from the refiner's picture to its maps, as probabilities
_OTHER_LESIONS = LESION_LABELS[1:]
_COMPLETED = frozenset({"disc", "fovea", *LESION_LABELS})
_PRESENT, _ABSENT = 0.5, 0.1  # between these, the teacher's word is not taken


def lacking_labels(items: Sequence[Item]) -> str:
    return ", ".join(sorted({label for item in items for label in _COMPLETED - item.covers}))


def complete(items: Sequence[Item], teacher: Teacher, progress: Progress | None) -> list[Item]:
    """Drafts outline tumors alone. Without a teacher's discs, the scale of every measurement would drift."""
    lacking = [item for item in items if _COMPLETED - item.covers]
    completed = in_threads(lambda item: _complete(item, teacher), lacking, "Filling in labels", progress)
    by_item = dict(zip(lacking, completed, strict=True))
    return [by_item.get(item, item) for item in items]


def _complete(item: Item, teacher: Teacher) -> Item:
    size = (item.rgb.shape[1], item.rgb.shape[0])
    found = teacher(resized(item.rgb, INPUT_SIZES["refiner"]))

    def on_retina(probability: Array) -> Array:
        return np.asarray(resized(probability, size) * (item.retina > 0))

    maps = {name: on_retina(found[name]) for name in ("lesion", "disc", "fovea")}
    kinds, fovea, added, by_class = item.kinds.copy(), item.fovea, set(), class_probabilities(found)
    if "tumor" not in item.covers:  # it is never taught on a teacher's word, and never against it
        kinds[(on_retina(by_class["tumor"]) > _ABSENT) & (kinds == Kind.RETINA)] = Kind.UNCERTAIN

    unoutlined, unlabelled = kinds == Kind.UNOUTLINED, [label for label in _OTHER_LESIONS if label not in item.covers]
    if (lesion := unoutlined & (maps["lesion"] > _PRESENT)).any():
        # The photo's finding says what the lesion is, whatever the teacher takes it for.
        kinds[lesion] = Kind.SCAR if item.finding == "scar" else Kind.OTHER
        kinds[unoutlined & (maps["lesion"] < _ABSENT)] = Kind.RETINA
    elif unlabelled and not unoutlined.any():
        chances = np.dstack([on_retina(by_class[label]) for label in unlabelled])
        any_of, codes = chances.sum(2) * (kinds == Kind.RETINA), np.array([CLASSES[x].code for x in unlabelled])
        kinds[any_of > _ABSENT] = Kind.UNOUTLINED
        kinds[any_of > _PRESENT] = codes[chances[any_of > _PRESENT].argmax(1)]

    if "disc" not in item.covers:
        discs = blobs(cv2.compare(maps["disc"], _PRESENT, cv2.CMP_GT))
        if disc := max(discs, key=lambda blob: blob.peak(maps["disc"]), default=None):
            # As among labels, the disc wins an overlap: a draft may have marked the glow around it.
            kinds[disc.window][disc.pixels > 0] = Kind.DISC
        added |= {"disc"} if disc or maps["disc"].max() < _ABSENT else set()
    _, peak, _, place = cv2.minMaxLoc(maps["fovea"])
    if "fovea" not in item.covers and peak > _PRESENT:
        fovea, added = np.array(place, float), added | {"fovea"}
    used = {kind.name.lower() for kind in (Kind.SCAR, Kind.DISC, Kind.SEED_CLOUD) if (kinds == kind).any()}
    covers = item.covers.union(added, LESION_LABELS)
    return replace(item, packed_kinds=Packed(kinds), fovea=fovea, used=item.used | used, covers=covers)


def relabelled(sample: Sample, completed: Item) -> Sample:
    """A picture that was drawn before its photo had pseudo-labels, with them wherever nothing was drawn."""
    assert sample.item and sample.shot
    scene, shot = sample.scene, sample.shot
    kinds = np.where(scene.kinds == shot.kinds(sample.item.kinds), shot.kinds(completed.kinds), scene.kinds)
    fovea = shot.point(completed.fovea) if completed.fovea is not None and sample.item.fovea is None else scene.fovea
    return replace(sample, scene=replace(scene, kinds=kinds, fovea=fovea), item=completed)
