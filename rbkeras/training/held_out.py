"""What a bundle's networks say of labelled photos that they never saw, before any threshold is applied."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from skimage.morphology import skeletonize

from rbkeras.core.geometry import Array, View
from rbkeras.core.lesion import Lesion
from rbkeras.core.photo import Photo
from rbkeras.core.settings import Progress
from rbkeras.core.threads import in_threads
from rbkeras.drawing.scene import Scene
from rbkeras.drawing.spoilage import spoiled
from rbkeras.evaluation.truth import labelled_photo
from rbkeras.imaging.labelled import label_masks
from rbkeras.io.example import Example
from rbkeras.model.bundle import Bundle
from rbkeras.model.finder import find
from rbkeras.model.networks import Evidence
from rbkeras.model.reader import Reader
from rbkeras.model.runner import LocalRunner
from rbkeras.model.seeds import seed_candidates

T = TypeVar("T")
MOST_PHOTOS = 300  # each takes 3 MB


@dataclass(frozen=True, eq=False)
class HeldOut:
    """All in the view. `masks` has those labelled classes that the photo shows, and the vessels as centre lines."""

    patient: Hashable
    view: View
    evidence: Evidence
    seeds: Sequence[Lesion] | None
    visible_share: float
    spoiled_visible_share: float  # of a copy in which no retina can be seen
    truth: Photo
    covers: frozenset[str]
    masks: dict[str, Array]

    @property
    def finding(self) -> str | None:
        """The true one: tumor, scar, other, none or ungradable. None where the labels do not tell."""
        if self.truth.tumors:
            return "tumor"
        if self.truth.source.row.finding or "tumor" not in self.covers:
            return self.truth.source.row.finding
        return "scar" if self.truth.of("scar") else "other" if self.truth.lesions else "none"

    def mask(self, *labels: str) -> Array:
        return np.bitwise_or.reduce(
            [np.zeros_like(self.view.retina), *(self.masks[x] for x in labels if x in self.masks)]
        )


def observe(
    bundle: Bundle, examples: Sequence[Example], progress: Progress | None = None, most: int = MOST_PHOTOS
) -> list[HeldOut]:
    if not (examples and bundle.parts.keys() & {"refiner", "paper"}):
        return []
    reader = Reader(bundle, LocalRunner(bundle))

    def one(number: int) -> HeldOut | None:
        example = examples[number]
        rgb, labels = example.read()
        screening = reader.screen(rgb, example.source.tags.stretch)
        if (view := screening.view) is None or reader.has_seen(rgb, view):
            return None
        evidence, seeds = reader.networks.ask_all(view), None
        if "seeds" in bundle.parts and "seed" in labels.covers and example.source.row.finding != "scar":
            photo, found = find(example.source, view, evidence, bundle.thresholds)
            seeds = seed_candidates(reader.networks.runner, view, found["tumor"], photo.disc)
        masks = label_masks(labels, view) | {"uncertain": view.placement.mask_to_view(labels.mask("uncertain"))}
        masks = {
            label: skeletonize(mask > 0) if label == "vessels" else mask for label, mask in masks.items() if mask.any()
        }
        spoiled_share = reader.screen.of_view(_spoiled(view, number)).visible_share
        truth, patient = labelled_photo(example.source, labels, view), example.source.patient or number
        return HeldOut(
            patient, view, evidence, seeds, screening.visible_share, spoiled_share, truth, labels.covers, masks
        )

    photos = in_threads(one, some_of(range(len(examples)), most), "Reading held-out photos", progress)
    return [photo for photo in photos if photo]


def some_of(photos: Sequence[T], most: int = MOST_PHOTOS) -> list[T]:
    return [photos[index] for index in sorted(np.random.default_rng(0).permutation(len(photos))[:most])]


def _spoiled(view: View, seed: int) -> View:
    rng = np.random.default_rng(seed)
    scene = Scene(view.rgb.astype(np.float32), np.zeros_like(view.retina), view.retina, 1.0)
    scene.rgb = spoiled(rng, scene, 1.0) + rng.uniform(0, 4) * rng.standard_normal(scene.rgb.shape, np.float32)
    return replace(view, rgb=scene.picture())
