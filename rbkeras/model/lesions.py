"""From the refiner's maps to outlined lesions, and how sure the two networks are of each tumor."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.classes import LESION_LABELS, own_class_in, split_from
from rbkeras.core.geometry import VIEW_SIZE, Array, Box, View, above, caliper_px, outlines, resized, square_kernel
from rbkeras.core.lesion import Lesion
from rbkeras.core.thresholds import Thresholds
from rbkeras.imaging.regions import Blob, blobs, keep, lesion_of, split_along
from rbkeras.model.networks import Maps, marked

_SMALLEST_PX = 130  # three of the refiner's cells, and a tumor of 0.4 mm in a wide field
_SMALLEST_CLOUD_PX = 1500  # about an optic disc. A cloud decides group D, which a fleck must not.
_EVEN = 0.5
_SAME_BOX = 0.15  # intersection over union


def _lesion_probability(maps: Maps) -> Array:
    """The refiner's maps are independent of each other, so a pale disc may be marked as a lesion too."""
    return maps["lesion"] * (1 - maps["disc"])


def tumor_probability(maps: Maps) -> Array:
    """In the view."""
    steps = [_lesion_probability(maps), *(1 - maps[label] for label in split_from("tumor"))]
    return resized(np.prod(steps, axis=0), VIEW_SIZE)


def outline_lesions(maps: Maps, view: View, thresholds: Thresholds) -> dict[str, Array]:
    """A mask for each class of lesion. Together they are the refiner's lesion, less its specks."""
    masks = {"tumor": marked(_lesion_probability(maps), thresholds.lesion, view)}
    if not masks["tumor"].any():
        return dict.fromkeys(LESION_LABELS, masks["tumor"])
    for parent in LESION_LABELS:
        for label in split_from(parent):
            masks[label] = masks[parent] & marked(maps[label], thresholds.scar if label == "scar" else _EVEN, view)
            masks[parent] &= ~masks[label]
    probability, tumors = tumor_probability(maps), np.zeros_like(view.retina)
    for blob in blobs(masks["tumor"]):
        if _is_large(blob) and blob.peak(probability) >= thresholds.tumor:
            cv2.fillPoly(tumors, [blob.border], 255)
    masks["scar"] |= masks["tumor"]
    masks["seed_cloud"] = keep(masks["seed_cloud"], lambda blob: blob.area_px >= _SMALLEST_CLOUD_PX)
    others = {label: keep(masks[label] & ~tumors, _is_large) for label in LESION_LABELS if label != "tumor"}
    return others | {"tumor": split_along(tumors & view.retina, marked(maps["border"], _EVEN, view), _SMALLEST_PX)}


def outline_own_classes(maps: Maps, other: Array, view: View) -> dict[str, Array]:
    """The parts of the `other` lesions that are of each own class, by full label, and as `other` what is left."""
    masks = {}
    for label in filter(own_class_in, maps):
        masks[label] = keep(other & marked(maps[label], _EVEN, view), _is_large)
        other = keep(other & ~masks[label], _is_large)
    return masks | {"other": other}


def _is_large(blob: Blob) -> bool:
    return blob.area_px >= _SMALLEST_PX


def may_hide_tumor(masks: dict[str, Array], probability: Array, thresholds: Thresholds) -> bool:
    """Whether part of a lesion in which no tumor is outlined is likely enough to be one."""
    lesions = blobs(np.bitwise_or.reduce([masks[label] for label in LESION_LABELS]))
    return any(blob.peak(probability) >= thresholds.tumor and not blob.peak(masks["tumor"]) for blob in lesions)


def judge_tumors(
    mask: Array, probability: Array, boxes: Sequence[Box] | None, edge: Array, thresholds: Thresholds
) -> tuple[list[Lesion], list[Box]]:
    """Each tumor with its score and its edge's error, and a box for each tumor that either network sees.

    `boxes` are the detector's tumors, or None without a detector.
    """
    tumors, fused, unmatched = [], [], list(boxes or ())
    for blob in blobs(mask):
        own = blob.box("tumor", blob.peak(probability))
        agreeing = [box for box in boxes or () if box.overlap(own) > _SAME_BOX]
        best = max(agreeing, key=lambda box: box.score * box.overlap(own), default=replace(own, score=0.0))
        score = round(own.score if boxes is None else (own.score + best.score) / 2, 3)
        error = round(thresholds.edge_error * _edge_softness(blob, mask, probability), 3)
        tumors.append(
            replace(lesion_of(blob, "tumor", edge), score=score, sure=score >= thresholds.tumor_sure, edge_error=error)
        )
        box_score = (blob.mean(probability) + best.score * best.overlap(own) ** 0.5) / 2
        fused.append(Box("tumor", box_score, *((own.corners + best.corners) / 2).tolist()))
        unmatched = [box for box in unmatched if box not in agreeing]
    return tumors, [*fused, *(replace(box, score=box.score / 2) for box in unmatched)]


def _edge_softness(blob: Blob, mask: Array, probability: Array) -> float:
    """By what share of itself the diameter grows, from where the tumor is nearly certain to where it is unlikely."""
    own = np.zeros_like(mask)
    blob.paint(own)
    free = ~cv2.dilate(mask & ~own, square_kernel(5))
    widest = keep((above(probability, 0.15) & free) | own, lambda region: region.peak(own) > 0)
    core = outlines(above(probability, 0.85 * blob.peak(probability)) & own)
    narrow_px = caliper_px(np.concatenate(core)) if core else 0.0
    return (caliper_px(outlines(widest)[0]) - narrow_px) / (caliper_px(blob.border) + 1)
