"""A bundle's networks as SavedModels, laid out for TF Serving."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow_serving.apis import prediction_log_pb2
from tensorflow_serving.config import model_server_config_pb2

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import resized
from rbkeras.core.networks import INPUT_SIZES, MAPS
from rbkeras.drawing.cases import drawn_eye
from rbkeras.io.files import check_folder, write_bytes
from rbkeras.io.pixels import encode
from rbkeras.model.bundle import CARD, Bundle, load_bundle
from rbkeras.networks.litert import Forward, map_forward
from rbkeras.networks.paper import build_paper
from rbkeras.networks.serving import serving_module
from rbkeras.networks.vessels import build_vessels
from rbkeras.training.machine import explained
from rbkeras.training.stored import stored_model, stored_refiner

MOUNT = "/models"  # where the compose file puts the exported folder
_COMPOSE = Path(__file__).with_name("compose.yaml")


@explained()
def export_bundle(models: Path | None, out: Path) -> int:
    """Adds one version of every network, and returns its number."""
    bundle = load_bundle(models)
    check_folder(out)
    if (out / CARD).exists() and not (out / "models.config").exists():
        raise RbkerasError(f"{out} holds a trained bundle. Name another folder for the export.")
    names = [name for name in INPUT_SIZES if name in bundle.parts and name != "quality"]  # that one sees captions
    version = 1 + max(
        (int(path.name) for name in INPUT_SIZES for path in (out / name).glob("*") if path.name.isdecimal()), default=0
    )
    out.mkdir(parents=True, exist_ok=True)
    # A running server loads a numbered folder as soon as it appears, so each is finished elsewhere first.
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as scratch:
        for name in names:
            _save(bundle, name, Path(scratch, name))
        for name in names:
            (out / name).mkdir(exist_ok=True)
            Path(scratch, name).rename(out / name / str(version))

    config = model_server_config_pb2.ModelServerConfig()
    for name in names:
        config.model_config_list.config.add(name=name, base_path=f"{MOUNT}/{name}", model_platform="tensorflow")
    write_bytes(out / "models.config", text_format.MessageToString(config).encode())
    write_bytes(out / CARD, (bundle.folder / CARD).read_bytes())
    if not (out / _COMPOSE.name).exists():
        write_bytes(out / _COMPOSE.name, _COMPOSE.read_bytes())
    return version


def _save(bundle: Bundle, name: str, folder: Path) -> None:
    module = serving_module(name, forward_of(bundle, name), bundle.parts[name].fingerprint)
    tf.saved_model.save(module, str(folder), signatures={"serving_default": module.serve})
    (folder / "assets.extra").mkdir()
    shutil.copyfile(bundle.folder / CARD, folder / "assets.extra" / CARD)

    log = prediction_log_pb2.PredictionLog()
    request = log.predict_log.request
    request.model_spec.name, request.model_spec.signature_name = name, "serving_default"
    photo = resized(drawn_eye(0, [(-3, 2, 5)]).picture(), INPUT_SIZES[name])
    request.inputs["image_bytes"].CopyFrom(tf.make_tensor_proto(np.array([encode(photo, ".jpg")], object)))
    with tf.io.TFRecordWriter(str(folder / "assets.extra" / "tf_serving_warmup_requests")) as writer:
        writer.write(log.SerializeToString())


def forward_of(bundle: Bundle, name: str) -> Forward:
    if name == "refiner":
        return map_forward(stored_refiner(bundle))
    if name in MAPS:
        return map_forward(stored_model(bundle, name, {"paper": build_paper, "vessels": build_vessels}[name]))
    from rbkeras.networks.detector import build_detector, detector_forward, parse_config  # Garden is slow to import

    config = parse_config(name, bundle.contents(name)[f"{name}.yaml"])
    return detector_forward(stored_model(bundle, name, lambda: build_detector(config)), config)
