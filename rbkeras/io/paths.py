"""What a photo's path says of whose eye it shows."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from string import ascii_lowercase

from rbkeras.core.source import Side, Source, only_side
from rbkeras.io.dates import without_dates
from rbkeras.io.words import SIDE_WORDS, side_named

_PHOTO_WORDS = {"img", "image", "im", "photo", "pic", "picture", "frame", "dsc", "shot", "capture"}
_PERSON_WORDS = {"patient", "pt", "child", "case", "subject", "id", "mrn", "visit", "exam"}
_NAMES_NOBODY = {*SIDE_WORDS, *_PHOTO_WORDS, *_PERSON_WORDS} | set(
    "r l re le eye eyes photos images pictures pics patients children cases export exports exported data dataset "
    "dcim retcam fundus clinic hospital new folder all in input inputs raw train test val default".split()
)
_NAMES_NOBODY |= {f"drive{letter}" for letter in ascii_lowercase}
_PLACES = set("macula macular nasal temporal superior inferior disc posterior pole periphery".split())
_WORD = re.compile(r"[^\W\d_]+")
_SIDE = re.compile(r"(?<![^\W_])(?:od|os|(?:right|left)[ _-]?(?:eye)?)(?![^\W\d_])", re.IGNORECASE)
_COUNTER = re.compile(r"(.*?)([\s_.#(-]*)(\d{1,5})\)?", re.DOTALL)
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$", re.IGNORECASE)


@dataclass(frozen=True)
class Series:
    """The paths that differ from one another in a photo counter alone."""

    name: str
    names_a_child: bool  # or else the counter could as well be counting children


def side_in_path(source: Source) -> Side | None:
    """The name's, or that of the folder which was named as the input."""
    return side_in(source.name if "/" in source.name else f"{source.file.parent.name}/{source.name}")


def side_in(path: str) -> Side | None:
    """R, L, RE and LE are also initials and surnames, so they count only as a folder's whole name."""
    path = re.sub(r"mac[\W_]*os|(?<=right|.left)(?=eye)", " ", f" {path}", flags=re.IGNORECASE)
    sides = {SIDE_WORDS.get(word.casefold()) for word in _WORD.findall(path)}
    sides |= {side_named(folder) for folder in path.split("/")[:-1]}
    return only_side(sides)


def series_of(source: Source) -> Series:
    path = PurePosixPath(re.sub(r"#\d+$", "", source.name))
    stem = _without_counter(path.stem)
    name = (path.parent / stem).as_posix()
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(right|left)eye", "", without_dates(name).casefold()))
    # A file's frames are one child's, whatever it is called.
    return Series(name, stem == path.stem or any(word not in _NAMES_NOBODY for word in words))


def child_in(series: str) -> str | None:
    """The parts of a series' name that may name somebody, without their dates, sides and counters."""
    parts = []
    for part in series.split("/"):
        text = _SIDE.sub(" ", without_dates(UUID.sub("", part)))
        if any(word.casefold() not in _NAMES_NOBODY | _PLACES for word in re.findall(r"[^\W\d_]+|\d+", text)):
            parts.append(" ".join(text.split()).strip(" _-.,"))
    return "/".join(parts) or None


def _without_counter(stem: str) -> str:
    """A number is a photo's counter only where it cannot be a child's, a visit's or a year."""
    match = _COUNTER.fullmatch(stem)
    if not match:
        return stem
    head, joint, digits = match.groups()
    last_word = re.split(r"[\W\d_]+", head)[-1].casefold()
    is_short = len(digits.lstrip("0")) <= 2 or (len(digits) == 3 and bool(head))
    follows_no_name = not head or last_word in SIDE_WORDS or "(" in joint or bool(UUID.search(head))
    counts = last_word in _PHOTO_WORDS or (is_short and follows_no_name and last_word not in _PERSON_WORDS)
    return head if counts else stem
