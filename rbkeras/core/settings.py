"""What a user may choose."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from rbkeras.core.errors import RbkerasError

DISC_MM = 1.5
FIELD_MM = 19.0
Progress = Callable[[str, int, int], None]  # is told a step, and how much of it is done of how much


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
