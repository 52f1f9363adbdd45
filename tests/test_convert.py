import json
import os
import shutil
import subprocess

import numpy as np
import pydicom
import pytest
from desk import Desk, ring
from helpers import dice, run, snapshot, write_dicom, write_photo

import rbkeras
from rbkeras.io.examples import find_examples
from rbkeras.io.pixels import read_mask


def dicom_objects(folder):
    """By modality, once dciodvfy has passed each."""
    found = {}
    for file in sorted(folder.glob("*.dcm")):
        if shutil.which("dciodvfy") or os.environ.get("CI"):
            said = subprocess.run(["dciodvfy", file], capture_output=True, text=True, errors="replace").stderr
            assert not [line for line in said.splitlines() if line.startswith("Error")], file.name
        found.setdefault((dataset := pydicom.dcmread(file)).Modality, []).append(dataset)
    return found


@pytest.mark.parametrize("job", [rbkeras.predict, rbkeras.segment, rbkeras.label])
def test_coco_reads_back_as_the_same_outlines(tmp_path, sick, healthy, job):
    for name, rgb in (("a/1", sick), ("b/1", healthy), ("dark", sick // 20)):
        write_photo(tmp_path / f"in/{name}.png", rgb)
    results = job(tmp_path / "in", tmp_path / "out")
    assert "Left out 1 photos" in run("convert", tmp_path / "out", "--to", "coco", "--out", tmp_path / "coco").stdout
    shutil.copytree(tmp_path / "coco/annotations", tmp_path / "in/annotations")
    assert (tmp_path / "coco/images/default").is_dir()
    problems = []
    labels = find_examples(tmp_path / "in", problems)[0].read()[1]
    assert not problems
    assert dice(labels.mask("tumor"), read_mask(tmp_path / "out" / results.photos[0].masks["tumor"])) > 0.98
    if job is rbkeras.predict:
        assert np.allclose(labels.named("fovea")[0].circle(labels.size).xy, results.photos[0].fovea.xy, atol=0.6)
    assert rbkeras.convert(tmp_path / "out", "coco", tmp_path / "coco").files[0].name == "instances_default.json"


def test_dicom_objects_refer_to_their_sources_and_alone_name_the_child(tmp_path, sick, healthy):
    pytest.importorskip("highdicom")
    tags = {"SeriesInstanceUID": "1.2.3.4", "SpecificCharacterSet": "ISO_IR 100", "PatientName": "Müller^Zoë"}
    source = pydicom.dcmread(write_dicom(tmp_path / "in/zed/1.dcm", sick, StudyDate="20260302", **tags))
    results = rbkeras.predict(tmp_path / "in", tmp_path / "out")
    run("convert", tmp_path / "out", "--to", "dicom", "--out", tmp_path / "pacs")
    objects = dicom_objects(tmp_path / "pacs")
    (outlines,), (note,) = objects.pop("SEG"), objects.pop("DOC")
    assert not objects
    for each in (outlines, note):
        assert (each.PatientName, each.PatientID, each.StudyInstanceUID) == ("Müller^Zoë", "MRN774411", "1.2.3")
    referred = outlines.ReferencedSeriesSequence[0].ReferencedInstanceSequence[0], note.SourceInstanceSequence[0]
    assert [each.ReferencedSOPInstanceUID for each in referred] == [source.SOPInstanceUID] * 2
    assert (outlines.SegmentSequence[0].SegmentLabel, note.EncapsulatedDocument[:4]) == ("T1 tumor", b"%PDF")
    assert dice(outlines.pixel_array[0], read_mask(tmp_path / "out" / results.photos[0].masks["tumor"])) > 0.98
    assert not any(b"MRN774411" in file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file())

    names = set(snapshot(tmp_path / "pacs"))
    rbkeras.convert(tmp_path / "out", "dicom", tmp_path / "pacs")
    assert set(snapshot(tmp_path / "pacs")) == names
    write_dicom(tmp_path / "in/zed/1.dcm", healthy, **tags)
    with pytest.raises(rbkeras.RbkerasError, match="no longer the photo"):
        rbkeras.convert(tmp_path / "out", "dicom", tmp_path / "pacs")
    rbkeras.predict(tmp_path / "in", tmp_path / "anonymous", anonymize=True)
    with pytest.raises(rbkeras.RbkerasError, match="--anonymize"):
        rbkeras.convert(tmp_path / "anonymous", "dicom", tmp_path / "pacs")


def test_each_frame_s_outlines_refer_to_that_frame(tmp_path, sick, healthy):
    pytest.importorskip("highdicom")
    kind = pydicom.uid.OphthalmicPhotography8BitImageStorage
    write_dicom(tmp_path / "in/1.dcm", np.array([healthy, sick]), SeriesInstanceUID="1.2.3.4", SOPClassUID=kind)
    rbkeras.predict(tmp_path / "in", tmp_path / "out")
    rbkeras.convert(tmp_path / "out", "dicom", tmp_path / "pacs")
    frames = {}
    for each in dicom_objects(tmp_path / "pacs")["SEG"]:
        source = each.PerFrameFunctionalGroupsSequence[0].DerivationImageSequence[0].SourceImageSequence[0]
        assert source.ReferencedSOPClassUID == kind
        frames[source.ReferencedFrameNumber] = each.SegmentSequence[0].SegmentLabel
    assert frames == {1: "optic disc", 2: "T1 tumor"}


def test_a_study_of_plain_photos_goes_with_its_corrections_and_its_signed_note(tmp_path, ward):
    pytest.importorskip("highdicom")
    with Desk(ward) as desk:
        desk.edit("photos/3.png", "draw", label="tumor", points=ring(480, 330, 30))
        desk.sign("Ali")
    rbkeras.convert(ward, "dicom", tmp_path / "pacs")
    objects = dicom_objects(tmp_path / "pacs")
    assert sorted(photo.PatientID for photo in objects["OT"]) == ["Ali"] * 3 + ["Sara"] * 2
    assert len({(each.PatientID, each.StudyInstanceUID) for listed in objects.values() for each in listed}) == 2
    (signed,) = (note for note in objects["DOC"] if note.VerificationFlag == "VERIFIED")
    assert signed.EncapsulatedDocument.rstrip(b"\0") == next((ward / "notes").glob("*.pdf")).read_bytes()
    (file,) = rbkeras.convert(ward, "coco", tmp_path / "pacs").files
    assert [a["attributes"].get("author") for a in json.loads(file.read_text("utf-8"))["annotations"]].count(
        "person"
    ) == 1
    assert dicom_objects(tmp_path / "pacs").keys() == objects.keys()


def test_a_notebook_shows_an_analysis_and_results_come_as_flat_tables(analyzer, clinic, tmp_path, sick):
    page = analyzer.analyze(write_photo(tmp_path / "a&b.png", sick))._repr_html_()
    assert all(text in page for text in ("a&amp;b.png", "data:image/jpeg", "<td>T1</td>"))
    assert "cannot assess" in analyzer.analyze(sick // 20)._repr_html_()
    tables = rbkeras.tables(clinic[0] / "out")
    assert {name: len(rows) for name, rows in tables.items()} == {"photos": 4, "eyes": 3, "tumors": 1}
    cells = [cell for rows in tables.values() for row in rows for cell in row.values()]
    assert all(isinstance(cell, str | int | float | None) for cell in cells)
