"""From an exam's lesions and what was given to its group. This is the one way to a group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rbkeras.clinical.assessment import assess
from rbkeras.clinical.chart import chart_of
from rbkeras.clinical.coverage import retina_seen_mm2
from rbkeras.clinical.marks import with_mark
from rbkeras.clinical.measure import measure
from rbkeras.clinical.names import name_lesions
from rbkeras.clinical.neighbours import borrow
from rbkeras.clinical.photo import grade_photo
from rbkeras.clinical.scale import choose_scale, disc_scale
from rbkeras.clinical.seeding import with_seeds_to_check
from rbkeras.clinical.tree import Node
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo
from rbkeras.core.settings import Settings
from rbkeras.core.source import Side
from rbkeras.imaging.mosaic import Mosaic, build_mosaics

_MISSED = "another photo of this eye shows a tumor at a place in this one"


def grade_exam(
    exam: Exam,
    settings: Settings = Settings(),
    mosaics: Sequence[Mosaic] | None = None,
    tree: Node | None = None,
    names: Mapping[str, str] | None = None,
) -> Exam:
    """The exam with each lesion sized and named, each photo graded, and its assessment.

    `mosaics` say which of its gradable photos register to each other. Without them, none does.
    `names` are lasting ones for its tumors, in place of T1, T2 and so on by size.
    """
    photos = [replace(photo, bearing=None) for photo in exam.gradable]
    mosaics = build_mosaics(len(photos), lambda *_: None) if mosaics is None else mosaics
    disc_scales = [disc_scale(photo) for photo in photos]
    measured = list(photos)
    for mosaic in mosaics:
        for index in mosaic.to_root:
            photo, borrowed = photos[index], borrow(index, mosaic, photos, disc_scales)
            if not photo.tumors and borrowed.shows_tumor_in(photo):
                photo = replace(photo, doubts=(*photo.doubts, _MISSED))
            measured[index] = measure(photo, choose_scale(photo, settings, borrowed.scale), exam.side, borrowed)
    named, tumors = name_lesions(measured, mosaics, names or {})
    tumors = [[with_mark(tumor, named) for tumor in listed] for listed in tumors]
    graded = iter([grade_photo(photo, tree) for photo in with_seeds_to_check(named)])
    exam = replace(exam, photos=tuple(next(graded) if photo.frame else photo for photo in exam.photos))
    assessment = assess(exam, tumors, by_tree=tree is not None)
    seen_mm2, chart = retina_seen_mm2(measured, mosaics), chart_of(named, mosaics)
    return replace(exam, assessment=replace(assessment, retina_seen_mm2=seen_mm2, chart=chart))


def grade_alone(photo: Photo, side: Side | None, settings: Settings = Settings(), tree: Node | None = None) -> Photo:
    """A photo as an exam of its own."""
    return grade_exam(Exam(photo.name, side, (photo,)), settings, tree=tree).photos[0]
