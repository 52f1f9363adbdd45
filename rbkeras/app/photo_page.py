"""What the editor is sent of a photo: its outlines and sizes, and the picture itself."""

from pathlib import Path

import cv2
import numpy as np

from rbkeras.app.editor import Editor, NoSuchThing, Shown
from rbkeras.app.edits import lines_of
from rbkeras.app.summaries import Json, eye_summary, photo_line, visit_heading
from rbkeras.core.classes import own_title
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import VIEW_SIZE, Array, Placement, above, brightest, distance_px
from rbkeras.core.labels import Drafted
from rbkeras.io.labelme import Origin, entry_shapes
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import encode
from rbkeras.io.restored import restored_photo
from rbkeras.io.schema import PhotoResult
from rbkeras.io.windows import real_path
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.pipeline.stored_photos import original
from rbkeras.report.wording import tumor_tag

_LONGEST_PX = 8000  # what a browser still draws smoothly


def photo_page(study: OpenStudy, editor: Editor, name: str) -> Json:
    record = editor.record(name)
    visit, eye = study.results.visit_with(name), study.results.eye_with(name)
    page = photo_line(study, record) | {
        "visit": visit_heading(visit) | {"photos": [_sibling(study, photo) for photo in visit.photos]},
        "eye": eye_summary(study, eye),
        "scale": record.scale and vars(record.scale),
        "fovea_estimate": record.fovea_estimate and vars(record.fovea_estimate),
        "tags": _tags(record),
    }
    try:
        shown = editor.shown(record)
    except RbkerasError as error:
        placement = record.findings and record.findings.placement
        return page | {"locked": str(error), "shapes": [], "placement": placement and _placement(placement)}
    origin = Origin.model_validate(shown.content["rbkeras"])
    shapes = _shapes(shown, origin, record)
    return page | {"revision": shown.revision, "shapes": shapes, "placement": _placement(origin.placement)}


def _sibling(study: OpenStudy, name: str) -> Json:
    return photo_line(study, study.results.photos[name]) | {"side": study.results.eye_with(name).side}


def _placement(placement: Placement) -> Json:
    return {"size": placement.size, "zooms": placement.zooms.tolist(), "shift": (placement.dx, placement.dy)}


def _tags(record: PhotoResult) -> list[Json]:
    """Each tumor's name and size, below its outline."""
    return [
        {
            "x": float(region.points[:, 0].mean()),
            "y": float(region.points[:, 1].max()),
            "text": tumor_tag(tumor.name, tumor.sure, tumor.diameter_mm, tumor.cut_by_field),
        }
        for region, tumor in zip(record.findings.tumors if record.findings else (), record.tumors, strict=True)
    ]


def _shapes(shown: Shown, origin: Origin, record: PhotoResult) -> list[Json]:
    to_check = [(seed.x, seed.y) for seed in record.seeds if seed.to_check]
    listed = []
    for entry in shown.content["shapes"]:
        shapes = entry_shapes(entry, origin)
        drafted, lines = shapes[0].drafted, lines_of(shapes, origin)
        is_fleck = shapes[0].kind == "circle" and any(distance_px(lines[0], np.array(at)) == 0 for at in to_check)
        listed.append(
            {
                "label": shapes[0].label,
                "lines": [np.round(line, 1).tolist() for line in lines],
                "by_model": drafted is not None,
                "doubtful": bool(drafted and (not drafted.sure or (is_fleck and "seed" in shapes[0].label))),
                "says": _says(drafted) if drafted else [],
                "own_class": own_title(shapes[0].own_class),
            }
        )
    return listed


def _says(drafted: Drafted) -> list[str]:
    """What the model says of the photo without outlining it."""
    return [*drafted.doubts, f"the retina looks {drafted.looks}"] if drafted.looks else list(drafted.doubts)


def small_picture(folder: Path, record: PhotoResult) -> bytes:
    if (view := stored_view(folder, record.pictures.get("view"))) is not None:
        return view.read_bytes()
    return shrunk(_original(folder, record), VIEW_SIZE[0])


def full_picture(folder: Path, record: PhotoResult, placement: Placement | None) -> bytes:
    """The photo's own pixels, black wherever its view is, so without its caption. Lacking them, the view's."""
    file = stored_view(folder, record.pictures.get("lossless")) or stored_view(folder, record.pictures.get("view"))
    if not (file and placement):
        return shrunk(_original(folder, record), _LONGEST_PX)
    view, rgb = read_photo(file), original(restored_photo(record, folder))
    if rgb is None:
        return shrunk(placement.image_to_photo(view), _LONGEST_PX)
    lit = above(brightest(view), 0 if file.suffix == ".png" else 6)
    return shrunk(cv2.copyTo(rgb, placement.mask_to_photo(lit)), _LONGEST_PX)


def shrunk(rgb: Array, longest_px: int) -> bytes:
    if (zoom := longest_px / max(rgb.shape[:2])) < 1:
        size = [max(1, round(side * zoom)) for side in rgb.shape[1::-1]]
        rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    full_colour = cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
    return encode(rgb, ".jpg", cv2.IMWRITE_JPEG_QUALITY, 96, *full_colour)


def stored_view(folder: Path, name: str | None) -> Path | None:
    """Whatever the results say, only a file within the study's `views/` is read."""
    file = real_path(folder / (name or ""))
    return file if file.is_relative_to(folder / "views") and file.is_file() else None


def _original(folder: Path, record: PhotoResult) -> Array:
    """Known by its pixels, so that no other file can be had by its name."""
    if (rgb := original(restored_photo(record, folder))) is None:
        raise NoSuchThing(f"{record.path} has no picture.")
    return rgb
