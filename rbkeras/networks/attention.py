"""The encoder's attention, at half the work of DINOv2's own.

A patch sees the rows near it patch by patch, and the rest of the picture in squares of four patches. This needs no
training. docs/speed.md gives what it saves, and how little it changes.
"""

import numpy as np
from keras import ops

from rbkeras.core.networks import FEATURE_SHAPE
from rbkeras.networks.contrast import Tensor

HEADS, _HEAD_WIDTH = 6, 64
_ROWS, _COLUMNS, _ = FEATURE_SHAPE
_BAND_ROWS, _NEAR_ROWS = 4, 8  # all patches of a band see the same near rows
_NEAR_TOKENS = 1 + _NEAR_ROWS * _COLUMNS  # with the class token
# The class token takes the place of one square at the picture's side, since LiteRT works on 32 tokens at a time.
_FAR_TOKENS = (_ROWS - _NEAR_ROWS) * _COLUMNS // 4 - 1
# Added to the logits, so that a square draws the attention of its four patches.
_LOG_SIZES = np.log(np.repeat([1, 4], [_NEAR_TOKENS, _FAR_TOKENS]), dtype=np.float32)


def attend(projected: Tensor) -> Tensor:
    """Each token's query, key and value in, side by side. The class token comes first, and goes with the top band."""
    queries, keys, values = ops.split(projected, 3, -1)
    queries, bands = _by_head(queries), []
    for top, seen_keys, seen_values in zip(range(0, _ROWS, _BAND_ROWS), _seen(keys), _seen(values), strict=True):
        band = queries[:, :, 1 + top * _COLUMNS if top else 0 : 1 + (top + _BAND_ROWS) * _COLUMNS]
        logits = ops.matmul(band, ops.transpose(seen_keys, (0, 1, 3, 2))) + _LOG_SIZES
        bands.append(ops.matmul(ops.softmax(logits), seen_values))
    # In halves, since LiteRT's fast kernels join five tensors at most.
    halves = [ops.transpose(ops.concatenate(half, 2), (0, 2, 1, 3)) for half in (bands[:3], bands[3:])]
    return ops.reshape(ops.concatenate(halves, 1), (-1, projected.shape[1], HEADS * _HEAD_WIDTH))


def _seen(tokens: Tensor) -> list[Tensor]:
    """For each band: the class token, the near patches, and the squares above and below them."""
    width = tokens.shape[-1]
    squares = ops.average_pool(ops.reshape(tokens[:, 1:], (-1, _ROWS, _COLUMNS, width)), 2)
    tokens, squares = _by_head(tokens), _by_head(ops.reshape(squares, (-1, _ROWS * _COLUMNS // 4, width)))
    seen = []
    for top in range(0, _ROWS, _BAND_ROWS):
        first = min(max(0, top - (_NEAR_ROWS - _BAND_ROWS) // 2), _ROWS - _NEAR_ROWS) * _COLUMNS
        end = first + _NEAR_ROWS * _COLUMNS
        above, below = squares[:, :, : min(first // 4, _FAR_TOKENS)], squares[:, :, end // 4 : -1]
        parts = (tokens[:, :, :1], tokens[:, :, 1 + first : 1 + end], above, below)
        seen.append(ops.concatenate([part for part in parts if part.shape[2]], 2))
    return seen


def _by_head(tokens: Tensor) -> Tensor:
    return ops.transpose(ops.reshape(tokens, (-1, tokens.shape[1], HEADS, _HEAD_WIDTH)), (0, 2, 1, 3))
