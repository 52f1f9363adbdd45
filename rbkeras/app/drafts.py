"""The model's answers as LabelMe drafts, and the editor over a folder of them."""

from pathlib import Path

import numpy as np

from rbkeras.app.edits import Editor
from rbkeras.core.classes import CLASSES, REGION_LABELS, SEED_LABELS
from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.geometry import Circle
from rbkeras.core.labels import OUTLINED, Labels, Shape
from rbkeras.io.examples import read_documents
from rbkeras.io.labelme import Origin, write_draft
from rbkeras.io.results import load_results
from rbkeras.io.schema import Outlines, PhotoResult
from rbkeras.study.corrections import draft_file


def load_editor(folder: Path) -> Editor:
    results = load_results(folder)
    if results.command == "segment" or not folder.is_dir():
        raise RbkerasError(f"{folder}: review needs the output folder of label or predict.")
    for photo in results.photos:
        if photo.findings:
            _draft_prediction(folder, photo, photo.findings)
    problems: list[str] = []
    files = [draft_file(folder, photo.path) for photo in results.photos if photo.status == "ok"]
    documents = [d for d in read_documents(filter(lambda file: _within(file, folder), files), problems) if d.origin]
    pixels = {draft_file(folder, photo.path): photo.pixels for photo in results.photos}
    problems += [
        f"{d.file} was drawn on another photo of the same name. Move it away."
        for d in documents
        if d.origin and pixels[d.file] not in (None, d.origin.pixels)
    ]
    raise_all("These label files cannot be reviewed:", problems)
    if not documents:
        raise RbkerasError(f"{folder} holds no gradable photo to review.")
    return Editor(documents)


def _within(file: Path, folder: Path) -> bool:
    return file.resolve().is_relative_to(folder.resolve())


def _draft_prediction(folder: Path, photo: PhotoResult, found: Outlines) -> None:
    def circle(label: str, at: Circle) -> Shape:
        return Shape(label, "circle", np.array([at.xy, at.xy + (at.radius_px, 0)]))

    labels = sorted(REGION_LABELS, key=lambda label: CLASSES[label].code)  # so that a tumor lies over its scar
    shapes = [Shape(label, "polygon", region.points) for label in labels for region in found.regions(label)]
    if found.doubts and not found.tumors:  # so that accepting a suspicious photo does not make it normal
        boxes = sorted((box for box in found.boxes if box.label == "tumor"), key=lambda box: -box.score)
        shapes += [Shape("uncertain", "rectangle", box.corners.reshape(2, 2)) for box in boxes[:1]] or [
            circle("uncertain", found.field)
        ]
    shapes += [circle("disc", found.disc)] if found.disc else []
    shapes += [Shape("fovea", "point", found.fovea.xy[None])] if found.fovea else []
    shapes += [circle("seed", seed.circle) for seed in found.seeds or ()]
    origin = Origin(
        command="predict",
        name=photo.path,
        pixels=photo.pixels or "",
        covers=sorted(OUTLINED.difference(SEED_LABELS) if found.seeds is None else OUTLINED),
        view=photo.pictures["view"],
        placement=found.placement,
        field_px=found.field.diameter_px,
    )
    file = draft_file(folder, photo.path)
    if _within(file, folder):
        write_draft(
            file, folder / photo.file if photo.file else None, Labels(found.placement.size, tuple(shapes)), origin
        )
