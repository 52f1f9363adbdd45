"""The web application. It answers only its own page, on this machine, and only with the token."""

import hmac
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, g, jsonify, redirect, request, send_from_directory
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException

from rbkeras.app.clinic import explained, logged
from rbkeras.app.editor import NoSuchThing
from rbkeras.app.home import Home
from rbkeras.app.routes import routes
from rbkeras.app.summaries import Json
from rbkeras.app.vocabulary import vocabulary
from rbkeras.core.errors import RbkerasError

MAX_FILE_BYTES = 500_000_000
_MAX_JSON_BYTES = 2_000_000
_STATIC = Path(__file__).with_name("static")
# Windows takes these from its registry, where a script is often plain text.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = "Open rbkeras from its shortcut, or by the whole address that it printed, with its token."


class Choice(BaseModel):
    kind: str
    text: str = ""


def create_app(home: Home, token: str, stop: Callable[[], None]) -> Flask:
    app = Flask(__name__, static_folder=None)
    # A page elsewhere can point a name of its own at 127.0.0.1; the Host header gives that away.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"])
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.register_blueprint(routes, url_prefix="/study/<study_id>/api")
    _guard(app, token)
    _explain_errors(app)

    @app.url_value_preprocessor
    def take_study(_endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.study_id = (values or {}).pop("study_id", None)

    @app.before_request
    def find_study() -> None:
        g.clinic = g.study_id and home.clinic(g.study_id)

    @app.get("/")
    def start() -> Any:
        return redirect(f"/study/{home.only.id}/") if home.only else static("home.html")

    @app.get("/study/<study_id>/")
    def study() -> Response:
        return static("study.html")

    @app.get("/static/<path:name>")
    def static(name: str) -> Response:
        return send_from_directory(_STATIC, name, mimetype=_TYPES.get(Path(name).suffix))

    @app.get("/api/home")
    def choices() -> Json:
        return home.page()

    @app.get("/api/vocabulary")
    def words() -> Json:
        return vocabulary() | {"has_home": home.only is None}

    @app.post("/api/open")
    def choose() -> Json:
        choice = Choice.model_validate(request.get_json())
        return {"id": home.choose(choice.kind, choice.text).id}

    @app.post("/api/quit")
    def finish() -> Response:
        request.get_json()
        response = jsonify({})
        response.call_on_close(stop)
        return response

    return app


def _guard(app: Flask, token: str) -> None:
    def cookie() -> str:
        return f"rbkeras-{request.environ['SERVER_PORT']}"  # a browser shares a host's cookies among its ports

    def is_token(given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(errors="replace"), token.encode())

    @app.before_request
    def refuse_strangers() -> None:
        own, site = request.host_url.rstrip("/"), request.headers.get("Sec-Fetch-Site", "none")
        if request.headers.get("Origin", own) != own or site not in ("none", "same-origin"):
            abort(403, "rbkeras answers only its own page.")
        if not (is_token(request.args.get("token")) or is_token(request.cookies.get(cookie()))):
            abort(403, _NO_TOKEN)
        request.max_content_length = MAX_FILE_BYTES if request.method == "PUT" else _MAX_JSON_BYTES

    @app.after_request
    def seal(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        response.headers["Cache-Control"] = "no-store"
        if response.status_code < 400 and is_token(request.args.get("token")):
            response.set_cookie(cookie(), token, httponly=True, samesite="Strict")
        return response


def _explain_errors(app: Flask) -> None:
    def answer(text: str, status: int) -> Any:
        if "/api/" not in request.path:
            return Response(text, status, mimetype="text/plain")
        return {"error": text}, status

    app.register_error_handler(Exception, lambda error: answer(logged(error), 500))
    app.register_error_handler(NoSuchThing, lambda error: answer(str(error), 404))
    app.register_error_handler(RbkerasError, lambda error: answer(str(error), 409))
    app.register_error_handler(OSError, lambda error: answer(explained(error), 507))
    app.register_error_handler(ValidationError, lambda error: answer(f"{error.errors()[0]['msg']}.", 400))
    app.register_error_handler(HTTPException, lambda error: answer(error.description or error.name, error.code or 500))
