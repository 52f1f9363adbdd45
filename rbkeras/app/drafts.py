"""The model's answers as LabelMe drafts, and the editor over a folder of them."""

from pathlib import Path

import numpy as np

from rbkeras.app.edits import Editor, Entry
from rbkeras.core.classes import CLASSES, REGION_LABELS, SEED_LABELS
from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.core.geometry import Circle
from rbkeras.core.labels import OUTLINED, Drafted, Labels, Shape
from rbkeras.core.settings import FIELD_MM
from rbkeras.io.documents import read_documents
from rbkeras.io.labelme import Origin
from rbkeras.io.layout import LABELS_FOLDER
from rbkeras.io.records import SEED_LABELS_BY_KIND, restored_photo
from rbkeras.io.results import load_results
from rbkeras.io.schema import Outlines, PhotoResult, Region, Results
from rbkeras.study.drafts import adopt_edits, draft_file, needs_copy, save_draft
from rbkeras.study.pictures import read_view


def load_editor(folder: Path) -> Editor:
    results = load_results(folder)
    if results.command == "segment" or not folder.is_dir():
        raise RbkerasError(f"{folder}: review needs the output folder of label or predict.")
    drafts = read_documents((folder / LABELS_FOLDER).rglob("*.json"), [])
    adopt_edits(folder, [draft.photo for draft in drafts if draft.photo and draft.origin])
    problems: list[str] = []
    entries = []
    for photo in results.photos:
        file = _label_file(folder, photo, results)
        for document in read_documents([file], problems) if file else ():
            if document.origin:
                view = folder / photo.pictures.get("view", document.origin.view)
                entries.append(Entry(photo.path, document.file, view, document.labels.verdict))
    raise_all("These label files cannot be reviewed:", problems)
    if not entries:
        raise RbkerasError(f"{folder} holds no gradable photo to review.")
    return Editor(entries)


def _label_file(folder: Path, photo: PhotoResult, results: Results) -> Path | None:
    """A result that rests on a correction must never become that correction's draft, or an undo would be lost."""
    labels = (folder / LABELS_FOLDER).resolve()
    file = draft_file(folder, photo.path, photo.pixels)
    if photo.correction and (folder / photo.correction).resolve().is_relative_to(labels):
        file = folder / photo.correction
    if not file.resolve().is_relative_to(labels):
        return None
    if photo.findings and not (photo.corrected and file.exists()):
        _draft(folder, file, photo, photo.findings, float(results.settings.get("field_mm") or FIELD_MM))
    return file if file.exists() and (photo.status == "ok" or "view" in photo.pictures) else None


def _draft(folder: Path, file: Path, photo: PhotoResult, found: Outlines, field_mm: float) -> None:
    origin = Origin(
        command="predict",
        name=photo.path,
        pixels=photo.pixels or "",
        covers=sorted(OUTLINED.difference(SEED_LABELS) if found.seeds is None else OUTLINED),
        view=photo.pictures["view"],
        placement=found.placement,
        field_px=found.field.diameter_px,
        field_mm=photo.scale.mm_per_px * found.field.diameter_px if photo.scale else field_mm,
    )
    source, copy = folder / photo.file if photo.file else None, None
    if source and needs_copy(source, photo.path):
        copy = found.placement.image_to_photo(read_view(folder, restored_photo(photo)).rgb)
    save_draft(file, source, copy, Labels(found.placement.size, tuple(_shapes(found))), origin)


def _shapes(found: Outlines) -> list[Shape]:
    def circle(label: str, at: Circle, drafted: Drafted | None) -> Shape:
        return Shape(label, "circle", np.array([at.xy, at.xy + (at.radius_px, 0)]), drafted=drafted)

    def polygon(label: str, region: Region) -> Shape:
        area_px = region.area_px * found.placement.zoom**2
        drafted = Drafted(region.score or 1.0, region.sure, region.edge_error, area_px, region.cut_by_field)
        return Shape(label, "polygon", region.points, drafted=drafted if region.author == "model" else None)

    labels = sorted(REGION_LABELS, key=lambda label: CLASSES[label].code)  # so that a tumor lies over its scar
    shapes = [polygon(label, region) for label in labels for region in found.regions(label)]
    # What the model says without an outline gets a shape too, so that it lasts until a person removes that.
    outlined = found.tumors or found.regions("other") or (found.scars and found.looks == "scarred")
    if found.doubts or (found.looks not in (None, "healthy") and not outlined):
        rim = Circle.around(found.field.xy, 0.7 * found.field.diameter_px)
        shapes.insert(0, circle("uncertain", rim, Drafted(doubts=found.doubts, looks=found.looks)))
    shapes += [circle("disc", found.disc, Drafted())] if found.disc else []
    shapes += (
        [Shape("fovea", "point", found.fovea.xy[None], drafted=Drafted(sure=found.fovea_sure))] if found.fovea else []
    )
    for seed in found.seeds or ():
        drafted = Drafted(seed.score, seed.sure) if seed.author == "model" else None
        shapes.append(circle(SEED_LABELS_BY_KIND[seed.kind], seed.circle, drafted))
    return shapes
