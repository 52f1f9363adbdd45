"""ImageNet weights for MobileNetV2, as convolution and BatchNorm pairs in network order."""

import re
from dataclasses import dataclass

import numpy as np

from rbkeras.core.geometry import Array
from rbkeras.networks.hub import download_weights

REPOSITORY = "timm/mobilenetv2_100.ra_in1k"
CREDIT = f"ImageNet weights: {REPOSITORY} (Ross Wightman, Apache-2.0)."
EPSILON = 1e-5


@dataclass(frozen=True, eq=False)
class Pair:
    kernel: Array
    gamma: Array
    beta: Array
    mean: Array
    variance: Array

    @property
    def norm(self) -> list[Array]:
        return [self.gamma, self.beta, self.mean, self.variance]

    def folded(self) -> list[Array]:
        """The kernel and bias of the one convolution that does the work of both."""
        gain = self.gamma / np.sqrt(self.variance + EPSILON)
        depthwise = self.kernel.shape[3] == 1
        return [self.kernel * (gain[:, None] if depthwise else gain), self.beta - self.mean * gain]


def imagenet_pairs() -> list[Pair]:
    tensors = download_weights(REPOSITORY)
    blocks = sorted({match[0] for name in tensors if (match := re.match(r"blocks\.\d\.\d\.", name))})
    names = [("conv_stem", "bn1")]
    for block in blocks:
        convolutions = (
            ("conv_pw", "conv_dw", "conv_pwl") if block + "conv_pwl.weight" in tensors else ("conv_dw", "conv_pw")
        )
        names += [(block + convolution, f"{block}bn{index}") for index, convolution in enumerate(convolutions, 1)]
    names.append(("conv_head", "bn2"))
    return [
        Pair(
            tensors[f"{convolution}.weight"].transpose((2, 3, 0, 1) if "_dw" in convolution else (2, 3, 1, 0)),
            *(tensors[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")),
        )
        for convolution, norm in names
    ]
