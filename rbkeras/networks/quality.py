"""A small network that marks burned-in text, the retina that is really visible, and what is no fundus at all."""

import keras
from keras import layers

from rbkeras.core.geometry import Size
from rbkeras.core.networks import INPUT_SIZES, MAPS
from rbkeras.networks.contrast import local_contrast
from rbkeras.networks.layers import convolve

STRIDE = 8


def build_quality(size: Size = INPUT_SIZES["quality"]) -> keras.Model:
    """RGB from 0 to 255 in; logits out at an eighth of the size. The weights fit any size that 32 divides."""
    images = keras.Input((size[1], size[0], 3))
    # Letters need every pixel. Faint vessels need their contrast lifted, and less noise than single pixels have.
    strokes = convolve(layers.Rescaling(1 / 64, -2)(images), "strokes", 8, 4, stride=2)
    x = layers.Concatenate()([strokes, local_contrast(layers.AveragePooling2D(2)(images))])
    x = convolve(convolve(x, "down_4", 16, 3, stride=2), "at_4", 16, 3)
    eighth = convolve(convolve(x, "down_8", 32, 3, stride=2), "at_8", 32, 3)
    x = convolve(convolve(convolve(eighth, "down_16", 48, 3, stride=2), "at_16", 48, 3), "again_16", 48, 3)
    x = layers.UpSampling2D(interpolation="bilinear")(convolve(x, "up_8", 32))
    x = convolve(layers.Add()([x, eighth]), "joined_8", 32, 3)
    priors = keras.initializers.Constant([-3.0, 0.0, -3.0])
    logits = layers.Conv2D(len(MAPS["quality"]), 1, bias_initializer=priors, name="logits")
    return keras.Model(images, logits(x), name="quality")
