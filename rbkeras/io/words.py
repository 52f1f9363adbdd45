"""The many ways in which people spell one thing."""

import re
import unicodedata

from rbkeras.core.classes import CLASSES, LABELS
from rbkeras.core.source import Side

SIDE_WORDS: dict[str, Side] = {"od": "right", "right": "right", "os": "left", "left": "left"}
SIDES: dict[str, Side] = SIDE_WORDS | {"r": "right", "re": "right", "l": "left", "le": "left"}

_FINDING_WORDS = {
    "none": ("none", "normal", "healthy"),
    "scar": ("scar",),
    "other": ("other", "detachment", "exudate", "retinitis", "bleed"),
    "ungradable": ("ungradable", "haze"),
}
_LABELS = {word: label for label in LABELS for word in (label, *CLASSES[label].spellings)}


def plain(text: str) -> str:
    """'Optic Disc ' and 'optic-disc' both become 'optic_disc'."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", text).casefold()).strip("_")


def label_named(text: str) -> str | None:
    word = plain(text)
    return _LABELS.get(word) or _LABELS.get(word.removesuffix("s"))


def side_named(text: str) -> Side | None:
    return SIDES.get(plain(text).replace("_", "").removesuffix("eye"))


def finding_named(text: str) -> str | None:
    """What a manifest says of a whole photo that holds no tumor."""
    return next((finding for finding, words in _FINDING_WORDS.items() if plain(text) in words), None)


def known_label(text: str) -> str:
    label = label_named(text)
    if label is None:
        raise ValueError(f"unknown label {text!r}; the labels are {', '.join(LABELS)}")
    return label


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts 2.jpg before 10.jpg."""
    return [(len(part), part) if part.isdigit() else (0, part) for part in re.split(r"([0-9]+)", name)]
