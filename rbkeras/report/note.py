"""The note of one child's exam, as a PDF and as text to paste."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any

import typst

from rbkeras import __version__
from rbkeras.io.schema import EyeResult, PhotoResult
from rbkeras.io.visits import Visit
from rbkeras.report.page import render
from rbkeras.report.wording import (
    eye_title,
    eye_warnings,
    finding_text,
    given_text,
    place_text,
    scheme_text,
    sentence,
    tumor_texts,
    verdict_text,
)
from rbkeras.study.signed import Signature
from rbkeras.study.treatments import Treatment

_PICTURES = 2  # of an eye, unless more are needed to show each tumor
_UNPRINTABLE = re.compile(r'the text `?"(.*?)"`? (?:could not be displayed|contains)')


@dataclass(frozen=True)
class Note:
    folder: Path
    visit: Visit
    photos: Mapping[str, PhotoResult]
    treatments: Sequence[Treatment]
    drawn: bool
    models: str | None
    model_warnings: Sequence[str] = ()


def note_text(note: Note) -> str:
    visit = note.visit
    # The date comes first: after a name in a right-to-left script, it would be shown backwards.
    lines = [f"Retinoblastoma exam, {visit.exam or 'date not given'}. Child: {visit.title}."]
    for eye in visit.eyes:
        lines.append(f"{eye_title(eye.side)}: {' '.join(_eye_sentences(eye, note))}")
    lines += [f"{side.capitalize()} eye: no photos." for side in _sides_missing(visit)]
    lines += [f"Treatments: {'; '.join(t.text for t in note.treatments)}."] if note.treatments else []
    return "\n".join(
        [*lines, "Measured from photos by rbkeras, for research use. A group from photos is a lower bound."]
    )


def note_pdf(note: Note, signature: Signature | None = None, earlier: Sequence[Signature] = ()) -> bytes:
    """As PDF/A, which embeds its fonts. The text reaches the template as data, never as markup."""
    visit = note.visit
    models = dict.fromkeys(photo.models or note.models or "" for photo in note.photos.values() if photo.findings)
    content = {
        "child": visit.title,
        "exam": visit.exam or "date not given",
        "drawn": note.drawn,
        "model_warnings": list(note.model_warnings),
        "eyes": [_eye(eye, note) for eye in visit.eyes],
        "missing": [f"{side.capitalize()} eye" for side in _sides_missing(visit)],
        "treatments": [treatment.text for treatment in note.treatments],
        "text": note_text(note),
        "made": f"rbkeras {__version__}, models {', '.join(models) or 'not used'}",
        "signature": signature and _signature(signature),
        "earlier": list(map(_signature, earlier)),
        "fonts_missing": False,
    }
    template = (files("rbkeras.report") / "templates/note.typ").read_bytes()
    while True:
        data = json.dumps(content, ensure_ascii=False).encode(errors="replace").decode()
        try:
            return typst.compile(template, font_paths=_fonts(), sys_inputs={"note": data}, pdf_standards="a-2b")
        except typst.TypstError as error:
            letters = set(_UNPRINTABLE.findall(f"{error.message}\n{error.diagnostic}"))
            spelt = _spelt_out(content, {letter for text in letters for letter in _unescaped(text)})
            if spelt == content:
                raise
            content = spelt | {"fonts_missing": True}


def _unescaped(text: str) -> str:
    return re.sub(r"\\u\{([0-9a-f]+)\}", lambda code: chr(int(code[1], 16)), text)


def _spelt_out(value: Any, letters: set[str]) -> Any:
    """Letters that no font on this computer has are given by their numbers, so that none is silently lost."""
    if isinstance(value, dict):
        return {key: _spelt_out(item, letters) for key, item in value.items()}
    if isinstance(value, list):
        return [_spelt_out(item, letters) for item in value]
    if isinstance(value, str):
        return "".join(f"[U+{ord(letter):04X}]" if letter in letters else letter for letter in value)
    return value


@cache
def _fonts() -> typst.Fonts:
    """Matplotlib's DejaVu Sans for Latin, Greek, Cyrillic, Hebrew and Arabic, and the computer's for the rest."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    return typst.Fonts(include_embedded_fonts=False, font_paths=[Path(matplotlib.origin).parent / "mpl-data/fonts/ttf"])


def _signature(signature: Signature) -> dict[str, Any]:
    time = f"{signature.time[:10]} at {signature.time[11:16]} (UTC{signature.time[19:]})"
    return {"name": signature.name, "time": time, "number": signature.number, "reason": signature.reason}


def _sides_missing(visit: Visit) -> list[str]:
    sides = {eye.side for eye in visit.eyes}
    return [] if None in sides or not visit.child else [side for side in ("right", "left") if side not in sides]


def _facts(eye: EyeResult, note: Note) -> dict[str, str]:
    own = [note.photos[name] for name in eye.photos]
    refused, reviewed = sum(photo.status != "ok" for photo in own), sum(photo.corrected for photo in own)
    seeds = max((photo.seeds for photo in own), key=len)
    thicknesses = [f"thickness of {t.size.name}" for t in eye.tumors if t.thickness_mm is not None]
    facts = {
        "Clinician's group": ", ".join(filter(None, (eye.given_group, eye.given_reason))),
        "RB-RECIST response": eye.response or "",
        f"Since {eye.since and eye.since.exam}": eye.since.text if eye.since else "",
        "Could be": " or ".join(eye.could_be),
        "Other schemes": "; ".join(f"{grade.scheme}: {grade.text}" for grade in eye.schemes[1:]),
        "Seeds": f"up to {len(seeds)} in one photo, {sum(not s.sure for s in seeds)} of them doubtful" if seeds else "",
        "Given": "; ".join(filter(None, (given_text(eye), *thicknesses))) or "nothing",
        "Not assessed": ", ".join(eye.not_assessed),
        "Photos": f"{len(own)}, of which {reviewed} reviewed" + (f" and {refused} refused" if refused else ""),
        "Retina in view": f"about {round(eye.retina_seen_mm2, -1):.0f} mm²" if eye.retina_seen_mm2 else "",
    }
    return {title: text for title, text in facts.items() if text}


def _eye_sentences(eye: EyeResult, note: Note) -> Iterator[str]:
    yield sentence(", ".join(filter(None, (verdict_text(eye), scheme_text(eye)))))
    yield sentence(eye.rule)
    for tumor in eye.tumors:
        row = tumor_texts(tumor)
        thickness = f", {row['thickness']} mm thick" if row["thickness"] else ""
        regression = f", regression type {row['regression']}" if row["regression"] else ""
        name = row["name"].replace("?", " (doubtful)") or "Tumor"
        if place := place_text(eye, tumor.size.name):
            name += f" ({place})"
        yield f"{name}: {row['diameter']} mm wide{thickness}{regression}."
    told = ("Since", "Clinician's group", "RB-RECIST response", "Could be", "Seeds", "Given", "Not assessed")
    yield from (sentence(f"{title}: {text}") for title, text in _facts(eye, note).items() if title.startswith(told))
    yield from filter(None, (eye.side_warning, *eye.retake))


def _eye(eye: EyeResult, note: Note) -> dict[str, Any]:
    needed = [*filter(None, [eye.deciding_photo]), *(tumor.photo for tumor in eye.tumors)]
    shown = [
        note.photos[name] for name in dict.fromkeys([*needed, *eye.photos]) if "view" in note.photos[name].pictures
    ]
    return {
        "title": eye_title(eye.side),
        "verdict": verdict_text(eye),
        "scheme": scheme_text(eye),
        "triage": eye.triage or "",
        "rule": sentence(eye.rule),
        "facts": [list(fact) for fact in _facts(eye, note).items()],
        "warnings": eye_warnings(eye),
        "tumors": [tumor_texts(tumor) | {"remark": _remark(eye, tumor.size.name)} for tumor in eye.tumors],
        "chart": eye.chart and render("chart.svg", eye=eye).decode(),
        "off_chart": ", ".join(eye.chart.unplaced) if eye.chart else "",
        "pictures": [_picture(photo, note.folder) for photo in shown[: max(_PICTURES, len(set(needed)))]],
    }


def _remark(eye: EyeResult, name: str) -> str:
    changes = [f"{t.change}: {t.text}" for t in (eye.since.tumors if eye.since else ()) if t.name == name]
    return " ".join(sentence(text) for text in (place_text(eye, name), *changes) if text)


def _picture(photo: PhotoResult, folder: Path) -> dict[str, str]:
    finding = finding_text(photo.finding) if photo.finding else "refused"
    scale = f"; scale from {photo.scale.basis}" if photo.scale else ""
    return {
        "svg": render("outlined.svg", photo=photo, folder=folder).decode(),
        "caption": f"{PurePosixPath(photo.path).name}: {finding}{scale}",
    }
