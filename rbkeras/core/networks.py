"""What each network takes and gives: the contract between training, LiteRT and TF Serving."""

from rbkeras.core.geometry import Size
from rbkeras.core.labels import SEED_LABELS

INPUT_SIZES: dict[str, Size] = {
    "refiner": (384, 288),
    "paper": (480, 320),
    "vessels": (512, 384),
    "detector": (256, 192),
    "seeds": (160, 160),  # a tile of the view, at the view's own resolution
}

# Lesion or not is decided first. "seed_cloud" is then the chance that a lesion is a cloud, and "scar" the chance
# that one which is no cloud is a scar. What remains is tumor, so doubt falls on the safe side.
MAPS = {
    "refiner": ("lesion", "scar", "disc", "fovea", "seed_cloud", "hemorrhage"),
    "paper": ("tumor",),
    "vessels": ("vessels", "hemorrhage"),
}
CLASSES = {"detector": ("disc", "tumor"), "seeds": SEED_LABELS}

# A map travels as one byte a pixel: 128 + LOGIT_STEPS * logit.
LOGIT_STEPS = 12
