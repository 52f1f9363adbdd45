"""A reviewer's changes, each saved at once into the photo's LabelMe file."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from rbkeras.core.classes import LABELS
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import borders
from rbkeras.core.labels import Shape, Verdict
from rbkeras.core.settings import DISC_MM
from rbkeras.io.files import file_digest, read_json, write_bytes, write_json
from rbkeras.io.labelme import CONFIRMED, Coordinate, Document, Origin, parse_labelme, shape_entry
from rbkeras.io.words import label_named


class Edit(BaseModel):
    """`revision` is that of the file as the page last saw it. Places are in photo pixels."""

    revision: str
    action: Literal["accepted", "rejected", "remove", "relabel", "disc", "fovea"]
    shape: int = 0
    label: str = ""
    x: Coordinate = 0
    y: Coordinate = 0
    radius: Coordinate = 0


@dataclass
class Entry:
    """A photo to review: its name, its label file, and the picture to show."""

    name: str
    file: Path
    view: Path
    verdict: Verdict | None


class Editor:
    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self._undo: list[tuple[int, bytes, str]] = []  # the photo, its file before, and its revision after
        self._lock = threading.Lock()

    def show(self, index: int) -> dict[str, Any]:
        """Read afresh, since LabelMe may have changed the file."""
        file = self.entries[index].file
        revision, content = file_digest(file), read_json(file)
        document = parse_labelme(file, content)
        origin = _origin(document)
        self.entries[index].verdict = document.labels.verdict
        entries = [parse_labelme(file, content | {"shapes": [entry]}).labels.shapes for entry in content["shapes"]]
        return {
            "index": index,
            "revision": revision,
            "verdict": document.labels.verdict,
            "matrix": origin.placement.matrix.tolist(),
            "shapes": [
                {
                    "label": shapes[0].label,
                    "path": "".join(_path(shape, origin) for shape in shapes),
                    "point": shapes[0].kind == "point",
                    "doubtful": bool(shapes[0].drafted and not shapes[0].drafted.sure),
                }
                for shapes in entries
            ],
        }

    def apply(self, index: int, edit: Edit) -> None:
        file = self.entries[index].file
        with self._lock:
            if file_digest(file) != edit.revision:
                raise RbkerasError("This file was changed elsewhere. It is shown afresh; make the change again.")
            before, content = file.read_bytes(), read_json(file)
            _change(content, parse_labelme(file, content), edit)
            parse_labelme(file, content)  # refuses, say, a point turned into a tumor
            write_json(file, content, indent=None)
            self._undo.append((index, before, file_digest(file)))

    def undo(self) -> int:
        with self._lock:
            if not self._undo:
                raise RbkerasError("There is nothing to undo.")
            index, before, revision = self._undo.pop()
            if file_digest(self.entries[index].file) != revision:
                raise RbkerasError(f"{self.entries[index].name} was changed elsewhere since, so that change stays.")
            write_bytes(self.entries[index].file, before)
            return index


def _origin(document: Document) -> Origin:
    if document.origin is None:
        raise RbkerasError(f"{document.file.name} has lost its 'rbkeras' entry, so it cannot be shown.")
    return document.origin


def _change(content: dict[str, Any], document: Document, edit: Edit) -> None:
    shapes, origin = content["shapes"], _origin(document)
    if edit.action in ("accepted", "rejected"):
        content["flags"] = (content.get("flags") or {}) | {
            flag: flag == edit.action for flag in ("accepted", "rejected")
        }
    elif edit.action in ("remove", "relabel"):
        if not 0 <= edit.shape < len(shapes) or (edit.action == "relabel" and edit.label not in LABELS):
            raise RbkerasError("There is no such region or class.")
        if edit.action == "remove":
            del shapes[edit.shape]
        else:
            shapes[edit.shape] |= {"label": edit.label, "flags": {CONFIRMED: True}}  # its own class confirms it
    else:
        if not (0 <= edit.x < origin.placement.width and 0 <= edit.y < origin.placement.height):
            raise RbkerasError("That place is outside the photo.")
        # A click gives no size. The disc keeps its own, or takes the one that leaves the field's scale as it is.
        sizes = [shape.circle(origin.placement.size).radius_px for shape in document.labels.named("disc")]
        radius = (
            edit.radius if edit.radius > 0 else sizes[0] if sizes else origin.field_px * DISC_MM / origin.field_mm / 2
        )
        points = np.array([[edit.x, edit.y], [edit.x + radius, edit.y]])
        placed = Shape("disc", "circle", points) if edit.action == "disc" else Shape("fovea", "point", points[:1])
        shapes[:] = [*(entry for entry in shapes if label_named(entry["label"]) != edit.action), shape_entry(placed)]


def _path(shape: Shape, origin: Origin) -> str:
    """As SVG path data."""
    size = origin.placement.size
    if shape.kind == "mask":
        lines = borders(shape.mask(size))
    elif shape.kind == "point":
        lines = [shape.points + np.array([[-7, 0], [0, -7], [7, 0], [0, 7]]) / origin.placement.zoom]
    else:
        lines = [shape.outline(size)]
    return "".join(f"M{' '.join(f'{value:.1f}' for value in line.ravel())}Z" for line in lines)
