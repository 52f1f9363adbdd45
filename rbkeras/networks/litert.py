"""The one function of each network that both LiteRT and TF Serving run."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from rbkeras.core.networks import INPUT_SIZES, LOGIT_STEPS

Forward = Callable[..., dict[str, tf.Tensor]]
Shape = tuple[int, ...]


def picture_shape(network: str) -> Shape:
    return (*INPUT_SIZES[network][::-1], 3)


def map_forward(model: Any) -> Forward:
    def forward(*inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = model(inputs if len(inputs) > 1 else inputs[0], training=False)
        outputs = outputs if isinstance(outputs, dict) else {"maps": outputs}
        return outputs | {"maps": tf.clip_by_value(outputs["maps"] * LOGIT_STEPS + 128.0, 0.0, 255.0)}

    return forward


def frozen(forward: Forward, shapes: Sequence[Shape], batch: int | None) -> Any:
    """The function with its weights as constants, and its outputs in the order of their names."""
    specs = [tf.TensorSpec((batch, *shape)) for shape in shapes]
    return convert_variables_to_constants_v2(tf.function(forward, autograph=False).get_concrete_function(*specs))


def to_litert(forward: Forward, *shapes: Shape, eight_bits: bool = False) -> bytes:
    """Trained networks keep 32 bits: with 16, scores differ from the SavedModel's by enough to gain or lose a seed."""
    converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen(forward, shapes, 1)])
    converter.exclude_conversion_metadata = True
    converter.optimizations = [tf.lite.Optimize.DEFAULT] if eight_bits else []
    return bytes(converter.convert())
