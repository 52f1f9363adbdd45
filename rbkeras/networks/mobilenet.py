"""MobileNetV2 in Keras, the encoder of the refiner's first path."""

from collections.abc import Sequence

import keras
from keras import layers

from rbkeras.networks.contrast import Tensor
from rbkeras.networks.imagenet import EPSILON, Pair

# Expansion, filters, repeats and stride. The last stage adds a third to the weights and little else.
_STAGES = ((1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2))
# The first stages hold edges and textures, which need no training and would take most of its time.
_FROZEN_STAGES = 3
# BatchNorm undoes a kernel's scale, so a larger kernel computes the same and learns that much more slowly.
# This keeps ImageNet's features from being overwritten by drawn lesions.
_INERTIA = 3.0


def mobilenet_stages(x: Tensor) -> dict[int, Tensor]:
    """Each stage's output by its number of filters."""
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


def load_imagenet(model: keras.Model, pairs: Sequence[Pair]) -> None:
    named = {layer.name: layer for layer in model.layers}
    for number, pair in enumerate(pairs):
        if f"encoder_{number}_norm" in named:
            named[f"encoder_{number}"].set_weights([pair.kernel * _INERTIA])
            statistics = [pair.mean * _INERTIA, (pair.variance + EPSILON) * _INERTIA**2 - EPSILON]
            named[f"encoder_{number}_norm"].set_weights([pair.gamma, pair.beta, *statistics])
        elif f"encoder_{number}" in named:
            named[f"encoder_{number}"].set_weights(pair.folded())
