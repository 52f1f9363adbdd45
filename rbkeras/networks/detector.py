"""Model Garden's MobileNetV2-SSD: its configuration, its model and its ImageNet weights."""

from collections.abc import Iterator, Sequence
from typing import Any

import tensorflow as tf
import tf_keras
import yaml
from official.core import exp_factory
from official.vision.configs import retinanet  # noqa: F401  (registers the experiment)
from official.vision.modeling import backbones, factory
from official.vision.ops import anchor, box_ops, preprocess_ops

from rbkeras.core.errors import RbkerasError
from rbkeras.core.networks import BOX_LABELS, INPUT_SIZES
from rbkeras.networks.imagenet import Pair
from rbkeras.networks.litert import Forward

CANDIDATES = 96


def parse_config(name: str, text: bytes) -> Any:
    config = exp_factory.get_exp_config("retinanet")
    try:
        config.override(yaml.safe_load(text), is_strict=True)
    except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise RbkerasError(f"The {name} configuration is not a Model Garden RetinaNet experiment: {error}") from error
    model, (width, height) = config.task.model, INPUT_SIZES[name]
    classes = len(BOX_LABELS[name]) + 1
    if (list(model.input_size), model.num_classes, model.backbone.type) != ([height, width, 3], classes, "mobilenet"):
        raise RbkerasError(
            f"The {name} configuration must keep input_size [{height}, {width}, 3], "
            f"num_classes {classes} and the mobilenet backbone."
        )
    return config


def build_detector(config: Any, frozen_level: int = 0) -> Any:
    """Garden's model, less the backbone's stages that no level reads. Stages up to `frozen_level` do not train."""
    model = config.task.model
    spec = tf_keras.layers.InputSpec(shape=[None, *model.input_size])
    whole = backbones.factory.build_backbone(spec, model.backbone, model.norm_activation)
    levels = {level: shape for level, shape in whole.output_specs.items() if int(level) <= model.max_level}
    backbone = tf_keras.Model(whole.inputs, {level: whole.output[level] for level in levels})
    backbone.output_specs = levels
    if frozen_level:
        tf_keras.Model(whole.inputs, whole.output[str(frozen_level)]).trainable = False
    if config.task.freeze_backbone:
        backbone.trainable = False
    detector = factory.build_retinanet(spec, model, backbone=backbone)
    detector(tf.zeros([1, *model.input_size]), training=True)
    return detector


def load_backbone(detector: Any, pairs: Sequence[Pair]) -> None:
    built = [layer for layer in _leaves(detector.backbone) if layer.weights]
    convolutions = [
        layer for layer in built if isinstance(layer, tf_keras.layers.Conv2D | tf_keras.layers.DepthwiseConv2D)
    ]
    norms = [layer for layer in built if isinstance(layer, tf_keras.layers.BatchNormalization)]
    try:
        for convolution, norm, pair in zip(convolutions, norms, pairs, strict=False):
            convolution.set_weights([pair.kernel])
            norm.set_weights(pair.norm)
    except ValueError as error:
        raise RbkerasError("The ImageNet weights fit only MobileNetV2 with filter_size_scale 1.0.") from error


def freeze_norms(detector: Any) -> None:
    for layer in detector.submodules:
        if isinstance(layer, tf_keras.layers.BatchNormalization):
            layer.trainable = False


def _leaves(block: Any) -> Iterator[Any]:
    """The innermost layers, in the order in which they were made."""
    parts = block.layers if isinstance(block, tf_keras.Model) else vars(block).values()
    inner = [part for part in parts if isinstance(part, tf_keras.layers.Layer)]
    yield from (leaf for part in inner for leaf in _leaves(part)) if inner else [block]


def detector_forward(detector: Any, config: Any) -> Forward:
    """The best candidates before suppression, which LiteRT cannot run. Boxes are y1, x1, y2, x2."""
    model = config.task.model
    grid = anchor.Anchor(
        model.min_level,
        model.max_level,
        model.anchor.num_scales,
        model.anchor.aspect_ratios,
        model.anchor.anchor_size,
        model.input_size[:2],
    ).multilevel_boxes
    anchors = tf.concat([tf.reshape(boxes, (-1, 4)) for boxes in grid.values()], 0)

    def flat(levels: dict[str, tf.Tensor], depth: int) -> tf.Tensor:
        return tf.concat([tf.reshape(levels[k], (-1, grid[k].shape.num_elements() // 4, depth)) for k in grid], 1)

    def forward(images: tf.Tensor) -> dict[str, tf.Tensor]:
        inputs = (images - preprocess_ops.MEAN_RGB) / preprocess_ops.STDDEV_RGB
        features = detector.decoder(detector.backbone(inputs, training=False), training=False)
        classes, offsets, _ = detector.head(features, training=False)
        logits = flat(classes, model.num_classes)[..., 1:]
        best = tf.math.top_k(tf.reduce_max(logits, -1), CANDIDATES).indices
        coded, coder_weights = (
            tf.gather(flat(offsets, 4), best, batch_dims=1),
            model.detection_generator.box_coder_weights,
        )
        boxes = box_ops.decode_boxes(coded, tf.gather(anchors, best), coder_weights)
        return {"boxes": boxes, "scores": tf.sigmoid(tf.gather(logits, best, batch_dims=1))}

    return forward
