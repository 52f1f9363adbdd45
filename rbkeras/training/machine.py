"""The machine that a training runs on: its device, its pace, and the errors that are its fault and no bug."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import tensorflow as tf

from rbkeras.core.errors import RbkerasError
from rbkeras.core.threads import cores


def device_name() -> str:
    gpus = tf.config.list_physical_devices("GPU")
    if not gpus:
        return f"the CPU, with {cores()} cores; TensorFlow finds no GPU"
    return f"the GPU, {tf.config.experimental.get_device_details(gpus[0]).get('device_name', gpus[0].name)}"


def time_left(began: float, done: int, left: int) -> str:
    """The end of a message, for a log that shows no bar. `began` is by the monotonic clock."""
    return f"; about {(time.monotonic() - began) / done * left / 60:.1f} min left" if left else ""


@contextmanager
def explained() -> Iterator[None]:
    """A full disk, too little memory or a folder that may not be written."""
    try:
        yield
    except (tf.errors.ResourceExhaustedError, tf.errors.PermissionDeniedError) as error:
        cause = error.message.strip()[-300:]
        raise RbkerasError(f"TensorFlow stopped: {cause}. Mend that and run again; checkpoints are kept.") from error
