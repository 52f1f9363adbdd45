"""Running a bundle's networks on this machine, through LiteRT."""

import threading
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from rbkeras.core.geometry import Array
from rbkeras.core.networks import BOX_LABELS, FEATURE_SHAPE
from rbkeras.model.bundle import Bundle

Outputs = dict[str, Array]


class Runner(Protocol):
    def run(self, network: str, images: Sequence[Array]) -> list[Outputs]:
        """For each RGB image of the network's input size: `boxes` and `scores`, or `maps` and any `summary`."""


class LocalRunner:
    """Each thread gets interpreters of its own, as one cannot be shared."""

    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        self._bundle, self._threads = bundle, threads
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
        if not hasattr(self._local, network):
            content = (self._bundle.folder / f"{network}.tflite").read_bytes()  # LiteRT cannot open every path
            interpreter = Interpreter(model_content=content, num_threads=self._threads)
            interpreter.allocate_tensors()
            inputs = [(i["index"], tuple(i["shape"][1:]) == FEATURE_SHAPE) for i in interpreter.get_input_details()]
            outputs = [o["index"] for o in sorted(interpreter.get_output_details(), key=lambda o: o["name"])]
            setattr(self._local, network, (interpreter, inputs, outputs))
        return getattr(self._local, network)
