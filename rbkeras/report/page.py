"""Self-contained HTML pages."""

import base64
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import VIEW_SIZE
from rbkeras.core.source import GROUPS
from rbkeras.io.files import replacing
from rbkeras.io.schema import EyeResult, Results
from rbkeras.report.style import COLOURS, DRAWN_REGIONS, bar_mm, rgb_of


@cache
def templates(*packages: str) -> Environment:
    """The report's templates, and those of any other packages."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "rbkeras.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        colours=COLOURS, regions=DRAWN_REGIONS, rgb_of=rgb_of, view_size=VIEW_SIZE, bar_mm=bar_mm, inline=inline
    )
    environment.filters["points"] = points
    return environment


def write_page(template: str, path: Path, **values: Any) -> None:
    """Streamed, so that the pictures of thousands of photos are never all in memory."""
    with replacing(path) as stream:
        pieces = templates().get_template(template).stream(**values)
        pieces.enable_buffering(64)
        pieces.dump(stream, "utf-8", "backslashreplace")


def inline(folder: Path, name: str) -> str:
    file = (folder / name).resolve()
    if not (file.is_relative_to(folder.resolve()) and file.is_file()):
        raise RbkerasError(f"{name} is missing from {folder}. Run the command that made that folder again.")
    return data_url(file.read_bytes())


def data_url(picture: bytes) -> str:
    return f"data:image/{'png' if picture[1:4] == b'PNG' else 'jpeg'};base64,{base64.b64encode(picture).decode()}"


def points(outline: Iterable[float]) -> str:
    return " ".join(f"{value:g}" for value in outline)


def urgency(eye: EyeResult) -> tuple[int, int, float]:
    """A sort key: outlined tumors by group and size, then doubt, then what could not be seen, then the rest."""
    rank = {"tumor": 0, "suspicious": 0 if eye.group else 1, "other": 2, None: 3, "scar": 4, "none": 5}[eye.finding]
    return rank, -GROUPS.index(eye.group or "normal"), -max((tumor.size.diameter_mm for tumor in eye.tumors), default=0)


def write_report(results: Results, folder: Path) -> None:
    photos = {photo.path: photo for photo in results.photos}
    eyes = sorted(results.eyes, key=urgency)
    write_page("report.html", folder / "report.html", results=results, eyes=eyes, photos=photos, folder=folder)
