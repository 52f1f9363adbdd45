import base64
import json
from contextlib import suppress

import numpy as np
import pytest
from helpers import shape, training_items, write_labelme, write_photo
from hypothesis import given
from hypothesis import strategies as st

from rbkeras import RbkerasError
from rbkeras.io.examples import find_examples, read_documents
from rbkeras.io.pixels import encode, read_mask

SQUARE = [[100, 120], [200, 120], [200, 180], [100, 180]]
VOC = (
    "<annotation><filename>{}</filename><size><width>640</width><height>480</height></size><object><name>{}</name>"
    "<bndbox><xmin>{}</xmin><ymin>121</ymin><xmax>{}</xmax><ymax>181</ymax></bndbox></object></annotation>"
)


def only_labels(folder):
    problems = []
    (example,) = find_examples(folder, problems)
    assert not problems
    return example.read()[1]


def bounds(mask):
    return [*np.argwhere(mask).min(0)[::-1], *np.argwhere(mask).max(0)[::-1]]


def coco(name, label, box):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": name, "width": 640, "height": 480}],
            "categories": [{"id": 1, "name": label}],
            "annotations": [{"image_id": 7, "category_id": 1, "bbox": box}],
        }
    )


@pytest.mark.parametrize(
    "drawn",
    [
        shape("Tumour", SQUARE),
        shape(" tumor ", [[200, 120], [100, 180]], "rectangle"),
        shape("tumor", [[200, 180], [100, 120]], "rectangle"),
        shape(
            "tumor",
            [[100, 120], [200, 180]],
            "mask",
            mask=base64.b64encode(encode(np.ones((61, 101), np.uint8), ".png")).decode(),
        ),
    ],
)
def test_every_labelme_shape_gives_the_same_region(tmp_path, healthy, drawn):
    write_photo(tmp_path / "photos/a.png", healthy)
    write_labelme(tmp_path / "notes/first.json", [drawn], imagePath="..\\photos\\a.png")
    assert bounds(only_labels(tmp_path).mask("tumor")) == [100, 120, 200, 180]


def test_circles_points_and_an_embedded_photo_are_read(tmp_path, healthy):
    shapes = [shape("optic disc", [[300, 200], [300, 224]], "circle"), shape("Fovea", [[150, 210]], "point")]
    write_labelme(tmp_path / "a.json", shapes, imageData=base64.b64encode(encode(healthy, ".png")).decode())
    labels = only_labels(tmp_path)
    assert labels.named("disc")[0].circle(labels.size).diameter_px == 48
    assert labels.named("fovea")[0].points.tolist() == [[150, 210]]


@pytest.mark.parametrize(
    ("file", "content"),
    [("all.json", coco("a.png", "tumor", [600, 120, 100, 60])), ("x.xml", VOC.format("a.png", "tumor", 601, 701))],
)
def test_boxes_that_cross_the_edge_are_clipped(tmp_path, healthy, file, content):
    write_photo(tmp_path / "images/a.png", healthy)
    (tmp_path / file).write_text(content)
    assert bounds(only_labels(tmp_path).mask("tumor")) == [600, 120, 639, 180]


@pytest.mark.parametrize(("name", "level"), [("a.png", 1), ("a.png", 255), ("a.jpg", 255)])
def test_masks_read_the_same_however_they_are_saved(tmp_path, healthy, name, level):
    mask = np.zeros((480, 640), np.uint8)
    mask[123:181, 101:203] = 255
    write_photo(tmp_path / "photos/a.png", healthy)
    assert (read_mask(write_photo(tmp_path / "masks" / name, mask // 255 * level)) == mask).all()
    assert (only_labels(tmp_path).mask("tumor") == mask).all()


def test_every_bad_label_is_listed_by_file_before_training(tmp_path, healthy):
    for name in "abce":
        write_photo(tmp_path / f"{name}.png", healthy)
    write_labelme(tmp_path / "a.json", [shape("melanoma", SQUARE)])
    (tmp_path / "b.xml").write_text(VOC.format("b.png", "tumor", 700, 800))
    write_labelme(tmp_path / "c.json", [shape("tumor", SQUARE)], size=(480, 640))
    (tmp_path / "d.json").write_text(coco("gone.png", "tumor", [1, 1, 9, 9]))
    (tmp_path / "e.json").write_text('{"shapes": [')
    with pytest.raises(RbkerasError) as caught:
        training_items(tmp_path)
    for said in ("a.json", "'melanoma'", "b.xml", "outside the photo", "c.json", "480x640", "gone.png", "e.json"):
        assert said in str(caught.value)


def test_a_label_that_the_data_never_uses_is_unknown_and_not_absent(tmp_path, sick):
    write_photo(tmp_path / "a.png", sick)
    write_labelme(tmp_path / "a.json", [shape("tumor", SQUARE)])
    assert training_items(tmp_path)[0].covers == {"tumor"}


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5) | st.sampled_from(["tumor", "seed"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=6,
)
number = st.floats(-1e6, 1e6) | st.integers(-50, 700)
shapes = st.fixed_dictionaries(
    {
        "label": st.sampled_from(["tumor", "disc", "seed", "fovea"]) | values,
        "points": st.lists(st.tuples(number, number), max_size=4) | values,
        "shape_type": st.sampled_from(["polygon", "rectangle", "circle", "point", "points", "mask", "line", None]),
    },
    optional={"mask": values | st.just(base64.b64encode(encode(np.ones((9, 9), np.uint8), ".png")).decode())},
)
files = st.one_of(
    st.fixed_dictionaries(
        {"shapes": st.lists(shapes, max_size=2) | values},
        optional=dict.fromkeys(["imagePath", "imageData", "imageWidth", "flags", "rbkeras"], values),
    ),
    st.builds(
        lambda *given: json.loads(coco(*given)),
        st.just("a.png") | values,
        st.just("tumor") | values,
        st.lists(number, min_size=4, max_size=4) | values,
    ),
).map(lambda content: ("json", json.dumps(content).encode()))
xml = st.builds(VOC.format, st.text(max_size=4), st.just("tumor"), values, number).map(
    lambda text: ("xml", text.encode())
)


@given(files | xml | st.tuples(st.sampled_from(["json", "xml"]), st.binary(max_size=60)))
def test_any_label_file_gives_labels_or_a_message(tmp_path, content):
    file = tmp_path / f"a.{content[0]}"
    file.write_bytes(content[1])
    problems = []
    for document in read_documents([file], problems):
        for drawn in document.labels.shapes:
            assert drawn.mask((64, 48)).shape == (48, 64)
    with suppress(RbkerasError):
        find_examples(file, problems)
    assert all(str(tmp_path) in problem for problem in problems)
