"""Checked, labelled photos held in memory as views."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, Size, above, resized
from rbkeras.core.labels import SEED_LABELS, Labels, spoken_for
from rbkeras.drawing.scene import Kind
from rbkeras.io.examples import Example, find_examples
from rbkeras.io.photos import pixel_digest
from rbkeras.vision.view import make_view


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
    def has_lesion(self) -> bool:
        return bool(self.used & {"tumor", "scar", "seed_cloud"})


@dataclass(frozen=True)
class Dataset:
    items: list[Item]
    notes: list[str]


def load_dataset(data: Sequence[Path], size: Size, layers: Sequence[str] = ()) -> Dataset:
    """Reads everything first, and refuses with every bad label listed by file."""
    problems: list[str] = []
    examples = [example for path in data for example in find_examples(path, problems)]
    usable = [example for example in examples if example.labelled and not example.rejected]
    problems += [
        f"{e.source.file}: the file does not exist." for e in examples if not (e.labelled or e.source.file.exists())
    ]

    def load(example: Example) -> Item | None:
        try:
            return _item(example, *example.read(), size, layers)
        except RbkerasError as error:
            problems.append(str(error))
            return None

    with ThreadPoolExecutor(4) as pool:
        items = [item for item in pool.map(load, usable) if item]
    raise_all("The data has faults. Mend them and run again:", sorted(problems))
    if not items:
        raise RbkerasError(f"No labelled fundus photo was found in {', '.join(map(str, data))}. See docs/training.md.")

    # A label that the data never uses was not being looked for, so its absence proves nothing.
    used = spoken_for(label for item in items for label in item.used)
    left_out = {
        "without labels": sum(not example.labelled for example in examples),
        "rejected in review": sum(example.rejected for example in examples),
        "without a circular field": len(usable) - len(items),
    }
    notes = [f"Left out {count} photos {why}." for why, count in left_out.items() if count]
    return Dataset([replace(item, covers=item.covers & used) for item in items], notes)


def _item(example: Example, rgb: Array, labels: Labels, size: Size, layers: Sequence[str]) -> Item | None:
    view = make_view(rgb)
    if view is None:
        return None
    zoom = size[0] / VIEW_SIZE[0]

    def mask(label: str) -> Array:
        return resized(view.placement.image_to_view(labels.mask(label)), size)

    def placed(circle: Circle) -> Circle:
        return view.placement.circle_to_view(circle).resized(zoom)

    kinds = np.zeros(size[::-1], np.uint8)
    for kind in Kind:
        if labels.named(kind.name.lower()):
            kinds[mask(kind.name.lower()) > 127] = kind
    foveas = [placed(shape.circle(labels.size)).xy for shape in labels.named("fovea")]
    used = {shape.label for shape in labels.shapes if shape.pixels is None or shape.pixels.any()}
    small = resized(view.rgb, size)
    return Item(
        example=example,
        digest=pixel_digest(rgb),
        rgb=small,
        retina=above(resized(view.retina, size), 254) & above(small.max(2), 2),
        kinds=kinds,
        layers={label: mask(label) for label in layers if labels.named(label)},
        px_per_mm=view.px_per_mm * zoom,
        fovea=foveas[0] if foveas else None,
        seeds=[(shape.label, placed(shape.circle(labels.size))) for shape in labels.named(*SEED_LABELS)],
        used=frozenset(used),
        covers=labels.covers,
        boxed=any(shape.kind == "rectangle" for shape in labels.named("tumor", "scar", "disc")),
    )
