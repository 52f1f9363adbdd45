"""The many ways in which people spell one thing."""

import re
import unicodedata

from rbkeras.core.classes import CLASSES, LABELS, full_label
from rbkeras.core.source import Side

SIDE_WORDS: dict[str, Side] = {"od": "right", "right": "right", "os": "left", "left": "left"}
SIDES: dict[str, Side] = SIDE_WORDS | {"r": "right", "re": "right", "l": "left", "le": "left"}

LONGEST_CLASS_NAME = 30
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
    """With its own class, where it is written as `other: Coats`."""
    word, (base, _, own_class) = plain(text), text.partition(":")
    if plain(base) == "other" and 0 < len(plain(own_class)) <= LONGEST_CLASS_NAME:
        return full_label("other", plain(own_class))
    return _LABELS.get(word) or _LABELS.get(word.removesuffix("s"))


def side_named(text: str) -> Side | None:
    return SIDES.get(plain(text).replace("_", "").removesuffix("eye"))


def finding_named(text: str) -> str | None:
    """What a manifest says of a whole photo that holds no tumor."""
    return next((finding for finding, words in _FINDING_WORDS.items() if plain(text) in words), None)


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts 2.jpg before 10.jpg."""
    return [(len(part), part) if part.isdigit() else (0, part) for part in re.split(r"([0-9]+)", name)]
