"""Signing a visit's note."""

from rbkeras.app.rows import typed
from rbkeras.app.visit_page import current_visit
from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.io.visits import Visit
from rbkeras.pipeline.note import content_digest, note_of, pixels_of, signed_notes
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.pipeline.settled import faults
from rbkeras.report.note import note_pdf
from rbkeras.study.history import ChangedElsewhere, editing, now
from rbkeras.study.signed import Signature, save_signed

_WAIT_S = 5


def unsigned_pdf(study: OpenStudy, key: str) -> bytes:
    with study.lock:
        note = note_of(study, current_visit(study, key))
    return note_pdf(note)


def sign(study: OpenStudy, key: str, content: str, name: str, reason: str) -> None:
    """`content` is the digest of what the page showed. Only that can be signed."""
    if not (name := typed(name)):
        raise RbkerasError("Type your name to sign.")
    with study.lock:
        visit = current_visit(study, key)
    study.settle_visit(visit, _WAIT_S)
    with study.lock, editing(study.folder):
        study.files.signatures.expire()  # a folder's time is too coarse to show another signature of this second
        visit = current_visit(study, key)
        if content != content_digest(study, visit):
            raise ChangedElsewhere("The exam has changed since this page showed it. Read it again, and then sign.")
        _check(study, visit)
        earlier = signed_notes(study, visit)
        if earlier and earlier[-1].content == content:
            raise ChangedElsewhere(f"This note is already signed, by {earlier[-1].name}.")
        photos = tuple(sorted(pixels_of(study, visit)))
        number = 1 + max((each.number for each in earlier), default=0)
        signature = Signature(visit.key, photos, content, number, name, now(), typed(reason) if earlier else "")
        save_signed(study.folder, visit, note_pdf(note_of(study, visit), signature, earlier), signature)
        study.files.signatures.expire()
        study.refresh(())


def _check(study: OpenStudy, visit: Visit) -> None:
    raise_all("The note would leave out a person's work. Mend these files first:", faults(study, [visit]))
    if not visit.is_identified:
        raise RbkerasError("Give the child, the date and the side first.")
    for eye in visit.eyes:
        if eye.given_group not in (None, eye.group) and not eye.given_reason:
            raise RbkerasError(f"Give a reason for your group of the {eye.side} eye.")
