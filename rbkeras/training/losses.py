"""Losses over targets that hold each map and then its weights; weight 0 is a label that the photo lacks."""

import math

import numpy as np
from keras import ops

from rbkeras.core.classes import CHANNELS, channel_of, split_from
from rbkeras.networks.contrast import Tensor

_OWN_WEIGHTS = (4.0, 0.3)  # of an own class's cross-entropy and Dice


def _entropy(truth: Tensor, logits: Tensor, weights: Tensor) -> Tensor:
    """The mean cross-entropy of each map."""
    return ops.mean(ops.binary_crossentropy(truth, logits, from_logits=True) * weights, (0, 1, 2))


def _dice(truth: Tensor, chance: Tensor, weights: Tensor, axes: tuple[int, ...]) -> Tensor:
    """One minus Dice for each map, over the photos that show it; squares let a soft target be met exactly."""
    overlap = ops.sum(truth * chance * weights, axes)
    size = ops.sum(truth * truth * weights, axes)
    shown = ops.cast(size > 1.0, "float32")
    miss = 1 - 2 * overlap / (size + ops.sum(chance * chance * weights, axes) + 0.1)
    return miss * shown if 0 in axes else ops.sum(miss * shown, 0) / (ops.sum(shown, 0) + 1.0)


def _tumor(maps: Tensor) -> Tensor:
    tumor, *steps = (maps[..., channel_of(label).index, None] for label in ("tumor", *split_from("tumor")))
    return math.prod((1 - step for step in steps), start=tumor)


def refiner_loss(targets: Tensor, logits: Tensor) -> Tensor:
    """Cross-entropy, plus Dice photo by photo so that a small tumor counts as much as a large one.

    The targets' last plane marks what nobody outlined, of which it is known only that it is no tumor.
    """
    (truth, weights), unoutlined = ops.split(targets[..., :-1], 2, -1), targets[..., -1:]
    probability = ops.sigmoid(logits)
    of_entropy, of_dice = np.array(
        [*((c.entropy_weight, c.dice_weight) for c in CHANNELS), *[_OWN_WEIGHTS] * (logits.shape[-1] - len(CHANNELS))],
        np.float32,
    ).T
    each_map = _entropy(truth, logits, weights) * of_entropy + _dice(truth, probability, weights, (1, 2)) * of_dice
    called = _tumor(probability)
    tumor_dice = _dice(_tumor(truth), called, weights[..., :1] + unoutlined, (1, 2))
    false_tumor = ops.mean(-ops.log(1.0001 - called) * unoutlined)
    return ops.sum(each_map) + 0.7 * ops.sum(tumor_dice) + 2.5 * false_tumor


def summary_loss(targets: Tensor, summary: Tensor) -> Tensor:
    """Cross-entropy for the two questions, and a robust error for the magnification."""
    truth, weights = ops.split(targets, 2, -1)
    entropy = ops.binary_crossentropy(0.02 + 0.96 * truth[:, :2], summary[:, :2], from_logits=True)
    error = ops.sqrt(ops.square(truth[:, 2:] - summary[:, 2:]) + 0.01)
    return ops.sum(ops.mean(ops.concatenate([entropy, error], -1) * weights, 0) * ops.array([0.6, 0.3, 0.6]))


def crop_loss(targets: Tensor, logits: Tensor) -> Tensor:
    truth, weights = ops.split(targets, 2, -1)
    return ops.sum(3 * _entropy(truth, logits, weights) + _dice(truth, ops.sigmoid(logits), weights, (0, 1, 2)))


def bce_loss(targets: Tensor, logits: Tensor) -> Tensor:
    """Paper 1's second approach, for soft maps."""
    truth, weights = ops.split(targets, 2, -1)
    return ops.sum(_entropy(truth, logits, weights))


def mae_loss(targets: Tensor, logits: Tensor) -> Tensor:
    """Paper 1's first approach, for hard outlines."""
    truth, weights = ops.split(targets, 2, -1)
    return ops.sum(ops.mean(ops.abs(truth - ops.sigmoid(logits)) * weights, (0, 1, 2)))


LOSSES = {"dice": refiner_loss, "bce": bce_loss, "mae": mae_loss}
