"""The model's answer for a photo as a LabelMe draft."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from rbkeras.core.classes import CLASSES, REGION_LABELS, SEED_LABELS
from rbkeras.core.geometry import Circle
from rbkeras.core.labels import OUTLINED, Drafted, Labels, Shape
from rbkeras.io.labelme import Content, Origin, with_drafted
from rbkeras.io.records import SEED_LABELS_BY_KIND
from rbkeras.io.schema import Outlines, PhotoResult, Region
from rbkeras.study.drafts import draft_for


def blank_draft(folder: Path, file: Path, photo: PhotoResult, found: Outlines, field_mm: float) -> Content:
    """It speaks for no class yet."""
    origin = Origin(
        command="predict",
        name=photo.path,
        pixels=photo.pixels or "",
        covers=[],
        view=photo.pictures.get("view", ""),
        placement=found.placement,
        field_px=found.field.diameter_px,
        field_mm=photo.scale.mm_per_px * found.field.diameter_px if photo.scale else field_mm,
    )
    return draft_for(file, folder / photo.file if photo.file else None, Labels(found.placement.size), origin)


def with_answer(content: Content, found: Outlines, covered: Collection[str], seeds: bool = True) -> Content:
    """The draft, with the model's shapes for each class that it does not speak for yet."""
    missing = OUTLINED.difference(covered, () if seeds and found.seeds is not None else SEED_LABELS)
    return with_drafted(content, [shape for shape in _shapes(found) if shape.label in missing], missing)


def _shapes(found: Outlines) -> list[Shape]:
    def circle(label: str, at: Circle, drafted: Drafted | None) -> Shape:
        return Shape(label, "circle", np.array([at.xy, at.xy + (at.radius_px, 0)]), drafted=drafted)

    def polygon(label: str, region: Region) -> Shape:
        area_px = region.area_px * found.placement.zoom**2
        drafted = Drafted(region.score or 1.0, region.sure, region.edge_error, area_px, region.cut_by_field)
        return Shape(
            label, "polygon", region.points, None, drafted if region.author == "model" else None, region.own_class
        )

    labels = sorted(REGION_LABELS, key=lambda label: CLASSES[label].code)  # so that a tumor lies over its scar
    shapes = [polygon(label, region) for label in labels for region in found.regions(label)]
    # What the model says without an outline gets a shape too, so that it lasts until a person removes that.
    outlined = found.tumors or found.regions("other") or (found.scars and found.looks == "scarred")
    if found.doubts or (found.looks not in (None, "healthy") and not outlined):
        rim = Circle.around(found.field.xy, 0.7 * found.field.diameter_px)
        shapes.insert(0, circle("uncertain", rim, Drafted(doubts=found.doubts, looks=found.looks)))
    shapes += [circle("disc", found.disc, Drafted())] if found.disc else []
    shapes += (
        [Shape("fovea", "point", found.fovea.xy[None], drafted=Drafted(sure=found.fovea_sure))] if found.fovea else []
    )
    for seed in found.seeds or ():
        drafted = Drafted(seed.score, seed.sure) if seed.author == "model" else None
        shapes.append(circle(SEED_LABELS_BY_KIND[seed.kind], seed.circle, drafted))
    return shapes
