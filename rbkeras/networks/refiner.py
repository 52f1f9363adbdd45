"""The refiner: paper 1's three-branch blocks on a MobileNetV2 encoder, and the paper's own network."""

from collections.abc import Sequence

import keras
from keras import layers

from rbkeras.core.geometry import Size
from rbkeras.core.networks import INPUT_SIZES, MAPS
from rbkeras.networks.contrast import RelativeColour, Tensor
from rbkeras.networks.imagenet import EPSILON, Pair

STRIDE = 4
# Expansion, filters, repeats and stride. The last stage adds a third to the weights and little else.
_STAGES = ((1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2))
# The first stages hold edges and textures, which need no training and would take most of its time.
_FROZEN_STAGES = 3
# BatchNorm undoes a kernel's scale, so a larger kernel computes the same and learns that much more slowly.
# This keeps ImageNet's features from being overwritten by drawn lesions.
_INERTIA = 3.0


def build_refiner() -> keras.Model:
    """RGB from 0 to 255 in; one logit for each of MAPS out, at a quarter of the size."""
    width, height = INPUT_SIZES["refiner"]
    images = keras.Input((height, width, 3))
    taps = _encoder(RelativeColour()(images))

    # A tumor that fills the field can only be told from an orange fundus by the whole picture.
    deep = _squeeze(taps[160], 96)
    overall = layers.Conv2D(96, 1)(layers.GlobalAveragePooling2D(keepdims=True)(deep))
    wide = layers.DepthwiseConv2D(7, padding="same")(deep)
    x = _squeeze(layers.Add()([deep, wide, overall]), 64)
    blocks = []
    for tap, filters in ((96, 32), (32, 16), (24, 8)):
        x = layers.UpSampling2D(interpolation="bilinear")(x)
        x = _squeeze(layers.Concatenate()([x, taps[tap]]), 2 * filters)
        branches = [
            layers.Conv2D(filters, size, padding="same", dilation_rate=rate, use_bias=False)(x)
            for size, rate in ((1, 1), (3, 1), (3, 3))
        ]
        x = layers.ReLU()(layers.BatchNormalization(momentum=0.95)(layers.Concatenate()(branches)))
        blocks.append(x)

    # The coarsest block says what a region is; the finer ones only correct it, which keeps regions whole.
    rare = keras.initializers.Constant([-2.0, 0.0, -4.0, -4.0, -2.0, -4.0])
    logits = layers.Conv2D(len(MAPS["refiner"]), 1, bias_initializer=rare)(blocks[0])
    for block in blocks[1:]:
        correction = layers.Conv2D(len(MAPS["refiner"]), 1, kernel_initializer="zeros")(block)
        logits = layers.Add()([layers.UpSampling2D(interpolation="bilinear")(logits), correction])
    return keras.Model(images, logits, name="refiner")


def _squeeze(x: Tensor, filters: int) -> Tensor:
    return layers.ReLU()(layers.BatchNormalization(momentum=0.95)(layers.Conv2D(filters, 1, use_bias=False)(x)))


def _encoder(x: Tensor) -> dict[int, Tensor]:
    """MobileNetV2; each stage's output by its number of filters."""
    numbers = iter(range(100))

    def convolve(x: Tensor, filters: int | None, size: int, stride: int, frozen: bool, linear: bool = False) -> Tensor:
        number = next(numbers)
        options = {"padding": "same", "use_bias": frozen, "trainable": not frozen, "name": f"encoder_{number}"}
        layer = (
            layers.Conv2D(filters, size, stride, **options)
            if filters
            else layers.DepthwiseConv2D(size, stride, **options)
        )
        x = layer(x)
        if not frozen:
            x = layers.BatchNormalization(momentum=0.95, epsilon=EPSILON, name=f"encoder_{number}_norm")(x)
        return x if linear else layers.Activation("relu6")(x)

    x = convolve(x, 32, 3, 2, frozen=True)
    taps = {}
    for stage, (expansion, filters, repeats, stride) in enumerate(_STAGES):
        frozen = stage < _FROZEN_STAGES
        for repeat in range(repeats):
            y = x if expansion == 1 else convolve(x, x.shape[-1] * expansion, 1, 1, frozen)
            y = convolve(y, None, 3, 1 if repeat else stride, frozen)
            y = convolve(y, filters, 1, 1, frozen, linear=True)
            x = layers.Add()([x, y]) if repeat else y
        taps[filters] = x
    return taps


def load_encoder(model: keras.Model, pairs: Sequence[Pair]) -> None:
    named = {layer.name: layer for layer in model.layers}
    for number, pair in enumerate(pairs):
        if f"encoder_{number}_norm" in named:
            named[f"encoder_{number}"].set_weights([pair.kernel * _INERTIA])
            statistics = [pair.mean * _INERTIA, (pair.variance + EPSILON) * _INERTIA**2 - EPSILON]
            named[f"encoder_{number}_norm"].set_weights([pair.gamma, pair.beta, *statistics])
        elif f"encoder_{number}" in named:
            named[f"encoder_{number}"].set_weights(pair.folded())


def build_paper(size: Size = INPUT_SIZES["paper"]) -> keras.Model:
    """Paper 1's network, layer for layer. Its last sigmoid is left to the loss and to the reader of the map."""
    images = keras.Input((size[1], size[0], 3))
    x = layers.Rescaling(1 / 255)(images)
    for filters in (4, 8, 16):
        branches = [
            layers.Conv2D(filters // share, kernel, padding="same", activation="relu")(x)
            for kernel, share in ((32, 1), (8, 2), (2, 4))
        ]
        x = layers.BatchNormalization()(layers.Concatenate()(branches))
    for filters in (4, 2):
        x = layers.Conv2D(filters, 8, padding="same", activation="relu")(x)
    return keras.Model(images, layers.Conv2D(1, 8, padding="same")(x), name="paper")
