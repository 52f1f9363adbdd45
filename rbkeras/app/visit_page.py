"""What the exam's screen is sent of a visit."""

from rbkeras.app.editor import NoSuchThing
from rbkeras.app.rows import finding_cells
from rbkeras.app.summaries import TO_REVIEW, Json, eye_summary, photo_state, visit_heading, visit_state
from rbkeras.app.tumor_forms import stray_marks
from rbkeras.io.layout import PHOTOS_FOLDER
from rbkeras.io.schema import EyeResult
from rbkeras.io.visits import Visit
from rbkeras.pipeline.note import content_digest, faults, note_of, signed_notes
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.report.note import note_text


def current_visit(study: OpenStudy, key: str) -> Visit:
    """As the files on disk now have it. The caller holds the study's lock."""
    if visit := study.results.visits.get(key):
        labels, photos = study.files.labels, study.results.photos
        study.refresh([file for name in visit.photos for file in labels.files_of(photos[name])])
        study.regrade(visit.photos)
    if key not in study.results.visits:
        raise NoSuchThing("This study has no such exam. Its child or date may have been changed.")
    return study.results.visits[key]


def visit_page(study: OpenStudy, visit: Visit) -> Json:
    results = study.results
    states = [photo_state(study, results.photos[name]) for name in visit.photos]
    child = (visit.child or "").casefold()
    others = [other for other in results.visits.values() if child and (other.child or "").casefold() == child]
    return visit_heading(visit) | {
        "state": visit_state(study, visit, states),
        "to_review": sum(state in TO_REVIEW for state in states),
        "identified": all(eye.patient and eye.exam and eye.side for eye in visit.eyes),
        "eyes": [_eye(study, eye) for eye in visit.eyes],
        "exams": [visit_heading(other) for other in sorted(others, key=lambda other: other.exam or "")],
        "treatments": [vars(each) | {"text": each.text} for each in study.files.treatments_of(visit.child)],
        "text": note_text(note_of(study, visit)),
        "content": content_digest(study, visit),
        "signed": [vars(signature) for signature in signed_notes(study, visit)],
        "faults": faults(study, [visit]),
    }


def _eye(study: OpenStudy, eye: EyeResult) -> Json:
    summary = eye_summary(study, eye)
    for row, tumor in zip(summary["tumors"], eye.tumors, strict=True):
        row |= {"id": tumor.size.name, "thickness_mm": row["thickness"], "regression_type": row["regression"][:1]}
    for line in summary["photos"]:
        line["imported"] = (study.results.photos[line["name"]].file or "").startswith(f"{PHOTOS_FOLDER}/")
    return summary | {"group": eye.group, "cells": finding_cells(eye), "stray_marks": stray_marks(study, eye)}
