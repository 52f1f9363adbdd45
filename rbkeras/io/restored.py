"""From stored results back to the inner types, so that an eye can be graded again without its photos."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rbkeras.core.classes import REGION_LABELS
from rbkeras.core.geometry import Box, Placement, Point
from rbkeras.core.lesion import Length, Lesion, Size, flat
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Frame, Photo
from rbkeras.core.source import Clinical, Row, Source, Tags
from rbkeras.io.photo_index import frame_in
from rbkeras.io.records import SEED_LABELS_BY_KIND
from rbkeras.io.schema import EyeResult, Outlines, PhotoResult, Region, Rulers


def restored_exam(eye: EyeResult, photos: Mapping[str, PhotoResult], folder: Path) -> Exam:
    given: dict[str, Any] = eye.given
    row = Row(
        patient=eye.patient,
        side=eye.side,
        exam=eye.exam,
        group=eye.given_group,
        group_reason=eye.given_reason,
        response=eye.response,
        clinical=Clinical(**given),
    )
    return Exam(
        eye.id,
        eye.side,
        tuple(restored_photo(photos[name], folder, row) for name in eye.photos),
        eye.joining_notes,
        eye.patient,
        eye.exam,
        kin=eye.kin,
        strays=eye.strays,
        child=eye.child,
        day=eye.day,
    )


def restored_photo(record: PhotoResult, folder: Path = Path(), row: Row = Row()) -> Photo:
    """`folder` is the results' own. The tumors have their sizes, and no other lesion has."""
    photo = Photo(
        _source(record, folder, row),
        record.status,
        record.reason,
        record.pixels,
        models=record.models,
        corrected=record.corrected,
        correction=record.correction,
        correction_digest=record.correction_digest,
        marks=record.marks,
        pins=record.pins,
        bearing=record.bearing,
        finding=record.finding,
        masks=record.masks,
        pictures=record.pictures,
    )
    if (stored := record.findings) is None:
        return photo
    placement = stored.placement
    retina = flat(placement.to_view(np.reshape(stored.retina, (-1, 2))))
    judged = stored.visible_share, stored.narrow_field_mm, stored.fault
    return replace(
        photo,
        frame=Frame(
            placement, placement.circle_to_view(stored.field), retina, stored.retina_px * placement.zoom**2, *judged
        ),
        lesions=_lesions(record, stored),
        disc=stored.disc and placement.circle_to_view(stored.disc),
        disc_cut=stored.disc_cut,
        fovea=stored.fovea and Point(*placement.to_view(stored.fovea.xy).tolist()),
        fovea_sure=stored.fovea_sure,
        boxes=tuple(_box(box, placement) for box in stored.boxes),
        doubts=stored.doubts,
        looks=stored.looks,
        searched_for_seeds=stored.seeds is not None,
        scale=record.scale and replace(record.scale, mm_per_px=record.scale.mm_per_px / placement.zoom),
    )


def _source(record: PhotoResult, folder: Path, row: Row) -> Source:
    # Release 0.2.0 stored only the scale that it had chosen.
    chosen = record.scale.mm_per_px if record.scale and record.scale.source == "user" else None
    rulers = record.rulers or Rulers(chosen)
    row = replace(row, mm_per_px=rulers.mm_per_px, axial_length_mm=rulers.axial_length_mm, digest=record.row_digest)
    tags = Tags(mm_per_px=rulers.tagged_mm_per_px, axial_length_mm=rulers.tagged_axial_length_mm)
    return Source(folder / (record.file or record.path), record.path, frame_in(record.path), row, tags)


def _lesions(record: PhotoResult, stored: Outlines) -> tuple[Lesion, ...]:
    placement = stored.placement
    from_release_0_2 = stored.more is None  # which said of a whole photo what is now said of each tumor

    def lesion(label: str, region: Region) -> Lesion:
        return Lesion(
            label,
            flat(placement.to_view(region.points)),
            region.area_px * placement.zoom**2,
            score=1.0 if region.score is None else region.score,
            author="person" if from_release_0_2 and stored.exact else region.author,
            sure=stored.confirmed if from_release_0_2 and label == "tumor" else region.sure,
            edge_error=region.edge_error,
            cut_by_field=region.cut_by_field,
            vessel_share=region.vessel_share,
            name=region.name,
            own_class=region.own_class,
        )

    tumors = [
        replace(lesion("tumor", region), size=Size(Length(tumor.diameter_mm, tumor.diameter_error_mm), tumor.area_mm2))
        for region, tumor in zip(stored.tumors, record.tumors, strict=True)
    ]
    others = [lesion(label, region) for label in REGION_LABELS if label != "tumor" for region in stored.regions(label)]
    seeds = [
        Lesion.speck(SEED_LABELS_BY_KIND[s.kind], placement.circle_to_view(s.circle), s.score, s.author, s.sure)
        for s in stored.seeds or ()
    ]
    return (*tumors, *others, *seeds)


def _box(box: Box, placement: Placement) -> Box:
    return Box(box.label, box.score, *flat(placement.to_view(box.corners.reshape(2, 2) - 0.5) + 0.5, 3))
