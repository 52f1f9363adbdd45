"""Opening a folder of drafts or predictions for review."""

from pathlib import Path
from typing import Any

import numpy as np
from waitress import create_server

from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.findings import Findings
from rbkeras.core.geometry import Circle
from rbkeras.core.labels import OUTLINED, SEED_LABELS, Labels, Shape
from rbkeras.core.results import PhotoResult
from rbkeras.io.corrections import draft_file
from rbkeras.io.examples import read_documents
from rbkeras.io.labelme import Origin, write_draft
from rbkeras.io.results import load_results
from rbkeras.report.edits import Editor
from rbkeras.report.review import review_app


def open_review(folder: Path, port: int) -> Any:
    """A waitress server, bound and ready to `run`."""
    app = review_app(folder, load_editor(folder))
    try:
        return create_server(app, host="127.0.0.1", port=port)
    except OSError as error:
        raise RbkerasError(
            f"Port {port} cannot be used ({error.strerror}). Leave out --port to take a free one."
        ) from error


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


def _draft_prediction(folder: Path, photo: PhotoResult, found: Findings) -> None:
    def circle(label: str, at: Circle) -> Shape:
        return Shape(label, "circle", np.array([at.xy, at.xy + (at.radius_px, 0)]))

    outlined = {"scar": found.scars, "seed_cloud": found.clouds, "hemorrhage": found.bleeds, "tumor": found.tumors}
    shapes = [Shape(label, "polygon", region.points) for label, regions in outlined.items() for region in regions]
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
