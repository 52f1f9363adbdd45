"""From the inner types, which are in pixels of the view, to the stored ones, in pixels of the photo."""

from dataclasses import replace

import numpy as np

from rbkeras.core.classes import CLASSES, REGION_LABELS
from rbkeras.core.geometry import Box, Placement, Point
from rbkeras.core.lesion import Length, Lesion, Mark, flat
from rbkeras.core.patient import Exam, Sighting
from rbkeras.core.photo import Photo
from rbkeras.io.schema import (
    Cloud,
    EyeResult,
    EyeTumor,
    Outlines,
    PhotoResult,
    Region,
    Rulers,
    Seed,
    SeedKind,
    Speck,
    Tumor,
)

_SEED_KINDS: dict[str, SeedKind] = {
    "seed": "undetermined",
    "vitreous_seed": "vitreous",
    "subretinal_seed": "subretinal",
}
SEED_LABELS_BY_KIND = {kind: label for label, kind in _SEED_KINDS.items()}


def photo_record(photo: Photo, file: str | None = None) -> PhotoResult:
    row, tags = photo.source.row, photo.source.tags
    rulers = Rulers(row.mm_per_px, row.axial_length_mm, tags.mm_per_px, tags.axial_length_mm)
    record = PhotoResult(
        photo.name,
        photo.status,
        photo.reason,
        masks=photo.masks,
        pictures=photo.pictures,
        file=file,
        pixels=photo.pixels,
        correction=photo.correction,
        models=photo.models,
        rulers=None if rulers == Rulers() else rulers,
        marks=photo.marks,
        pins=photo.pins,
        bearing=photo.bearing,
        correction_digest=photo.correction_digest,
        row_digest=row.digest,
    )
    if not (photo.frame and photo.scale and photo.grade):
        return record
    outlines, placement = outlines_record(photo), photo.frame.placement
    return replace(
        record,
        finding=photo.finding,
        group=photo.grade.group,
        rule=photo.grade.rule,
        could_be=photo.grade.could_be,
        scale=replace(photo.scale, mm_per_px=round(photo.scale.mm_per_px * placement.zoom, 6)),
        disc=outlines.disc,
        fovea=outlines.fovea,
        fovea_estimate=_point(photo.fovea_estimate, placement),
        tumors=tuple(map(_tumor, photo.tumors)),
        seeds=tuple(_seed(seed, placement) for seed in photo.seeds),
        clouds=tuple(Cloud(c.size.area_mm2, _mm(c.size.to_tumor), c.name) for c in photo.of("seed_cloud")),
        boxes=outlines.boxes,
        features=photo.features,
        corrected=photo.corrected,
        findings=outlines,
    )


def eye_record(exam: Exam) -> EyeResult:
    assessment = exam.assessment
    assert assessment is not None
    rows = [source.row for source in exam.sources]
    return EyeResult(
        id=exam.id,
        side=exam.side,
        photos=tuple(photo.name for photo in exam.photos),
        finding=assessment.finding,
        group=assessment.grade.group,
        rule=assessment.grade.rule,
        scheme=assessment.grade.scheme,
        deciding_photo=assessment.grade.photo,
        could_be=assessment.grade.could_be,
        at_least=assessment.grade.at_least,
        not_assessed=assessment.not_assessed,
        schemes=assessment.schemes,
        tumors=tuple(map(_eye_tumor, assessment.tumors)),
        tumor_count=assessment.tumor_count,
        count_is_lower_bound=(assessment.tumor_count or 0) < len(assessment.tumors),
        montage=exam.montage,
        notes=assessment.notes,
        triage=assessment.triage,
        retake=assessment.retake,
        patient=exam.patient,
        exam=exam.label,
        given=assessment.given,
        given_group=assessment.given_group,
        side_warning=assessment.side_warning,
        retina_seen_mm2=assessment.retina_seen_mm2,
        given_reason=next((row.group_reason for row in rows if row.group_reason), None),
        response=next((row.response for row in rows if row.response), None),
        child=exam.child,
        day=exam.day,
        chart=assessment.chart,
        since=exam.since,
        joining_notes=exam.notes,
        kin=exam.kin,
        strays=exam.strays,
    )


def _eye_tumor(tumor: Sighting) -> EyeTumor:
    mark = tumor.mark or Mark(0, 0)
    return EyeTumor(
        tumor.photo, tumor.seen_in, _tumor(tumor.lesion), mark.thickness_mm, mark.regression_type, mark.name
    )


def _mm(length: Length | None) -> float | None:
    return length.mm if length else None


def _error_mm(length: Length | None) -> float | None:
    return length.error_mm if length else None


def _point(point: Point | None, placement: Placement) -> Point | None:
    return point and Point(*flat(placement.to_photo(point.xy)))


def _tumor(tumor: Lesion) -> Tumor:
    size = tumor.size
    low_mm2, high_mm2 = size.area_range_mm2
    return Tumor(
        diameter_mm=size.diameter.mm,
        area_mm2=size.area_mm2,
        to_disc_mm=_mm(size.to_disc),
        to_fovea_mm=_mm(size.to_fovea),
        cut_by_field=tumor.cut_by_field,
        diameter_error_mm=size.diameter.error_mm,
        area_error_mm2=round((high_mm2 - low_mm2) / 2, 2),
        to_disc_error_mm=_error_mm(size.to_disc),
        to_fovea_error_mm=_error_mm(size.to_fovea),
        fovea_estimated=size.fovea_estimated,
        vessel_share=tumor.vessel_share,
        name=tumor.name,
        sure=tumor.sure,
        area_range_mm2=(low_mm2, high_mm2),
    )


def _seed(seed: Lesion, placement: Placement) -> Seed:
    at, gap = placement.circle_to_photo(seed.circle), seed.size.to_tumor
    return Seed(
        at.x,
        at.y,
        _mm(gap),
        _error_mm(gap),
        _SEED_KINDS[seed.label],
        seed.score,
        seed.sure and not seed.to_check,
        seed.name,
        seed.to_check,
    )


def outlines_record(photo: Photo) -> Outlines:
    frame = photo.framed
    placement = frame.placement

    def region(lesion: Lesion) -> Region:
        outline, area_px = flat(placement.to_photo(lesion.points)), round(lesion.area_px / placement.zoom**2, 1)
        judged = (lesion.name, lesion.score, lesion.sure, lesion.author, lesion.edge_error, lesion.own_class)
        return Region(outline, area_px, lesion.cut_by_field, lesion.vessel_share, *judged)

    def speck(seed: Lesion) -> Speck:
        return Speck(
            placement.circle_to_photo(seed.circle), seed.score, seed.sure, _SEED_KINDS[seed.label], seed.author
        )

    def box(found: Box) -> Box:
        # A box runs along pixels' edges, and the placement maps their centres.
        return Box(
            found.label, round(found.score, 3), *flat(placement.to_photo(found.corners.reshape(2, 2) - 0.5) + 0.5)
        )

    regions = {label: tuple(map(region, photo.of(label))) for label in REGION_LABELS}
    outlines = Outlines(
        placement=placement,
        field=placement.circle_to_photo(frame.field),
        retina=flat(placement.to_photo(np.reshape(frame.retina, (-1, 2))), 0),
        retina_px=round(frame.retina_px / placement.zoom**2, 1),
        disc=photo.disc and placement.circle_to_photo(photo.disc),
        disc_cut=photo.disc_cut,
        fovea=_point(photo.fovea, placement),
        seeds=tuple(map(speck, photo.seeds)) if photo.searched_for_seeds else None,
        boxes=tuple(map(box, photo.boxes)),
        confirmed=any(tumor.sure for tumor in photo.tumors),
        doubts=photo.doubts,
        exact=any(tumor.author == "person" for tumor in photo.tumors),
        more={label: listed for label, listed in regions.items() if not CLASSES[label].stored_as},
        fovea_sure=photo.fovea_sure,
        looks=photo.looks,
        visible_share=frame.visible_share,
        narrow_field_mm=frame.narrow_field_mm,
        fault=frame.fault,
    )
    own_lists = {CLASSES[label].stored_as: listed for label, listed in regions.items() if CLASSES[label].stored_as}
    return replace(outlines, **own_lists)  # type: ignore[arg-type]
