"""Pseudo-labels: filling in the labels that a data set lacks, so that training does not teach them as absent."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.geometry import Array, resized
from rbkeras.core.networks import INPUT_SIZES
from rbkeras.drawing.scene import Kind
from rbkeras.imaging.regions import blobs
from rbkeras.training.dataset import Item
from rbkeras.training.synthesis import Sample

Teacher = Callable[[Array], dict[str, Array]]  # from the refiner's picture to its maps, as probabilities
_COMPLETED = frozenset({"disc", "fovea", "scar"})
_PRESENT, _ABSENT = 0.5, 0.1  # between these, the teacher's word is not taken


def lacking_labels(items: Sequence[Item]) -> str:
    return ", ".join(sorted({label for item in items for label in _COMPLETED - item.covers}))


def complete(items: Sequence[Item], teacher: Teacher) -> list[Item]:
    """Drafts outline tumors alone. Without a teacher's discs, the scale of every measurement would drift."""
    return [_complete(item, teacher) if _COMPLETED - item.covers else item for item in items]


def _complete(item: Item, teacher: Teacher) -> Item:
    size = (item.rgb.shape[1], item.rgb.shape[0])
    found = teacher(resized(item.rgb, INPUT_SIZES["refiner"]))
    maps = {name: resized(found[name], size) * (item.retina > 0) for name in ("lesion", "scar", "disc", "fovea")}
    kinds, fovea, added = item.kinds.copy(), item.fovea, set()

    unoutlined = kinds == Kind.UNOUTLINED
    if (lesion := unoutlined & (maps["lesion"] > _PRESENT)).any():
        # The photo's finding says what the lesion is, whatever the teacher takes it for.
        kinds[lesion] = Kind.SCAR if item.finding == "scar" else Kind.OTHER
        kinds[unoutlined & (maps["lesion"] < _ABSENT)] = Kind.RETINA
    elif "scar" not in item.covers and not unoutlined.any():
        kinds[(np.minimum(maps["lesion"], maps["scar"]) > _PRESENT) & (kinds == Kind.RETINA)] = Kind.SCAR

    if "disc" not in item.covers:
        discs = blobs(cv2.compare(maps["disc"], _PRESENT, cv2.CMP_GT))
        if disc := max(discs, key=lambda blob: blob.peak(maps["disc"]), default=None):
            # As among labels, the disc wins an overlap: a draft may have marked the glow around it.
            kinds[disc.window][disc.pixels > 0] = Kind.DISC
        added |= {"disc"} if disc or maps["disc"].max() < _ABSENT else set()
    _, peak, _, place = cv2.minMaxLoc(maps["fovea"])
    if "fovea" not in item.covers and peak > _PRESENT:
        fovea, added = np.array(place, float), added | {"fovea"}
    used = {kind.name.lower() for kind in (Kind.SCAR, Kind.DISC) if (kinds == kind).any()}
    return replace(item, kinds=kinds, fovea=fovea, used=item.used | used, covers=item.covers | added | {"scar"})


def relabelled(sample: Sample, completed: Item) -> Sample:
    """A picture that was drawn before its photo had pseudo-labels, with them wherever nothing was drawn."""
    assert sample.item and sample.shot
    scene, shot = sample.scene, sample.shot
    kinds = np.where(scene.kinds == shot.kinds(sample.item.kinds), shot.kinds(completed.kinds), scene.kinds)
    fovea = shot.point(completed.fovea) if completed.fovea is not None and sample.item.fovea is None else scene.fovea
    return replace(sample, scene=replace(scene, kinds=kinds, fovea=fovea), item=completed)
