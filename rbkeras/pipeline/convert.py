"""Results for other tools: COCO JSON for CVAT, and DICOM for a PACS."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from rbkeras import __version__
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Size, outlines
from rbkeras.core.settings import Progress
from rbkeras.imaging.regions import simplified
from rbkeras.io.coco_export import Outline, coco_content, outlines_in
from rbkeras.io.files import json_bytes
from rbkeras.io.layout import COCO_FILE
from rbkeras.io.pixels import needed, read_mask
from rbkeras.io.results import load_results, results_file
from rbkeras.io.schema import PhotoResult, Results
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.pipeline.settled import settled_study
from rbkeras.study.folder import open_output

Target = Literal["coco", "dicom"]
Outlined = tuple[Size, list[Outline]]


@dataclass(frozen=True)
class Converted:
    files: list[Path]
    notes: list[str]


def convert(results: str | Path, to: Target, out: str | Path, *, progress: Progress | None = None) -> Converted:
    """With every correction that the results' folder holds."""
    home, out, tell = results_file(Path(results)).parent, Path(out), progress or (lambda *_: None)
    stored = load_results(results)
    if to not in ("coco", "dicom"):
        raise RbkerasError(f"The format is {to!r}; choose 'coco' or 'dicom'.")
    if to == "dicom" and stored.command != "predict":
        raise RbkerasError(f"{results} is the output of {stored.command}. For DICOM, name a study or predict's output.")
    if to == "dicom" and not find_spec("highdicom"):
        raise RbkerasError("Writing DICOM needs highdicom, which cannot be installed on Python 3.14. Use Python 3.13.")
    study = None if stored.command == "segment" else settled_study(home, tell)
    with open_output(out, [], "") as folder:
        if study and to == "dicom":
            from rbkeras.pipeline.dicom_objects import write_dicom  # highdicom is slow to import

            names, notes = write_dicom(study, folder, tell)
            folder.delete(name for name in set(folder.names()).difference(names) if name.endswith(".dcm"))
        else:
            content, notes = _coco(study.results.whole if study else stored, home, study)
            names = [folder.write(COCO_FILE, content)]
            (out / "images/default").mkdir(parents=True, exist_ok=True)  # CVAT's reader needs it, even empty
    return Converted([out / name for name in names], notes)


def _coco(results: Results, home: Path, study: OpenStudy | None) -> tuple[bytes, list[str]]:
    """A refused photo is left out, since one without outlines would pass for healthy."""
    found = {photo.path: _outlined(photo, home, study, bool(results.settings.get("soft"))) for photo in results.photos}
    photos = [("/".join(p for p in name.split("/") if p != ".."), *own) for name, own in found.items() if own]
    content = coco_content(photos, f"Outlines from rbkeras {__version__} {results.command}, for research use")
    refused = len(found) - len(photos)
    notes = [f"Left out {refused} photos that were refused or rejected."] if refused else []
    return json_bytes(content, indent=None), notes


def _outlined(photo: PhotoResult, home: Path, study: OpenStudy | None, is_soft: bool) -> Outlined | None:
    if study and study.results.are_drafts:
        draft = study.files.labels.draft(photo)
        if draft is None or draft.labels.verdict == "rejected":
            return None
        size = draft.labels.size
        return size, [Outline(shape.full_label, line) for shape in draft.labels.shapes for line in shape.lines(size)]
    if photo.findings:
        return photo.findings.placement.size, list(outlines_in(photo.findings))
    if study or "tumor" not in photo.masks:
        return None
    with needed(home / photo.masks["tumor"]):
        mask = read_mask(home / photo.masks["tumor"], half=127 if is_soft else None)
    return (mask.shape[1], mask.shape[0]), [Outline("tumor", simplified(border)) for border in outlines(mask)]
