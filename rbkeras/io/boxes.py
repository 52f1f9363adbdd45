"""Labels from COCO JSON and Pascal VOC XML."""

from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
from defusedxml import ElementTree
from pycocotools.mask import decode, frPyObjects
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.labels import Labels, Shape, spoken_for
from rbkeras.io.files import read_limited
from rbkeras.io.labelme import Coordinate, Document, validated
from rbkeras.io.pixels import MAX_PIXELS, TOO_LARGE
from rbkeras.io.words import known_label, label_named


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: int = Field(0, ge=0)
    height: int = Field(0, ge=0)


class _Category(BaseModel):
    id: int | str
    name: str


class _RunLengths(BaseModel):
    size: tuple[PositiveInt, PositiveInt]  # height, width
    counts: list[NonNegativeInt] | str

    def mask(self) -> Array:
        height, width = self.size
        if height * width > MAX_PIXELS:
            raise ValueError(TOO_LARGE)
        if isinstance(self.counts, list) and sum(self.counts) != height * width:
            raise ValueError("its run lengths do not add up to its size")
        packed = self.model_dump()
        return np.ascontiguousarray(
            decode(packed if isinstance(self.counts, str) else frPyObjects(packed, height, width)) * 255
        )


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    bbox: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    segmentation: list[list[Coordinate]] | _RunLengths | None = None


class _Coco(BaseModel):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


def is_coco(content: Any) -> bool:
    return isinstance(content, dict) and "images" in content and "annotations" in content


def parse_coco(file: Path, content: Any, problems: list[str]) -> list[Document]:
    coco = validated(_Coco, content, file)
    names = {category.id: category.name for category in coco.categories}
    images = {image.id: image for image in coco.images}
    shapes: dict[int | str, list[Shape]] = defaultdict(list)
    for number, entry in enumerate(coco.annotations, 1):
        try:
            if entry.image_id not in images or entry.category_id not in names:
                raise ValueError("its image_id or category_id is not listed")
            shapes[entry.image_id] += _coco_shapes(known_label(names[entry.category_id]), entry)
        except ValueError as error:
            problems.append(f"{file}: annotation {number}: {error}")
    covers = spoken_for(filter(None, map(label_named, names.values())))
    return [
        Document(file, Labels((i.width, i.height), tuple(shapes[i.id]), covers), _beside(file, i.file_name), None)
        for i in coco.images
    ]


def _coco_shapes(label: str, entry: _Annotation) -> list[Shape]:
    polygons = entry.segmentation if isinstance(entry.segmentation, list) else []
    if polygons and all(len(polygon) >= 6 and len(polygon) % 2 == 0 for polygon in polygons):
        return [Shape(label, "polygon", np.reshape(polygon, (-1, 2))) for polygon in polygons]
    if isinstance(entry.segmentation, _RunLengths):
        return [Shape(label, "mask", np.array([[0, 0], entry.segmentation.size[::-1]]), entry.segmentation.mask())]
    x, y, width, height = entry.bbox
    return [Shape(label, "rectangle", np.array([[x, y], [x + width, y + height]]))]


def read_voc(file: Path, problems: list[str]) -> list[Document]:
    """Nothing, for XML of any other kind."""
    try:
        root = ElementTree.fromstring(read_limited(file))
        if root.tag != "annotation":
            return []
        size = (int(root.findtext("size/width") or 0), int(root.findtext("size/height") or 0))
    except (ParseError, ValueError, LookupError) as error:
        raise RbkerasError(f"{file}: not valid Pascal VOC XML ({error}).") from error
    shapes = []
    for number, entry in enumerate(root.findall("object"), 1):
        try:
            corners = [float(entry.findtext(f"bndbox/{tag}") or "nan") for tag in ("xmin", "ymin", "xmax", "ymax")]
            if not (np.abs(corners) < 1e6).all():
                raise ValueError("its bndbox needs xmin, ymin, xmax and ymax")
            # VOC counts pixels from 1.
            shapes.append(
                Shape(known_label(entry.findtext("name") or ""), "rectangle", np.reshape(corners, (2, 2)) - 1)
            )
        except ValueError as error:
            problems.append(f"{file}: object {number}: {error}")
    name = root.findtext("filename")
    return [Document(file, Labels(size, tuple(shapes)), _beside(file, name) if name else None, None)]


def _beside(file: Path, name: str) -> Path:
    return file.parent / name.strip().replace("\\", "/").replace("\0", "")
