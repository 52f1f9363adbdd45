"""Stands in for TF Serving: the exported SavedModels in plain TensorFlow, behind its REST predict API.

python tests/serving_stand_in.py EXPORT_DIR [PORT]
"""

import base64
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from flask import Flask, request
from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig
from waitress import create_server

sys.modules.update(dict.fromkeys(["rbkeras", "official"]))  # the models must load without either


def to_json(name, value):
    """Only an output whose name ends in _bytes is sent as base64."""
    if isinstance(value, bytes):
        return {"b64": base64.b64encode(value).decode()} if name.endswith("_bytes") else value.decode()
    return value.tolist()


def create_app(folder):
    models = {}
    for entry in text_format.Parse(
        (folder / "models.config").read_text("utf-8"), ModelServerConfig()
    ).model_config_list.config:
        versions = (folder / Path(entry.base_path).relative_to("/models")).iterdir()
        models[entry.name] = tf.saved_model.load(str(max(versions, key=lambda path: int(path.name))))
    app = Flask(__name__)

    @app.post("/v1/models/<name>:predict")
    def predict(name):
        if name not in models:
            return {"error": f"Servable not found for request: Latest({name})"}, 404
        try:
            body = request.get_json(force=True)
            signature = models[name].signatures[body.get("signature_name", "serving_default")]
            (only_input,) = signature.structured_input_signature[1]
            rows = [row.get(only_input, row) for row in body["instances"]]
            outputs = signature(**{only_input: tf.constant([base64.b64decode(row["b64"]) for row in rows])})
        except (KeyError, ValueError, tf.errors.OpError) as error:
            return {"error": str(error)}, 400
        columns = {key: np.asarray(value) for key, value in outputs.items()}
        if any(len(column) != len(rows) for column in columns.values()):
            return {"error": "Tensors in row format must share their first dimension"}, 400
        return {
            "predictions": [
                {key: to_json(key, column[row]) for key, column in columns.items()} for row in range(len(rows))
            ]
        }

    return app


if __name__ == "__main__":
    server = create_server(create_app(Path(sys.argv[1])), host="127.0.0.1", port=int([*sys.argv, 0][2]))
    sys.stdout.write(f"http://127.0.0.1:{server.effective_port}\n")
    sys.stdout.flush()
    server.run()
