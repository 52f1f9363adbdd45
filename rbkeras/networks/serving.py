"""A network as a SavedModel that takes encoded images and needs nothing but TensorFlow."""

from typing import Any

import tensorflow as tf

from rbkeras.core.classes import class_probabilities
from rbkeras.core.networks import FIRST_REFINER_MAPS, INPUT_SIZES, LOGIT_STEPS, MAPS
from rbkeras.networks.litert import Forward, frozen, picture_shape

_DETECTIONS = 20


def serving_module(name: str, forward: Forward, fingerprint: str) -> Any:
    width, height = INPUT_SIZES[name]
    network = frozen(forward, [picture_shape(name)], None)

    def fitted(encoded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The image centred on black at the network's size, and where it lies there: left, top and zoom."""
        image = tf.io.decode_image(encoded, channels=3, expand_animations=False)
        size = tf.cast(tf.shape(image)[:2], tf.float32)
        zoom = tf.reduce_min([height, width] / size)
        inner = tf.maximum(tf.cast(tf.round(size * zoom), tf.int32), 1)
        top, left = tf.unstack(([height, width] - inner) // 2)
        scaled = tf.cond(
            zoom == 1, lambda: tf.cast(image, tf.float32), lambda: tf.image.resize(image, inner, antialias=True)
        )
        placement = tf.stack([tf.cast(left, tf.float32), tf.cast(top, tf.float32), zoom])
        return tf.image.pad_to_bounding_box(scaled, top, left, height, width), placement

    def serve(image_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        signature = (tf.TensorSpec((height, width, 3)), tf.TensorSpec((3,)))
        images, placement = tf.map_fn(fitted, image_bytes, fn_output_signature=signature)
        raw = tf.nest.flatten(network(images))
        outputs = _maps(name, *raw) if name in MAPS else _detections(*raw)
        return outputs | {"placement": placement, "fingerprint": tf.fill(tf.shape(image_bytes), fingerprint)}

    module = tf.Module()
    module.serve = tf.function(
        serve, input_signature=[tf.TensorSpec([None], tf.string, "image_bytes")], autograph=False
    )
    return module


def _maps(name: str, maps: tf.Tensor, summary: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
    """Maps go in a grey PNG, top to bottom. TF Serving sends an output named *_bytes as base64."""
    planes = tf.split(tf.cast(tf.round(maps), tf.uint8), maps.shape[-1], -1)
    probability = dict(zip(MAPS[name], tf.unstack(tf.sigmoid((maps - 128) / LOGIT_STEPS), axis=-1), strict=False))
    if name == "refiner":
        probability |= class_probabilities(probability)
    outputs = {f"{label}_score": tf.reduce_max(plane, (1, 2)) for label, plane in probability.items()}
    # Clients of release 0.2.0 cut `maps_bytes` into as many maps as its refiner had.
    first = len(FIRST_REFINER_MAPS)
    for output, listed in (("maps_bytes", planes[:first]), ("more_maps_bytes", planes[first:])):
        outputs |= {output: tf.io.encode_png(tf.concat(listed, 1))} if listed else {}
    return outputs | ({} if summary is None else {"summary": summary})


def _detections(boxes: tf.Tensor, scores: tf.Tensor) -> dict[str, tf.Tensor]:
    kept = tf.image.combined_non_max_suppression(
        boxes[:, :, None], scores, _DETECTIONS, _DETECTIONS, 0.35, 0.05, clip_boxes=False
    )
    return {
        "boxes": boxes,
        "scores": scores,
        "detection_boxes": kept.nmsed_boxes,
        "detection_scores": kept.nmsed_scores,
        "detection_classes": tf.cast(kept.nmsed_classes, tf.int32) + tf.cast(kept.nmsed_scores > 0, tf.int32),
        "num_detections": kept.valid_detections,
    }
