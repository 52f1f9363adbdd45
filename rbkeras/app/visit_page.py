"""What the exam's screen is sent of a visit."""

from rbkeras.app.editor import NoSuchThing
from rbkeras.app.rows import finding_cells
from rbkeras.app.summaries import TO_REVIEW, Json, eye_summary, photo_state, visit_heading, visit_state
from rbkeras.app.tumor_forms import stray_marks
from rbkeras.clinical.course import courses
from rbkeras.io.layout import PHOTOS_FOLDER
from rbkeras.io.schema import EyeResult
from rbkeras.io.visits import Visit
from rbkeras.pipeline.note import content_digest, note_of, signed_notes
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.pipeline.settled import faults
from rbkeras.report.note import note_text
from rbkeras.report.wording import place_text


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
        "has_course": any(eye.child and eye.day for eye in visit.eyes),
        "identified": visit.is_identified,
        "eyes": [_eye(study, eye) for eye in visit.eyes],
        "exams": [visit_heading(other) for other in sorted(others, key=lambda other: other.exam or "")],
        "treatments": [vars(each) | {"text": each.text} for each in study.files.treatments_of(visit.child)],
        "text": note_text(note_of(study, visit)),
        "content": content_digest(study, visit),
        "signed": [vars(signature) for signature in signed_notes(study, visit)],
        "faults": faults(study, [visit]),
        "model_warnings": study.results.heading.model_warnings,
    }


def _eye(study: OpenStudy, eye: EyeResult) -> Json:
    summary = eye_summary(study, eye)
    for row, tumor in zip(summary["tumors"], eye.tumors, strict=True):
        row |= {"id": tumor.size.name, "thickness_mm": row["thickness"], "regression_type": row["regression"][:1]}
        row |= {"linked_to": tumor.linked_to or "", "place": place_text(eye, tumor.size.name)}
    for line in summary["photos"]:
        line["imported"] = (study.results.photos[line["name"]].file or "").startswith(f"{PHOTOS_FOLDER}/")
    course = next((own for own in courses(study.regrading.with_courses([eye])) if eye in own), [eye])
    earlier = course[: course.index(eye)]
    names = {tumor.size.name for exam in earlier for tumor in exam.tumors}
    summary |= {
        "since": eye.since,
        "earlier_tumors": sorted(names, key=lambda name: int(name[1:] or 0)),
        "earlier_photos": [
            {"name": name, "exam": exam.day}
            for exam in earlier[::-1]
            for name in exam.photos
            if study.results.photos[name].findings
        ],
        "own_photos": [{"name": name, "exam": eye.day} for name in eye.photos if study.results.photos[name].findings],
        "has_pins": any(study.results.photos[name].pins for name in eye.photos),
    }
    return summary | {"group": eye.group, "cells": finding_cells(eye), "stray_marks": stray_marks(study, eye)}
