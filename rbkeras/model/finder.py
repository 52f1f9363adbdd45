"""From the networks' evidence and the card's thresholds to a photo's lesions and landmarks."""

from dataclasses import replace
from typing import Literal

import cv2
import numpy as np

from rbkeras.core.classes import REGION_LABELS, family
from rbkeras.core.geometry import VIEW_SIZE, Array, View
from rbkeras.core.networks import INPUT_SIZES, WIDE_FIELD_PX_PER_MM
from rbkeras.core.photo import Photo
from rbkeras.core.settings import FIELD_MM
from rbkeras.core.source import Source
from rbkeras.core.thresholds import Thresholds
from rbkeras.imaging.regions import blobs, edge_of, frame_of, is_cut, lesion_of
from rbkeras.model.blood import find_blood
from rbkeras.model.landmarks import find_disc, find_fovea
from rbkeras.model.lesions import judge_tumors, may_hide_tumor, outline_lesions, outline_own_classes, tumor_probability
from rbkeras.model.networks import LOWEST_BOX_SCORE, Evidence, marked

Masks = dict[str, Array]  # in the view, by label
_NARROW_MM = FIELD_MM / 1.3  # a field that seems wider than this is taken for the usual one


def find(source: Source, view: View, evidence: Evidence, thresholds: Thresholds) -> tuple[Photo, Masks]:
    """All but seeds. The masks include `soft`, the probability of tumor from 0 to 255."""
    maps, edge = evidence.maps, edge_of(view)
    tumor_boxes, disc_boxes = (
        None if evidence.boxes is None else [box for box in evidence.boxes if box.label == label]
        for label in ("tumor", "disc")
    )
    probability = tumor_probability(maps)
    masks = outline_lesions(maps, view, thresholds) | {"hemorrhage": find_blood(evidence, view, thresholds)}
    if evidence.fine_maps:
        masks["vessels"] = marked(evidence.fine_maps["vessels"], thresholds.vessel, view)
    hides_tumor, abnormal = may_hide_tumor(masks, probability, thresholds), abnormality(evidence)
    if abnormal is not None and abnormal < thresholds.healthy and not (hides_tumor or masks["tumor"].any()):
        masks |= dict.fromkeys(family("scar"), np.zeros_like(view.retina))
    tumors, boxes = judge_tumors(masks["tumor"], probability, tumor_boxes, edge, thresholds)
    parts = outline_own_classes(maps, masks["other"], view)
    regions = {label: masks[label] for label in REGION_LABELS if label != "tumor"} | parts
    others = [lesion_of(blob, label, edge) for label, mask in regions.items() for blob in blobs(mask)]

    disc, disc_box = find_disc(maps["disc"], disc_boxes, view)
    disc = disc if disc_box and disc_box.score >= thresholds.disc else None
    fovea, fovea_score = find_fovea(maps["fovea"], view)
    # A box without an outline has half the detector's score.
    doubts = {
        "the detector finds a tumor that the refiner does not outline": any(
            2 * box.score >= thresholds.tumor_sure for box in boxes[len(tumors) :]
        ),
        "part of a scar or other lesion may be a tumor": hides_tumor,
    }
    photo = Photo(
        source,
        frame=replace(frame_of(view, edge), narrow_field_mm=_narrow_field_mm(evidence, view, masks)),
        lesions=(*tumors, *others),
        disc=disc,
        disc_cut=is_cut(disc, view),
        fovea=fovea if fovea_score >= thresholds.fovea else None,
        fovea_sure=fovea_score >= max(0.5, thresholds.fovea),
        boxes=tuple(box for box in (disc_box, *boxes) if box and box.score >= LOWEST_BOX_SCORE),
        doubts=tuple(doubt for doubt, holds in doubts.items() if holds),
        looks=_looks(evidence, thresholds),
    )
    return photo, parts | masks | {"soft": soft_mask(probability, view)}


def soft_mask(probability: Array, view: View) -> Array:
    return cv2.convertScaleAbs(probability, alpha=255) & view.retina


def abnormality(evidence: Evidence) -> float | None:
    return None if evidence.summary is None else float(1 / (1 + np.exp(-evidence.summary["abnormal"])))


def _looks(evidence: Evidence, thresholds: Thresholds) -> Literal["healthy", "scarred", "diseased"] | None:
    if evidence.summary is None:
        return None
    if (abnormality(evidence) or 0) < thresholds.abnormal:
        return "healthy"
    return "diseased" if evidence.summary["other"] > 0 else "scarred"


def _narrow_field_mm(evidence: Evidence, view: View, masks: Masks) -> float | None:
    """The lens is judged from the retina's pattern, so not where tumor or a cloud hides most of it."""
    hidden_px = cv2.countNonZero(masks["tumor"] | masks["seed_cloud"])
    if evidence.summary is None or hidden_px > cv2.countNonZero(view.retina) / 2:
        return None
    px_per_mm = (
        WIDE_FIELD_PX_PER_MM * np.exp(evidence.summary["magnification"]) * VIEW_SIZE[0] / INPUT_SIZES["refiner"][0]
    )
    field_mm = round(float(view.field.diameter_px / px_per_mm), 1)
    return field_mm if field_mm < _NARROW_MM else None
