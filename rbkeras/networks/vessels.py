"""A small U-Net for vessels and spots of blood, which are too fine for the refiner."""

import keras
from keras import layers

from rbkeras.core.geometry import Size
from rbkeras.core.networks import INPUT_SIZES, MAPS
from rbkeras.networks.contrast import LocalContrast, Tensor

STRIDE = 2


def build_vessels(size: Size = INPUT_SIZES["vessels"]) -> keras.Model:
    """RGB from 0 to 255 in; logits out at half the size. The weights fit any size that 16 divides."""
    images = keras.Input((size[1], size[0], 3))
    half = _convolve(LocalContrast()(images), 8, 4, stride=2)
    quarter = _convolve(_convolve(half, 16, 3, stride=2), 16, 3)
    eighth = _convolve(_convolve(quarter, 32, 3, stride=2), 32, 3)
    x = _convolve(_convolve(eighth, 48, 3, stride=2), 48, 3)
    for skip, filters in ((eighth, 32), (quarter, 16)):
        x = layers.UpSampling2D(interpolation="bilinear")(_convolve(x, filters, 1))
        x = _convolve(layers.Add()([x, skip]), filters, 3)
    x = layers.UpSampling2D(interpolation="bilinear")(_convolve(x, 8, 1))
    x = _convolve(layers.Add()([x, half]), 8, 3)
    rare = keras.initializers.Constant(-3.0)
    return keras.Model(images, layers.Conv2D(len(MAPS["vessels"]), 1, bias_initializer=rare)(x), name="vessels")


def _convolve(x: Tensor, filters: int, size: int, stride: int = 1) -> Tensor:
    x = layers.Conv2D(filters, size, stride, padding="same", use_bias=False)(x)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.95)(x))
