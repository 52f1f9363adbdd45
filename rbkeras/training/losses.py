"""Losses over targets that hold each map and then its weights; weight 0 is a label that the photo lacks."""

from keras import ops

from rbkeras.networks.contrast import Tensor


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


def refiner_loss(targets: Tensor, logits: Tensor) -> Tensor:
    """Cross-entropy, plus Dice photo by photo so that a small tumor counts as much as a large one."""
    truth, weights = ops.split(targets, 2, -1)
    chance = ops.sigmoid(logits)
    entropy = ops.sum(_entropy(truth, logits, weights) * ops.array([2.5, 2.0, 8.0, 6.0, 1.5, 2.5]))
    dice = ops.sum(_dice(truth, chance, weights, (1, 2)) * ops.array([0.6, 0.0, 0.5, 0.2, 0.0, 0.25]))
    tumor, called = (maps[..., :1] * (1 - maps[..., 1:2]) * (1 - maps[..., 4:5]) for maps in (truth, chance))
    return entropy + dice + 0.7 * ops.sum(_dice(tumor, called, weights[..., :1], (1, 2)))


def vessel_loss(targets: Tensor, logits: Tensor) -> Tensor:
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
