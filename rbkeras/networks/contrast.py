"""Colour normalisation inside the networks, so that no caller can get it wrong.

These are Keras's own operations and no custom layers, so a saved model loads without rbkeras.
"""

from typing import Any

from keras import ops

Tensor = Any
_CELL_PX = 16


def _retina(images: Tensor) -> Tensor:
    """Near 0 where the view is black, and 1 elsewhere."""
    return ops.clip(images[..., :1] * 0.15 - 0.3, 0.0, 1.0)


def _surroundings(images: Tensor, retina: Tensor) -> tuple[Tensor, Tensor]:
    """The retina's mean colour near each cell, and over the whole picture."""
    cells, cover = ops.average_pool(images, _CELL_PX), ops.average_pool(retina, _CELL_PX)
    near = ops.average_pool(cells, 3, 1, "same") / (ops.average_pool(cover, 3, 1, "same") + 1e-3)
    overall = ops.mean(cells, (1, 2), keepdims=True) / (ops.mean(cover, (1, 2), keepdims=True) + 1e-3)
    return near, overall


def relative_colour(images: Tensor) -> Tensor:
    """Takes out the exposure and half of the colour cast, and lifts faint detail to ImageNet's contrast."""
    retina = _retina(images)
    near, overall = _surroundings(images, retina)
    level = overall + ops.mean(overall, -1, keepdims=True) + 4.0
    near = ops.image.resize(near / (near + level), images.shape[1:3])
    return (images / (images + level) * 18.0 - near * 9.0 - 3.0) * retina


def local_contrast(images: Tensor) -> Tensor:
    """Each pixel against its surroundings alone, so that a crop looks the same as the whole."""
    retina = _retina(images)
    near = ops.image.resize(_surroundings(images, retina)[0], images.shape[1:3])
    return ops.clip((images - near) * 12.0 / (near + 20.0), -4.0, 4.0) * retina
