"""Opening a folder of drafts or predictions for review."""

from pathlib import Path
from typing import Any

from waitress import create_server

from rbkeras.app.drafts import load_editor
from rbkeras.app.server import review_app
from rbkeras.core.errors import RbkerasError


def open_review(folder: Path, port: int) -> Any:
    """A waitress server, bound and ready to `run`."""
    app = review_app(folder, load_editor(folder))
    try:
        return create_server(app, host="127.0.0.1", port=port)
    except OSError as error:
        raise RbkerasError(
            f"Port {port} cannot be used ({error.strerror}). Leave out --port to take a free one."
        ) from error
