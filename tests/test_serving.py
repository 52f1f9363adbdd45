"""Set RBKERAS_TEST_SERVER to aim these at a real TF Serving that serves an export of the shipped bundle."""

import base64
import io
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import urllib3
import yaml
from helpers import ROOT, run, write_photo

import rbkeras
from rbkeras.drawing.artefacts import caption
from rbkeras.io.pixels import decode, encode
from rbkeras.model import serving

NETWORKS = ["refiner", "vessels", "detector", "seeds"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    (folder / "refiner/1").mkdir(parents=True)  # as if from an earlier export
    assert run("export", "--out", folder).stderr == ""
    return folder


@pytest.fixture(scope="module")
def server(exported):
    if real := os.environ.get("RBKERAS_TEST_SERVER"):
        yield real
        return
    with subprocess.Popen(
        [sys.executable, ROOT / "tests/serving_stand_in.py", exported], stdout=subprocess.PIPE, text=True
    ) as process:
        yield process.stdout.readline().strip()
        process.kill()


def test_an_export_adds_a_version_with_valid_config_and_warm_up(exported):
    import tensorflow as tf
    from google.protobuf import text_format
    from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
    from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

    config = text_format.Parse((exported / "models.config").read_text("utf-8"), ModelServerConfig())
    assert [entry.name for entry in config.model_config_list.config] == NETWORKS
    assert (exported / "refiner/1").exists()
    for name in NETWORKS:
        (record,) = tf.data.TFRecordDataset(str(exported / name / "2/assets.extra/tf_serving_warmup_requests"))
        request = PredictionLog.FromString(record.numpy()).predict_log.request
        model = tf.saved_model.load(str(exported / name / "2"))
        outputs = model.signatures[request.model_spec.signature_name](
            **{k: tf.make_ndarray(v) for k, v in request.inputs.items()}
        )
        assert (request.model_spec.name, outputs["placement"].shape) == (name, (1, 3))
    service = yaml.safe_load((exported / "compose.yaml").read_text("utf-8"))["services"]["serving"]
    assert service["ports"] == ["127.0.0.1:8501:8501"]
    assert f"--rest_api_timeout_in_ms={serving.TIMEOUT.read_timeout * 1000}" in service["command"]
    assert json.loads((exported / "card.json").read_text("utf-8"))["format"] == 2


def test_a_batch_of_any_sizes_gets_a_small_answer(server, sick, healthy):
    images = [encode(sick, ".jpg"), encode(np.repeat(np.repeat(healthy, 2, 0), 2, 1), ".png")]
    body = {"instances": [{"b64": base64.b64encode(image).decode()} for image in images]}
    answers = {
        name: urllib3.request("POST", f"{server}/v1/models/{name}:predict", json=body, timeout=60) for name in NETWORKS
    }
    assert max(len(answer.data) for answer in answers.values()) < 150_000
    assert [row["tumor_score"] > 0.5 for row in answers["refiner"].json()["predictions"]] == [True, False]
    assert set(answers["detector"].json()["predictions"][0]["detection_classes"][:2]) == {1, 2}


def test_the_server_gives_the_results_of_a_local_run(tmp_path, server, dataset):
    local, served = (
        rbkeras.predict(dataset, tmp_path / "local"),
        rbkeras.predict(dataset, tmp_path / "served", server=server),
    )
    for ours, theirs in zip(local.photos, served.photos, strict=True):
        assert (theirs.finding, theirs.group, len(theirs.seeds)) == (ours.finding, ours.group, len(ours.seeds))
        assert [t.diameter_mm for t in theirs.tumors] == pytest.approx([t.diameter_mm for t in ours.tumors], rel=0.03)


def test_a_server_that_is_still_loading_is_waited_for(tmp_path, server, sick, monkeypatch):
    monkeypatch.setattr(serving, "RETRIES", serving.RETRIES.new(total=0))
    monkeypatch.setattr(serving, "POLL_S", 0)
    refusals, steps = [(404, b'{"error": "Servable not found for request: Latest(refiner)"}'), (503, b"{}")], []

    class Starting(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status, answer = (
                refusals.pop()
                if refusals
                else (200, urllib3.request("POST", server + self.path, body=body, timeout=60).data)
            )
            self.send_response(status)
            self.end_headers()
            self.wfile.write(answer)

    def open_the_port(step, *_):
        if not steps:
            front.server_activate()
            threading.Thread(target=front.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        steps.append(step)

    with ThreadingHTTPServer(("127.0.0.1", 0), Starting, bind_and_activate=False) as front:
        front.server_bind()
        address, photo = f"http://127.0.0.1:{front.server_port}", write_photo(tmp_path / "a.png", sick)
        results = rbkeras.predict(photo, tmp_path / "out", server=address, progress=open_the_port)
        front.shutdown()
    assert (results.photos[0].finding, steps.count("Waiting for the server to load")) == ("tumor", 3)


@pytest.fixture
def faulty(monkeypatch):
    """A server that gives whatever answer it is told to, and keeps what it was sent."""
    monkeypatch.setattr(serving, "RETRIES", serving.RETRIES.new(backoff_factor=0))
    monkeypatch.setattr(serving, "LOADING_S", 0)
    monkeypatch.setattr(serving, "TIMEOUT", urllib3.Timeout(connect=5, read=0.5))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            status, body = self.server.answer
            if status is None:
                self.rfile.read(1)  # until the client gives up
                return
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("answer", "tries", "message"),
    [
        ((503, {"error": "overloaded"}), 4, "overloaded"),
        ((None, None), 4, "does not answer"),
        ((404, {"error": "Servable not found"}), 1, "404"),
        ((200, {"predictions": []}), 1, "not the refiner network's"),
        ((200, {"predictions": [{"fingerprint": "other"}]}), 1, "not the one in"),
    ],
)
def test_a_server_s_error_is_never_no_tumor_and_no_caption_is_sent(tmp_path, faulty, healthy, answer, tries, message):
    faulty.answer = answer
    photo = write_photo(tmp_path / "a.png", caption(healthy, ("ID 20260417-0093", "17/04/2026 10:42")))
    with pytest.raises(rbkeras.RbkerasError, match=message):
        rbkeras.predict(photo, tmp_path / "out", server=faulty.address)
    assert (len(faulty.received), (tmp_path / "out/results.json").exists()) == (tries, False)
    sent = decode(io.BytesIO(base64.b64decode(faulty.received[0]["instances"][0]["b64"])))
    assert sent[-19:, -75:].max() == 0
