"""The review page's web application. It answers only its own page, on this machine."""

from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file
from pydantic import ValidationError

from rbkeras.app.edits import Edit, Editor
from rbkeras.core.errors import RbkerasError
from rbkeras.report.page import templates

_POLICY = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"


def review_app(folder: Path, editor: Editor) -> Flask:
    app = Flask(__name__, static_folder=None)
    # A page elsewhere can point a name of its own at 127.0.0.1; the Host header gives that away.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=10_000)

    @app.before_request
    def guard() -> None:
        own = request.host_url.rstrip("/")
        if request.headers.get("Origin", own) != own or request.headers.get("Sec-Fetch-Site", "none") not in (
            "none",
            "same-origin",
        ):
            abort(403)
        if (request.view_args or {}).get("index", 0) >= len(editor.entries):
            abort(404)

    @app.after_request
    def seal(response: Response) -> Response:
        response.headers.update(
            {"Content-Security-Policy": _POLICY, "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
        )
        return response

    @app.errorhandler(RbkerasError)
    @app.errorhandler(ValidationError)
    @app.errorhandler(OSError)
    def refuse(error: Exception) -> Any:
        return {"error": f"Not saved: {error}" if request.method == "POST" else str(error)}, 409

    @app.get("/")
    def page() -> str:
        return templates("rbkeras.app").get_template("review.html").render(entries=editor.entries)

    @app.get("/photos/<int:index>")
    def photo(index: int) -> Any:
        return editor.show(index)

    @app.get("/photos/<int:index>/view")
    def view(index: int) -> Response:
        file = editor.entries[index].view.resolve()
        if not (file.is_relative_to(folder.resolve() / "views") and file.is_file()):
            abort(404)
        return send_file(file, "image/jpeg")

    @app.post("/photos/<int:index>")
    def change(index: int) -> Any:
        editor.apply(index, Edit.model_validate(request.get_json()))
        return editor.show(index)

    @app.post("/undo")
    def undo() -> Any:
        request.get_json()  # which a form on another site cannot send
        return editor.show(editor.undo())

    return app
