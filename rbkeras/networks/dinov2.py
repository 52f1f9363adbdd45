"""DINOv2-small, the frozen encoder of the refiner's second path.

Each norm's offset and each layer scale is folded into the dense layer beside it. A bundle holds the weights once, in a
LiteRT file whose dense layers work in 8 bits. A norm's gain is not folded: it damps a few very large channels, beside
which 8 bits would be too coarse for the rest.
"""

import cv2
import keras
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from keras import layers, ops

from rbkeras.core.geometry import Array
from rbkeras.core.networks import FEATURE_LIMIT, FEATURE_SHAPE, INPUT_SIZES
from rbkeras.networks.attention import HEADS, attend
from rbkeras.networks.contrast import Tensor
from rbkeras.networks.hub import download_weights

REPOSITORY = "facebook/dinov2-small"
CREDIT = f"Frozen encoder: {REPOSITORY} (Oquab et al. 2023, Apache-2.0)."
_ROWS, _COLUMNS = FEATURE_SHAPE[:2]
_TOKENS = _ROWS * _COLUMNS + 1  # the class token comes first
_PATCH_PX, _WIDTH, _BLOCKS = 14, 384, 12
_TAPPED_BLOCKS = (4, 8, 10, 12)
_MEAN, _DEVIATION = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)


def _with_positions(patches: Tensor) -> Tensor:
    """Puts the class token before the patches, and adds each token's position."""
    tokens = ops.pad(patches, ((0, 0), (1, 0), (0, 0)))
    places = ops.cumsum(ops.ones_like(tokens[:1, :, 0], "int32"), 1) - 1
    return tokens + layers.Embedding(_TOKENS, _WIDTH)(places)


def build_encoder() -> keras.Model:
    """The refiner's picture in; the normed patches of four blocks out, side by side."""
    width, height = INPUT_SIZES["refiner"]
    images = keras.Input((height, width, 3))
    x = (ops.image.resize(images, (_ROWS * _PATCH_PX, _COLUMNS * _PATCH_PX)) - _MEAN) / _DEVIATION
    x = ops.transpose(ops.reshape(x, (-1, _PATCH_PX, _COLUMNS, _PATCH_PX * 3)), (0, 2, 1, 3))
    x = _with_positions(layers.Dense(_WIDTH)(ops.reshape(x, (-1, _TOKENS - 1, _PATCH_PX**2 * 3))))
    taps = []
    for block in range(1, _BLOCKS + 1):
        x = x + layers.Dense(_WIDTH)(attend(layers.Dense(3 * _WIDTH)(_norm(x))))
        x = x + layers.Dense(_WIDTH)(_gelu(layers.Dense(4 * _WIDTH)(_norm(x))))
        taps += [_norm(x, with_gain=False)[:, 1:]] if block in _TAPPED_BLOCKS else []
    features = ops.clip(ops.reshape(ops.concatenate(taps, -1), (-1, *FEATURE_SHAPE)), -FEATURE_LIMIT, FEATURE_LIMIT)
    return keras.Model(images, features, name="encoder", trainable=False)


def _norm(x: Tensor, with_gain: bool = True) -> Tensor:
    """The gain comes first, or the converter would fold it into the next layer. It is a table of one row."""
    centred = x - ops.mean(x, -1, keepdims=True)
    gain = layers.Embedding(1, _WIDTH)(ops.zeros_like(x[:1, :1, 0], "int32")) if with_gain else 1.0
    return centred * gain * ops.rsqrt(ops.mean(centred * centred, -1, keepdims=True) + 1e-6)


def _gelu(x: Tensor) -> Tensor:
    return ops.gelu(x, approximate=True)  # LiteRT has no complementary error function


def published_weights() -> list[Array]:
    """From the model hub, in the order of the encoder's weights."""
    tensors = download_weights(REPOSITORY)
    positions = tensors["embeddings.position_embeddings"][0]
    side = round(np.sqrt(len(positions) - 1))
    planes = positions[1:].reshape(side, side, _WIDTH).transpose(2, 0, 1)
    grid = np.dstack([cv2.resize(plane, (_COLUMNS, _ROWS), interpolation=cv2.INTER_CUBIC) for plane in planes])
    table = np.vstack([positions[:1] + tensors["embeddings.cls_token"][0], grid.reshape(-1, _WIDTH)])
    patch = "embeddings.patch_embeddings.projection"
    weights = [tensors[f"{patch}.weight"].transpose(2, 3, 1, 0).reshape(-1, _WIDTH), tensors[f"{patch}.bias"]]
    weights.append(table)
    for block in range(_BLOCKS):
        prefix = f"encoder.layer.{block}."
        weights += _folded({name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)})
    return weights


def _folded(block: dict[str, Array]) -> list[Array]:
    def after_norm(dense: str, norm: str, factor: float = 1.0) -> list[Array]:
        kernel, bias = block[f"{dense}.weight"].T * factor, block[f"{dense}.bias"] * factor
        return [kernel, block[f"{norm}.bias"] @ kernel + bias]

    def before_scale(dense: str, scale: str) -> list[Array]:
        return [
            block[f"{dense}.weight"].T * block[f"{scale}.lambda1"],
            block[f"{dense}.bias"] * block[f"{scale}.lambda1"],
        ]

    factors = {"query": (_WIDTH / HEADS) ** -0.5, "key": 1.0, "value": 1.0}
    projections = [after_norm(f"attention.attention.{name}", "norm1", factor) for name, factor in factors.items()]
    return [
        block["norm1.weight"][None],
        *(np.concatenate(parts, -1) for parts in zip(*projections, strict=True)),
        *before_scale("attention.output.dense", "layer_scale1"),
        block["norm2.weight"][None],
        *after_norm("mlp.fc1", "norm2"),
        *before_scale("mlp.fc2", "layer_scale2"),
    ]


def bundled_weights(litert: bytes) -> list[Array]:
    """Read back from a bundle's LiteRT file, so that an export needs no download and no second copy."""
    model = schema.ModelT.InitFromPackedBuf(litert, 0)
    graph = model.subgraphs[0]

    def constant(index: int) -> Array:
        tensor = graph.tensors[index]
        data = model.buffers[tensor.buffer].data
        if tensor.type == schema.TensorType.INT8:
            return np.asarray(data.view(np.int8).reshape(tensor.shape).T * tensor.quantization.scale)
        return np.asarray(data.view(np.float32).reshape(tensor.shape))

    weights = []
    for operator in graph.operators:
        given = [
            constant(index) for index in operator.inputs if model.buffers[graph.tensors[index].buffer].data is not None
        ]
        if model.operatorCodes[operator.opcodeIndex].builtinCode == schema.BuiltinOperator.FULLY_CONNECTED:
            weights += given
        else:  # the positions and the gains
            weights += [table.reshape(-1, _WIDTH) for table in given if table.ndim > 1 and table.shape[-1] == _WIDTH]
    return weights
