"""A model bundle: a folder of networks, a tree and the card that vouches for them."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.thresholds import Thresholds
from rbkeras.imaging import signature
from rbkeras.io.files import file_digest, read_versioned, short_digest, write_bytes, write_json

FORMAT = 2
CARD = "card.json"
# The thresholds of a card of format 1 that still mean the same, and their names now.
_FORMAT_1_THRESHOLDS = {
    name: name for name in ("lesion", "scar", "disc", "fovea", "seed", "vessel", "repeatability")
} | {
    "tumor_peak": "tumor",
    "seed_anchor": "seed_sure",
    "blood_spot": "blood",
}


@dataclass(frozen=True)
class Part:
    """A network or the tree. `trained_on` holds the pixel digests of its photos and its parent's."""

    files: dict[str, str] = field(default_factory=dict)  # name and SHA-256
    recipe: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    credits: list[str] = field(default_factory=list)
    trained_on: list[str] = field(default_factory=list)
    own_labels: list[str] = field(default_factory=list)  # of a refiner's added maps, in their order
    comparison: dict[str, Any] = field(default_factory=dict)  # with its parent, on held-out patients
    warnings: list[str] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        return short_digest(sorted(self.files.items()))


@dataclass(frozen=True)
class Bundle:
    folder: Path
    parts: dict[str, Part]
    thresholds: Thresholds = Thresholds()
    accuracy: dict[str, Any] = field(default_factory=dict)
    calibration: dict[str, str] = field(default_factory=dict)  # for each threshold, what it was fitted to

    @cached_property
    def id(self) -> str:
        return short_digest(sorted((name, part.files) for name, part in self.parts.items()), self.thresholds)

    @property
    def trained_on(self) -> frozenset[str]:
        return frozenset(digest for part in self.parts.values() for digest in part.trained_on)

    @property
    def own_labels(self) -> list[str]:
        return self.parts["refiner"].own_labels if "refiner" in self.parts else []

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(warning for part in self.parts.values() for warning in part.warnings)

    def signatures(self, *names: str) -> Array:
        """Of the photos that these parts were trained on, by which a near copy is known."""
        files = {self.parts[name].files.get(seen_file(name)): seen_file(name) for name in names}
        stored = [np.fromfile(self.folder / file, np.int8) for digest, file in files.items() if digest]
        return np.concatenate([np.zeros(0, np.int8), *stored]).reshape(-1, signature.LENGTH)

    def has_seen(self, name: str, digests: Iterable[str], signatures: ArrayLike) -> bool:
        """Whether a part was trained on any of these photos, or on a near copy."""
        if not set(self.parts[name].trained_on).isdisjoint(digests):
            return True
        return any(signature.Known(self.signatures(name)).copies(signatures))

    def contents(self, name: str) -> dict[str, bytes]:
        return {file: (self.folder / file).read_bytes() for file in self.parts[name].files}

    def with_part(self, name: str, part: Part, contents: Mapping[str, bytes]) -> "Bundle":
        """Writes the part's files. They count only once `save` has written the card."""
        for file, content in contents.items():
            write_bytes(self.folder / file, content)
        digests = {file: file_digest(self.folder / file) for file in contents}
        return replace(self, parts=self.parts | {name: replace(part, files=digests)})

    def save(self) -> None:
        card = {
            "format": FORMAT,
            "thresholds": asdict(self.thresholds),
            "calibration": self.calibration,
            "accuracy": self.accuracy,
        }
        write_json(self.folder / CARD, card | {"parts": {name: asdict(part) for name, part in self.parts.items()}})


def seen_file(part: str) -> str:
    return f"{part}.seen.bin"


def packaged(name: str) -> Path:
    """A folder that lies beside the package in a checkout and inside it in a wheel."""
    package = Path(str(files("rbkeras")))
    return package / name if (package / name).is_dir() else package.parent / name


def load_bundle(folder: Path | None = None) -> Bundle:
    folder = folder or packaged("exported_models")
    if not (folder / CARD).is_file():
        raise RbkerasError(f"{folder} is not a model bundle: it has no {CARD}. Name the output of `rbkeras train`.")
    card = read_versioned(folder / CARD, "bundle", FORMAT)
    try:
        parts = {name: Part(**part) for name, part in card["parts"].items()}
        levels = card["thresholds"]
        if card["format"] == 1:
            levels = {now: levels[then] for then, now in _FORMAT_1_THRESHOLDS.items() if then in levels}
        bundle = Bundle(folder, parts, Thresholds(**levels), card["accuracy"], card.get("calibration", {}))
        listed = {file: digest for part in parts.values() for file, digest in part.files.items()}
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise RbkerasError(f"{folder / CARD} is damaged ({error!r}). Restore the bundle from a copy.") from error
    needed = ["tree.json" if name == "tree" else f"{name}.tflite" for name in parts]
    for file in dict.fromkeys([*needed, *listed]):
        path = folder / file
        if path.parent != folder or not path.is_file() or file_digest(path) != listed.get(file):
            raise RbkerasError(f"{path} is missing or does not match its checksum. Restore the bundle from a copy.")
    return bundle
