"""The addresses under one study."""

import base64
import hashlib
from collections.abc import Callable
from typing import Literal, TypeVar

import numpy as np
from flask import Blueprint, Response, g, request, send_file
from pydantic import BaseModel

from rbkeras.app import alignment, rows, signing, tumor_forms
from rbkeras.app.arrivals import import_page
from rbkeras.app.clinic import Clinic
from rbkeras.app.editor import NoSuchThing
from rbkeras.app.edits import Edit
from rbkeras.app.photo_page import full_picture, photo_page, shrunk, small_picture, stored_view
from rbkeras.app.summaries import Json
from rbkeras.app.visit_page import current_visit, visit_page
from rbkeras.core.errors import UnreadablePhoto
from rbkeras.core.geometry import VIEW_SIZE
from rbkeras.core.source import Side
from rbkeras.io.layout import NOTES_FOLDER
from rbkeras.io.photos import read_photo
from rbkeras.io.windows import real_path
from rbkeras.report.child import child_page, children_of
from rbkeras.report.page import render

routes = Blueprint("study", __name__)
Body = TypeVar("Body", bound=BaseModel)


class Finding(BaseModel):
    eye: str
    column: str
    value: str
    was: str = ""
    tumor: str = ""
    diameter: str = ""


class Identity(BaseModel):
    sides: dict[str, Side]
    patient: str
    exam: str


class Signing(BaseModel):
    key: str
    content: str
    name: str
    reason: str = ""


class Names(BaseModel):
    names: list[str]
    change: dict[Literal["patient", "date", "side", "sitting"], str] = {}


class Treatment(BaseModel):
    cells: dict[str, str]


def clinic() -> Clinic:
    return g.clinic


def action(address: str, body: type[Body]) -> Callable[[Callable[[Body], Json | None]], None]:
    """A POST whose JSON is checked against `body`."""

    def register(change: Callable[[Body], Json | None]) -> None:
        def handle() -> Json:
            clinic().changed()
            answer = change(body.model_validate(request.get_json()))
            clinic().changed()
            return answer or {}

        routes.add_url_rule(address, address, handle, methods=["POST"])

    return register


@routes.get("/status")
def status() -> Json:
    return clinic().status()


@routes.get("/list")
def listing() -> Json:
    given = request.args
    with clinic().study.lock:
        return clinic().listing.page(
            given.get("search", ""), given.get("state", "all"), max(0, given.get("start", 0, int))
        )


@routes.get("/step")
def step() -> Json:
    with clinic().study.lock:
        return {"name": clinic().listing.step(request.args.get("name"), request.args.get("way", "review"))}


@routes.get("/photo")
def photo() -> Json:
    with clinic().study.lock:
        return photo_page(clinic().study, clinic().editor, request.args["name"])


@routes.get("/picture")
def picture() -> Response:
    study, name = clinic().study, request.args["name"]
    with study.lock:
        if (record := study.results.photos.get(name)) is None:
            raise NoSuchThing(f"This study has no photo named {name}.")
        placement = clinic().editor.placement(record) if "full" in request.args else None
    content = (
        full_picture(study.folder, record, placement) if "full" in request.args else small_picture(study.folder, record)
    )
    return Response(content, mimetype="image/jpeg")


@routes.get("/outlined")
def outlined() -> Response:
    study = clinic().study
    with study.lock:
        record = study.results.photos.get(request.args["name"])
    if not (record and record.findings and stored_view(study.folder, record.pictures.get("view"))):
        return picture()
    return Response(render("outlined.svg", photo=record, folder=study.folder, line_px=7), mimetype="image/svg+xml")


@action("/edit", Edit)
def _edit(edit: Edit) -> Json:
    with clinic().study.lock:
        clinic().editor.apply(request.args["name"], edit)
        return photo()


@action("/set-aside", Names)
def _set_aside(given: Names) -> None:
    for name in given.names:
        clinic().editor.set_aside(name)


@routes.get("/visit")
def visit() -> Json:
    study = clinic().study
    with study.lock:
        return visit_page(study, current_visit(study, request.args["key"]))


@action("/finding", Finding)
def _finding(given: Finding) -> None:
    if given.tumor:
        tumor_forms.set_mark(clinic().study, given.eye, given.tumor, given.diameter, given.column, given.value)
    else:
        rows.set_finding(clinic().study, given.eye, given.column, given.value, given.was)


@action("/stray-marks", Names)
def _stray_marks(given: Names) -> None:
    for eye in given.names:
        tumor_forms.remove_stray_marks(clinic().study, eye)


@action("/align", alignment.Points)
def _align(given: alignment.Points) -> None:
    alignment.pin(clinic().study, given)


@action("/align/remove", Names)
def _unpin(given: Names) -> None:
    alignment.unpin(clinic().study, given.names)


@routes.get("/child.html")
def child() -> Response:
    study, name = clinic().study, request.args["name"].casefold()
    with study.lock:
        eyes = [eye for eye in study.results.eyes.values() if (eye.child or "").casefold() == name]
        photos = {photo: study.results.photos[photo] for eye in eyes for photo in eye.photos}
        treatments, drawn = study.files.treatments_of(name), study.results.heading.drawn
    if not (found := children_of(eyes)):
        raise NoSuchThing("This study has no dated exam of that child.")
    response = Response(child_page(found[0], photos, study.folder, treatments, drawn), mimetype="text/html")
    # It is the page that `timeline` writes, with its styles and pictures in it. Only its own script may run.
    script = base64.b64encode(hashlib.sha256(render("slider.js")).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{script}'"
    response.headers["Content-Security-Policy"] = f"{policy}; frame-ancestors 'self'"
    return response


@action("/move", Identity)
def _move(given: Identity) -> Json:
    study = clinic().study
    with study.lock:
        rows.move_photos(study, given.sides, given.patient, given.exam)
        study.regrade(list(given.sides))
        return {"key": study.results.visit_with(next(iter(given.sides))).key}


@action("/take-out", Names)
def _take_out(given: Names) -> None:
    for name in given.names:
        rows.take_out(clinic().study, name)
    clinic().study.regrade(given.names)


@action("/treatment", Treatment)
def _add_treatment(given: Treatment) -> None:
    tumor_forms.add_treatment(clinic().study, given.cells)


@action("/treatment/remove", Treatment)
def _remove_treatment(given: Treatment) -> None:
    tumor_forms.remove_treatment(clinic().study, given.cells)


@action("/sign", Signing)
def _sign(given: Signing) -> None:
    signing.sign(clinic().study, given.key, given.content, given.name, given.reason)


@routes.get("/note.pdf")
def note() -> Response:
    study = clinic().study
    if "key" in request.args:
        return Response(signing.unsigned_pdf(study, request.args["key"]), mimetype="application/pdf")
    file = real_path(study.folder / NOTES_FOLDER / request.args["file"])
    if not (file.parent == study.folder / NOTES_FOLDER and file.suffix == ".pdf" and file.is_file()):
        raise NoSuchThing("This study has no such note.")
    return send_file(file, "application/pdf")


@routes.get("/incoming")
def incoming() -> Json:
    with clinic().study.lock:
        return import_page(clinic().study, clinic().incoming)


@routes.put("/incoming")
def receive() -> Json:
    taken = clinic().incoming.receive(request.args["path"], request.stream)
    clinic().changed(pause=False)
    return {"taken": taken}


@routes.get("/incoming/picture")
def incoming_picture() -> Response:
    (arrival,) = clinic().incoming.named([request.args["name"]])
    try:
        rgb = read_photo(clinic().incoming.source(arrival).file)
    except UnreadablePhoto:  # its tile says why
        rgb = np.zeros((3, 4, 3), np.uint8)
    return Response(shrunk(rgb, VIEW_SIZE[0]), mimetype="image/jpeg")


@action("/incoming/assign", Names)
def _assign(given: Names) -> None:
    clinic().incoming.assign(given.names, {str(key): value for key, value in given.change.items()})


@action("/incoming/discard", Names)
def _discard(given: Names) -> None:
    clinic().incoming.discard(given.names)


@action("/incoming/confirm", Identity)
def _confirm(given: Identity) -> None:
    clinic().incoming.confirm(given.sides, given.patient, given.exam)
