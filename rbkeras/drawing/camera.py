"""From a scene to a photo."""

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array
from rbkeras.drawing import artefacts
from rbkeras.drawing.scene import Scene
from rbkeras.drawing.texture import blur, log_uniform, noise


def expose(rng: Generator, scene: Scene) -> Array:
    """What the eye's media and the camera do to a scene."""
    for artefact, chance in (
        (artefacts.shadow, 0.45),
        (artefacts.bloom, 0.3),
        (artefacts.haze, 0.4),
        (artefacts.bubble, 0.1),
        (artefacts.redaction, 0.5),
    ):
        if rng.random() < chance:
            artefact(rng, scene)
    grey = np.full((3, 3), 1 / 3)
    mixing = np.diag(np.exp(rng.normal(0, (0.07, 0.05, 0.14)))) @ (
        grey + log_uniform(rng, 0.65, 1.25) * (np.eye(3) - grey)
    )
    scene.rgb = cv2.transform(scene.rgb, mixing * log_uniform(rng, 0.68, 1.3))
    if rng.random() < 0.55:
        scene.rgb = blur(scene.rgb, log_uniform(rng, 0.4, 1.6) * (1 if rng.random() < 0.95 else 4))
    scene.rgb += cv2.merge([noise(rng, scene.kinds.shape, 1) * log_uniform(rng, 0.3, 2.0)] * 3)
    gamma = np.round(255 * (np.arange(256) / 255) ** log_uniform(rng, 0.8, 1.3)).astype(np.uint8)
    rgb = cv2.LUT(scene.picture(), gamma)
    return as_jpeg(rgb, scene.retina, int(rng.integers(70, 96))) if rng.random() < 0.3 else rgb


def as_jpeg(rgb: Array, retina: Array, quality: int) -> Array:
    """With the flaws of compression, and still black around the retina."""
    packed = cv2.imencode(".jpg", rgb[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
    return cv2.copyTo(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB), retina)
