"""The refiner: two paths of paper 1's three-branch blocks, one on MobileNetV2 and one on a frozen DINOv2.

Each path is trained on its own, so that they err in different places. The refiner's answer is the mean of their logits.
"""

from collections.abc import Sequence

import keras
from keras import layers

from rbkeras.core.classes import CHANNELS
from rbkeras.core.networks import FEATURE_SHAPE, INPUT_SIZES, MAPS, SUMMARY
from rbkeras.networks.contrast import Tensor, local_contrast, relative_colour
from rbkeras.networks.layers import convolve
from rbkeras.networks.mobilenet import mobilenet_stages

STRIDE = 4
_BLOCK_FILTERS = (32, 16, 8)
_PICTURE = (*INPUT_SIZES["refiner"][::-1], 3)


def build_refiner(mobilenet_path: keras.Model, dino_path: keras.Model) -> keras.Model:
    """RGB from 0 to 255 and the encoder's features in; `maps` at a quarter of the size and `summary` out."""
    images, features = keras.Input(_PICTURE), keras.Input(FEATURE_SHAPE)
    second = dino_path([images, features])
    maps = layers.Average()([mobilenet_path(images), second["maps"]])
    return keras.Model([images, features], {"maps": maps, "summary": second["summary"]}, name="refiner")


def with_encoder(refiner: keras.Model, encoder: keras.Model) -> keras.Model:
    """The whole refiner, which takes pictures alone."""
    images = keras.Input(_PICTURE)
    return keras.Model(images, refiner([images, encoder(images)]), name="whole_refiner")


def build_mobilenet_path(maps: Sequence[str] = MAPS["refiner"]) -> keras.Model:
    images = keras.Input(_PICTURE)
    stages = mobilenet_stages(relative_colour(images))
    x = _with_context(convolve(stages[160], "deep", 96), 64)
    blocks = []
    for stage, filters in zip((96, 32, 24), _BLOCK_FILTERS, strict=True):
        x = layers.Concatenate()([layers.UpSampling2D(interpolation="bilinear")(x), stages[stage]])
        x = _three_branches(x, filters)
        blocks.append(x)
    return keras.Model(images, _logits(blocks, maps), name="mobilenet_path")


def build_dino_path(maps: Sequence[str] = MAPS["refiner"]) -> keras.Model:
    images, features = keras.Input(_PICTURE), keras.Input(FEATURE_SHAPE)
    # The norm after the projection also standardises the features, at a sixteenth of the cost.
    deep = convolve(layers.SpatialDropout2D(0.25)(features), "deep", 128)
    coarse = _three_branches(_with_context(deep, 96), _BLOCK_FILTERS[0])

    # The patches are 12 px wide. A small stem on local contrast tells where in a patch an edge lies.
    fine = convolve(local_contrast(layers.AveragePooling2D(2)(images)), "fine", 12, size=4, stride=2)
    middle = convolve(fine, "middle", 24, size=3, stride=2)
    blocks = [coarse]
    for detail, filters in zip((middle, fine), _BLOCK_FILTERS[1:], strict=True):
        x = layers.Resizing(*detail.shape[1:3])(convolve(blocks[-1], f"narrow_{filters}", 2 * filters))
        blocks.append(_three_branches(layers.Concatenate()([x, detail]), filters))

    signs = convolve(layers.Concatenate()([deep, coarse]), "signs", 64)
    pooled = layers.Concatenate()([layers.GlobalAveragePooling2D()(signs), layers.GlobalMaxPooling2D()(signs) * 0.2])
    summary = layers.Dense(len(SUMMARY), kernel_initializer="zeros", name="summary")(pooled)
    return keras.Model([images, features], {"maps": _logits(blocks, maps), "summary": summary}, name="dino_path")


def _with_context(x: Tensor, filters: int) -> Tensor:
    """A tumor that fills the field can only be told from an orange fundus by the whole picture."""
    overall = layers.Conv2D(x.shape[-1], 1, name="overall")(layers.GlobalAveragePooling2D(keepdims=True)(x))
    # DINOv2's patches have seen their surroundings already, and have too many rows for this to be cheap.
    wide = [layers.DepthwiseConv2D(7, padding="same", name="wide")(x)] if x.shape[1] < FEATURE_SHAPE[0] else []
    return convolve(layers.Add()([x, *wide, overall]), "context", filters)


def _three_branches(x: Tensor, filters: int) -> Tensor:
    """Paper 1's block: three convolutions side by side that reach differently far."""
    name = f"block_{filters}"
    x = convolve(x, f"{name}_in", 2 * filters)
    branches = [
        layers.Conv2D(filters, size, padding="same", dilation_rate=rate, use_bias=False, name=f"{name}_{size}_{rate}")(
            x
        )
        for size, rate in ((1, 1), (3, 1), (3, 3))
    ]
    return layers.ReLU()(layers.BatchNormalization(momentum=0.95, name=f"{name}_norm")(layers.Concatenate()(branches)))


def _logits(blocks: Sequence[Tensor], maps: Sequence[str]) -> Tensor:
    """The coarsest block says what a region is; the finer ones only correct it, which keeps regions whole."""
    known = {channel.name: float(channel.prior) for channel in CHANNELS}
    priors = keras.initializers.Constant([known.get(name, 0.0) for name in maps])
    logits = layers.Conv2D(len(maps), 1, bias_initializer=priors, name="logits")(blocks[0])
    for number, block in enumerate(blocks[1:], 1):
        correction = layers.Conv2D(len(maps), 1, kernel_initializer="zeros", name=f"correction_{number}")(block)
        logits = layers.Add()([layers.Resizing(*block.shape[1:3])(logits), correction])
    return logits
