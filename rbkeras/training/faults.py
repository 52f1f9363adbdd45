"""TensorFlow's errors that are the machine's fault, and no bug."""

from collections.abc import Iterator
from contextlib import contextmanager

import tensorflow as tf

from rbkeras.core.errors import RbkerasError


@contextmanager
def explained() -> Iterator[None]:
    """A full disk, too little memory or a folder that may not be written."""
    try:
        yield
    except (tf.errors.ResourceExhaustedError, tf.errors.PermissionDeniedError) as error:
        cause = error.message.strip()[-300:]
        raise RbkerasError(f"TensorFlow stopped: {cause}. Mend that and run again; checkpoints are kept.") from error
