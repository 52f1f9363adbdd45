"""Data sets, training loops and export."""

import rbkeras.networks  # noqa: F401  (sets TensorFlow's environment before any module here imports it)
