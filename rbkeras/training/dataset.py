"""Checked, labelled photos held in memory as views."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from rbkeras.core.classes import CLASSES, LESION_LABELS, SEED_LABELS
from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, Size, View, above, resized
from rbkeras.core.labels import Labels, spoken_for
from rbkeras.core.settings import DISC_MM, FIELD_MM
from rbkeras.drawing.scene import Kind, mark_border
from rbkeras.imaging.view import make_view
from rbkeras.io.examples import Example, find_examples
from rbkeras.io.pixels import pixel_digest
from rbkeras.model.screening import Screener


@dataclass(frozen=True, eq=False)
class Item:
    """One photo at a network's size. `layers` holds the masks that may overlap `kinds`."""

    example: Example
    digest: str
    rgb: Array
    retina: Array
    kinds: Array
    layers: dict[str, Array]
    px_per_mm: float
    fovea: Array | None
    seeds: list[tuple[str, Circle]]
    used: frozenset[str]
    covers: frozenset[str]
    boxed: bool  # some labels are rectangles, which can be neither turned nor cut out

    @property
    def finding(self) -> str | None:
        return self.example.source.row.finding

    @property
    def has_other_disease(self) -> bool:
        """A scar or a lesion in an eye without retinoblastoma."""
        return self.finding in ("scar", "other") and "tumor" not in self.used

    @property
    def has_lesion(self) -> bool:
        return self.has_other_disease or not self.used.isdisjoint(LESION_LABELS)


@dataclass(frozen=True)
class Dataset:
    items: list[Item]
    notes: list[str]


def load_dataset(
    data: Sequence[Path], size: Size, layers: Sequence[str] = (), screen: Screener | None = None
) -> Dataset:
    """Reads everything first, and refuses with every bad label listed by file. `screen` blanks captions."""
    problems: list[str] = []
    notes: list[str] = []
    examples = [example for path in data for example in find_examples(path, problems, notes)]
    usable = [example for example in examples if example.labelled and not example.rejected]
    problems += [
        f"{e.source.file}: the file does not exist." for e in examples if not (e.labelled or e.source.file.exists())
    ]

    def load(example: Example) -> Item | None:
        try:
            (rgb, labels), stretch = example.read(), example.source.tags.stretch
            view = screen(rgb, stretch).view if screen else make_view(rgb, stretch)
            return _item(example, pixel_digest(rgb), view, labels, size, layers) if view else None
        except RbkerasError as error:
            problems.append(str(error))
            return None

    with ThreadPoolExecutor(4) as pool:
        items = [item for item in pool.map(load, usable) if item]
    raise_all("The data has faults. Mend them and run again:", sorted(problems))
    if not items:
        advice = " ".join(notes) or "See docs/training.md."
        raise RbkerasError(f"No labelled fundus photo was found in {', '.join(map(str, data))}. {advice}")

    # A label that the data never uses was not being looked for, so its absence proves nothing.
    used = spoken_for(label for item in items for label in item.used)
    left_out = {
        "without labels": sum(not example.labelled for example in examples),
        "rejected in review": sum(example.rejected for example in examples),
        "without a circular field": len(usable) - len(items),
    }
    notes += [f"Left out {count} photos {why}." for why, count in left_out.items() if count]
    return Dataset([replace(item, covers=item.covers & used) for item in items], notes)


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


def _item(example: Example, digest: str, view: View, labels: Labels, size: Size, layers: Sequence[str]) -> Item:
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
    if len(tumors := [shape for shape in labels.named("tumor") if shape.kind != "rectangle"]) > 1:
        for first, second in combinations([in_view(shape.mask(labels.size)) for shape in tumors], 2):
            mark_border(kinds, above(first, 127), above(second, 127))
    if example.source.row.finding in ("scar", "other") and labels.covers.isdisjoint(("scar", "other")):
        kinds[kinds == Kind.RETINA] = Kind.UNOUTLINED
    foveas = [placed(shape.circle(labels.size)).xy for shape in labels.named("fovea")]
    used = {shape.label for shape in labels.shapes if shape.pixels is None or shape.pixels.any()}
    small = resized(view.rgb, size)
    return Item(
        example=example,
        digest=digest,
        rgb=small,
        retina=above(resized(view.retina, size), 254) & above(small.max(2), 2),
        kinds=kinds,
        layers={label: mask(label) for label in layers if labels.named(label)},
        px_per_mm=_px_per_mm(example, labels, view) * zoom,
        fovea=foveas[0] if foveas else None,
        seeds=[(shape.label, placed(shape.circle(labels.size))) for shape in labels.named(*SEED_LABELS)],
        used=frozenset(used),
        covers=labels.covers,
        boxed=labels.is_boxed("tumor", "scar", "disc"),
    )
