"""Labels as annotation tools export them, used as corrections and as truth."""

import json

import numpy as np
import pytest
from helpers import dice, shape, write_labelme, write_photo
from pycocotools.mask import encode

import rbkeras
from rbkeras.io.examples import find_examples

POLYGON = [100, 120, 200, 120, 200, 180]
BOX = "<xmin>130</xmin><ymin>215</ymin><xmax>320</xmax><ymax>400</ymax>"
OBJECT = f"<object><name>tumor</name><bndbox>{BOX}</bndbox></object>"
MASK = np.pad(np.tri(60, 100, dtype=np.uint8), ((120, 300), (100, 440)))


def write_coco(file, annotations, names=("a.png",), categories=({"id": 1, "name": "tumor"},)):
    images = [{"id": number, "file_name": name} for number, name in enumerate(names)]
    file.parent.mkdir(parents=True, exist_ok=True)
    annotations = [{"image_id": 0, "category_id": 1} | entry for entry in annotations]
    file.write_text(json.dumps({"images": images, "categories": list(categories), "annotations": annotations}))


def write_voc(root, name, objects=""):
    (root / "Annotations").mkdir(exist_ok=True)
    (root / f"Annotations/{name}.xml").write_text(f"<annotation><filename>{name}</filename>{objects}</annotation>")


def read(data):
    problems = []
    examples = find_examples(data, problems)
    assert not problems
    return {example.source.name: example.read()[1] for example in examples if example.labelled}


def run_lengths(mask):
    edges = np.flatnonzero(np.diff(mask.ravel("F"), prepend=0, append=1 - mask[-1, -1]))
    return np.diff(edges, prepend=0).tolist()


@pytest.mark.parametrize("counts", [run_lengths(MASK), encode(np.asfortranarray(MASK))["counts"].decode()])
def test_a_brush_in_coco_is_a_mask(tmp_path, sick, counts):
    write_photo(tmp_path / "images/a.png", sick)
    write_coco(
        tmp_path / "result.json",
        [{"bbox": [100, 120, 100, 60], "segmentation": {"size": [480, 640], "counts": counts}}],
    )
    assert dice(read(tmp_path)["images/a.png"].mask("tumor"), MASK) == 1


def test_folders_flat_polygons_and_points_in_coco(tmp_path, sick):
    for child in "ab":
        write_photo(tmp_path / f"images/default/{child}/OD/1.png", sick)
    annotations = [
        {"segmentation": POLYGON},
        {"image_id": 1, "category_id": 3, "keypoints": [300, 240, 2], "bbox": [300, 240, 0, 0]},
    ]
    categories = [{"id": 1, "name": "tumor"}, {"id": 3, "name": "default", "keypoints": ["fovea"]}]
    write_coco(tmp_path / "annotations/all.json", annotations, ("a/OD/1.png", "b/OD/1.png"), categories)
    shapes = [[(s.label, s.kind) for s in labels.shapes] for labels in read(tmp_path).values()]
    assert shapes == [[("tumor", "polygon")], [("fovea", "point")]]


def test_a_photo_without_shapes_says_nothing_unless_the_manifest_calls_it_healthy(tmp_path, sick):
    for name in "ab":
        write_photo(tmp_path / f"images/{name}.png", sick)
    write_voc(tmp_path, "a", OBJECT)
    write_voc(tmp_path, "b")
    results = rbkeras.predict(tmp_path / "images", tmp_path / "out", corrections=tmp_path / "Annotations")
    assert [(photo.corrected, photo.group, bool(photo.disc)) for photo in results.photos] == [
        (True, "B", True),
        (False, "B", True),
    ]
    assert results.photos[0].tumors[0].diameter_mm == pytest.approx(190 * results.photos[0].scale.mm_per_px, rel=0.02)
    assert "1 photos are listed in a label file without any shape" in results.notes[0]

    evaluation = rbkeras.evaluate(tmp_path / "out", tmp_path)
    assert (evaluation.photos, {"tumor_dice", "seed_f1", "false_disc"} & evaluation.measures.keys()) == (1, set())
    assert evaluation.measures["tumor_recall"].value == 1
    (tmp_path / "m.csv").write_text("path,group\nimages/a.png,B\nimages/b.png,normal\n")
    assert [labels.covers for labels in read(tmp_path / "m.csv").values()] == [{"tumor"}] * 2


@pytest.mark.parametrize(
    ("folder", "listing", "colours"),
    [
        (
            "SegmentationClass",
            "# label:color_rgb\nbackground:0,0,0::\ntumor:128,0,0::\ndisc:0,128,0::\nscar:9,9,9::",
            [(128, 0, 0), (0, 128, 0)],
        ),
        ("masks", "tumor\ndisc\nscar", [1, 2]),
    ],
)
def test_masks_of_several_classes_are_read_by_their_list_and_refused_without(tmp_path, sick, folder, listing, colours):
    mask = np.zeros((480, 640, 3), np.uint8)
    mask[MASK > 0], mask[200:250, 410:460] = colours
    write_photo(tmp_path / "set/images/a.png", sick)
    write_photo(tmp_path / "set" / folder / "a.png", mask)
    with pytest.raises(rbkeras.RbkerasError, match="holds the values"):
        read(tmp_path / "set")
    (tmp_path / "set/labelmap.txt").write_text(listing)
    labels = read(tmp_path / "set")["images/a.png"]
    assert (dice(labels.mask("tumor"), MASK), labels.covers) == (1, {"tumor", "disc"})
    (photo,) = rbkeras.predict(tmp_path / "set/images", tmp_path / "out", corrections=tmp_path / "set").photos
    assert (photo.disc.x, photo.tumors[0].area_mm2 < 3) == (pytest.approx(434.5, abs=1), True)


def test_a_mask_on_white_is_refused(tmp_path, sick):
    write_photo(tmp_path / "images/a.png", sick)
    write_photo(tmp_path / "masks/a.png", 255 - 255 * MASK)
    with pytest.raises(rbkeras.RbkerasError, match="values 0, 255"):
        read(tmp_path)


def test_one_mask_does_not_label_two_photos(tmp_path, sick):
    for child in ("p1", "p2"):
        write_photo(tmp_path / child / "1.png", sick)
    mask = write_photo(tmp_path / "masks/1.png", MASK)
    problems = []
    assert not any(example.labelled for example in find_examples(tmp_path, problems))
    assert "2 photos have this name" in problems[0]
    (tmp_path / "masks/p2").mkdir()
    mask.rename(tmp_path / "masks/p2/1.png")
    assert list(read(tmp_path)) == ["p2/1.png"]


def test_a_manifest_takes_no_labels_from_an_unrelated_folder(tmp_path, sick):
    write_photo(tmp_path / "ours/1.png", sick)
    write_labelme(tmp_path / "old project/1.json", [shape("tumor", np.reshape(POLYGON, (-1, 2)))])
    (tmp_path / "m.csv").write_text("path\nours/1.png\n")
    assert not read(tmp_path / "m.csv")


def test_a_polygon_of_equal_points_is_no_tumor(tmp_path, healthy):
    write_photo(tmp_path / "a.png", healthy)
    write_labelme(tmp_path / "a.json", [shape("tumor", [[100, 100]] * 3)])
    with pytest.raises(rbkeras.RbkerasError, match="encloses nothing"):
        rbkeras.predict(tmp_path / "a.png", tmp_path / "out", corrections=tmp_path)
