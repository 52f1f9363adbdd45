"""The app, as its page uses it: within this process, or as the command."""

import json
import re
import subprocess
import time
from contextlib import contextmanager

import numpy as np
from helpers import command, environment

from rbkeras.app.home import Home
from rbkeras.app.server import create_app


def ring(x, y, radius, corners=24):
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)]).tolist()


def history(study):
    return [json.loads(line) for line in (study / "history.jsonl").read_text("utf-8").splitlines()]


def eventually(check, within_s=60):
    deadline = time.monotonic() + within_s
    while not (found := check()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Desk:
    def __init__(self, folder, with_drafts=False):
        self.home = Home()
        self.clinic = self.home.only = self.home.open(folder, with_drafts)
        self.client = create_app(self.home, "token", lambda: None).test_client()
        self.client.get("/?token=token")
        self.clinic.started.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.home.close()

    def ask(self, method, path, status=200, body=None, data=None, **query):
        address = f"/study/{self.clinic.id}/api/{path}"
        response = self.client.open(address, method=method, json=body, data=data, query_string=query)
        assert response.status_code == status, response.text
        return response.json if response.is_json else response.data

    def get(self, path, /, **query):
        return self.ask("GET", path, **query)

    def post(self, path, /, status=200, **body):
        return self.ask("POST", path, status, body)

    def labels(self, name):
        return [shape["label"] for shape in self.get("photo", name=name)["shapes"]]

    def edit(self, name, action, on=None, status=200, **change):
        """`on` is the class whose outlines are selected."""
        shown = self.get("photo", name=name)
        shapes = [number for number, shape in enumerate(shown["shapes"]) if shape["label"] == on]
        body = {"revision": shown.get("revision", ""), "action": action, "shapes": shapes} | change
        return self.ask("POST", "edit", status, body, name=name)

    def visit(self, child, exam="2026-03-02"):
        return self.get("visit", key=f"{child.casefold()} / {exam}")

    def find(self, child, side, column, value, status=200):
        eye = next(eye for eye in self.visit(child)["eyes"] if eye["side"] == side)
        return self.post("finding", status, eye=eye["id"], column=column, value=value, was=eye["cells"][column])

    def sign(self, child, status=200, **more):
        visit = self.visit(child)
        return self.post("sign", status, **{"key": visit["key"], "content": visit["content"], "name": "Signer"} | more)

    def drop(self, file, path):
        address = f"/study/{self.clinic.id}/api/incoming"
        return self.client.put(address, data=file.read_bytes(), query_string={"path": path}).json

    def sorted_arrivals(self):
        eventually(lambda: all(sitting["ready"] for sitting in self.get("incoming")["sittings"]))
        return self.get("incoming")

    def settled(self):
        eventually(lambda: self.get("status")["saved"])


@contextmanager
def serving(*arguments):
    """The address that the command prints, and its process."""
    options = [] if "--port" in arguments else ["--port", "0"]
    line = command(*arguments, *options, "--no-browser")
    with subprocess.Popen(line, env=environment(), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\S+", process.stdout.readline())[0], process
        finally:
            process.kill()
