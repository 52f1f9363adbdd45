"""Running a bundle's networks on TF Serving, over its REST API."""

import base64
import io
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import urllib3
from urllib3.exceptions import NameResolutionError, NewConnectionError, ProtocolError

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.networks import BOX_LABELS, FIRST_REFINER_MAPS, MAPS, SUMMARY
from rbkeras.core.settings import Progress
from rbkeras.io.pixels import decode, encode
from rbkeras.model.bundle import Bundle
from rbkeras.model.runner import Outputs

TIMEOUT = urllib3.Timeout(connect=5, read=60)  # training/compose.yaml gives the server as long
LOADING_S, POLL_S = 60.0, 1.0
_SHUT = (NewConnectionError, ProtocolError)  # Docker accepts a connection to a shut port, and then drops it
# A redirect could send a child's photo to a host that the user never named.
RETRIES = urllib3.Retry(
    3,
    redirect=False,
    allowed_methods=None,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=0.4,
    raise_on_status=False,
    respect_retry_after_header=False,
)


class ServingRunner:
    """Any failure stops the run: a server's error must never read as "no tumor"."""

    def __init__(self, address: str, bundle: Bundle, progress: Progress | None = None) -> None:
        if not address.startswith(("http://", "https://")):
            raise RbkerasError(f"The server's address is {address!r}; write it as http://HOST:8501.")
        self._address, self._bundle = address.rstrip("/"), bundle
        self._pool = urllib3.PoolManager(maxsize=32, timeout=TIMEOUT, retries=RETRIES)
        self._progress, self._began, self._loaded = progress, 0.0, set[str]()

    def run(self, network: str, images: Sequence[Array]) -> list[Outputs]:
        # PNG, at the network's own size, so that the server sees the very pixels that LiteRT would.
        instances = [{"b64": base64.b64encode(encode(image, ".png")).decode()} for image in images]
        response = self._post(network, instances)
        if response.status != 200:
            said = response.data[:300].decode(errors="replace")
            raise RbkerasError(
                f"The server {self._address} answered {response.status} for the {network} network: {said}"
            )
        try:
            return [self._outputs(network, row) for row, _ in zip(response.json()["predictions"], images, strict=True)]
        except (KeyError, TypeError, ValueError, IndexError) as error:
            raise RbkerasError(
                f"The server {self._address} gave an answer that is not the {network} network's ({error!r})."
            ) from error

    def _post(self, network: str, instances: list[dict[str, str]]) -> urllib3.BaseHTTPResponse:
        """A server that is starting keeps its port shut, or does not know the network yet, or says that it is busy."""
        url, self._began = f"{self._address}/v1/models/{network}:predict", self._began or time.monotonic()
        while True:
            waited_s = time.monotonic() - self._began
            may_wait = network not in self._loaded and waited_s < LOADING_S
            try:
                response = self._pool.request("POST", url, json={"instances": instances}, redirect=False)
                is_loading = response.status == 503 or (response.status == 404 and b"Servable not" in response.data)
                if not (is_loading and may_wait):
                    self._loaded.add(network)
                    return response
            except urllib3.exceptions.HTTPError as error:
                reason = getattr(error, "reason", error)
                if not (may_wait and isinstance(reason, _SHUT) and not isinstance(reason, NameResolutionError)):
                    raise RbkerasError(f"The server {self._address} does not answer: {reason}") from error
            if self._progress:
                self._progress("Waiting for the server to load", int(waited_s), int(LOADING_S))
            time.sleep(POLL_S)

    def _outputs(self, network: str, row: dict[str, Any]) -> Outputs:
        if row["fingerprint"] != self._bundle.parts[network].fingerprint:
            raise RbkerasError(
                f"The server's {network} network is not the one in {self._bundle.folder}. "
                "Export that bundle, or name the exported one with --models."
            )
        if network in MAPS:
            maps = _planes(row["maps_bytes"], len(MAPS[network][: len(FIRST_REFINER_MAPS)]))
            if "summary" not in row:
                return {"maps": np.dstack(maps)}
            maps += _planes(row["more_maps_bytes"], len(MAPS[network]) + len(self._bundle.own_labels) - len(maps))
            summary = np.array(row["summary"], np.float32).reshape(len(SUMMARY))
            if not np.isfinite(summary).all():
                raise ValueError("its summary is not numbers")
            return {"maps": np.dstack(maps), "summary": summary}
        boxes = np.array(row["boxes"], np.float32).reshape(-1, 4)
        scores = np.array(row["scores"], np.float32).reshape(len(boxes), len(BOX_LABELS[network]))
        if not (len(boxes) and np.isfinite(boxes).all() and np.isfinite(scores).all()):
            raise ValueError("its boxes are not numbers")
        return {"boxes": boxes, "scores": scores}


def _planes(output: dict[str, str], count: int) -> list[Array]:
    try:
        return np.split(decode(io.BytesIO(base64.b64decode(output["b64"])))[..., 0], count)
    except RbkerasError as error:
        raise ValueError(error) from error  # the server's fault, which must not pass for the photo's
