"""What an engineer may choose for a training."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.core.settings import Progress

Say = Callable[[str], None]


@dataclass(frozen=True)
class GardenOptions:
    """For the detectors. Whatever is None stays as the YAML has it."""

    config: Path | None = None
    strategy: str | None = None
    gpus: int | None = None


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
    batch_size: int | None = None
    learning_rate: float | None = None  # at the schedule's peak
    include_drafts: bool = False
    classes: Path | None = None  # in place of the class list beside the data
    cache: Path | None = None  # for the encoder's features, where several trainings can share them
    folds: Mapping[tuple[Path, int], str] = field(default_factory=dict)  # by file and frame, in place of a manifest's
    measure: bool = True  # off where the caller fits the thresholds and scores the result, as a cross-validation does
    say: Say = lambda _: None
    progress: Progress = lambda *_: None

    def __post_init__(self) -> None:
        if self.fold is not None and self.use_all:
            raise RbkerasError("--fold holds photos out and --all holds none out. Choose one.")
        if self.steps is not None and self.steps < 1:
            raise RbkerasError(f"The number of steps is {self.steps}; give 1 or more.")
        if self.batch_size is not None and not 1 <= self.batch_size <= 1024:
            raise RbkerasError(f"The batch size is {self.batch_size}; give a number from 1 to 1024.")
        if self.learning_rate is not None and not 0 < self.learning_rate <= 1:
            raise RbkerasError(f"The learning rate is {self.learning_rate}; give a number above 0 and up to 1.")
        for path in self.data:
            if not path.exists():
                raise RbkerasError(f"{path}: no such file or folder.")
