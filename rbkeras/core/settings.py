"""What a user may choose, and the thresholds that belong to a set of weights."""

from dataclasses import dataclass
from typing import Literal

from rbkeras.core.errors import RbkerasError

DISC_MM = 1.5
FIELD_MM = 19.0


@dataclass(frozen=True)
class Settings:
    field_mm: float = FIELD_MM
    mm_per_px: float | None = None
    grader: Literal["rules", "tree"] = "rules"
    eye_per_folder: bool = False

    def __post_init__(self) -> None:
        if not 5 <= self.field_mm <= 50:
            raise RbkerasError(f"The field's width is {self.field_mm} mm; give a number from 5 to 50.")
        if self.mm_per_px is not None and not 0.0005 <= self.mm_per_px <= 0.5:
            raise RbkerasError(f"The scale is {self.mm_per_px} mm a pixel; give a number from 0.0005 to 0.5.")
        if self.grader not in ("rules", "tree"):
            raise RbkerasError(f"The grader is {self.grader!r}; choose 'rules' or 'tree'.")


@dataclass(frozen=True)
class Thresholds:
    """Probabilities, unless a unit is named. docs/accuracy.md says how they were chosen."""

    lesion: float = 0.5  # a pixel is tumor or scar
    scar: float = 0.7  # a lesion's pixel is scar, and not tumor
    tumor_peak: float = 0.65  # the refiner stands by a region on its own
    tumor_sure: float = 0.9  # and, before any box, is sure enough for the finding "tumor"
    tumor_hint: float = 0.35  # too faint to outline, and too strong to call normal
    tumor_min_mm: float = 0.4
    box_shown: float = 0.05
    box_support: float = 0.15  # the detector agrees with the refiner
    box_pull: float = 4.0  # in log odds, for a box with a score of 1
    box_alone: float = 0.75  # the detector stands by a tumor on its own
    scar_min_mm2: float = 1.0
    disc: float = 0.5
    disc_at_edge: float = 0.15  # one that the field cuts shows faintly, and gives no scale
    fovea: float = 0.2
    cloud: float = 0.8
    cloud_min_mm2: float = 8.0
    dense_cloud_mm2: float = 30.0
    seed: float = 0.4
    seed_anchor: float = 0.65  # a photo's best seed must reach this
    seed_sure: float = 0.55
    vessel: float = 0.48
    vessel_sure: float = 0.9
    bleed: float = 0.5
    blood_spot: float = 0.4
    repeatability: float = 0.15  # the share by which an unchanged tumor's diameter may seem to change
