"""A person's labels, in place of what the model found. A drafted shape that nobody changed stays the model's."""

from dataclasses import replace

import cv2
import numpy as np

from rbkeras.core.classes import LESION_LABELS, REGION_LABELS, SEED_LABELS, base_label
from rbkeras.core.geometry import VIEW_SIZE, Array, Point, View, filled
from rbkeras.core.labels import Labels, Shape
from rbkeras.core.lesion import Lesion, flat
from rbkeras.core.photo import Photo
from rbkeras.imaging.regions import blobs, edge_of, is_cut, lesion_of

_UNCERTAIN = "a region is marked as uncertain"


def label_masks(labels: Labels, view: View) -> dict[str, Array]:
    """In the view, for each class that the labels speak for. Tumor wins where it overlaps another lesion."""
    masks = {
        label: view.placement.mask_to_view(labels.mask(label)) & view.retina
        if labels.named(label)
        else np.zeros_like(view.retina)
        for label in (*REGION_LABELS, "vessels")
        if label in labels.covers
    }
    for label in masks.keys() & LESION_LABELS[1:] if "tumor" in masks else ():
        masks[label] &= ~masks["tumor"]
    for label in {shape.full_label for shape in labels.shapes if shape.own_class}:
        masks[label] = view.placement.mask_to_view(labels.mask(label)) & masks["other"]
    return masks


def with_labels(photo: Photo, labels: Labels, masks: dict[str, Array], view: View) -> Photo:
    """`masks` are the labels' own. The model's answer stays for all that the labels do not speak for."""
    if labels.is_boxed(*REGION_LABELS, "disc"):
        labels = labels.rounded()
        masks = label_masks(labels, view)
    placement, edge = view.placement, edge_of(view)
    lesions = [lesion for lesion in photo.lesions if lesion.label not in labels.covers]
    for label in dict.fromkeys(shape.full_label for shape in labels.named(*REGION_LABELS)):
        lesions += _regions(label, labels, masks[base_label(label)], view, edge)
    for shape in labels.named(*SEED_LABELS):
        seed = Lesion.speck(shape.label, placement.circle_to_view(shape.circle(labels.size)), author="person")
        lesions.append(_as_drafted(seed, shape))
    searched = photo.searched_for_seeds or "seed" in labels.covers
    photo = replace(photo, lesions=tuple(lesions), searched_for_seeds=searched, corrected=True)
    uncertain = labels.named("uncertain")
    if "tumor" in labels.covers:
        doubts = (doubt for shape in uncertain for doubt in (shape.drafted.doubts if shape.drafted else [_UNCERTAIN]))
        photo = replace(photo, doubts=tuple(dict.fromkeys(doubts)), boxes=())
    if "other" in labels.covers:
        photo = replace(photo, looks=next((shape.drafted.looks for shape in uncertain if shape.drafted), None))
    if "disc" in labels.covers:
        discs = [placement.circle_to_view(shape.circle(labels.size)) for shape in labels.named("disc")]
        disc = max(discs, key=lambda circle: circle.diameter_px, default=None)
        photo = replace(photo, disc=disc, disc_cut=is_cut(disc, view))
    if "fovea" in labels.covers:
        photo = replace(photo, fovea=None, fovea_sure=False)
        for shape in labels.named("fovea")[:1]:
            fovea = Point(*placement.to_view(shape.circle(labels.size).xy).tolist())
            photo = replace(photo, fovea=fovea, fovea_sure=shape.drafted is None or shape.drafted.sure)
    return photo


def _regions(label: str, labels: Labels, mask: Array, view: View, edge: Array) -> list[Lesion]:
    """Shapes that touch are one lesion, and a person's as soon as one of them is."""
    shapes = [shape for shape in labels.shapes if shape.full_label == label]
    if len(shapes) < len(labels.named(base_label(label))):
        mask = mask & view.placement.mask_to_view(replace(labels, shapes=tuple(shapes)).mask(label))
    if not any(shape.drafted for shape in shapes):
        return [lesion_of(blob, label, edge, "person") for blob in blobs(mask)]
    drawn = view.placement.mask_to_view(replace(labels, shapes=tuple(s for s in shapes if not s.drafted)).mask(label))
    lesions, edited = [], drawn.copy()
    for shape in shapes:
        if drafted := shape.drafted:
            outline = view.placement.to_view(shape.points)
            if cv2.hasNonZero(drawn) and cv2.hasNonZero(drawn & (own := filled(outline, VIEW_SIZE))):
                edited |= own
            else:
                lesion = Lesion(shape.label, flat(outline), drafted.area_px or 0.0, cut_by_field=drafted.cut_by_field)
                lesions.append(_as_drafted(replace(lesion, own_class=shape.own_class), shape))
    lesions += [lesion_of(blob, label, edge, "person") for blob in blobs(edited & mask)]
    return sorted(lesions, key=lambda lesion: -lesion.area_px)


def _as_drafted(lesion: Lesion, shape: Shape) -> Lesion:
    if (drafted := shape.drafted) is None:
        return lesion
    return replace(lesion, author="model", score=drafted.score, sure=drafted.sure, edge_error=drafted.edge_error)
