"""Weights as float16 arrays in an .npz file, which holds no code."""

import io
from typing import Any

import numpy as np

from rbkeras.core.errors import RbkerasError

_LARGEST = float(np.finfo(np.float16).max)


def pack(model: Any) -> bytes:
    """Also rounds the model's own weights, so that all that is made from it agrees."""
    # Vectors keep 32 bits: they take no room, and a variance can be too small for 16.
    arrays = [variable.numpy() for variable in _variables(model)]
    arrays = [w.clip(-_LARGEST, _LARGEST).astype(np.float16) if w.ndim > 1 else w for w in arrays]
    if not all(np.isfinite(array).all() for array in arrays):
        raise RbkerasError("Training diverged: the weights are no longer numbers. Try a lower learning rate.")
    stream = io.BytesIO()
    np.savez_compressed(stream, *arrays)
    unpack(model, stream.getvalue())
    return stream.getvalue()


def unpack(model: Any, content: bytes) -> None:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        try:
            for variable, name in zip(_variables(model), arrays.files, strict=True):
                variable.assign(arrays[name].astype(np.float32))
        except ValueError as error:
            raise RbkerasError(
                f"The bundle's weights do not fit this network; start --from imagenet. ({error})"
            ) from error


def _variables(model: Any) -> list[Any]:
    """Layer by layer: a model's own list changes its order when a layer is frozen."""
    leaves = [layer for layer in model._flatten_layers() if len(list(layer._flatten_layers())) == 1]
    return [variable for layer in leaves for variable in layer.weights]
