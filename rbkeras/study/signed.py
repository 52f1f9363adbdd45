"""The signed notes in a study's `notes/`. Each is a PDF with a record beside it, and neither is ever replaced."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path

from rbkeras.core.errors import RbkerasError
from rbkeras.io.files import json_bytes, read_limited, read_versioned
from rbkeras.io.layout import NOTES_FOLDER
from rbkeras.io.results import from_plain
from rbkeras.io.visits import Visit
from rbkeras.study.folder import file_stem
from rbkeras.study.history import commit

FORMAT = 1


@dataclass(frozen=True)
class Signature:
    visit: str  # its key
    photos: tuple[str, ...]  # their pixels' digests, by which the note stays with a child whose name is mended
    content: str  # the digest of all that the note rests on
    number: int  # 1, or more for an amended note
    name: str
    time: str
    reason: str = ""  # for amending
    file: str = ""
    sha256: str = ""


def note_stem(visit: Visit) -> str:
    return file_stem(" ".join(filter(None, (visit.title, visit.exam))).replace("/", " "))


def read_signatures(folder: Path, problems: list[str]) -> list[Signature]:
    signatures = []
    for file in sorted((folder / NOTES_FOLDER).glob("*.signed.json")):
        try:
            signatures.append(from_plain(Signature, read_versioned(file, "note", FORMAT)))
        except (RbkerasError, ValueError):
            problems.append(f"{file} is damaged, so its note is not listed as signed. The PDF is beside it.")
    return sorted(signatures, key=lambda signature: signature.number)


def signatures_of(visit: Visit, pixels: Sequence[str], signatures: Sequence[Signature]) -> list[Signature]:
    return [each for each in signatures if each.visit == visit.key or each.photos == tuple(sorted(pixels))]


def signed_pdf(folder: Path, signature: Signature) -> bytes:
    file = folder / NOTES_FOLDER / Path(signature.file).name
    pdf = read_limited(file)
    if hashlib.sha256(pdf).hexdigest() != signature.sha256:
        raise RbkerasError(f"{file} has changed since it was signed. Restore it from a backup.")
    return pdf


def save_signed(folder: Path, visit: Visit, pdf: bytes, signature: Signature) -> None:
    stems = (folder / NOTES_FOLDER / f"{note_stem(visit)}{f' ({n})' if n > 1 else ''}.signed" for n in count(1))
    stem = next(stem for stem in stems if not any(Path(f"{stem}.{kind}").exists() for kind in ("pdf", "json")))
    signed = replace(signature, file=f"{stem.name}.pdf", sha256=hashlib.sha256(pdf).hexdigest())
    files = {Path(f"{stem}.pdf"): pdf, Path(f"{stem}.json"): json_bytes({"format": FORMAT} | asdict(signed))}
    commit(folder, files, "sign", patient=visit.child, exam=visit.exam, name=signed.name, note=signed.file)
