"""What each network takes and gives: the contract between training, LiteRT and TF Serving."""

from rbkeras.core.classes import CHANNELS, SEED_LABELS
from rbkeras.core.geometry import VIEW_SIZE, Size

INPUT_SIZES: dict[str, Size] = {
    "refiner": (384, 288),
    "paper": (480, 320),
    "vessels": (512, 384),
    "detector": (256, 192),
    "seeds": (160, 160),  # a tile of the view, at the view's own resolution
    "quality": VIEW_SIZE,
}

MAPS = {
    "refiner": tuple(channel.name for channel in CHANNELS),
    "paper": ("tumor",),
    "vessels": ("vessels", "hemorrhage"),
    "quality": ("text", "visible", "foreign"),
}
FIRST_REFINER_MAPS = MAPS["refiner"][:6]  # all that the refiner of release 0.2.0 gives
# What the refiner says of the whole picture: two logits, and the logarithm of the picture's magnification.
SUMMARY = ("abnormal", "other", "magnification")
WIDE_FIELD_PX_PER_MM = 18.5  # in the refiner's picture, at a magnification of 1
BOX_LABELS = {"detector": ("disc", "tumor"), "seeds": SEED_LABELS}

# The encoder's features: rows, columns and channels, and the value at which they are clipped.
FEATURE_SHAPE, FEATURE_LIMIT = (24, 32, 1536), 7.9

# A map travels as one byte a pixel: 128 + LOGIT_STEPS * logit.
LOGIT_STEPS = 12
