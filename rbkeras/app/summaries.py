"""What every screen shows of an eye and of a photo, as JSON."""

from typing import Any, Literal

from rbkeras.core.errors import RbkerasError
from rbkeras.io.files import short_digest
from rbkeras.io.schema import EyeResult, PhotoResult
from rbkeras.io.visits import Visit
from rbkeras.pipeline.note import content_digest, signed_notes
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.report.wording import eye_warnings, finding_text, scheme_text, sentence, tumor_texts, verdict_text

Json = dict[str, Any]
PhotoState = Literal["new", "changed", "accepted", "rejected", "refused", "faulty"]
VisitState = Literal["new", "changed", "accepted", "signed"]
TO_REVIEW = ("new", "changed", "faulty")


def photo_state(study: OpenStudy, record: PhotoResult) -> PhotoState:
    try:
        document = study.regrading.correction(record)
    except RbkerasError:
        return "faulty"
    if document and document.labels.verdict:
        return document.labels.verdict
    if record.status != "ok":
        return "refused"
    return "changed" if (document.touched if document else record.corrected) else "new"


def visit_state(study: OpenStudy, visit: Visit, photos: list[PhotoState], may_be_signed: bool = True) -> VisitState:
    if may_be_signed and (signed := signed_notes(study, visit)):
        return "signed" if signed[-1].content == content_digest(study, visit) and "faulty" not in photos else "changed"
    if set(photos) <= {"new", "refused"}:
        return "new"
    return "changed" if any(state in TO_REVIEW for state in photos) else "accepted"


def eye_line(study: OpenStudy, eye: EyeResult) -> Json:
    line: Json = {"id": eye.id, "side": eye.side, "given_group": eye.given_group, "side_warning": eye.side_warning}
    line |= {"worsened": bool(eye.since and eye.since.worsened)}
    if study.results.are_drafts and not eye.tumors:  # a mixture that finds nothing has not cleared the eye
        return line | {"verdict": "Draft", "triage": None, "rule": "No tumor is outlined." if eye.rule else ""}
    return line | {"verdict": verdict_text(eye), "triage": eye.triage, "rule": sentence(eye.rule)}


def eye_summary(study: OpenStudy, eye: EyeResult) -> Json:
    is_draft = study.results.are_drafts
    return eye_line(study, eye) | {
        "scheme": scheme_text(eye),
        "could_be": eye.could_be,
        "tumors": [tumor_texts(tumor) | {"photo": tumor.photo} for tumor in eye.tumors],
        "warnings": [] if is_draft else eye_warnings(eye),
        "not_assessed": eye.not_assessed,
        "photos": [photo_line(study, study.results.photos[name]) for name in eye.photos],
    }


def photo_line(study: OpenStudy, record: PhotoResult) -> Json:
    finding = finding_text(record.finding) if record.finding and not study.results.are_drafts else None
    return {
        "name": record.path,
        "state": photo_state(study, record),
        "finding": finding,
        "reason": record.reason,
        "has_picture": record.status != "unreadable",
        "drawn_from": short_digest(record.pixels, record.correction_digest, record.tumors, len(record.seeds)),
    }


def whose(eye: EyeResult) -> Json:
    """As the history names an eye."""
    return {"patient": eye.patient, "exam": eye.exam, "side": eye.side}


def visit_heading(visit: Visit) -> Json:
    return {"key": visit.key, "title": visit.title, "child": visit.child, "exam": visit.exam}
