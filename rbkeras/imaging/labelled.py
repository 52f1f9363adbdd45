"""A person's labels, in place of what the model found."""

from dataclasses import replace

from rbkeras.core.classes import REGION_LABELS, SEED_LABELS
from rbkeras.core.geometry import Array, Point, View
from rbkeras.core.labels import Labels
from rbkeras.core.lesion import Lesion
from rbkeras.core.photo import Photo
from rbkeras.imaging.regions import blobs, edge_of, is_cut, lesion_of


def label_masks(labels: Labels, view: View) -> dict[str, Array]:
    """In the view, for each class that the labels speak for. Tumor wins where it overlaps scar."""
    masks = {
        label: view.placement.mask_to_view(labels.mask(label)) & view.retina
        for label in (*REGION_LABELS, "vessels")
        if label in labels.covers
    }
    if "scar" in masks and "tumor" in masks:
        masks["scar"] &= ~masks["tumor"]
    return masks


def with_labels(photo: Photo, labels: Labels, masks: dict[str, Array], view: View) -> Photo:
    """`masks` are the labels' own. The model's answer stays for all that the labels do not speak for."""
    placement, edge = view.placement, edge_of(view)
    lesions = [lesion for lesion in photo.lesions if lesion.label not in labels.covers]
    for label in REGION_LABELS:
        lesions += [lesion_of(blob, label, edge, "person") for blob in blobs(masks[label])] if label in masks else []
    for shape in labels.named(*SEED_LABELS):
        lesions.append(Lesion.speck(shape.label, placement.circle_to_view(shape.circle(labels.size)), author="person"))
    photo = replace(
        photo,
        lesions=tuple(lesions),
        searched_for_seeds=photo.searched_for_seeds or "seed" in labels.covers,
        corrected=True,
    )
    if "tumor" in labels.covers:
        photo = replace(photo, doubts=("a region is marked as uncertain",) * bool(labels.named("uncertain")), boxes=())
    if "other" in labels.covers:
        photo = replace(photo, looks=None)
    if "disc" in labels.covers:
        discs = [placement.circle_to_view(shape.circle(labels.size)) for shape in labels.named("disc")]
        disc = max(discs, key=lambda circle: circle.diameter_px, default=None)
        photo = replace(photo, disc=disc, disc_cut=is_cut(disc, edge))
    if "fovea" in labels.covers:
        spots = [Point(*placement.to_view(shape.circle(labels.size).xy).tolist()) for shape in labels.named("fovea")]
        photo = replace(photo, fovea=spots[0] if spots else None)
    return photo
