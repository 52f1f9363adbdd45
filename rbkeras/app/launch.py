"""Starting the app on this machine's loopback address, and stopping it."""

import logging
import secrets
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from waitress import create_server

from rbkeras.app.home import Home, remember
from rbkeras.app.server import MAX_FILE_BYTES, create_app
from rbkeras.core.errors import RbkerasError
from rbkeras.io.results import load_results

USUAL_PORT = 8731  # so that a photo's address is the same from one day to the next


@dataclass(frozen=True)
class Running:
    address: str
    stopped: threading.Event

    def wait(self) -> None:
        """Until Ctrl-C, or the page's Quit."""
        with suppress(KeyboardInterrupt):
            while not self.stopped.wait(0.5):  # Windows interrupts no endless wait
                pass
            time.sleep(0.2)  # for the last answer to reach the page


@contextmanager
def open_app(
    folder: Path | None, port: int | None, models: Path | None = None, review: bool = False
) -> Iterator[Running]:
    # Python's usual 5 ms would make an edit wait that long for the background thread after each call into OpenCV.
    sys.setswitchinterval(0.0002)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    token, stopped, path = secrets.token_urlsafe(24), threading.Event(), "/"
    with closing(_listener(port)) as listener, closing(Home(models)) as home:
        if folder:
            if review and not (folder / "results.json").is_file():
                load_results(folder)  # says what is missing
            home.only = home.open(folder, with_drafts=review)
            if review:
                home.only.started.wait(3)
            else:
                remember(home.only.study.folder)
            path = f"/study/{home.only.id}/"
        app = create_app(home, token, stopped.set)
        server = create_server(
            app, sockets=[listener], threads=6, max_request_body_size=MAX_FILE_BYTES, ident="rbkeras"
        )
        threading.Thread(target=server.run, daemon=True).start()
        screen = "#/review" if review else ""
        yield Running(f"http://127.0.0.1:{listener.getsockname()[1]}{path}?token={token}{screen}", stopped)


def _listener(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listener(0)
        raise RbkerasError(
            f"Port {port} cannot be used ({error.strerror}). Leave out --port to take a free one."
        ) from error
