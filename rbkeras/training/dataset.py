"""Reading and checking the labelled photos of a training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from rbkeras.core.classes import CLASSES, OWN_CODES, SEED_LABELS
from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, Size, View, above, resized
from rbkeras.core.labels import Labels, spoken_for
from rbkeras.core.settings import DISC_MM, FIELD_MM
from rbkeras.core.threads import in_threads
from rbkeras.drawing.scene import Kind, mark_border
from rbkeras.imaging.signature import signature_of
from rbkeras.imaging.view import make_view
from rbkeras.io.example import Example
from rbkeras.io.examples import find_examples
from rbkeras.io.pixels import pixel_digest
from rbkeras.model.screening import Screener
from rbkeras.training.item import Item, OnDisk, Packed
from rbkeras.training.options import TrainOptions


@dataclass(frozen=True)
class Dataset:
    items: list[Item]
    own_labels: list[str]  # in the order of their codes
    notes: list[str]


def load_dataset(
    options: TrainOptions, size: Size, screen: Screener, layers: Sequence[str] = (), inherited: Sequence[str] = ()
) -> Dataset:
    """Reads everything first, and refuses with every bad label listed by file. `inherited` are own labels."""
    problems: list[str] = []
    notes: list[str] = []
    examples = _usable_examples(options, problems, notes)
    own = sorted({label for example in examples for label in example.own_labels} - set(inherited))
    own = [*inherited, *own]
    if len(own) > len(OWN_CODES):
        raise RbkerasError(f"There are {len(own)} new classes, over the limit of {len(OWN_CODES)}.")

    def load(example: Example) -> Item | None:
        try:
            (rgb, labels), stretch = example.read(), example.source.tags.stretch
            # The photos that taught the screen have no captions, and a cross-validation on them must owe it nothing.
            digest = pixel_digest(rgb)
            view = make_view(rgb, stretch) if digest in screen.trained_on else screen(rgb, stretch).view
            return (
                _item(OnDisk(example, digest, Packed(view.retina), size), view, labels, layers, own) if view else None
            )
        except RbkerasError as error:
            problems.append(str(error))
            return None

    items = [item for item in in_threads(load, examples, "Checking the photos", options.progress) if item]
    raise_all("The data has faults. Mend them and run again:", sorted(problems))
    if not items:
        advice = " ".join(notes) or "Accept outlines in `rbkeras review`, or see docs/labels.md for label files."
        raise RbkerasError(f"No labelled fundus photo was found in {', '.join(map(str, options.data))}. {advice}")
    if len(items) < len(examples):
        notes.append(f"Left out {len(examples) - len(items)} photos without a circular field.")

    # A label that the data never uses was not being looked for, so its absence proves nothing.
    used = spoken_for(label for item in items for label in item.used)
    return Dataset([replace(item, covers=item.covers & (used | item.example.ruled_out)) for item in items], own, notes)


def _usable_examples(options: TrainOptions, problems: list[str], notes: list[str]) -> list[Example]:
    examples = [example for path in options.data for example in find_examples(path, problems, notes, options.classes)]
    problems += [
        f"{e.source.file}: the file does not exist." for e in examples if not (e.labelled or e.source.file.exists())
    ]
    drafts = 0 if options.include_drafts else sum(example.is_draft for example in examples)
    usable = [e for e in examples if e.labelled and not e.rejected and not (drafts and e.is_draft)]
    if drafts and not (usable or problems):
        raise RbkerasError(
            f"All {drafts} usable label files are drafts that nobody has reviewed, and a model would learn their "
            "mistakes. Accept or correct them with `rbkeras review`."
        )
    left_out = {
        "without labels": sum(not example.labelled for example in examples),
        "rejected in review": sum(example.rejected for example in examples),
        "whose drafts nobody has reviewed": drafts,
    }
    notes += [f"Left out {count} photos {why}." for why, count in left_out.items() if count]
    return [_in_fold(example, options) for example in usable] if options.folds else usable


def _in_fold(example: Example, options: TrainOptions) -> Example:
    source = example.source
    row = replace(source.row, fold=options.folds.get((source.file, source.frame)))
    return replace(example, source=replace(source, row=row))


def _px_per_mm(example: Example, labels: Labels, view: View) -> float:
    """In the view: by the manifest, by a labelled disc that is whole, or by the field."""
    if given := example.source.row.mm_per_px:
        return view.placement.zoom / given
    for shape in labels.named("disc"):
        disc = view.placement.circle_to_view(shape.circle(labels.size))
        if not (disc.mask(VIEW_SIZE, margin_px=-4) & ~view.retina).any():
            return disc.diameter_px / DISC_MM
    origin = example.document.origin if example.document else None
    return view.field.diameter_px / (origin.field_mm if origin else FIELD_MM)


def _item(photo: OnDisk, view: View, labels: Labels, layers: Sequence[str], own: Sequence[str]) -> Item:
    example, size = photo.example, photo.size
    zoom = size[0] / VIEW_SIZE[0]

    def in_view(mask: Array) -> Array:
        return resized(view.placement.image_to_view(mask), size)

    def mask(label: str) -> Array:
        return in_view(labels.mask(label))

    def placed(circle: Circle) -> Circle:
        return view.placement.circle_to_view(circle).resized(zoom)

    kinds = np.zeros(size[::-1], np.uint8)
    for row in sorted(CLASSES.values(), key=lambda row: row.code):
        if row.code and labels.named(row.label):
            kinds[mask(row.label) > 127] = row.code
    for code, label in zip(OWN_CODES, own, strict=False):
        if labels.named(label):
            kinds[(mask(label) > 127) & (kinds == Kind.OTHER)] = code
    if len(tumors := [shape for shape in labels.named("tumor") if shape.kind != "rectangle"]) > 1:
        for first, second in combinations([in_view(shape.mask(labels.size)) for shape in tumors], 2):
            mark_border(kinds, above(first, 127), above(second, 127))
    if example.source.row.finding in ("scar", "other") and labels.covers.isdisjoint(("scar", "other")):
        kinds[kinds == Kind.RETINA] = Kind.UNOUTLINED
    foveas = [placed(shape.circle(labels.size)).xy for shape in labels.named("fovea")]
    used = {shape.full_label for shape in labels.shapes if shape.pixels is None or shape.pixels.any()}
    return Item(
        on_disk=photo,
        signature=signature_of(view),
        packed_kinds=Packed(kinds),
        layers={label: Packed(mask(label)) for label in layers if labels.named(label)},
        px_per_mm=_px_per_mm(example, labels, view) * zoom,
        fovea=foveas[0] if foveas else None,
        seeds=[(shape.label, placed(shape.circle(labels.size))) for shape in labels.named(*SEED_LABELS)],
        used=frozenset(used),
        covers=labels.covers.union(own if "other" in labels.covers else ()),
        boxed=labels.is_boxed("tumor", "scar", "disc"),
    )
