"""The detectors' pictures and boxes, as TFRecords."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorflow as tf
from numpy.random import Generator
from official.vision.data.tfrecord_lib import convert_to_feature

from rbkeras.core.classes import SEED_LABELS
from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, outlines, resized
from rbkeras.core.networks import BOX_LABELS, INPUT_SIZES
from rbkeras.core.settings import Progress
from rbkeras.drawing import artefacts, lesions
from rbkeras.drawing.camera import expose
from rbkeras.drawing.scene import Kind, kind_mask
from rbkeras.imaging.prominence import prominence
from rbkeras.io.pixels import encode
from rbkeras.training.item import Item
from rbkeras.training.synthesis import Synthesizer

SEED_BOX_PX = 12  # boxes any smaller would fall between the anchors
_MIN_BOX_SHARE = 0.018  # of the picture's width
_TILES_A_SCENE = 6


@dataclass(frozen=True, eq=False)
class Record:
    """Boxes are left, top, right and bottom, as shares of the picture; classes count from 1."""

    rgb: Array
    boxes: list[Array]
    classes: list[int]


Drawer = Callable[[Generator], list[Record]]


def box_record(rgb: Array, kinds: Array, retina: Array) -> Record:
    boxes, classes = [], []
    for number, label in enumerate(BOX_LABELS["detector"], 1):
        for border in outlines(kind_mask(kinds, Kind[label.upper()]) & retina):
            if np.ptp(border, axis=0).min() >= _MIN_BOX_SHARE * kinds.shape[1]:
                boxes.append(np.concatenate([border.min(0), border.max(0) + 1]) / (kinds.shape[::-1] * 2))
                classes.append(number)
    return Record(resized(rgb, INPUT_SIZES["detector"]), boxes, classes)


def box_drawer(items: Sequence[Item]) -> Drawer:
    # A disc that neither a person nor the refiner marked would be taught as background.
    synthesizer = Synthesizer([item for item in items if "disc" in item.covers] or items, INPUT_SIZES["refiner"])

    def draw(rng: Generator) -> list[Record]:
        sample = synthesizer.sample(rng)
        return [box_record(sample.rgb, sample.scene.kinds, sample.scene.retina)]

    return draw


def tile_record(rgb: Array, seeds: Iterable[tuple[str, Circle]], centre: Array) -> Record:
    side = INPUT_SIZES["seeds"][0]
    left, top = corner = np.clip(centre - side / 2, 0, np.array(rgb.shape[1::-1]) - side).astype(int)
    boxes, classes = [], []
    for label, seed in seeds:
        at, half = seed.xy + 0.5 - corner, max(SEED_BOX_PX, seed.diameter_px) / 2
        if at.min() >= 0 and at.max() < side and rgb[top + int(at[1]), left + int(at[0])].any():
            boxes.append(np.concatenate([at - half, at + half]).clip(0, side) / side)
            classes.append(SEED_LABELS.index(label) + 1)
    return Record(rgb[top : top + side, left : left + side], boxes, classes)


def seed_drawer(items: Sequence[Item]) -> Drawer:
    # Seeds are sought beside tumors, so it is those photos that must teach what is not a seed.
    # That holds only where seeds were labelled: elsewhere a sick eye's would be taught as background.
    items = [item for item in items if "seed" in item.covers or not item.has_lesion] or items
    synthesizer = Synthesizer(items, VIEW_SIZE, patient_share=0.9, narrow_share=0.1)

    def draw(rng: Generator) -> list[Record]:
        plain = synthesizer.background(rng)
        scene, sick = plain.scene, bool(plain.item and plain.item.has_lesion)
        real = [seed.xy for _, seed in scene.seeds]
        for artefact, chance in (
            (artefacts.sheen, 0.6),
            (artefacts.mottling, 0.4),
            (artefacts.pale, 0.15 * (not sick)),
        ):
            if rng.random() < chance:
                artefact(rng, scene)
        for _ in range(0 if real else rng.integers(3)):
            synthesizer.add_lesion(rng, scene)
        for centre in [scene.spot(rng) for _ in range(rng.integers(4, 12) if real else rng.integers(0, 60))]:
            if scene.kinds[int(centre[1]), int(centre[0])] == Kind.RETINA:
                lesions.seed(rng, scene, centre, str(rng.choice(SEED_LABELS[1:])))
        # Clouds and doubtful patches hold seeds that nobody marked.
        scene.retina[np.isin(scene.kinds, (Kind.SEED_CLOUD, Kind.UNCERTAIN))] = 0
        rgb = expose(rng, scene)
        # A drawn speck that the haze has made too faint is dust, and teaches what is not a seed.
        seeds = [(label, seed) for label, seed in scene.seeds if label == "seed" or prominence(rgb, seed.xy) >= 1]
        centres = [
            real[rng.integers(len(real))] + rng.uniform(-70, 70, 2) if real and rng.random() < 0.7 else scene.spot(rng)
            for _ in range(_TILES_A_SCENE)
        ]
        return [tile_record(rgb, seeds, centre) for centre in centres]

    return draw


def drawn(draw: Drawer, seed: int, count: int, progress: Progress) -> Iterator[Record]:
    rng, done = np.random.default_rng(seed), 0
    while done < count:
        records = draw(rng)
        done += len(records)
        progress("Drawing pictures as TFRecords", min(done, count), count)
        yield from records


def write_records(path: Path, records: Iterable[Record]) -> None:
    partial = path.with_suffix(".partial")
    with tf.io.TFRecordWriter(str(partial)) as writer:
        for number, record in enumerate(records, 1):
            sides = np.reshape(record.boxes, (-1, 4)).T.tolist()
            features = {
                "image/encoded": convert_to_feature(encode(record.rgb, ".jpg")),
                "image/source_id": convert_to_feature(str(number).encode()),
                "image/height": convert_to_feature(record.rgb.shape[0]),
                "image/width": convert_to_feature(record.rgb.shape[1]),
                "image/object/class/label": convert_to_feature(record.classes, "int64_list"),
            }
            for name, values in zip(("xmin", "ymin", "xmax", "ymax"), sides, strict=True):
                features[f"image/object/bbox/{name}"] = convert_to_feature(values, "float_list")
            writer.write(tf.train.Example(features=tf.train.Features(feature=features)).SerializeToString())
    partial.replace(path)
