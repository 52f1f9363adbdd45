"""Weights by name, as float16 arrays in an .npz file, which holds no code."""

import io
from collections import deque
from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array

_LARGEST = float(np.finfo(np.float16).max)


def pack(model: Any) -> bytes:
    """Also rounds the model's own weights, so that all that is made from it agrees."""
    # Vectors keep 32 bits: they take no room, and a variance can be too small for 16.
    arrays = {
        name: w.clip(-_LARGEST, _LARGEST).astype(np.float16) if w.ndim > 1 else w for name, w in of(model).items()
    }
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise RbkerasError("Training diverged: the weights are no longer numbers. Try a lower learning rate.")
    stream = io.BytesIO()
    np.savez_compressed(stream, allow_pickle=False, **arrays)
    assign(model, arrays)
    return stream.getvalue()


def unpack(content: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)


def of(model: Any) -> dict[str, Array]:
    return {name: variable.numpy() for name, variable in _variables(model).items()}


def assign(model: Any, arrays: Mapping[str, Array]) -> None:
    try:
        for name, variable in _variables(model).items():
            variable.assign(arrays[name].astype(np.float32))
    except (KeyError, ValueError) as error:
        raise RbkerasError(f"The bundle's weights do not fit this network; start --from imagenet. ({error})") from error


def _variables(model: Any) -> dict[str, Any]:
    if not isinstance(model, keras.Model):
        return _garden_variables(model)
    named: dict[str, Any] = {}
    for layer in model.layers:
        own = _variables(layer) if isinstance(layer, keras.Model) else {w.name: w for w in layer.weights}
        named |= {f"{layer.name}/{name}": variable for name, variable in own.items()}
    return named


def _garden_variables(model: Any) -> dict[str, Any]:
    """Named as in a TensorFlow checkpoint, since Model Garden numbers its layers anew in each process."""
    wanted, named = {id(variable) for variable in model.weights}, {}
    waiting, visited = deque([("", model)]), {id(model)}
    while waiting:
        path, parent = waiting.popleft()
        for name, child in tf.train.TrackableView.children(parent).items():
            if id(child) in wanted:
                wanted.remove(id(child))
                named[f"{path}{name}"] = child
            elif id(child) not in visited and name != "optimizer":
                visited.add(id(child))
                waiting.append((f"{path}{name}/", child))
    return named
