"""One labelled photo, and reading its labels once they are checked against it."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from rbkeras.core.classes import LESION_LABELS, MASK_LABELS, SEED_LABELS, base_label, own_class_in
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array, Size, outlines
from rbkeras.core.labels import Labels, Shape
from rbkeras.core.source import Source
from rbkeras.io import labelme, photos, pixels
from rbkeras.io.labelme import Document
from rbkeras.io.masks import MaskFile, read_masks

# The labels that a photo cannot hold, given the finding in its manifest row.
_NO_TUMOR = {"tumor", "seed_cloud"}
_RULED_OUT: dict[str | None, set[str]] = {
    "none": {*LESION_LABELS, *SEED_LABELS, "hemorrhage"},
    "scar": {*_NO_TUMOR, *SEED_LABELS},
    "other": _NO_TUMOR,
}


@dataclass(frozen=True)
class Example:
    source: Source
    document: Document | None = None
    masks: tuple[MaskFile, ...] = ()

    @property
    def labelled(self) -> bool:
        return self.document is not None or bool(self.masks) or self.source.row.finding is not None

    @property
    def rejected(self) -> bool:
        return self.document is not None and self.document.labels.verdict == "rejected"

    @property
    def is_draft(self) -> bool:
        """Drafted by rbkeras, and neither changed nor accepted by a person."""
        return self.document is not None and not self.document.touched

    @property
    def own_labels(self) -> set[str]:
        """The full labels of the user's own classes that its files name."""
        named = [shape.full_label for shape in self.document.labels.shapes] if self.document else []
        return set(filter(own_class_in, [*named, *(label for mask in self.masks for label in mask.labels)]))

    @property
    def ruled_out(self) -> set[str]:
        """The labels that the finding in its manifest row speaks for."""
        return set() if self.document else _RULED_OUT.get(self.source.row.finding, set())

    @property
    def files(self) -> list[Path]:
        """All that its labels come from."""
        listed = [
            self.document and self.document.file,
            *(f for mask in self.masks for f in (mask.file, mask.label_map)),
        ]
        return [file for file in listed if isinstance(file, Path)]

    def pixels(self) -> Array:
        with pixels.needed(self.source.file):
            if self.document and self.source.file == self.document.file:
                return pixels.decode(labelme.embedded_photo(self.document.file))
            return photos.read_photo(self.source.file, self.source.frame)

    def read(self) -> tuple[Array, Labels]:
        """The photo and its labels, checked against each other."""
        rgb = self.pixels()
        labels = self.labels_for(rgb)
        labels = replace(labels, covers=labels.covers | self.ruled_out)
        if self.source.row.blood and not labels.named("hemorrhage"):
            labels = replace(labels, covers=labels.covers - {"hemorrhage"})
        return rgb, labels

    def labels_for(self, rgb: Array) -> Labels:
        size = (rgb.shape[1], rgb.shape[0])
        labels = (
            checked(self.document, size, pixels.pixel_digest(rgb))
            if self.document
            else Labels(size, covers=frozenset())
        )
        masks: dict[str, Array] = {}
        for file in self.masks:
            for label, mask in read_masks(file, size).items():
                # A label map also names classes that nobody drew, and whose absence proves nothing.
                if cv2.hasNonZero(mask) or label == file.label:
                    masks[label] = masks.get(label, 0) | mask
        for label, mask in masks.items():
            drawn = [shape for shape in labels.shapes if shape.full_label == label]
            if all(shape.kind == "rectangle" for shape in drawn) and (cv2.hasNonZero(mask) or not drawn):
                shapes = (*(shape for shape in labels.shapes if shape not in drawn), *_shapes(label, mask, size))
                labels = replace(labels, shapes=shapes, covers=labels.covers | {base_label(label)})
        return labels


def _shapes(label: str, mask: Array, size: Size) -> list[Shape]:
    if base_label(label) in MASK_LABELS and label != "disc":
        return [Shape.labelled(label, "mask", np.array([[0, 0], size]), mask)] if cv2.hasNonZero(mask) else []
    return [Shape(label, "polygon", outline.astype(float)) for outline in outlines(mask)]


def checked(document: Document, size: Size, digest: str | None) -> Labels:
    """A file's labels, once it is clear that they were drawn on this photo."""
    drawn_on = document.labels.size
    if document.origin and document.origin.pixels != digest:
        raise RbkerasError(f"{document.file}: drawn on another photo than the one that now has this name.")
    if all(drawn_on) and drawn_on != size:
        raise RbkerasError(
            f"{document.file}: drawn on a picture of {drawn_on[0]}x{drawn_on[1]}, "
            f"but the upright photo is {size[0]}x{size[1]}."
        )
    outside = [
        f"{document.file}: the {shape.label} at {shape.points.min(0).round().tolist()} lies outside the photo."
        for shape in document.labels.shapes
        if (shape.outline(size).max(0) < 0).any() or (shape.outline(size).min(0) >= size).any()
    ]
    if outside:
        raise RbkerasError("\n  ".join(outside))
    return replace(document.labels, size=size)
