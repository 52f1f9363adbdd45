"""LabelMe files, and telling a person's work from our own drafts."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from rbkeras.core.classes import LABELS
from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.geometry import Placement
from rbkeras.core.labels import OUTLINED, Labels, Shape, Verdict, spoken_for
from rbkeras.io import pixels
from rbkeras.io.files import read_json, relative_path, short_digest, write_json
from rbkeras.io.words import known_label

Coordinate = Annotated[FiniteFloat, Field(gt=-1e6, lt=1e6)]
_POINTS_NEEDED = {"polygon": 3, "rectangle": 2, "circle": 2, "point": 1, "points": 1, "mask": 2}


class Origin(BaseModel):
    """What rbkeras adds to a file that it drafts. LabelMe keeps it on saving."""

    format: Literal[1] = 1
    command: str
    name: str
    pixels: str
    covers: list[str]
    view: str  # the picture to review it on, within the same output folder
    placement: Placement
    field_px: float
    cells: dict[str, str] = {}
    draft: str = ""  # a digest of the shapes as drafted


class _Shape(BaseModel):
    label: str
    points: list[tuple[Coordinate, Coordinate]]
    shape_type: str | None = None
    mask: str | None = None


class _File(BaseModel):
    shapes: list[_Shape]
    flags: dict[str, Any] | None = None
    imagePath: str | None = None
    imageData: str | None = None
    imageWidth: int | None = Field(None, gt=0)
    imageHeight: int | None = Field(None, gt=0)
    rbkeras: Origin | None = None


@dataclass(frozen=True)
class Document:
    """`labels.size` is (0, 0) where the file states none."""

    file: Path
    labels: Labels
    photo: Path | None
    origin: Origin | None
    embeds_photo: bool = False
    touched: bool = True  # by a person


def is_labelme(content: Any) -> bool:
    return isinstance(content, dict) and "shapes" in content


def read_labelme(file: Path) -> Document:
    return parse_labelme(file, read_json(file))


def parse_labelme(file: Path, content: Any) -> Document:
    parsed = validated(_File, content, file)
    size = (parsed.imageWidth or 0, parsed.imageHeight or 0)
    if size[0] * size[1] > pixels.MAX_PIXELS:
        raise RbkerasError(f"{file}: {pixels.TOO_LARGE}.")
    shapes, problems = [], []
    for number, entry in enumerate(parsed.shapes, 1):
        try:
            shapes += _shapes(entry)
        except (ValueError, RbkerasError) as error:
            problems.append(f"shape {number}: {error}")
    raise_all(f"{file}:", problems)
    flags, origin = parsed.flags or {}, parsed.rbkeras
    verdict: Verdict | None = "rejected" if flags.get("rejected") else "accepted" if flags.get("accepted") else None
    covers = (frozenset(origin.covers).intersection(LABELS) if origin else OUTLINED) | spoken_for(
        shape.label for shape in shapes
    )
    covers |= {"other"} if "scar" in covers else set()  # files of release 0.2.0 knew no such class
    named = (parsed.imagePath or "").replace("\\", "/").replace("\0", "")
    return Document(
        file=file,
        labels=Labels(size, tuple(shapes), covers, verdict),
        photo=file.parent / named if named else None,
        origin=origin,
        embeds_photo=bool(parsed.imageData),
        touched=origin is None or verdict is not None or origin.draft != _digest(content["shapes"]),
    )


def validated(model: Any, content: Any, file: Path) -> Any:
    """Check a file's content against a pydantic model, and name each field that is wrong."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, item['loc'])) or 'the file'}: {item['msg']}" for item in error.errors()[:20]]
        raise RbkerasError("\n  ".join([f"{file}:", *problems])) from error


def _shapes(entry: _Shape) -> list[Shape]:
    label, points = known_label(entry.label), np.array(entry.points, float)
    kind: Any = entry.shape_type or "polygon"
    if kind == "oriented_rectangle":
        kind = "polygon"
    if kind not in _POINTS_NEEDED:
        raise ValueError(f"a {kind} encloses nothing; draw {entry.label!r} as a polygon, rectangle, circle or point")
    if len(points) < _POINTS_NEEDED[kind]:
        raise ValueError(f"a {kind} needs {_POINTS_NEEDED[kind]} points; this one has {len(points)}")
    if kind in ("point", "points"):
        if label != "fovea" and not label.endswith("seed"):
            raise ValueError(f"a point has no size; draw {entry.label!r} as a polygon, rectangle or circle")
        return [Shape(label, "point", point[None]) for point in points]
    mask = pixels.read_mask(io.BytesIO(base64.b64decode(entry.mask or ""))) if kind == "mask" else None
    return [Shape(label, kind, points, mask)]


def embedded_photo(file: Path) -> io.BytesIO:
    with pixels.decoding():
        return io.BytesIO(base64.b64decode(read_json(file)["imageData"]))


def shape_entry(shape: Shape) -> dict[str, Any]:
    mask = None if shape.pixels is None else base64.b64encode(pixels.encode(shape.pixels, ".png")).decode()
    return {
        "label": shape.label,
        "points": np.round(shape.points.astype(float), 1).tolist(),
        "group_id": None,
        "description": "",
        "shape_type": shape.kind,
        "flags": {},
        "mask": mask,
    }


def _digest(entries: list[dict[str, Any]]) -> str:
    return short_digest([(entry["label"], entry["points"], entry.get("description")) for entry in entries])


def write_draft(file: Path, photo: Path | None, labels: Labels, origin: Origin) -> None:
    """Does nothing where a person has changed the file, or where it cannot be read."""
    try:
        if file.exists() and read_labelme(file).touched:
            return
    except RbkerasError:
        return
    entries = [shape_entry(shape) for shape in labels.shapes]
    content = {
        "version": "5.5.0",
        "flags": {"accepted": False, "rejected": False},
        "shapes": entries,
        "imagePath": relative_path(photo, file.parent) if photo else "",
        "imageData": None,  # the photo may hold a caption
        "imageHeight": labels.size[1],
        "imageWidth": labels.size[0],
        "rbkeras": origin.model_copy(update={"draft": _digest(entries)}).model_dump(),
    }
    write_json(file, content, indent=None)
