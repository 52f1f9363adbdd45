import shutil
import subprocess

import pytest
import typst
from desk import Desk, ring
from helpers import run, snapshot

import rbkeras
from rbkeras.pipeline.note import write_notes
from rbkeras.report import note

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not on the PATH")


def text_of(file):
    return " ".join(subprocess.run(["pdftotext", "-layout", file, "-"], capture_output=True, text=True).stdout.split())


def test_a_signed_note_is_frozen_and_a_change_makes_an_amended_one(ward):
    with Desk(ward) as desk:
        desk.find("Ali", "right", "group", "C")
        assert "reason" in desk.sign("Ali", 409)["error"]
        seen = desk.visit("Ali")["content"]
        desk.find("Ali", "right", "group_reason", "#seeds at the *ora*")
        assert "changed since" in desk.sign("Ali", 409, content=seen)["error"]
        desk.post("treatment", cells={"patient": "Ali", "side": "right", "date": "2026-03-02", "treatment": "laser"})
        desk.sign("Ali")
        assert "already signed" in desk.sign("Ali", 409)["error"]
    first = ward / "notes/Ali 2026-03-02.signed.pdf"
    frozen, text = first.read_bytes(), text_of(first)
    for words in (
        "Right eye (OD) Group B",
        "Left eye (OS) No tumor seen",
        "T1 6.",
        "#seeds at the *ora*",
        "laser",
        "Signer",
        "Not assessed",
    ):
        assert words in text

    rbkeras.predict(ward / "manifest.csv", ward)
    with Desk(ward) as desk:
        desk.post(
            "treatment", cells={"patient": "Ali", "side": "both", "date": "2026-04-01", "treatment": "a later one"}
        )
        assert desk.visit("Ali")["state"] == "signed"
        desk.edit("photos/3.png", "draw", label="tumor", points=ring(480, 330, 30))
        assert desk.visit("Ali")["state"] == "changed"
        desk.sign("Ali", reason="a missed tumor")
        amended = desk.visit("Ali")["signed"][1]["file"]
        assert desk.get("note.pdf", file=amended) == (ward / "notes" / amended).read_bytes()
        desk.get("note.pdf", file="../manifest.csv", status=404)
        assert desk.get("list", state="signed")["total"] == 1
    text = text_of(ward / "notes" / amended)
    assert all(words in text for words in ("version 2", "a missed tumor", "amends version 1", "Group A"))
    assert first.read_bytes() == frozen


def test_the_command_writes_unsigned_notes_from_the_files_as_they_now_are(ward, tmp_path):
    names = {"Ali": "李小明/ก", "Sara": "Zoë Иванова"}
    text = (ward / "manifest.csv").read_text("utf-8")
    for old, new in names.items():
        text = text.replace(old, new)
    (ward / "manifest.csv").write_text(text, "utf-8")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/Zoë Иванова 2026-03-02.pdf").write_text("mine")
    for _ in range(2):
        assert "2 unsigned notes" in run("note", ward, "--out", tmp_path / "notes").stdout
    files = [file for file in sorted(snapshot(tmp_path / "notes")) if file.endswith(".pdf")]
    assert files == ["Zoë Иванова 2026-03-02.2.pdf", "Zoë Иванова 2026-03-02.pdf", "李小明 ก 2026-03-02.pdf"]
    first, mine, second = (tmp_path / "notes" / file for file in files)
    assert mine.read_text("utf-8") == "mine"
    assert all(words in text_of(first) for words in ("Zoë Иванова", "Unsigned", "Cannot assess", "Left eye No photos"))
    assert "李小明" in text_of(second)


def test_a_letter_without_a_font_is_given_by_its_number(ward, tmp_path, monkeypatch):
    monkeypatch.setattr(note, "_fonts", lambda: typst.Fonts(include_system_fonts=False))
    (ward / "manifest.csv").write_text((ward / "manifest.csv").read_text("utf-8").replace("Ali", "李"), "utf-8")
    text = text_of(next(file for file in write_notes(ward, tmp_path / "notes") if "李" in file.name))
    assert "[U+674E]" in text and "no font" in text
