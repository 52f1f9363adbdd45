"""What each of the editor's actions does to a LabelMe file's content."""

from typing import Any, Literal, get_args

import numpy as np
from pydantic import BaseModel, Field

from rbkeras.core.classes import REGION_LABELS, SEED_LABELS, base_label
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array, distance_px
from rbkeras.core.labels import Shape
from rbkeras.core.settings import DISC_MM
from rbkeras.imaging import outline_edits
from rbkeras.io.labelme import CONFIRMED, Content, Coordinate, Origin, entry_shapes, shape_entry
from rbkeras.io.words import label_named

Entry = dict[str, Any]  # one of the file's shapes
_GAP_PX, _SEED_RADIUS_PX = 4.0, 3.0  # in the view
_DRAWN_LABELS = (*REGION_LABELS, "uncertain")
_OnThePhoto = Literal["accept", "reject", "reopen", "restore", "reset"]
_Placing = Literal["draw", "seed", "disc", "fovea"]
_OnShapes = Literal["reshape", "outline", "split", "merge", "relabel", "confirm", "delete"]


class Edit(BaseModel):
    """`revision` is the one that the page last saw. `shapes` are places in the file, and `points` photo pixels."""

    revision: str
    action: _OnThePhoto | _Placing | _OnShapes
    shapes: list[int] = []
    label: str = ""
    points: list[tuple[Coordinate, Coordinate]] = Field([], max_length=5000)
    to: str = ""  # the revision to restore


def edited(content: Content, edit: Edit) -> Content:
    """A change of any shape takes back the photo's verdict."""
    flags = (content.get("flags") or {}) | {"accepted": edit.action == "accept", "rejected": edit.action == "reject"}
    if edit.action in ("accept", "reject", "reopen"):
        return content | {"flags": flags}
    entries, origin = content["shapes"], Origin.model_validate(content["rbkeras"])
    if not all(0 <= index < len(entries) for index in edit.shapes):
        raise RbkerasError("There is no such outline.")
    chosen = [entries[index] for index in dict.fromkeys(edit.shapes)]
    rest = [entry for index, entry in enumerate(entries) if index not in edit.shapes]
    points = np.array(edit.points, float).reshape(-1, 2)
    if edit.action in get_args(_Placing):
        rest, made = entries, [_placed(edit, points, entries, origin)]
    elif not chosen:
        raise RbkerasError("Select an outline first.")
    elif edit.action in ("relabel", "confirm"):
        made = [_confirmed(entry, edit.label if edit.action == "relabel" else entry["label"]) for entry in chosen]
    else:
        made = [] if edit.action == "delete" else _redrawn(edit.action, chosen, points, origin)
    for landmark in {"disc", "fovea"}.intersection(label_named(entry["label"]) for entry in made):
        if sum(label_named(entry["label"]) == landmark for entry in made) > 1:
            raise RbkerasError(f"An eye has one {landmark}. Select a single outline.")
        rest = [entry for entry in rest if label_named(entry["label"]) != landmark]
    return content | {"flags": flags, "shapes": [*rest, *made]}


def lines_of(shapes: list[Shape], origin: Origin) -> list[Array]:
    return [line for shape in shapes for line in shape.lines(origin.placement.size)]


def _confirmed(entry: Entry, label: str) -> Entry:
    if label_named(label) is None:
        raise RbkerasError("There is no such class.")
    return entry | {"label": label, "flags": (entry.get("flags") or {}) | {CONFIRMED: True}}


def _placed(edit: Edit, points: Array, entries: list[Entry], origin: Origin) -> Entry:
    placement = origin.placement
    if edit.action == "draw":
        if edit.label not in _DRAWN_LABELS:
            raise RbkerasError("There is no such class.")
        return shape_entry(Shape(edit.label, "polygon", outline_edits.enclosed(points, placement.size)))
    if not len(points) or (points[0] < 0).any() or (points[0] >= placement.size).any():
        raise RbkerasError("That place is outside the photo.")
    if edit.action == "fovea":
        return shape_entry(Shape("fovea", "point", points[:1]))
    if edit.action == "seed":
        rim = points[0] + (_SEED_RADIUS_PX / placement.zoom, 0)
        return shape_entry(
            Shape(edit.label if edit.label in SEED_LABELS else "seed", "circle", np.array([points[0], rim]))
        )
    if len(points) > 1:  # from one edge of the disc to the other
        return shape_entry(Shape("disc", "circle", np.array([(points[0] + points[-1]) / 2, points[-1]])))
    # A click gives no size. The disc keeps its own, or takes the one that leaves the field's scale as it is.
    discs = [shape for entry in entries for shape in entry_shapes(entry, origin) if shape.label == "disc"]
    radius = discs[0].circle(placement.size).radius_px if discs else origin.field_px * DISC_MM / origin.field_mm / 2
    return shape_entry(Shape("disc", "circle", np.array([points[0], points[0] + (radius, 0)])))


def _redrawn(action: str, chosen: list[Entry], points: Array, origin: Origin) -> list[Entry]:
    size, gap_px = origin.placement.size, _GAP_PX / origin.placement.zoom
    labels = {label_named(entry["label"]) or "" for entry in chosen}
    lines = [line for entry in chosen for line in lines_of(entry_shapes(entry, origin), origin)]
    if len(labels) > 1 or any(base_label(label) not in _DRAWN_LABELS for label in labels) or not lines:
        raise RbkerasError("That works on lesions of one class only.")
    if action == "merge":
        if len(lines) < 2:
            raise RbkerasError("Select two or more lesions to merge. Hold Shift to add one.")
        lines = [outline_edits.merged(lines, gap_px)]
    elif len(np.unique(points, axis=0)) < 2:
        raise RbkerasError("Hold the button down and draw a line.")
    else:
        nearest, *lines = sorted(lines, key=lambda line: distance_px(line, points[len(points) // 2]))
        if action == "split":
            lines += outline_edits.split(nearest, points, gap_px)
        elif action == "reshape":
            lines.append(outline_edits.reshaped(nearest, points, size))
        else:
            lines.append(outline_edits.enclosed(points, size))
    return [shape_entry(Shape.labelled(label, "polygon", line)) for label in labels for line in lines]
