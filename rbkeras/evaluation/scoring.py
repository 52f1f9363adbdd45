"""One photo's result against its labels, as observations for each measure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from skimage.morphology import skeletonize

from rbkeras.core.classes import REGION_LABELS, SEED_LABELS, own_class_in
from rbkeras.core.geometry import Array, Box, Circle, caliper_px, outlines
from rbkeras.core.labels import Labels
from rbkeras.core.photo import Finding
from rbkeras.evaluation.coco import matched_rows
from rbkeras.io.schema import PhotoResult

Observations = dict[str, list[Sequence[float]]]
# Classes of a labelled tumor's diameter, and the largest of each in mm. Group A ends at 3 mm.
SIZES = {
    "small": ("up to 3 mm", 3),
    "medium": ("3 to 6 mm", 6),
    "large": ("6 to 12 mm", 12),
    "huge": ("over 12 mm", np.inf),
}
_FOUND_SHARE = 0.25  # of a lesion's area
_TOLERANCE = 1 / 160  # of the photo's width


def score_photo(
    photo: PhotoResult, masks: Mapping[str, Array], labels: Labels, whole: bool, mm_per_px: float | None = None
) -> Observations:
    """A photo that was refused counts as one in which nothing was found. `whole` results are predict's.

    `mm_per_px` is the scale by the labels.
    """
    seen: Observations = defaultdict(list)
    blank = np.zeros(labels.size[::-1], bool)
    marked = {label: masks[label] > 0 if label in masks else blank for label in ("tumor", "vessels", "hemorrhage")}
    if "tumor" in labels.covers:
        _tumors(seen, marked["tumor"], labels, mm_per_px)
    if not whole:
        return seen
    _own_classes(seen, masks, labels)
    if labels.named("scar", "other") and not (labels.named("tumor") or labels.is_boxed("scar", "other")):
        lesions = np.any([masks[label] for label in REGION_LABELS if label in masks] or [blank], axis=0)
        seen["lesion_dice"].append([dice(lesions, labels.mask(*REGION_LABELS) > 0)])
    for label in ("disc", "tumor"):
        if label in labels.covers:
            seen[f"{label}_ap50"] += match_boxes([box for box in photo.boxes if box.label == label], labels, label)
    if "disc" in labels.covers:
        _landmarks(seen, photo, labels)
    if "seed" in labels.covers:
        _seeds(seen, photo, labels)
    if labels.named("seed_cloud"):
        seen["cloud_found"].append([bool(photo.clouds)])
    if labels.named("vessels"):
        seen["vessel_f1"].append(match_centre_lines(marked["vessels"], skeletonize(labels.mask("vessels") > 0)))
    if labels.named("hemorrhage"):
        blood = labels.mask("hemorrhage") > 0
        seen["hemorrhage_dice"].append(
            [2 * (blood & marked["hemorrhage"]).sum(), blood.sum() + marked["hemorrhage"].sum()]
        )
    return seen


def score_finding(seen: Observations, called: Finding | None, true: str) -> None:
    """For a photo without a tumor whose manifest row has a finding. A refusal does not call a photo healthy."""
    if true == "none":
        seen["healthy_called_none"].append([called == "none"])
    if true in ("scar", "other"):
        seen["sick_called_none"].append([called == "none"])
    if true == "scar":
        seen["scar_photo_called_tumor"].append([called == "tumor"])


def dice(first: Array, second: Array) -> float:
    return 2 * int(np.count_nonzero(first & second)) / max(1, int(np.count_nonzero(first) + np.count_nonzero(second)))


def _own_classes(seen: Observations, masks: Mapping[str, Array], labels: Labels) -> None:
    for label in filter(own_class_in, {*masks, *(shape.full_label for shape in labels.shapes)}):
        true = labels.mask(label)
        marked = masks.get(label, np.zeros_like(true))
        if true.any():
            seen[f"{label}:found"].append([marked[true > 0].mean() >= _FOUND_SHARE * 255])
            seen[f"{label}:dice"] += [] if labels.is_boxed(label) else [[dice(marked, true)]]
        elif "other" in labels.covers:
            seen[f"{label}:false"].append([bool(marked.any())])


def _tumors(seen: Observations, marked: Array, labels: Labels, mm_per_px: float | None) -> None:
    tumor = labels.mask("tumor") > 0
    scar = (labels.mask("scar") > 0) & ~tumor
    if scar.any():
        seen["scar_called_tumor"].append([marked[scar].mean()])
    for single in _singles(labels, "tumor"):
        seen["tumor_recall"].append([marked[single].mean() >= _FOUND_SHARE])
        if mm_per_px:
            line = outlines(single.astype(np.uint8))[0]
            mm = mm_per_px * (np.ptp(line, axis=0).max() if labels.is_boxed("tumor") else caliper_px(line))
            size = next(key for key, (_, largest_mm) in SIZES.items() if mm <= largest_mm)
            seen[f"tumor_recall_{size}"].append(seen["tumor_recall"][-1])
    if not tumor.any():
        seen["false_tumor"].append([(marked & (labels.mask("uncertain") == 0)).any()])
    if not tumor.any() or labels.is_boxed("tumor"):
        return
    other = ~tumor & (labels.mask("scar", "seed_cloud", "uncertain") == 0)
    hit, missed, false, clear = (
        int(pixels.sum()) for pixels in (tumor & marked, tumor & ~marked, other & marked, other & ~marked)
    )
    seen["tumor_dice"].append([2 * hit / (2 * hit + missed + false)])
    seen["pixel_sensitivity"].append([hit, hit + missed])
    seen["pixel_specificity"].append([clear, clear + false])
    seen["pixel_accuracy"].append([hit + clear, hit + clear + missed + false])


def _singles(labels: Labels, label: str) -> list[Array]:
    """Each outline, and each region of a mask."""
    singles = []
    for shape in labels.named(label):
        mask = shape.mask(labels.size)
        count, regions = cv2.connectedComponents(mask) if shape.kind == "mask" else (2, mask // 255)
        singles += [regions == region for region in range(1, count) if mask.any()]
    return singles


def match_boxes(boxes: Sequence[Box], labels: Labels, label: str) -> list[Sequence[float]]:
    """Rows for `average_precision`."""
    truths = [cv2.boundingRect(single.astype(np.uint8)) for single in _singles(labels, label)]
    return matched_rows(
        [(box.score, (box.left, box.top, box.right - box.left, box.bottom - box.top)) for box in boxes], truths
    )


def _landmarks(seen: Observations, photo: PhotoResult, labels: Labels) -> None:
    discs = [shape.circle(labels.size) for shape in labels.named("disc")]
    if not discs:
        seen["false_disc"].append([photo.disc is not None])
        return
    disc = max(discs, key=lambda circle: circle.diameter_px)
    found = photo.disc is not None and np.linalg.norm(photo.disc.xy - disc.xy) <= disc.radius_px
    seen["disc_found"].append([bool(found)])
    if found and photo.disc:
        seen["disc_diameter_error"].append([abs(photo.disc.diameter_px / disc.diameter_px - 1)])
    for fovea in labels.named("fovea")[:1]:
        near = (
            photo.fovea is not None
            and np.linalg.norm(photo.fovea.xy - fovea.circle(labels.size).xy) <= disc.diameter_px
        )
        seen["fovea_found"].append([bool(near)])


def _seeds(seen: Observations, photo: PhotoResult, labels: Labels) -> None:
    truths = [shape.circle(labels.size) for shape in labels.named(*SEED_LABELS)]
    if labels.named("tumor") and not truths and not labels.named("seed_cloud"):
        seen["no_false_seeds"].append([not photo.seeds])
    counts = match_seeds([(seed.x, seed.y) for seed in photo.seeds], truths, labels.mask("seed_cloud", "uncertain"))
    seen["seed_f1"] += [counts] if any(counts) else []


def match_seeds(centres: Sequence[Sequence[float]], truths: Sequence[Circle], ignored: Array) -> Sequence[float]:
    """One to one. Gives the matched and all seeds of the result, then of the truth."""
    height, width = ignored.shape

    def counts(x: float, y: float) -> bool:
        return not ignored[int(np.clip(y, 0, height - 1)), int(np.clip(x, 0, width - 1))]

    truths = [seed for seed in truths if counts(seed.x, seed.y)]
    found = np.reshape([centre for centre in centres if counts(*centre)], (-1, 2))
    near = [np.linalg.norm(found - seed.xy, axis=1) <= seed.radius_px + _TOLERANCE * width for seed in truths]
    pairs = np.reshape(near, (len(truths), len(found))).astype(int)
    hits = int(pairs[linear_sum_assignment(pairs, maximize=True)].sum())
    return [hits, len(found), hits, len(truths)]


def match_centre_lines(marked: Array, true: Array) -> Sequence[float]:
    """`true` holds the labelled centre lines. Gives the matched and all pixels of the result, then of the truth."""
    found = skeletonize(marked)

    def matched(line: Array, other: Array) -> int:
        distance = cv2.distanceTransform((~other).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return int((distance[line] <= _TOLERANCE * true.shape[1]).sum())

    return [matched(found, true), found.sum(), matched(true, found), true.sum()]
