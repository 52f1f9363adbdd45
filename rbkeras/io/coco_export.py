"""Outlines as COCO JSON, laid out as CVAT reads it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from rbkeras.core.classes import LABELS, REGION_LABELS, full_label
from rbkeras.core.geometry import Array, Circle, Size
from rbkeras.io.records import SEED_LABELS_BY_KIND
from rbkeras.io.schema import Outlines

_FOVEA_PX = 6  # in the view. COCO's instances have no points.


@dataclass(frozen=True, eq=False)
class Outline:
    label: str  # a full one
    points: Array
    facts: dict[str, Any] = field(default_factory=dict)


def outlines_in(found: Outlines) -> Iterator[Outline]:
    for label in REGION_LABELS:
        for region in found.regions(label):
            facts = {"name": region.name, "author": region.author, "sure": region.sure}
            yield Outline(full_label(label, region.own_class), region.points, facts)
    for seed in found.seeds or ():
        yield Outline(
            SEED_LABELS_BY_KIND[seed.kind], seed.circle.outline(16), {"author": seed.author, "sure": seed.sure}
        )
    if found.disc:
        yield Outline("disc", found.disc.outline())
    if found.fovea:
        yield Outline("fovea", Circle.around(found.fovea.xy, _FOVEA_PX / found.placement.zoom).outline(8))


def coco_content(photos: Sequence[tuple[str, Size, Sequence[Outline]]], description: str) -> dict[str, Any]:
    """Each photo is its name, its size and its outlines. Our own classes keep their numbers from file to file."""
    used = [outline.label for _, _, outlines in photos for outline in outlines]
    numbers = {label: number for number, label in enumerate(dict.fromkeys([*LABELS, *sorted(used)]), 1)}
    placed = [(image, outline) for image, (_, _, outlines) in enumerate(photos, 1) for outline in outlines]
    return {
        "info": {"description": description},
        "licenses": [],
        "categories": [{"id": number, "name": label, "supercategory": ""} for label, number in numbers.items()],
        "images": [
            {"id": image, "file_name": name, "width": width, "height": height}
            for image, (name, (width, height), _) in enumerate(photos, 1)
        ],
        "annotations": [
            {"id": number, "image_id": image, "category_id": numbers[outline.label]} | _geometry(outline)
            for number, (image, outline) in enumerate(placed, 1)
        ],
    }


def _geometry(outline: Outline) -> dict[str, Any]:
    points = np.round(outline.points.astype(float) * 4) / 4  # quarters of a pixel survive the 32 bits of CVAT's reader
    return {
        "segmentation": [points.ravel().tolist()],
        "area": round(cv2.contourArea(points.astype(np.float32)), 2),
        "bbox": np.round([*points.min(0), *np.ptp(points, axis=0)], 2).tolist(),
        "iscrowd": 0,
        "attributes": outline.facts,
    }
