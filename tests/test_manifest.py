from contextlib import suppress
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbkeras import RbkerasError
from rbkeras.io.identity import find_exams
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


def exams_in(tmp_path, columns, *rows):
    lines = [f"{name}.jpg,c1,OS,{row}" for name, row in zip("abc", rows, strict=False)]
    (tmp_path / "m.csv").write_text("\n".join([f"path,patient,side,{columns}", *lines]))
    notes = []
    return find_exams(read_manifest(tmp_path / "m.csv", notes)), " ".join(notes)


@pytest.mark.parametrize(
    ("columns", "rows", "count"),
    [
        ("Date of exam", ("2026-01-05", "2026-03-05"), 2),
        ("visit,date", ("EUA,2026-01-05", "EUA,2026-03-05"), 2),
        ("date", ("2026-01-25", "25/01/2026"), 1),
        ("date", ("2026-01-05", "05/01/2026", "25/01/2026"), 2),
        ("Untersuchung", ("erste", "zweite"), 2),
        ("exam,Aufnahme", ("1,2026-01-05", "1,2026-03-05"), 2),
        ("exam,Hospital", ("1,north", "1,south"), 2),
        ("exam,Gaze", ("1,up", "1,down"), 1),
        ("Comment", ("sharp", "hazy"), 1),
    ],
)
def test_whatever_may_tell_visits_apart_does(tmp_path, columns, rows, count):
    assert len(exams_in(tmp_path, columns, *rows)[0]) == count


def test_a_day_that_can_be_read_two_ways_gets_a_message(tmp_path):
    assert "day first or month first" in exams_in(tmp_path, "date", "05/01/2026", "06/02/2026")[1]
    with pytest.raises(RbkerasError, match="2026-01-05 or 2026-05-01"):
        exams_in(tmp_path, "date", "05/01/2026", "2026-01-05")


def test_a_workbook_with_a_clinic_s_own_headings_is_read(tmp_path):
    workbook, notes = openpyxl.Workbook(), []
    sheet = workbook.create_sheet("Photos")
    sheet.append(["File", "MRN", "Date", "NVG", "Tumour thickness (mm)", "Shoe size"])
    sheet.append(["a.jpg", 774411, datetime(2026, 1, 5), True, 9.5, 20])
    workbook.save(tmp_path / "m.xlsx")
    (source,) = read_manifest(tmp_path / "m.xlsx", notes)
    row = source.row
    assert (row.patient, row.exam, row.clinical.neovascular_glaucoma, row.clinical.thickness_mm) == (
        "774411",
        "2026-01-05",
        True,
        9.5,
    )
    assert notes == ["These columns of the manifest are unknown, and enter no rule: Shoe size."]
