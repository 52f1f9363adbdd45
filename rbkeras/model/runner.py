"""Running a bundle's networks on this machine, through LiteRT."""

import os
import threading
from collections.abc import Sequence
from multiprocessing import parent_process
from typing import Any, Protocol

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from rbkeras.core.geometry import Array
from rbkeras.core.networks import BOX_LABELS, FEATURE_SHAPE
from rbkeras.core.threads import cores
from rbkeras.model.bundle import Bundle

Outputs = dict[str, Array]


class Runner(Protocol):
    def run(self, network: str, images: Sequence[Array]) -> list[Outputs]:
        """For each RGB image of the network's input size: `boxes` and `scores`, or `maps` and any `summary`."""


class LocalRunner:
    """Each thread gets interpreters of its own, as one cannot be shared.

    Those of the main thread use every core. Other threads and child processes are taken to fill the cores already.
    """

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._local = threading.local()

    def run(self, network: str, images: Sequence[Array]) -> list[Outputs]:
        if network in BOX_LABELS:
            return [dict(zip(("boxes", "scores"), self._invoke(network, image), strict=True)) for image in images]
        return [
            dict(zip(("maps", "summary"), (np.rint(maps).astype(np.uint8), *summary), strict=False))
            for maps, *summary in (self._invoke(network, image) for image in images)
        ]

    def features(self, image: Array) -> Array:
        return self._invoke("encoder", image)[0]

    def _invoke(self, network: str, image: Array) -> list[Array]:
        """The outputs in the order of their names."""
        interpreter, inputs, outputs = self._interpreter(network)
        for index, takes_features in inputs:
            interpreter.tensor(index)()[0] = self.features(image) if takes_features else image
        interpreter.invoke()
        return [interpreter.get_tensor(index)[0] for index in outputs]

    def _interpreter(self, network: str) -> tuple[Any, list[tuple[int, bool]], list[int]]:
        key = f"{network} {os.getpid()}"  # a forked process lacks the threads of its parent's interpreters
        if not hasattr(self._local, key):
            content = (self._bundle.folder / f"{network}.tflite").read_bytes()  # LiteRT cannot open every path
            is_alone = threading.current_thread() is threading.main_thread() and parent_process() is None
            interpreter = Interpreter(model_content=content, num_threads=cores() if is_alone else 1)
            interpreter.allocate_tensors()
            inputs = [(i["index"], tuple(i["shape"][1:]) == FEATURE_SHAPE) for i in interpreter.get_input_details()]
            outputs = [o["index"] for o in sorted(interpreter.get_output_details(), key=lambda o: o["name"])]
            setattr(self._local, key, (interpreter, inputs, outputs))
        return getattr(self._local, key)
