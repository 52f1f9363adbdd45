"""The one function of each network that both LiteRT and TF Serving run."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from rbkeras.core.geometry import Size
from rbkeras.core.networks import LOGIT_STEPS

Forward = Callable[[tf.Tensor], dict[str, tf.Tensor]]


def map_forward(model: Any) -> Forward:
    def forward(images: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"maps": tf.clip_by_value(model(images, training=False) * LOGIT_STEPS + 128.0, 0.0, 255.0)}

    return forward


def frozen(forward: Forward, size: Size, batch: int | None) -> Any:
    """The function with its weights as constants, and its outputs in the order of their names."""
    traced = tf.function(forward, autograph=False).get_concrete_function(tf.TensorSpec((batch, size[1], size[0], 3)))
    return convert_variables_to_constants_v2(traced)


def to_litert(forward: Forward, size: Size) -> bytes:
    """In 32 bits: with 16, scores differ from the SavedModel's by enough to gain or lose a seed."""
    converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen(forward, size, 1)])
    converter.exclude_conversion_metadata = True
    return bytes(converter.convert())
