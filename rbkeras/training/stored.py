"""Loading a bundle's weights into a network, those of release 0.2.0 included."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np

from rbkeras.core.classes import CHANNELS
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.networks import FIRST_REFINER_MAPS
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
    paths = stored_model(bundle, "refiner", lambda: build_refiner(build_mobilenet_path(), build_dino_path()))
    return with_encoder(paths, encoder)


def has_one_path(bundle: Bundle) -> bool:
    """Whether its refiner is of release 0.2.0, which is today's MobileNet path with fewer maps."""
    return "arr_0" in weights.unpack(bundle.contents("refiner")["refiner.npz"])


def _build_one_path() -> keras.Model:
    return build_mobilenet_path(FIRST_REFINER_MAPS)


def as_mobilenet_path(bundle: Bundle) -> dict[str, Array]:
    """The weights of a refiner with one path. The maps that it lacks start at their priors."""
    arrays = stored_weights(bundle, "refiner", _build_one_path)
    added = [channel.prior for channel in CHANNELS if channel.name not in FIRST_REFINER_MAPS]
    widened = dict(arrays)
    for name, array in arrays.items():
        if name.startswith(("logits/", "correction_")):
            extra = np.array(added) if name == "logits/bias" else np.zeros((*array.shape[:-1], len(added)))
            widened[name] = np.concatenate([array, extra], -1)
    return widened
