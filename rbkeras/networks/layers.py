"""The building block that our own networks share."""

from keras import layers

from rbkeras.networks.contrast import Tensor


def convolve(x: Tensor, name: str, filters: int, size: int = 1, stride: int = 1) -> Tensor:
    """A convolution, a batch norm and a ReLU. A bundle stores the weights under `name`."""
    x = layers.Conv2D(filters, size, stride, padding="same", use_bias=False, name=name)(x)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.95, name=f"{name}_norm")(x))
