"""The one table of what can be outlined. Readers, networks, losses, masks and pictures all go by its rows.

A new class is a row here and its rule in `clinical/`. A user's own class needs neither: it is a kind of `other` lesion,
and its full label is, for example, `other:coats`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Channel:
    """One of the refiner's maps.

    The refiner decides in steps. The first map says whether a pixel is lesion at all, and a lesion starts as tumor.
    A map that `splits` a class then says whether such a pixel is of its own class instead, in the order of the table.
    What no step takes away stays tumor, so doubt falls on the safe side.
    """

    index: int
    name: str
    prior: float  # the logit at which training starts
    entropy_weight: float
    dice_weight: float = 0.0
    splits: str | None = None


@dataclass(frozen=True)
class LesionClass:
    label: str
    title: str
    role: Literal["region", "seed", "landmark", "layer", "internal"]
    layer: str = ""  # the switch that shows it in a page
    colour: str = "#FFFFFF"  # from Okabe and Ito's palette, which stays distinct in colour blindness
    dashes: str = ""  # as SVG's stroke-dasharray
    letter: str = ""  # starts the name of each lesion of the class, as in T1
    spellings: tuple[str, ...] = ()
    code: int = 0  # its value in a training picture's map of classes. Where labels overlap, the higher wins.
    channel: Channel | None = None
    stored_as: str = ""  # the list that holds its outlines in results.json, if not `more`


# fmt: off
_TABLE = (
    LesionClass("tumor", "tumor", "region", "tumor", "#56B4E9", letter="T", code=5, stored_as="tumors",
                spellings=("tumour", "retinoblastoma", "rb"), channel=Channel(0, "lesion", -2, 2.5, 0.6)),
    LesionClass("seed_cloud", "seed cloud", "region", "seeds", "#CC79A7", "2 3", "C", code=4, stored_as="clouds",
                spellings=("cloud",), channel=Channel(4, "seed_cloud", -2, 1.5, splits="tumor")),
    LesionClass("scar", "scar", "region", "scar", "#009E73", "7 3", "S", code=1, stored_as="scars",
                channel=Channel(1, "scar", 0, 2.0, splits="tumor")),
    LesionClass("other", "other lesion", "region", "other", "#E69F00", "10 3 2 3", "L", code=2,
                spellings=("other_lesion",), channel=Channel(6, "other", -1, 1.0, splits="scar")),
    LesionClass("hemorrhage", "blood", "region", "blood", "#D55E00", letter="H", code=3, stored_as="bleeds",
                spellings=("haemorrhage", "blood"), channel=Channel(5, "hemorrhage", -4, 2.5, 0.25)),
    LesionClass("seed", "seed", "seed", "seeds", "#CC79A7", letter="D"),
    LesionClass("vitreous_seed", "vitreous seed", "seed", "seeds", "#CC79A7", letter="D",
                spellings=("seed_vitreous",)),
    LesionClass("subretinal_seed", "subretinal seed", "seed", "seeds", "#CC79A7", letter="D",
                spellings=("seed_subretinal", "sub_retinal_seed")),
    LesionClass("disc", "optic disc", "landmark", "disc", code=7, channel=Channel(2, "disc", -4, 8.0, 0.5),
                spellings=("disk", "optic_disc", "optic_disk", "opticdisc", "optic_nerve_head")),
    LesionClass("fovea", "fovea", "landmark", "fovea", "#F0E442", channel=Channel(3, "fovea", -4, 6.0, 0.2),
                spellings=("foveola",)),
    LesionClass("vessels", "vessels", "layer", "vessels", "#0072B2", spellings=("vessel",)),
    LesionClass("uncertain", "uncertain", "layer", colour="#E69F00", code=8),
    LesionClass("border", "where two tumors touch", "internal", code=6, channel=Channel(7, "border", -5, 4.0, 0.2)),
)
# fmt: on

CLASSES = {row.label: row for row in _TABLE}
CHANNELS = tuple(sorted((row.channel for row in _TABLE if row.channel), key=lambda channel: channel.index))
LABELS = tuple(row.label for row in _TABLE if row.role != "internal")
SEED_LABELS = tuple(row.label for row in _TABLE if row.role == "seed")
REGION_LABELS = tuple(row.label for row in _TABLE if row.role == "region")
MASK_LABELS = tuple(label for label in LABELS if label not in (*SEED_LABELS, "fovea"))  # may come as a mask


def channel_of(label: str) -> Channel:
    channel = CLASSES[label].channel
    assert channel is not None
    return channel


def split_from(label: str) -> tuple[str, ...]:
    """The classes that the refiner takes out of this one, in the order in which it does so."""
    return tuple(row.label for row in _TABLE if row.channel and row.channel.splits == label)


def family(label: str) -> tuple[str, ...]:
    """A class, and all that the refiner takes out of it at any step."""
    return (label, *(member for child in split_from(label) for member in family(child)))


LESION_LABELS = family("tumor")
OWN_CODES = range(16, 48)  # in a training picture's map of classes, in the order of the refiner's added maps


def class_probabilities(steps: Mapping[str, Any]) -> dict[str, Any]:
    """The probability of each class of lesion, from those of the refiner's steps."""
    classes = {"tumor": steps["lesion"]}
    for parent in LESION_LABELS:
        for label in split_from(parent):
            if (step := steps.get(channel_of(label).name)) is not None:
                classes[label], classes[parent] = classes[parent] * step, classes[parent] * (1 - step)
    return classes


def full_label(label: str, own_class: str) -> str:
    return f"{label}:{own_class}" if own_class else label


def base_label(label: str) -> str:
    return label.partition(":")[0]


def own_class_in(label: str) -> str:
    return label.partition(":")[2]


def own_title(own_class: str) -> str:
    return own_class.replace("_", " ")
