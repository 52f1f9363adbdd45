"""A person's labels, as marks in the view."""

from dataclasses import replace

from rbkeras.core.findings import MASKS, Marks, Point, SeedKind, Speck
from rbkeras.core.geometry import View
from rbkeras.core.labels import SEED_LABELS, Labels


def with_labels(marks: Marks, labels: Labels, view: View) -> Marks:
    """A person's labels in place of the marks, for all that the labels speak for."""
    placement = view.placement
    masks = marks.masks | {
        label: placement.mask_to_view(labels.mask(label)) & view.retina for label in MASKS if label in labels.covers
    }
    if "scar" in masks and "tumor" in masks:
        masks["scar"] = masks["scar"] & ~masks["tumor"]
    marks = replace(marks, masks=masks)
    if "tumor" in labels.covers:
        doubts = ("a region is marked as uncertain",) if labels.named("uncertain") else ()
        marks = replace(marks, confirmed=True, doubts=doubts, boxes=(), exact=True)
    if "disc" in labels.covers:
        discs = [shape.circle(labels.size) for shape in labels.named("disc")]
        disc = max(discs, key=lambda circle: circle.diameter_px, default=None)
        marks = replace(marks, disc=disc and placement.circle_to_view(disc))
    if "fovea" in labels.covers:
        spots = [Point(*placement.to_view(shape.circle(labels.size).xy).tolist()) for shape in labels.named("fovea")]
        marks = replace(marks, fovea=spots[0] if spots else None)
    if "seed" in labels.covers:
        kinds: dict[str, SeedKind] = dict(zip(SEED_LABELS, ("undetermined", "vitreous", "subretinal"), strict=True))
        shapes = labels.named(*SEED_LABELS)
        marks = replace(
            marks,
            seeds=tuple(Speck(placement.circle_to_view(s.circle(labels.size)), kind=kinds[s.label]) for s in shapes),
        )
    return marks
