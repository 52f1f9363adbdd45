"""The many ways in which people spell one thing."""

import re
import unicodedata

from rbkeras.core.labels import LABELS
from rbkeras.core.source import Side

SIDE_WORDS: dict[str, Side] = {"od": "right", "right": "right", "os": "left", "left": "left"}
SIDES: dict[str, Side] = SIDE_WORDS | {"r": "right", "re": "right", "l": "left", "le": "left"}

_LABEL_SYNONYMS = {
    "tumor": ("tumour", "retinoblastoma", "rb"),
    "disc": ("disk", "optic_disc", "optic_disk", "opticdisc", "optic_nerve_head"),
    "fovea": ("foveola",),
    "seed_cloud": ("cloud",),
    "hemorrhage": ("haemorrhage", "blood"),
    "vessels": ("vessel",),
    "vitreous_seed": ("seed_vitreous",),
    "subretinal_seed": ("seed_subretinal", "sub_retinal_seed"),
}
_LABELS = {word: label for label in LABELS for word in (label, *_LABEL_SYNONYMS.get(label, ()))}


def plain(text: str) -> str:
    """'Optic Disc ' and 'optic-disc' both become 'optic_disc'."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", text).casefold()).strip("_")


def label_named(text: str) -> str | None:
    word = plain(text)
    return _LABELS.get(word) or _LABELS.get(word.removesuffix("s"))


def known_label(text: str) -> str:
    label = label_named(text)
    if label is None:
        raise ValueError(f"unknown label {text!r}; the labels are {', '.join(LABELS)}")
    return label


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts 2.jpg before 10.jpg."""
    return [(len(part), part) if part.isdigit() else (0, part) for part in re.split(r"([0-9]+)", name)]
