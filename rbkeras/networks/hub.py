"""Pretrained weights from the Hugging Face hub."""

from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array


def download_weights(repository: str) -> dict[str, Array]:
    try:
        return load_file(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:  # the hub's client raises its HTTP library's own types
        raise RbkerasError(f"The weights {repository} could not be had from huggingface.co: {error}") from error
