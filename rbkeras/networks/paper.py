"""Paper 1's own network, which `train refiner --arch paper` trains and the benchmark times."""

import keras
from keras import layers

from rbkeras.core.geometry import Size
from rbkeras.core.networks import INPUT_SIZES


def build_paper(size: Size = INPUT_SIZES["paper"]) -> keras.Model:
    """Paper 1's network, layer for layer. Its last sigmoid is left to the loss and to the reader of the map."""
    images = keras.Input((size[1], size[0], 3))
    x = layers.Rescaling(1 / 255)(images)
    for filters in (4, 8, 16):
        branches = [
            layers.Conv2D(
                filters // share, kernel, padding="same", activation="relu", name=f"block_{filters}_{kernel}"
            )(x)
            for kernel, share in ((32, 1), (8, 2), (2, 4))
        ]
        x = layers.BatchNormalization(name=f"block_{filters}_norm")(layers.Concatenate()(branches))
    for filters in (4, 2):
        x = layers.Conv2D(filters, 8, padding="same", activation="relu", name=f"last_{filters}")(x)
    return keras.Model(images, layers.Conv2D(1, 8, padding="same", name="logits")(x), name="paper")
