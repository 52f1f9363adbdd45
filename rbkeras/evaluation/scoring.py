"""One photo's result against its labels, as observations for each measure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from skimage.morphology import skeletonize

from rbkeras.core.findings import Box
from rbkeras.core.geometry import Array
from rbkeras.core.labels import SEED_LABELS, Labels
from rbkeras.core.results import PhotoResult

Observations = dict[str, list[Sequence[float]]]
_TOLERANCE = 1 / 160  # of the photo's width


def score_photo(photo: PhotoResult, masks: Mapping[str, Array], labels: Labels, whole: bool) -> Observations:
    """A photo that was refused counts as one in which nothing was found. `whole` results are predict's."""
    seen: Observations = defaultdict(list)
    blank = np.zeros(labels.size[::-1], bool)
    marked = {label: masks[label] > 0 if label in masks else blank for label in ("tumor", "vessels", "hemorrhage")}
    if "tumor" in labels.covers:
        _tumors(seen, marked["tumor"], labels)
    if not whole:
        return seen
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
        seen["vessel_f1"].append(_centre_lines(marked["vessels"], labels.mask("vessels") > 0))
    if labels.named("hemorrhage"):
        blood = labels.mask("hemorrhage") > 0
        seen["hemorrhage_dice"].append(
            [2 * (blood & marked["hemorrhage"]).sum(), blood.sum() + marked["hemorrhage"].sum()]
        )
    return seen


def _tumors(seen: Observations, marked: Array, labels: Labels) -> None:
    tumor = labels.mask("tumor") > 0
    scar = (labels.mask("scar") > 0) & ~tumor
    if scar.any():
        seen["scar_called_tumor"].append([marked[scar].mean()])
    if not tumor.any():
        return
    other = ~tumor & (labels.mask("scar", "seed_cloud", "uncertain") == 0)
    hit, missed, false, clear = (
        int(pixels.sum()) for pixels in (tumor & marked, tumor & ~marked, other & marked, other & ~marked)
    )
    seen["tumor_dice"].append([2 * hit / (2 * hit + missed + false)])
    seen["pixel_sensitivity"].append([hit, hit + missed])
    seen["pixel_specificity"].append([clear, clear + false])
    seen["pixel_accuracy"].append([hit + clear, hit + clear + missed + false])
    seen["tumor_recall"] += [[marked[single].mean() >= 0.25] for single in _singles(labels, "tumor")]


def _singles(labels: Labels, label: str) -> list[Array]:
    """Each outline, and each region of a mask."""
    singles = []
    for shape in labels.named(label):
        mask = shape.mask(labels.size)
        count, regions = cv2.connectedComponents(mask) if shape.kind == "mask" else (2, mask // 255)
        singles += [regions == region for region in range(1, count) if mask.any()]
    return singles


def match_boxes(boxes: Sequence[Box], labels: Labels, label: str) -> list[Sequence[float]]:
    corners = (cv2.boundingRect(single.astype(np.uint8)) for single in _singles(labels, label))
    truths = [Box(label, 1, x, y, x + width, y + height) for x, y, width, height in corners]
    rows: list[Sequence[float]] = [[-1, 0] for _ in truths]
    for box in sorted(boxes, key=lambda box: -box.score):
        nearest = max(truths, key=box.overlap, default=None)
        hit = nearest is not None and box.overlap(nearest) >= 0.5
        truths = [truth for truth in truths if not (hit and truth is nearest)]
        rows.append([box.score, hit])
    return rows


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
    ignored = labels.mask("seed_cloud", "uncertain")

    def counts(x: float, y: float) -> bool:
        return not ignored[int(np.clip(y, 0, labels.size[1] - 1)), int(np.clip(x, 0, labels.size[0] - 1))]

    truths = [seed for seed in truths if counts(seed.x, seed.y)]
    found = np.reshape([(seed.x, seed.y) for seed in photo.seeds if counts(seed.x, seed.y)], (-1, 2))
    near = [np.linalg.norm(found - seed.xy, axis=1) <= seed.radius_px + _TOLERANCE * labels.size[0] for seed in truths]
    pairs = np.reshape(near, (len(truths), len(found))).astype(int)
    hits = pairs[linear_sum_assignment(pairs, maximize=True)].sum()
    if truths or len(found):
        seen["seed_f1"].append([hits, len(found), hits, len(truths)])


def _centre_lines(marked: Array, truth: Array) -> Sequence[float]:
    found, true = skeletonize(marked), skeletonize(truth)

    def matched(line: Array, other: Array) -> int:
        distance = cv2.distanceTransform((~other).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return int((distance[line] <= _TOLERANCE * truth.shape[1]).sum())

    return [matched(found, true), found.sum(), matched(true, found), true.sum()]
