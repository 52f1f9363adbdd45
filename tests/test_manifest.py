from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbkeras import RbkerasError
from rbkeras.io.manifest import read_manifest

CLEAN = "path,patient,side,group,thickness_mm\nzoë/1.jpg,P1,right,B,2.5\nb/2.jpg,P2,left,normal,\n"


def read(tmp_path, content):
    (tmp_path / "m.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [
        (s.name, s.row.patient, s.row.side, s.row.group, s.row.clinical.thickness_mm)
        for s in read_manifest(tmp_path / "m.csv")
    ]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("2.5", "2,5"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Photos of 2026, all clinics,,,\n\n" + CLEAN + ",,,,\n\n",
        CLEAN.replace("path,patient,side", " Path , Patient ID,EYE").replace("thickness_mm", "Thickness (mm)"),
        CLEAN.replace("/", "\\").replace("right", "OD").replace("left", " L ").replace(",B,", ",Group b,"),
        CLEAN + "b/2.jpg,P2,left,normal,\n",
    ],
)
def test_a_spreadsheet_s_manifest_reads_as_the_clean_one(tmp_path, saved):
    assert read(tmp_path, saved) == [("zoë/1.jpg", "P1", "right", "B", 2.5), ("b/2.jpg", "P2", "left", "normal", None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("right", "both").replace("normal", "F"), r"(?s)row 2: side is 'both'.*row 3: group is 'F'"),
        (CLEAN.replace("2.5", "250"), "row 2: thickness_mm is '250'"),
        (CLEAN.replace("2.5", "2,5"), "row 2: it has more cells"),
        (CLEAN + "b/2.jpg,P3,left,,\n", "row 4: b/2.jpg is listed above"),
        ("name,patient\na.jpg,P1\n", "no column is named 'path'"),
        ("path,side,Side\na.jpg,L,R\n", "two columns"),
        ("path\n", "lists no photo"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, content, message):
    with pytest.raises(RbkerasError, match=message):
        read(tmp_path, content)


cells = st.text(max_size=8) | st.sampled_from(["a.jpg", "OD", "B", "1,5", '"', "nan", "1e999", "..", "/", "٣"])
tables = st.lists(st.lists(cells, max_size=7).map(",".join), max_size=4).map("\n".join)


@given(st.binary(max_size=200) | tables.map(lambda rows: f"path,eye,side,group,mm_per_px,hyphema\n{rows}".encode()))
def test_any_bytes_give_photos_or_a_message(tmp_path, content):
    with suppress(RbkerasError):
        assert all(name for name, *_ in read(tmp_path, content))
