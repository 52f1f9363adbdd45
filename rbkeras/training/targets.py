"""What the refiner should answer for a training picture, and how far each part of that answer is known."""

from collections.abc import Sequence

import numpy as np

from rbkeras.clinical.photo import LARGE_BLEED_MM2
from rbkeras.core.classes import CHANNELS, CLASSES, LESION_LABELS, OWN_CODES, family, split_from
from rbkeras.core.geometry import Array, resized
from rbkeras.core.networks import WIDE_FIELD_PX_PER_MM
from rbkeras.drawing.scene import Kind, Scene
from rbkeras.networks.refiner import STRIDE
from rbkeras.training.synthesis import Sample

_FOVEA_SIGMA_MM = 0.7
_PLAIN_LESION_MM2 = 0.3


def map_targets(sample: Sample, own_labels: Sequence[str] = ()) -> Array:
    """Each map, then each map's weights, then where lesions were not outlined."""
    scene, covers = sample.scene, sample.covers
    size = (scene.kinds.shape[1] // STRIDE, scene.kinds.shape[0] // STRIDE)

    def share(*codes: int) -> Array:
        return resized(scene.mask(*codes) & scene.retina, size).astype(np.float32) / 255

    shares = {label: share(row.code) for label, row in CLASSES.items() if row.code}

    def total(labels: Sequence[str]) -> Array:
        return np.sum([shares[label] for label in labels], axis=0)

    tumor = shares["tumor"] = shares["tumor"] + shares["border"]
    lesion, sure, unoutlined = total(LESION_LABELS), 1 - shares["uncertain"], share(Kind.UNOUTLINED)

    def known(label: str, drawn: Array) -> Array:
        """What was drawn is known even where the photo's own labels are silent."""
        return sure if label in covers else np.maximum(drawn, tumor)

    planes = {label: (shares[label], known(label, shares[label])) for label in shares}
    # Each step is taught only on the pixels that the earlier steps leave to it.
    for parent in LESION_LABELS:
        left = total(family(parent))
        for label in split_from(parent):
            taken = total(family(label))
            planes[label], left = (taken / np.maximum(left, 1e-3), left), np.maximum(left - taken, 0)
    # Where labels mark no fovea, it is often in view all the same.
    unmarked = (1 - lesion) * np.float32(0.1 if "fovea" in covers else 0)
    planes |= {
        "tumor": (lesion, np.maximum(known("tumor", lesion) - unoutlined, 0)),
        "fovea": (_fovea(scene, size), unmarked if scene.fovea is None else np.ones_like(sure)),
        "border": (shares["border"], tumor + 0.1 * (1 - tumor)),
    }
    by_channel = {row.channel: planes[label] for label, row in CLASSES.items() if row.channel}
    # An own class is taught among the lesions that are no tumor.
    left, own = total(family("scar")), {label: share(code) for label, code in zip(own_labels, OWN_CODES, strict=False)}
    added = [(own[label] / np.maximum(left, 1e-3), left if label in covers else sum(own.values())) for label in own]
    maps, weights = zip(*(by_channel[channel] for channel in CHANNELS), *added, strict=True)
    return np.dstack([*maps, *weights, unoutlined]).astype(np.float32)


def _fovea(scene: Scene, size: tuple[int, int]) -> Array:
    if scene.fovea is None:
        return np.zeros(size[::-1], np.float32)
    x, y = (scene.fovea + 0.5) / STRIDE - 0.5
    rows, columns = np.ogrid[: size[1], : size[0]]
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * (_FOVEA_SIGMA_MM * scene.px_per_mm / STRIDE) ** 2))


def summary_targets(sample: Sample) -> Array:
    """Whether the picture is abnormal, whether by another disease, and its magnification; then their weights."""
    scene, item = sample.scene, sample.item
    mm2 = np.bincount(scene.kinds[::2, ::2][scene.retina[::2, ::2] > 0], minlength=256) * 4 / scene.px_per_mm**2
    mm2[Kind.OTHER] += mm2[OWN_CODES].sum()
    lesion, no_tumor = (sum(mm2[CLASSES[label].code] for label in family(root)) for root in ("tumor", "scar"))
    tumor = lesion > no_tumor
    diseased = bool(item and item.has_other_disease)
    # A narrow lens may miss what the photo's finding speaks of.
    finding_shows = diseased and not (sample.shot and sample.shot.aperture is not None)
    other = mm2[Kind.OTHER] > _PLAIN_LESION_MM2 or mm2[Kind.HEMORRHAGE] > LARGE_BLEED_MM2
    other |= bool(finding_shows and item and item.finding == "other")
    abnormal = lesion > _PLAIN_LESION_MM2 or other or finding_shows
    healthy = not (lesion or diseased or mm2[Kind.UNCERTAIN] or mm2[Kind.HEMORRHAGE] > 1) and "tumor" in sample.covers
    magnification = np.log(scene.px_per_mm / WIDE_FIELD_PX_PER_MM)
    # Real disease is fainter than drawn disease, so its photos and the healthy ones beside them count double.
    weight = 2.0 if item and item.finding and not tumor else 1.0
    weights = [weight * (abnormal or healthy), abnormal and not tumor, 1.0]
    return np.array([abnormal, other, magnification, *weights], np.float32)
