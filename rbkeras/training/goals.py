"""What each threshold is fitted for. The first line of a goal's docstring goes into the card."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
from numpy.typing import ArrayLike

from rbkeras.clinical.exam import grade_alone
from rbkeras.core.classes import LESION_LABELS
from rbkeras.core.lesion import Lesion
from rbkeras.core.photo import Photo
from rbkeras.core.thresholds import Thresholds
from rbkeras.evaluation.scoring import dice, match_centre_lines, match_seeds
from rbkeras.evaluation.statistics import harmonic
from rbkeras.model.blood import find_blood
from rbkeras.model.finder import abnormality, find
from rbkeras.model.landmarks import find_disc, find_fovea
from rbkeras.model.lesions import outline_lesions, tumor_probability
from rbkeras.model.networks import marked
from rbkeras.model.seeds import accept_seeds
from rbkeras.training.held_out import HeldOut
from rbkeras.training.merit import best_level, need_patients, patient_mean
from rbkeras.training.repeatability import repeatability

Photos = Sequence[HeldOut]
Levels = Mapping[str, ArrayLike]
COVERAGE = 0.9
_COARSE, _FINE = np.linspace(0.1, 0.9, 9), np.linspace(0.02, 0.98, 49)


def _with_finding(photos: Photos, *findings: str) -> list[HeldOut]:
    return [photo for photo in photos if photo.finding in findings]


def _found(photo: HeldOut, thresholds: Thresholds) -> Photo:
    """Without vessels and spots of blood, which take most of the time and bear on nothing here."""
    return find(photo.truth.source, photo.view, replace(photo.evidence, fine_maps=None), thresholds)[0]


def _share_over(photos: Photos, scores: Mapping[HeldOut, float], level: float) -> float:
    return patient_mean((photo, scores[photo] >= level) for photo in photos)


def visibility(photos: Photos, _: Thresholds) -> Levels:
    """To pass gradable photos and refuse spoiled copies of them."""
    gradable, healthy = _with_finding(photos, "tumor", "scar", "other", "none"), _with_finding(photos, "none")
    real, spoiled = {p: p.visible_share for p in gradable}, {p: p.spoiled_visible_share for p in gradable}

    def merit(level: float) -> float:
        return _share_over(healthy, real, level) - _share_over(gradable, spoiled, level)

    return {"visible": best_level(_FINE, merit)}


def lesion_outlines(photos: Photos, thresholds: Thresholds) -> Levels:
    """For the best Dice of all lesions together."""
    outlined = [photo for photo in photos if photo.mask(*LESION_LABELS).any()]

    def overlap(photo: HeldOut, level: float) -> float:
        masks = outline_lesions(photo.evidence.maps, photo.view, replace(thresholds, lesion=level))
        return dice(np.bitwise_or.reduce(list(masks.values())) & ~photo.mask("uncertain"), photo.mask(*LESION_LABELS))

    def merit(level: float) -> float:
        patients = patient_mean((p, overlap(p, level)) for p in outlined if p.finding == "tumor")
        return patients + patient_mean(((p, overlap(p, level)) for p in outlined if p.finding != "tumor"), fewest=0)

    return {"lesion": best_level(_COARSE, merit)}


def tumor_doubts(photos: Photos, thresholds: Thresholds) -> Levels:
    """As low as leaves three in four photos with another lesion free of any doubt of a tumor.

    The faintest of a few patients' tumors says little of the next one, so the level is set by the many photos
    without a tumor. Those with a lesion are referred in any case, and a doubt costs them little.
    """
    others = _with_finding(photos, "scar", "other")
    need_patients(others)
    peaks = [cv2.minMaxLoc(tumor_probability(photo.evidence.maps), photo.view.retina)[1] for photo in others]
    return {"tumor": np.clip(np.quantile(peaks, 0.75), 0.1, 0.5)}


def tumor_outlines(photos: Photos, thresholds: Thresholds) -> Levels:
    """For the best tumor Dice, with scar that is called tumor counted against it."""

    def overlap(photo: HeldOut, level: float) -> float:
        masks = outline_lesions(photo.evidence.maps, photo.view, replace(thresholds, scar=level))
        return dice(masks["tumor"] & ~photo.mask("uncertain", "seed_cloud"), photo.mask("tumor"))

    sick = _with_finding(photos, "tumor")
    return {"scar": best_level(_COARSE, lambda level: patient_mean((p, overlap(p, level)) for p in sick))}


def tumor_calls(photos: Photos, thresholds: Thresholds) -> Levels:
    """To be sure in photos with a tumor, and not in photos with another lesion."""
    sick, others = _with_finding(photos, "tumor"), _with_finding(photos, "scar", "other")
    need_patients(sick)
    need_patients(others)
    scores = {p: max((tumor.score for tumor in _found(p, thresholds).tumors), default=0.0) for p in (*sick, *others)}

    def merit(level: float) -> float:
        return _share_over(sick, scores, level) - 2 * _share_over(others, scores, level)

    return {"tumor_sure": best_level(_FINE, merit)}


def healthy_pictures(photos: Photos, thresholds: Thresholds) -> Levels:
    """To drop a healthy photo's false scars, with a sick photo's lesion counted three times as much."""
    judged = [photo for photo in photos if photo.evidence.summary]
    sick, healthy = _with_finding(judged, "scar", "other"), _with_finding(judged, "none")
    need_patients(sick)
    need_patients(healthy)
    keeping_all = replace(thresholds, healthy=0)
    scores = {
        p: (abnormality(p.evidence) or 0) * bool(_found(p, keeping_all).of("scar", "other")) for p in (*sick, *healthy)
    }

    def merit(level: float) -> float:
        return 3 * _share_over(sick, scores, level) - _share_over(healthy, scores, level)

    return {"healthy": best_level(_FINE[_FINE < 0.5], merit)}


def abnormal_pictures(photos: Photos, thresholds: Thresholds) -> Levels:
    """To call sick photos abnormal and healthy ones not, where nothing is outlined."""
    judged = [photo for photo in photos if photo.evidence.summary]
    sick, healthy = _with_finding(judged, "tumor", "scar", "other"), _with_finding(judged, "none")
    need_patients(healthy)
    scores = {
        p: 1.0 if _found(p, thresholds).of(*LESION_LABELS) else abnormality(p.evidence) or 0 for p in (*sick, *healthy)
    }

    def merit(level: float) -> float:
        return _share_over(sick, scores, level) - _share_over(healthy, scores, level)

    return {"abnormal": best_level(_FINE, merit)}


def landmarks(photos: Photos, _: Thresholds) -> Levels:
    """To find the labelled discs and foveas, and no others."""
    discs: dict[bool, dict[HeldOut, float]] = {True: {}, False: {}}
    foveas: dict[bool, dict[HeldOut, float]] = {True: {}, False: {}}
    for photo in (photo for photo in photos if "disc" in photo.covers):
        truth, boxes = photo.truth, photo.evidence.boxes
        disc, box = find_disc(
            photo.evidence.maps["disc"], boxes and [b for b in boxes if b.label == "disc"], photo.view
        )
        right = disc and truth.disc and np.linalg.norm(disc.xy - truth.disc.xy) <= truth.disc.radius_px
        discs[bool(right)][photo] = box.score if box else 0.0
        if truth.disc:  # elsewhere a fovea is often in view without being marked
            fovea, score = find_fovea(photo.evidence.maps["fovea"], photo.view)
            near = fovea and truth.fovea and np.linalg.norm(fovea.xy - truth.fovea.xy) <= truth.disc.diameter_px
            foveas[bool(near)][photo] = score

    def level_for(scores: Mapping[bool, Mapping[HeldOut, float]]) -> ArrayLike:
        need_patients(scores[True])
        right, wrong = (np.array(list(scores[answer].values())) for answer in (True, False))
        return best_level(_FINE, lambda level: ((right >= level).sum() - (wrong >= level).sum()) / len(right))

    return {"disc": level_for(discs), "fovea": level_for(foveas)}


def seeds(photos: Photos, thresholds: Thresholds) -> Levels:
    """For the best seed F1, with few seedless photos given any."""
    searched = [photo for photo in photos if photo.seeds is not None]
    sick = [photo for photo in searched if photo.truth.tumors or photo.truth.seeds]
    seedless = [photo for photo in searched if not (photo.truth.seeds or photo.truth.of("seed_cloud"))]
    need_patients((photo for photo in sick if photo.truth.seeds), fewest=2)
    ignored = {photo: photo.mask("seed_cloud", "uncertain") for photo in sick}

    def merit(levels: Sequence[float]) -> float:
        def found(photo: HeldOut) -> list[Lesion]:
            return accept_seeds(photo.seeds or (), replace(thresholds, seed=levels[0], seed_sure=levels[1]))

        counts = [
            match_seeds([s.circle.xy.tolist() for s in found(p)], [s.circle for s in p.truth.seeds], ignored[p])
            for p in sick
        ]
        return harmonic(np.array(counts, float)) - 2 * patient_mean((p, bool(found(p))) for p in seedless)

    pairs = [pair for pair in product(np.linspace(0.25, 0.9, 14), repeat=2) if pair[0] <= pair[1]]
    return dict(zip(("seed", "seed_sure"), best_level(pairs, merit), strict=True))


def vessels(photos: Photos, _: Thresholds) -> Levels:
    """For the best F1 of the vessels' centre lines."""
    traced = {p: p.evidence.fine_maps["vessels"] for p in photos if p.evidence.fine_maps and "vessels" in p.masks}
    need_patients(traced)

    def merit(level: float) -> float:
        masks = {p: marked(found, level, p.view) for p, found in traced.items()}
        return harmonic(np.array([match_centre_lines(masks[p] > 0, p.masks["vessels"]) for p in traced], float))

    return {"vessel": best_level(_COARSE[1:-2], merit)}


def blood(photos: Photos, thresholds: Thresholds) -> Levels:
    """For the best Dice of blood, pooled over photos with and without any."""
    known = [photo for photo in photos if "hemorrhage" in photo.covers and photo.evidence.fine_maps]
    need_patients(photo for photo in known if "hemorrhage" in photo.masks)
    known = sorted(known, key=lambda photo: "hemorrhage" not in photo.masks)[:100]

    def merit(level: float) -> float:
        masks = [
            (find_blood(p.evidence, p.view, replace(thresholds, blood=level)), p.mask("hemorrhage")) for p in known
        ]
        counts = [
            [cv2.countNonZero(mask) for mask in (found & true, found, found & true, true)] for found, true in masks
        ]
        return harmonic(np.array(counts, float))

    return {"blood": best_level(_COARSE, merit)}


def size_interval(photos: Photos, thresholds: Thresholds) -> Levels:
    """So that the stated interval holds the labelled diameter in nine photos of ten."""
    sick, factors = _with_finding(photos, "tumor"), []
    need_patients(sick)
    for photo in sick:
        found, truth = (
            grade_alone(each, None) for each in (_found(photo, replace(thresholds, edge_error=1)), photo.truth)
        )
        if found.tumors and found.scale:
            largest = max(found.tumors, key=lambda tumor: tumor.size.diameter.mm)
            error = abs(max(tumor.size.diameter.mm for tumor in truth.tumors) / largest.size.diameter.mm - 1)
            factors.append(np.sqrt(max(0.0, error**2 - found.scale.uncertainty**2)) / max(largest.edge_error, 0.01))
    # One rank more than the share itself, as the next photo is not among these.
    share = min(1.0, COVERAGE * (1 + 1 / max(1, len(factors))))
    return {"edge_error": np.clip(np.quantile(factors or [1.0], share), 0.3, 3)}


GOALS: tuple[Callable[[Photos, Thresholds], Levels], ...] = (
    visibility,
    lesion_outlines,
    tumor_doubts,
    tumor_outlines,
    tumor_calls,
    healthy_pictures,
    abnormal_pictures,
    landmarks,
    seeds,
    vessels,
    blood,
    size_interval,
    repeatability,
)
