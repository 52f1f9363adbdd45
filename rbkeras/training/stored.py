"""Loading a bundle's weights into a network, those of release 0.2.0 included."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.networks import FIRST_REFINER_MAPS, MAPS
from rbkeras.model.bundle import Bundle
from rbkeras.networks import dinov2, weights
from rbkeras.networks.refiner import build_dino_path, build_mobilenet_path, build_refiner, with_encoder


def stored_weights(bundle: Bundle, name: str, build: Callable[[], Any]) -> dict[str, Array]:
    """By name. Release 0.2.0 stored them in the order of the layers, which `build` must give."""
    arrays = weights.unpack(bundle.contents(name)[f"{name}.npz"])
    if "arr_0" not in arrays:
        return arrays
    model = build()
    model.trainable = False  # or a block would list its trainable weights first
    try:
        model.set_weights([array.astype(np.float32) for array in arrays.values()])
    except ValueError as error:
        raise RbkerasError(
            f"The {name} weights in {bundle.folder} do not fit this network; start --from imagenet."
        ) from error
    return weights.of(model)


def stored_model(bundle: Bundle, name: str, build: Callable[[], Any]) -> Any:
    model = build()
    weights.assign(model, stored_weights(bundle, name, build))
    return model


def stored_refiner(bundle: Bundle) -> keras.Model:
    """The whole refiner, which takes pictures alone."""
    if has_one_path(bundle):
        return stored_model(bundle, "refiner", _build_one_path)
    encoder = dinov2.build_encoder()
    encoder.set_weights(dinov2.bundled_weights(bundle.contents("encoder")["encoder.tflite"]))
    maps = (*MAPS["refiner"], *bundle.own_labels)
    paths = stored_model(bundle, "refiner", lambda: build_refiner(build_mobilenet_path(maps), build_dino_path(maps)))
    return with_encoder(paths, encoder)


def has_one_path(bundle: Bundle) -> bool:
    """Whether its refiner is of release 0.2.0, which is today's MobileNet path with fewer maps."""
    return "arr_0" in weights.unpack(bundle.contents("refiner")["refiner.npz"])


def _build_one_path() -> keras.Model:
    return build_mobilenet_path(FIRST_REFINER_MAPS)


def one_path_weights(bundle: Bundle) -> dict[str, Array]:
    return stored_weights(bundle, "refiner", _build_one_path)


def assign_widened(model: keras.Model, arrays: Mapping[str, Array]) -> None:
    """For the weights of a refiner with fewer maps. Those that it lacks start at their priors."""
    widened = dict(arrays)
    for name, initial in weights.of(model).items():
        if name in arrays and re.search(r"(^|/)(logits|correction_\d)/", name):
            added = initial[..., arrays[name].shape[-1] :] * name.endswith("bias")
            widened[name] = np.concatenate([arrays[name], added], -1)
    weights.assign(model, widened)
