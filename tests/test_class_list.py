import json

import numpy as np
import pytest
from helpers import shape, write_labelme, write_photo
from hypothesis import given
from hypothesis import strategies as st

import rbkeras
from rbkeras.core.geometry import Circle
from rbkeras.io.class_list import read_class_list
from rbkeras.io.examples import find_examples

LIST = "label,becomes\nCoats,new\nRD,detachment\nDetachment,new\ncalcium,Tumour\neyelash,ignore\n"
SPOT = Circle(200, 300, 80)


def labels_in(folder):
    problems = []
    (example,) = find_examples(folder, problems)
    assert not problems
    return example.read()[1]


@pytest.fixture
def data(tmp_path, healthy):
    write_photo(tmp_path / "data/photos/a.png", healthy)
    (tmp_path / "data/classes.csv").write_text(LIST)
    return tmp_path / "data"


def test_it_adds_maps_and_ignores_in_every_format(data):
    names, line = ["COATS", "rd", "Calcium", "eyelashs"], SPOT.outline()
    expected = ["other:coats", "other:detachment", "tumor"]
    file = write_labelme(
        data / "photos/a.json", [*(shape(name, line) for name in names), shape("eyelash", line, "line")]
    )
    assert [each.full_label for each in labels_in(data).shapes] == expected

    coco = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names)],
        "annotations": [{"image_id": 1, "category_id": n, "segmentation": [line.ravel().tolist()]} for n in range(4)],
    }
    file.write_text(json.dumps(coco))
    assert [each.full_label for each in labels_in(data).shapes] == expected

    file.unlink()
    for name in ("coats", "RD", "calcium", "eyelash"):
        write_photo(data / f"{name}_masks/a.png", SPOT.mask((640, 480)))
    assert sorted(each.full_label for each in labels_in(data).shapes) == expected


def test_an_own_class_in_a_correction_is_named_and_referred(tmp_path, data):
    write_labelme(data / "photos/a.json", [shape("Coats", SPOT.outline()), shape("other", SPOT.outline() + (200, 0))])
    results = rbkeras.predict(data / "photos", tmp_path / "out", corrections=data)
    regions = results.photos[0].findings.regions("other")
    assert [(r.own_class, round(r.points[:, 0].mean(), -2)) for r in regions] == [("coats", 200), ("", 400)]
    assert (results.eyes[0].triage, "(coats)" in results.photos[0].rule) == ("refer", True)
    assert (tmp_path / "out" / results.photos[0].masks["other:coats"]).name == "a.png.other-coats.png"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("tumour,new", "cannot be new"),
        ("a,b", "write new, ignore"),
        ("a,", "write new, ignore"),
        (",new", "label is empty"),
        ("a,new\nA,ignore", "row 3: 'A' is listed above"),
        (f"{'x' * 40},new", "30 letters"),
    ],
)
def test_a_faulty_list_is_refused_by_its_row(tmp_path, rows, message):
    (tmp_path / "c.csv").write_text(f"label,becomes\n{rows}\n")
    with pytest.raises(rbkeras.RbkerasError, match=message):
        read_class_list(tmp_path / "c.csv")


@given(
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_it_reads_the_same_however_it_was_saved(tmp_path_factory, delimiter, encoding, ending, upper):
    file = tmp_path_factory.getbasetemp() / "saved.csv"
    file.write_bytes((LIST.upper() if upper else LIST).replace(",", delimiter).replace("\n", ending).encode(encoding))
    classes = read_class_list(file)
    assert [classes.label_for(name) for name in ("Coats", "RD", "eyelash")] == ["other:coats", "other:detachment", None]
    file.write_bytes(classes.as_csv())
    assert read_class_list(file).meanings == classes.meanings


def test_two_labels_that_become_one_class_are_joined(data):
    write_photo(data / "masks/a.png", SPOT.mask((640, 480)))
    write_photo(data / "calcium_masks/a.png", np.roll(SPOT.mask((640, 480)), 200, 1))
    assert labels_in(data).mask("tumor").sum() == 2 * SPOT.mask((640, 480)).sum()
