"""Tumors, scars and clouds: one answer from the refiner's maps and the detector's boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from rbkeras.core.findings import Box
from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, View, round_kernel
from rbkeras.core.settings import Thresholds
from rbkeras.inference.outputs import marked
from rbkeras.inference.scars import flat_part
from rbkeras.vision.regions import blobs, keep

_HINT_SPREAD = 1.5  # at the lower level of a hint, the smallest tumor covers this much more
_FRINGE_MM = 2.0  # a lesion thinner than this along a cloud is the cloud's own fringe


@dataclass(frozen=True, eq=False)
class Lesions:
    masks: dict[str, Array]
    soft: Array
    boxes: list[Box]
    confirmed: bool
    doubts: list[str]


def find_lesions(
    maps: dict[str, Array], boxes: Sequence[Box] | None, disc: Circle | None, view: View, limits: Thresholds
) -> Lesions:
    """`boxes` are the detector's tumors, or None without a detector."""
    mm = view.px_per_mm
    lesion = marked(maps["lesion"], limits.lesion, view)
    candidates, cloud, chance = _sort(lesion, maps, boxes or (), view, limits)
    unswayed = cv2.resize(maps["lesion"] * (1 - maps["scar"]), VIEW_SIZE)
    smallest_px = np.pi / 4 * (limits.tumor_min_mm * mm) ** 2
    nerve = disc.mask(VIEW_SIZE, -0.15 * mm) if disc else np.zeros_like(lesion)

    tumor, fused, doubts, confirmed = np.zeros_like(lesion), [], [], False
    unmatched = list(boxes or ())
    for blob in blobs(candidates):
        if blob.area_px < smallest_px or blob.mean(nerve) > 127:
            continue
        own = blob.box("tumor", blob.peak(chance))
        agreeing = [box for box in boxes or () if _agree(box, own)]
        support = own.score if boxes is None else max((box.score for box in agreeing), default=0.0)
        if own.score >= limits.tumor_peak or support >= limits.box_alone:
            cv2.fillPoly(tumor, [blob.border], 255)
            confirmed |= support >= limits.box_support and blob.peak(unswayed) >= limits.tumor_sure
        fused.append(_blend(own, agreeing, blob.mean(unswayed)))
        unmatched = [box for box in unmatched if box not in agreeing]
    tumor &= view.retina & ~cloud
    sure = marked(maps["lesion"], limits.tumor_peak, view)
    scar = keep(
        lesion & ~(tumor | cloud | nerve), lambda b: b.area_px >= limits.scar_min_mm2 * mm**2 and b.peak(sure) > 0
    )

    if tumor.any() and not confirmed:
        doubts.append("a lesion is outlined, but the refiner and the detector are not both sure that it is a tumor")
    if any(box.score >= limits.box_alone for box in unmatched):
        doubts.append("the detector finds a tumor that the refiner does not outline")
    hints = () if tumor.any() else blobs(marked(chance, limits.tumor_hint, view))
    if any(blob.area_px >= _HINT_SPREAD * smallest_px and blob.mean(nerve) < 64 for blob in hints):
        doubts.append("a scar may hold a tumor" if scar.any() else "the refiner sees a faint sign of a tumor")
    fused += [replace(box, score=box.score / 2) for box in unmatched]
    soft = cv2.convertScaleAbs(chance, alpha=255) & view.retina
    return Lesions({"tumor": tumor, "scar": scar, "seed_cloud": cloud}, soft, fused, confirmed, doubts)


def _sort(
    lesion: Array, maps: dict[str, Array], boxes: Sequence[Box], view: View, limits: Thresholds
) -> tuple[Array, Array, Array]:
    """The lesion's pixels that may be tumor, those that are cloud, and the chance of tumor everywhere."""
    mm, swayed = view.px_per_mm, _swayed(maps, boxes, limits)
    chance = cv2.resize(maps["lesion"] * (1 - swayed["scar"]), VIEW_SIZE)
    cloud = lesion & marked(swayed["seed_cloud"], limits.cloud, view)
    cloud = keep(cloud, lambda blob: blob.area_px >= limits.cloud_min_mm2 * mm**2)
    flat = flat_part(lesion & ~cloud, maps["scar"], swayed["scar"], view, limits)
    # A dense cloud has a source, and hides the signs that tell a tumor from a scar.
    if cv2.countNonZero(cloud) >= limits.dense_cloud_mm2 * mm**2:
        beside = cv2.dilate(cloud, None)
        touching = keep(lesion & ~cloud, lambda blob: blob.peak(beside) > 0)
        source = cv2.morphologyEx(touching, cv2.MORPH_OPEN, round_kernel(int(_FRINGE_MM * mm) | 1))
        cloud |= touching & ~source
        flat &= ~touching
        chance = np.where(source > 0, cv2.resize(maps["lesion"], VIEW_SIZE), chance)
    chance[cloud > 0] = 0
    return lesion & ~cloud & ~flat, cloud, chance


def _swayed(maps: dict[str, Array], boxes: Sequence[Box], limits: Thresholds) -> dict[str, Array]:
    """In and near a tumor's box, the odds that a lesion is scar or cloud fall with the box's score."""
    vote = np.zeros_like(maps["lesion"])
    rows, columns = (axis * (VIEW_SIZE[0] / vote.shape[1]) for axis in np.ogrid[0.5 : len(vote), 0.5 : vote.shape[1]])
    for box in boxes:
        (x, y), (width, height) = box.corners.reshape(2, 2).mean(0), np.maximum(box.corners[2:] - box.corners[:2], 1)
        outward = 2 * np.hypot((columns - x) / width, (rows - y) / height)  # 1 on the ellipse in the box
        vote = np.maximum(vote, box.score * np.clip((1.4 - outward) / 0.6, 0, 1), dtype=np.float32)
    kept = np.exp(-limits.box_pull * vote)
    return {name: maps[name] * kept / (1 - maps[name] * (1 - kept)) for name in ("scar", "seed_cloud")}


def _agree(box: Box, own: Box) -> bool:
    return box.overlap(own) > 0.15


def _blend(own: Box, agreeing: Sequence[Box], certainty: float) -> Box:
    """The mean of the outline's box and the detector's, with a score that needs both networks."""
    best = max(agreeing, key=lambda box: box.score * box.overlap(own), default=None)
    if best is None:
        return replace(own, score=certainty / 2)
    score = (certainty + best.score * best.overlap(own) ** 0.5) / 2
    return Box("tumor", score, *((own.corners + best.corners) / 2).tolist())
