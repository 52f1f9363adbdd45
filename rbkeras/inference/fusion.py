"""Tumors, scars and clouds: one answer from the refiner's maps and the detector's boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from rbkeras.core.findings import Box
from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, View, round_kernel
from rbkeras.core.settings import Thresholds
from rbkeras.inference.outputs import marked
from rbkeras.vision.regions import Blob, blobs, keep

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
    candidates, cloud, chance = _sort(lesion, _swayed(maps, boxes or (), limits), view, limits)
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
            confirmed |= support >= limits.box_support and own.score >= limits.tumor_sure
        fused.append(_blend(_core(blob, unswayed), agreeing, blob.mean(chance)))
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
    if any(blob.area_px >= smallest_px and blob.mean(nerve) < 64 for blob in hints):
        doubts.append("a scar may hold a tumor" if scar.any() else "the refiner sees a faint sign of a tumor")
    fused += [replace(box, score=box.score / 2) for box in unmatched]
    soft = cv2.convertScaleAbs(chance, alpha=255) & view.retina
    return Lesions({"tumor": tumor, "scar": scar, "seed_cloud": cloud}, soft, fused, confirmed, doubts)


def _sort(lesion: Array, maps: dict[str, Array], view: View, limits: Thresholds) -> tuple[Array, Array, Array]:
    """The lesion's pixels that may be tumor, those that are cloud, and the chance of tumor everywhere."""
    mm = view.px_per_mm
    chance = cv2.resize(maps["lesion"] * (1 - maps["scar"]), VIEW_SIZE)
    cloud = lesion & marked(maps["seed_cloud"], limits.cloud, view)
    cloud = keep(cloud, lambda blob: blob.area_px >= limits.cloud_min_mm2 * mm**2)
    flat = _flat(lesion & ~cloud, maps["scar"], limits)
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
    for box in (box for box in boxes if box.score >= limits.box_support):
        (x, y), (width, height) = box.corners.reshape(2, 2).mean(0), np.maximum(box.corners[2:] - box.corners[:2], 1)
        outward = 2 * np.hypot((columns - x) / width, (rows - y) / height)  # 1 on the ellipse in the box
        vote = np.maximum(vote, box.score * np.clip((1.4 - outward) / 0.6, 0, 1), dtype=np.float32)
    kept = np.exp(-limits.box_pull * vote)
    return maps | {name: maps[name] * kept / (1 - maps[name] * (1 - kept)) for name in ("scar", "seed_cloud")}


def _flat(solid: Array, scar_chance: Array, limits: Thresholds) -> Array:
    """Scar only when sure, unless the lesion has a clear core of tumor, against which its scar shows sooner."""
    flat = np.zeros_like(solid)
    if solid.any():
        chance = cv2.resize(scar_chance, VIEW_SIZE)
        for blob in blobs(solid):
            core = np.percentile(chance[blob.window][blob.pixels > 0], 5)
            level = min(limits.scar, float(core) + limits.scar_beside_tumor)
            flat[blob.window] |= blob.pixels * (chance[blob.window] > level)
    return flat


def _agree(box: Box, own: Box) -> bool:
    return box.overlap(own) > 0.15


def _core(blob: Blob, chance: Array) -> Box:
    """The box around what the refiner is surest of. An outline errs wide, for safety; a box need not."""
    core = next(blobs(blob.pixels * (chance[blob.window] >= 0.8 * blob.peak(chance))))
    whole = blob.box("tumor", 0)
    if core.area_px < 0.2 * blob.area_px:
        return whole
    return Box("tumor", 0, *(core.box("tumor", 0).corners + np.tile(whole.corners[:2], 2)).tolist())


def _blend(own: Box, agreeing: Sequence[Box], certainty: float) -> Box:
    """The refiner's box, which is the tighter of the two, with a score that needs both networks."""
    best = max((box.score * box.overlap(own) ** 0.5 for box in agreeing), default=0.0)
    return replace(own, score=(certainty + best) / 2)
