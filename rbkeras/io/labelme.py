"""LabelMe files, and telling a person's work from our own drafts."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from rbkeras.core.classes import LABELS, MASK_LABELS, base_label
from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.geometry import Array, Placement
from rbkeras.core.labels import OUTLINED, Drafted, Labels, Shape, Verdict, spoken_for
from rbkeras.core.settings import FIELD_MM
from rbkeras.io import pixels
from rbkeras.io.class_list import ClassList
from rbkeras.io.files import read_json, short_digest

Coordinate = Annotated[FiniteFloat, Field(gt=-1e6, lt=1e6)]
Content = dict[str, Any]  # a LabelMe file's JSON
CONFIRMED = "confirmed"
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
    drafted: dict[str, Drafted] = {}  # by the digest of each shape
    field_mm: float = FIELD_MM
    photo: str | None = None  # its path, where `imagePath` is a copy that LabelMe can open


class _Shape(BaseModel):
    label: str
    points: list[tuple[Coordinate, Coordinate]]
    shape_type: str | None = None
    mask: str | None = None
    flags: dict[str, Any] | None = None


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
    format: Literal["labelme", "coco", "voc"] = "labelme"


def is_labelme(content: Any) -> bool:
    return isinstance(content, dict) and "shapes" in content


def read_labelme(file: Path) -> Document:
    return parse_labelme(file, read_json(file))


def parse_labelme(file: Path, content: Any, classes: ClassList = ClassList()) -> Document:
    parsed = validated(_File, content, file)
    size = (parsed.imageWidth or 0, parsed.imageHeight or 0)
    if size[0] * size[1] > pixels.MAX_PIXELS:
        raise RbkerasError(f"{file}: {pixels.TOO_LARGE}.")
    shapes, problems = [], []
    for number, entry in enumerate(parsed.shapes, 1):
        try:
            shapes += [replace(shape, drafted=_drafted(entry, parsed.rbkeras)) for shape in _shapes(entry, classes)]
        except (ValueError, RbkerasError) as error:
            problems.append(f"shape {number}: {error}")
    raise_all(f"{file}:", problems)
    flags, origin = parsed.flags or {}, parsed.rbkeras
    verdict: Verdict | None = "rejected" if flags.get("rejected") else "accepted" if flags.get("accepted") else None
    covers = (spoken_for(origin.covers).intersection(LABELS) if origin else OUTLINED) | spoken_for(
        shape.label for shape in shapes
    )
    named = ((origin.photo if origin else None) or parsed.imagePath or "").replace("\\", "/").replace("\0", "")
    return Document(
        file=file,
        labels=Labels(size, tuple(shapes), covers, verdict),
        photo=file.parent / named if named else None,
        origin=origin,
        embeds_photo=bool(parsed.imageData),
        touched=origin is None
        or verdict is not None
        or origin.draft != _digest(content["shapes"])
        or any(map(_is_confirmed, parsed.shapes)),
    )


def validated(model: Any, content: Any, file: Path) -> Any:
    """Check a file's content against a pydantic model, and name each field that is wrong."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, item['loc'])) or 'the file'}: {item['msg']}" for item in error.errors()[:20]]
        raise RbkerasError("\n  ".join([f"{file}:", *problems])) from error


def entry_shapes(entry: Content, origin: Origin) -> list[Shape]:
    """One entry of a file that has passed `parse_labelme`."""
    parsed = _Shape.model_validate(entry)
    return [replace(shape, drafted=_drafted(parsed, origin)) for shape in _shapes(parsed, ClassList())]


def _shapes(entry: _Shape, classes: ClassList) -> list[Shape]:
    label, points = classes.label_for(entry.label), np.array(entry.points, float)
    if label is None:
        return []
    kind: Any = entry.shape_type or "polygon"
    if kind == "oriented_rectangle":
        kind = "polygon"
    if kind not in _POINTS_NEEDED:
        raise ValueError(f"a {kind} encloses nothing; draw {entry.label!r} as a polygon, rectangle, circle or point")
    if len(points) < _POINTS_NEEDED[kind]:
        raise ValueError(f"a {kind} needs {_POINTS_NEEDED[kind]} points; this one has {len(points)}")
    if kind in ("point", "points"):
        return [point_shape(label, point) for point in points]
    mask = pixels.read_mask(io.BytesIO(base64.b64decode(entry.mask or ""))) if kind == "mask" else None
    return [enclosing(Shape.labelled(label, kind, points, mask))]


def point_shape(label: str, point: Array) -> Shape:
    if base_label(label) in MASK_LABELS:
        raise ValueError(f"a point has no size; draw {label!r} as a polygon, rectangle or circle")
    return Shape(label, "point", point[None])


def enclosing(shape: Shape) -> Shape:
    """The shape, if it has the area that its class needs. A stray click leaves a polygon of equal points.

    Blood needs none: the networks outline streaks of it that are one pixel wide.
    """
    needs_area = shape.label in MASK_LABELS and shape.label != "hemorrhage" and shape.kind != "mask"
    if needs_area and cv2.contourArea(cv2.convexHull(shape.outline((1, 1)).astype(np.float32))) < 0.5:
        raise ValueError(
            f"this {shape.label} {shape.kind} at {shape.points[0].round().tolist()} encloses nothing; delete it"
        )
    return shape


def _is_confirmed(entry: _Shape) -> bool:
    return bool((entry.flags or {}).get(CONFIRMED))


def _drafted(entry: _Shape, origin: Origin | None) -> Drafted | None:
    return origin.drafted.get(_shape_digest(entry.label, entry.points)) if origin and not _is_confirmed(entry) else None


def _shape_digest(label: str, points: ArrayLike) -> str:
    return short_digest(label, (np.round(np.asarray(points, float), 1) + 0.0).tolist())[:12]


def embedded_photo(file: Path) -> io.BytesIO:
    with pixels.decoding():
        return io.BytesIO(base64.b64decode(read_json(file)["imageData"]))


def shape_entry(shape: Shape) -> dict[str, Any]:
    mask = None if shape.pixels is None else base64.b64encode(pixels.encode(shape.pixels, ".png")).decode()
    return {
        "label": shape.full_label,
        "points": np.round(shape.points.astype(float), 1).tolist(),
        "group_id": None,
        "description": "",
        "shape_type": shape.kind,
        "flags": {CONFIRMED: False} if shape.drafted and not shape.drafted.sure else {},  # a box to tick in LabelMe
        "mask": mask,
    }


def _digest(entries: list[dict[str, Any]]) -> str:
    return short_digest(
        [
            (entry["label"], [list(map(float, point)) for point in entry["points"]], entry.get("description") or "")
            for entry in entries
        ]
    )


def holds_work(file: Path) -> bool:
    """Whether a person has changed this draft. One that cannot be read may hold work too."""
    try:
        return file.exists() and read_labelme(file).touched
    except RbkerasError:
        return True


def draft_content(picture: str, labels: Labels, origin: Origin) -> Content:
    """`picture` is the path of what LabelMe is to show."""
    blank: Content = {
        "version": "5.5.0",
        "flags": {"accepted": False, "rejected": False},
        "shapes": [],
        "imagePath": picture,
        "imageData": None,  # the photo may hold a caption
        "imageHeight": labels.size[1],
        "imageWidth": labels.size[0],
        "rbkeras": origin.model_copy(update={"draft": _digest([])}).model_dump(mode="json"),
    }
    return with_drafted(blank, labels.shapes, ())


def redrafted(content: Content, labels: Labels) -> Content:
    """A file's content as an untouched draft of other labels."""
    origin = Origin.model_validate(content["rbkeras"]).model_copy(
        update={"covers": sorted(labels.covers), "drafted": {}}
    )
    return draft_content(content.get("imagePath") or "", labels, origin)


def with_drafted(content: Content, shapes: Sequence[Shape], covers: Iterable[str]) -> Content:
    """A draft with more of the model's shapes, which do not make it a person's work."""
    origin, entries = Origin.model_validate(content["rbkeras"]), [*content["shapes"], *map(shape_entry, shapes)]
    update = {
        "covers": sorted({*origin.covers, *covers}),
        "drafted": origin.drafted | {_shape_digest(s.full_label, s.points): s.drafted for s in shapes if s.drafted},
        "draft": _digest(entries) if origin.draft == _digest(content["shapes"]) else origin.draft,
    }
    return content | {"shapes": entries, "rbkeras": origin.model_copy(update=update).model_dump(mode="json")}
