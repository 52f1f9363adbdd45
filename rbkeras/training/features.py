"""The frozen encoder's features of training pictures, computed once and kept on disk."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array
from rbkeras.core.networks import INPUT_SIZES
from rbkeras.io.files import replacing
from rbkeras.io.pixels import pixel_digest
from rbkeras.model.bundle import Bundle
from rbkeras.model.runner import LocalRunner
from rbkeras.training.item import Item
from rbkeras.training.synthesis import Sample, Synthesizer

_STEPS_A_UNIT = 16  # a feature is stored as one byte
_PICTURES_A_PHOTO, _FEWEST_PICTURES = 9, 1500
_MOST_FILES = 10_000  # of 1.2 MB each. Beyond this, a picture is seen so seldom that its features are not kept.


class FeatureCache:
    """Keyed by the encoder and the picture's pixels, so trainings may share a folder."""

    def __init__(self, folder: Path, bundle: Bundle) -> None:
        self._folder, self._runner = folder / bundle.parts["encoder"].fingerprint, LocalRunner(bundle)
        self._room = _MOST_FILES - sum(1 for _ in self._folder.glob("*.npy"))

    def __call__(self, rgb: Array) -> Array:
        file = self._folder / f"{pixel_digest(rgb)}.npy"
        if file.exists():
            stored = np.load(file)
        else:
            stored, self._room = np.rint(self._runner.features(rgb) * _STEPS_A_UNIT).astype(np.int8), self._room - 1
            if self._room >= 0:
                with replacing(file) as stream:
                    np.save(stream, stored)
        return np.multiply(stored, 1 / _STEPS_A_UNIT, dtype=np.float32)


class Pictures:
    """A fixed set of training pictures, each drawn anew from its own seed whenever it is needed.

    A picture takes all that it holds from photos of one fold. The trainings of a cross-validation therefore meet the
    same pictures again, and share their features, while none sees anything of its own held-out fold.
    """

    def __init__(self, items: Sequence[Item], seed: int, most: int) -> None:
        folds: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            folds[item.example.source.row.fold or ""].append(item)
        share = min(most, max(_FEWEST_PICTURES, _PICTURES_A_PHOTO * len(items))) / len(items)
        self._seed = seed
        self._synthesizers = {fold: Synthesizer(photos, INPUT_SIZES["refiner"]) for fold, photos in folds.items()}
        self._keys = [(fold, n) for fold, photos in folds.items() for n in range(max(1, round(share * len(photos))))]

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: int) -> Sample:
        fold, number = self._keys[index]
        return self._synthesizers[fold].sample(np.random.default_rng([self._seed, crc32(fold.encode()), number]))

    def any(self, rng: Generator) -> Sample:
        return self[int(rng.integers(len(self)))]
