"""Everything that a bundle's networks find in a view."""

from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.errors import RbkerasError
from rbkeras.core.findings import Box, Marks
from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, View, resized, square_kernel
from rbkeras.core.networks import INPUT_SIZES, MAPS
from rbkeras.inference.bundle import Bundle
from rbkeras.inference.fusion import find_lesions
from rbkeras.inference.landmarks import find_disc, find_fovea
from rbkeras.inference.outputs import chances, detect_boxes, detect_seeds, marked
from rbkeras.inference.runner import Runner
from rbkeras.vision.blood import confirm_blood, sharpened, trace_vessels
from rbkeras.vision.rays import seed_regions
from rbkeras.vision.regions import keep

_CRUMB_MM2 = 0.6
_SEED_CLEARANCE = square_kernel(9)  # nearer than this, a speck is a knob of the tumor


class Finder:
    def __init__(self, bundle: Bundle, runner: Runner) -> None:
        if not bundle.parts.keys() & {"refiner", "paper"}:
            raise RbkerasError(
                f"{bundle.folder} has no refiner. Add one with `rbkeras train refiner --models {bundle.folder}`."
            )
        self.bundle, self._runner, self._limits = bundle, runner, bundle.thresholds

    def outline(self, view: View) -> Marks:
        """Tumors alone, by the one network."""
        maps = self._maps(view, landmarks=False)
        nerve = self._sure(*find_disc(maps["disc"], None, view, self._limits))
        lesions = find_lesions(maps, None, nerve, view, self._limits)
        return Marks({"tumor": lesions.masks["tumor"]}, lesions.soft)

    def find(self, view: View) -> Marks:
        """All but seeds."""
        limits, maps = self._limits, self._maps(view, landmarks=True)
        boxes = detect_boxes(self._runner, view, limits) if "detector" in self.bundle.parts else None

        def named(label: str) -> list[Box] | None:
            return None if boxes is None else [box for box in boxes if box.label == label]

        disc, disc_boxes = find_disc(maps["disc"], named("disc"), view, limits)
        lesions = find_lesions(maps, named("tumor"), self._sure(disc, disc_boxes), view, limits)
        return Marks(
            masks=lesions.masks | self._blood(view, marked(maps["hemorrhage"], limits.bleed, view)),
            soft=lesions.soft,
            disc=disc,
            fovea=find_fovea(maps["fovea"], disc, lesions.masks["tumor"] | lesions.masks["scar"], view, limits),
            boxes=tuple(box for box in (*disc_boxes, *lesions.boxes) if box.score >= limits.box_shown),
            confirmed=lesions.confirmed,
            doubts=tuple(lesions.doubts),
        )

    def with_seeds(self, marks: Marks, view: View, fixed_outlines: bool = False) -> Marks:
        """Unless the outlines are a person's, a crumb of tumor that the seed detector claims becomes a seed."""
        if "seeds" not in self.bundle.parts:
            return marks
        tumor = marks.masks["tumor"]
        specks = detect_seeds(self._runner, view, seed_regions(view, tumor, INPUT_SIZES["seeds"][0]), self._limits)
        centres = np.zeros_like(tumor)
        spots = [tuple(np.clip(speck.circle.xy, 0, np.array(VIEW_SIZE) - 1).astype(int)[::-1]) for speck in specks]
        for spot in spots:
            centres[spot] = 255
        crumb_px = _CRUMB_MM2 * view.px_per_mm**2
        masses = keep(tumor, lambda blob: blob.area_px > crumb_px or not blob.peak(centres))
        if fixed_outlines or not masses.any():
            masses = tumor
        taken = masses | marks.masks["scar"] | ~view.retina
        if marks.disc:
            taken |= marks.disc.mask(VIEW_SIZE)
        taken = cv2.dilate(taken, _SEED_CLEARANCE)
        seeds = tuple(speck for speck, spot in zip(specks, spots, strict=True) if not taken[spot])
        # Faint specks are seeds in the company of a clear one or of a cloud, and dust on their own.
        if not marks.masks["seed_cloud"].any() and not any(seed.score >= self._limits.seed_anchor for seed in seeds):
            return replace(marks, seeds=())
        return replace(marks, masks=marks.masks | {"tumor": masses}, seeds=seeds)

    def _sure(self, disc: Circle | None, boxes: list[Box]) -> Circle | None:
        """Only a sure disc may explain away a bright spot."""
        return disc if disc and boxes[0].score >= self._limits.disc else None

    def _maps(self, view: View, landmarks: bool) -> dict[str, Array]:
        """The refiner's maps. Where the bundle has paper 1's network, that one marks the tumors."""
        parts = self.bundle.parts
        if "paper" not in parts:
            return chances(self._runner, "refiner", view)
        tumor = chances(self._runner, "paper", view)["tumor"]
        tumor = resized(tumor, (VIEW_SIZE[0] // 2, VIEW_SIZE[1] // 2))
        maps = dict.fromkeys(MAPS["refiner"], np.zeros_like(tumor))
        if landmarks and "refiner" in parts:
            maps = chances(self._runner, "refiner", view)
        return maps | {"lesion": tumor, "scar": np.zeros_like(tumor), "seed_cloud": np.zeros_like(tumor)}

    def _blood(self, view: View, bleeds: Array) -> dict[str, Array]:
        if "vessels" not in self.bundle.parts:
            return {"hemorrhage": confirm_blood(bleeds, view)}
        limits, maps = self._limits, chances(self._runner, "vessels", view)
        blood = confirm_blood(bleeds | marked(maps["hemorrhage"], limits.blood_spot, view), view)
        ridges = sharpened(maps["vessels"])
        likely, sure = (marked(ridges, level, view) for level in (limits.vessel, limits.vessel_sure))
        return {"hemorrhage": blood, "vessels": trace_vessels(likely, sure)}
