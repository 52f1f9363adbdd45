"""Labels from COCO JSON and Pascal VOC XML."""

from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import cv2
import numpy as np
from defusedxml import ElementTree
from pycocotools.mask import decode, frPyObjects
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Array
from rbkeras.core.labels import Labels, Shape
from rbkeras.io.class_list import ClassList
from rbkeras.io.files import read_limited
from rbkeras.io.labelme import Coordinate, Document, enclosing, point_shape, validated
from rbkeras.io.pixels import MAX_PIXELS, TOO_LARGE


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: int = Field(0, ge=0)
    height: int = Field(0, ge=0)


class _Category(BaseModel):
    id: int | str
    name: str
    keypoints: list[str] = []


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

    def shape(self, label: str) -> Shape:
        """Cut down to what it marks, since a data set's labels are all held in memory."""
        mask = self.mask()
        x, y, width, height = cv2.boundingRect(mask) if mask.any() else (0, 0, 1, 1)
        corners = np.array([[x, y], [x + width, y + height]])
        return Shape.labelled(label, "mask", corners, mask[y : y + height, x : x + width].copy())


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    bbox: list[Coordinate] | None = None
    keypoints: list[Coordinate] = []  # x, y and whether it is marked, for each
    segmentation: list[list[Coordinate]] | list[Coordinate] | _RunLengths | None = None


class _Coco(BaseModel):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


def is_coco(content: Any) -> bool:
    return isinstance(content, dict) and "images" in content and "annotations" in content


def parse_coco(file: Path, content: Any, problems: list[str], classes: ClassList) -> list[Document]:
    coco = validated(_Coco, content, file)
    categories = {category.id: category for category in coco.categories}
    images = {image.id: image for image in coco.images}
    shapes: dict[int | str, list[Shape]] = defaultdict(list)
    for number, entry in enumerate(coco.annotations, 1):
        try:
            if entry.image_id not in images:
                raise ValueError("its image_id is not listed")
            is_points = any(entry.keypoints[2::3]) and not entry.segmentation
            shapes[entry.image_id] += (_keypoints if is_points else _regions)(entry, categories, classes)
        except ValueError as error:
            problems.append(f"{file}: annotation {number}: {error}")
    return [
        Document(
            file, Labels((i.width, i.height), tuple(shapes[i.id])), _beside(file, i.file_name), None, format="coco"
        )
        for i in coco.images
    ]


def _keypoints(entry: _Annotation, categories: dict[int | str, _Category], classes: ClassList) -> list[Shape]:
    """Label Studio gives its points a category number that it does not list, and their names under another one."""
    points = [(index, (x, y)) for index, (x, y, marked) in enumerate(np.reshape(entry.keypoints, (-1, 3))) if marked]
    category = categories.get(entry.category_id) or next((c for c in categories.values() if c.keypoints), None)
    if category is None:
        raise ValueError("its category_id is not listed")
    names = [
        category.name if classes.knows(category.name) else (*category.keypoints[index:], category.name)[0]
        for index, _ in points
    ]
    labels = map(classes.label_for, names)
    return [point_shape(label, np.array(point)) for label, (_, point) in zip(labels, points, strict=True) if label]


def _regions(entry: _Annotation, categories: dict[int | str, _Category], classes: ClassList) -> list[Shape]:
    if entry.category_id not in categories:
        raise ValueError("its category_id is not listed")
    label, drawn = classes.label_for(categories[entry.category_id].name), entry.segmentation
    if label is None:
        return []
    if isinstance(drawn, _RunLengths):
        return [drawn.shape(label)]
    if drawn:
        polygons: Any = drawn if isinstance(drawn[0], list) else [drawn]
        if all(len(polygon) >= 6 and len(polygon) % 2 == 0 for polygon in polygons):
            return [enclosing(Shape.labelled(label, "polygon", np.reshape(polygon, (-1, 2)))) for polygon in polygons]
    if not entry.bbox or len(entry.bbox) != 4:
        raise ValueError("it has neither a segmentation nor a bbox of four numbers")
    x, y, width, height = entry.bbox
    return [enclosing(Shape.labelled(label, "rectangle", np.array([[x, y], [x + width, y + height]])))]


def read_voc(file: Path, problems: list[str], classes: ClassList) -> list[Document]:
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
            if (label := classes.label_for(entry.findtext("name") or "")) is None:
                continue
            corners = [float(entry.findtext(f"bndbox/{tag}") or "nan") for tag in ("xmin", "ymin", "xmax", "ymax")]
            if not (np.abs(corners) < 1e6).all():
                raise ValueError("its bndbox needs xmin, ymin, xmax and ymax")
            # VOC counts pixels from 1.
            shapes.append(enclosing(Shape.labelled(label, "rectangle", np.reshape(corners, (2, 2)) - 1)))
        except ValueError as error:
            problems.append(f"{file}: object {number}: {error}")
    name = root.findtext("filename")
    return [Document(file, Labels(size, tuple(shapes)), _beside(file, name) if name else None, None, format="voc")]


def _beside(file: Path, name: str) -> Path:
    return file.parent / name.strip().replace("\\", "/").replace("\0", "")
