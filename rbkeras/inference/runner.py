"""Running a bundle's networks on this machine, through LiteRT."""

import threading
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from rbkeras.core.geometry import Array
from rbkeras.inference.bundle import Bundle

Outputs = dict[str, Array]


class Runner(Protocol):
    def run(self, network: str, images: Sequence[Array]) -> list[Outputs]:
        """For each RGB image of the network's input size: `maps` in bytes, or `boxes` and `scores`."""


class LocalRunner:
    """Each thread gets interpreters of its own, as one cannot be shared."""

    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        self._bundle, self._threads = bundle, threads
        self._local = threading.local()

    def run(self, network: str, images: Sequence[Array]) -> list[Outputs]:
        interpreter, entry, exits = self._interpreter(network)
        results = []
        for image in images:
            interpreter.tensor(entry)()[0] = image
            interpreter.invoke()
            outputs = [interpreter.get_tensor(index)[0] for index in exits]
            if len(outputs) == 1:
                results.append({"maps": np.rint(outputs[0]).astype(np.uint8)})
            else:
                results.append(dict(zip(("boxes", "scores"), outputs, strict=True)))
        return results

    def _interpreter(self, network: str) -> tuple[Any, int, list[int]]:
        if not hasattr(self._local, network):
            content = (self._bundle.folder / f"{network}.tflite").read_bytes()  # LiteRT cannot open every path
            interpreter = Interpreter(model_content=content, num_threads=self._threads)
            interpreter.allocate_tensors()
            exits = [output["index"] for output in sorted(interpreter.get_output_details(), key=lambda o: o["name"])]
            setattr(self._local, network, (interpreter, interpreter.get_input_details()[0]["index"], exits))
        return getattr(self._local, network)
