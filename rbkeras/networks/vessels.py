"""A small U-Net for vessels and spots of blood, which are too fine for the refiner."""

import keras
from keras import layers

from rbkeras.core.geometry import Size
from rbkeras.core.networks import INPUT_SIZES, MAPS
from rbkeras.networks.contrast import local_contrast
from rbkeras.networks.layers import convolve

STRIDE = 2


def build_vessels(size: Size = INPUT_SIZES["vessels"]) -> keras.Model:
    """RGB from 0 to 255 in; logits out at half the size. The weights fit any size that 16 divides."""
    images = keras.Input((size[1], size[0], 3))
    half = convolve(local_contrast(images), "down_2", 8, 4, stride=2)
    quarter = convolve(convolve(half, "down_4", 16, 3, stride=2), "at_4", 16, 3)
    eighth = convolve(convolve(quarter, "down_8", 32, 3, stride=2), "at_8", 32, 3)
    x = convolve(convolve(eighth, "down_16", 48, 3, stride=2), "at_16", 48, 3)
    for stride, skip in ((8, eighth), (4, quarter), (2, half)):
        x = layers.UpSampling2D(interpolation="bilinear")(convolve(x, f"up_{stride}", skip.shape[-1]))
        x = convolve(layers.Add()([x, skip]), f"joined_{stride}", skip.shape[-1], 3)
    logits = layers.Conv2D(len(MAPS["vessels"]), 1, bias_initializer=keras.initializers.Constant(-3.0), name="logits")
    return keras.Model(images, logits(x), name="vessels")
