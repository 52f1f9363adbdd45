"""HTML pages that work offline."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from rbkeras.core.classes import CLASSES, own_title
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import VIEW_SIZE
from rbkeras.io.files import short_digest
from rbkeras.io.schema import EyeResult, Results
from rbkeras.io.windows import real_path
from rbkeras.report import wording
from rbkeras.report.order import urgency
from rbkeras.report.style import COLOURS, DRAWN_REGIONS, HIDDEN_AT_FIRST, bar_mm, rgb_of
from rbkeras.study.folder import OutputFolder

ONE_FILE_PHOTOS = 100  # up to here, the report holds its own pictures
_PHOTOS_A_PAGE = 50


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
        colours=COLOURS,
        regions=DRAWN_REGIONS,
        rgb_of=rgb_of,
        view_size=VIEW_SIZE,
        bar_mm=bar_mm,
        address=address,
        classes=CLASSES,
        tumor_tag=wording.tumor_tag,
        hidden_at_first=HIDDEN_AT_FIRST,
        place_text=wording.place_text,
        length_text=wording.length_text,
    )
    environment.filters.update(
        points=points,
        own_title=own_title,
        data_url=data_url,
        eye_title=wording.eye_title,
        sentence=wording.sentence,
        finding=wording.finding_text,
        given=wording.given_text,
    )
    return environment


def render(template: str, **values: Any) -> bytes:
    return templates().get_template(template).render(**values).encode("utf-8", "backslashreplace")


def address(folder: Path | None, name: str) -> str:
    """A picture of an output folder as a data URL or, without the folder, as a link from one of its `pages/`."""
    if folder is None:
        return f"../{quote(name)}"
    file = real_path(folder / name)
    if not (file.is_relative_to(real_path(folder)) and file.is_file()):
        raise RbkerasError(f"{name} is missing from {folder}. Run the command that made that folder again.")
    return data_url(file.read_bytes())


def data_url(picture: bytes) -> str:
    return f"data:image/{'png' if picture[1:4] == b'PNG' else 'jpeg'};base64,{base64.b64encode(picture).decode()}"


def points(outline: Iterable[float]) -> str:
    return " ".join(f"{value:g}" for value in outline)


def write_report(results: Results, folder: OutputFolder, recipes: Mapping[str, str] | None = None) -> None:
    """A large run's report.html is the list of eyes alone, and links to pages that show the folder's own pictures.

    `recipes` has a digest of what each eye was made from. A page whose eyes are unchanged is then kept.
    """
    eyes = list(enumerate(sorted(results.eyes, key=urgency), 1))
    shared = {"results": results, "photos": {photo.path: photo for photo in results.photos}}
    if len(results.photos) <= ONE_FILE_PHOTOS:
        folder.write(
            "report.html", render("report.html", listed=eyes, shown=eyes, pages={}, folder=folder.path, **shared)
        )
        return
    pages: dict[int, str] = {}
    for number, part in enumerate(_parts(eyes), 1):
        key = recipes and short_digest("page", number, [(place, eye.id, recipes[eye.id]) for place, eye in part])
        if (name := folder.recall(key) if key else None) is None:
            page = render("report.html", listed=[], shown=part, folder=None, **shared)
            name = folder.write(f"pages/{number}.html", page)
            if key:
                folder.remember(key, name, [name])
        pages |= {place: name for place, _ in part}
    folder.write("report.html", render("report.html", listed=eyes, shown=[], pages=pages, folder=None, **shared))


def _parts(eyes: Sequence[tuple[int, EyeResult]]) -> list[list[tuple[int, EyeResult]]]:
    parts: list[list[tuple[int, EyeResult]]] = [[]]
    for place, eye in eyes:
        if sum(len(other.photos) for _, other in parts[-1]) >= _PHOTOS_A_PAGE:
            parts.append([])
        parts[-1].append((place, eye))
    return parts
