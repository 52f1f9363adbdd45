"""From findings in pixels to measurements in millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rbkeras.core.findings import Findings, Point, Region
from rbkeras.core.geometry import Array, Circle
from rbkeras.core.results import Cloud, Measurements, Scale, Seed, Tumor
from rbkeras.core.source import Side

OUTLINE_ERROR_MM = 0.05
SCAR_BORDER_ERROR = 0.3  # as a share of the diameter
FOVEA_ESTIMATE_ERROR_MM = 1.0
_FOVEA_FROM_DISC_MM = np.array([4.5, 0.4])  # towards the temple, and down


@dataclass(frozen=True)
class Borrowed:
    """What the eye's other photos show, carried into this photo's pixels."""

    disc: Circle | None = None
    fovea: Point | None = None
    tumors: tuple[Array, ...] = ()
    scale: tuple[float, str] | None = None


def measure(
    findings: Findings, scale: Scale, side: Side | None = None, borrowed: Borrowed = Borrowed()
) -> Measurements:
    mm = scale.mm_per_px
    disc, fovea = findings.disc or borrowed.disc, findings.fovea or borrowed.fovea
    estimate = None if fovea or not disc else _hidden_fovea(findings, disc, mm, side)
    fovea = fovea or estimate
    sources = [*(tumor.points for tumor in findings.tumors), *borrowed.tumors]

    def error(length_mm: float | None, extra_mm: float = 0.0) -> float | None:
        return None if length_mm is None else round(length_mm * scale.uncertainty + OUTLINE_ERROR_MM + extra_mm, 2)

    def gap(outlines: Sequence[Array], point: Array, radius_px: float = 0.0) -> float:
        return round(max(0.0, min(distance_px(outline, point) for outline in outlines) - radius_px) * mm, 2)

    def tumor(region: Region) -> Tumor:
        # An outline runs through the centres of the edge's pixels, half a pixel short at each end.
        diameter = round((caliper_px(region.points) + 0.5 / findings.placement.zoom) * mm, 2)
        area = region.area_px * mm**2
        blur_mm = SCAR_BORDER_ERROR * diameter * runs_into_scar(region, findings)
        to_disc = gap([region.points], disc.xy, disc.radius_px) if disc else None
        to_fovea = gap([region.points], fovea.xy) if fovea else None
        return Tumor(
            diameter_mm=diameter,
            area_mm2=round(area, 2),
            to_disc_mm=to_disc,
            to_fovea_mm=to_fovea,
            cut_by_field=region.cut_by_field,
            diameter_error_mm=error(diameter, blur_mm) or 0.0,
            area_error_mm2=round(2 * scale.uncertainty * area + np.pi * diameter * (OUTLINE_ERROR_MM + blur_mm) / 2, 2),
            to_disc_error_mm=error(to_disc, blur_mm / 2),
            to_fovea_error_mm=error(to_fovea, blur_mm / 2 + FOVEA_ESTIMATE_ERROR_MM * bool(estimate)),
            fovea_estimated=estimate is not None,
            vessel_share=region.vessel_share,
        )

    seeds = []
    for speck in findings.seeds or ():
        far = gap(sources, speck.circle.xy, speck.circle.radius_px) if sources else None
        seeds.append(Seed(speck.circle.x, speck.circle.y, far, error(far), speck.kind, speck.score, speck.sure))
    clouds = [
        Cloud(round(cloud.area_px * mm**2, 2), max(gap(sources, point) for point in cloud.points) if sources else None)
        for cloud in findings.clouds
    ]
    bleeds = [bleed.area_px * mm**2 for bleed in findings.bleeds]
    return Measurements(
        scale=scale,
        tumors=tuple(map(tumor, findings.tumors)),
        seeds=tuple(seeds),
        clouds=tuple(clouds),
        tumor_share=round(sum(region.area_px for region in findings.tumors) / findings.retina_px, 3),
        hemorrhage_mm2=round(sum(bleeds, 0.0), 2),
        largest_bleed_mm2=round(max(bleeds, default=0.0), 2),
        fovea_estimate=estimate,
    )


def runs_into_scar(tumor: Region, findings: Findings) -> bool:
    """Or into a cloud. The networks place such a border poorly."""
    near_px = 0.01 * findings.field.diameter_px
    beside = () if findings.exact else (*findings.scars, *findings.clouds)
    return any(distance_px(other.points, point) < near_px for other in beside for point in tumor.points)


def caliper_px(outline: Array) -> float:
    hull = cv2.convexHull(outline.astype(np.float32))[:, 0]
    return float(np.linalg.norm(hull[:, None] - hull, axis=2).max())


def distance_px(outline: Array, point: Array) -> float:
    """0 inside the outline."""
    return max(0.0, -cv2.pointPolygonTest(outline.astype(np.float32), (float(point[0]), float(point[1])), True))


def _hidden_fovea(findings: Findings, disc: Circle, mm_per_px: float, side: Side | None) -> Point | None:
    """Temporal to the disc. Without a side, only where a lesion covers just one of the two places."""
    right, left = (disc.xy + _FOVEA_FROM_DISC_MM * (sign, 1) / mm_per_px for sign in (-1, 1))
    if side:
        places = [right if side == "right" else left]
    else:
        lesions = [region.points for region in (*findings.tumors, *findings.scars, *findings.bleeds)]
        near_px = FOVEA_ESTIMATE_ERROR_MM / mm_per_px
        places = [place for place in (right, left) if any(distance_px(lesion, place) < near_px for lesion in lesions)]
    return Point(*np.round(places[0], 1).tolist()) if len(places) == 1 else None
