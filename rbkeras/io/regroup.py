"""Letting the pictures decide which photos are one eye, where their names leave it open."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo
from rbkeras.core.source import PassedOver, Side, only_side
from rbkeras.io.identity import with_unique_ids
from rbkeras.io.paths import side_in


def regroup(exam: Exam, registered: Sequence[Sequence[Photo]]) -> list[Exam]:
    """`registered` are the sets of its gradable photos that register to each other."""
    refused = [photo for photo in exam.photos if not photo.frame]
    if exam.joined == "open" and len(registered) > 1:
        note = "Its name does not say whose eye it is, so only photos that register to each other were joined."
        return [_part(exam, exam.id, exam.side, photos, note) for photos in (*registered, refused) if photos]
    by_side: dict[Side | None, list[Photo]] = defaultdict(list)
    for photos in registered if exam.joined == "folder" and not exam.side else ():
        by_side[only_side(photo.side_seen for photo in photos)] += photos
    if not {"right", "left"} <= by_side.keys():
        return [exam]
    by_side[None] += refused
    note = "This folder holds both eyes. Each side is suggested by where the fovea lies; check it."
    return [
        _part(exam, f"{exam.id}/{side or 'unplaced'}", side, photos, note) for side, photos in by_side.items() if photos
    ]


def _part(exam: Exam, name: str, side: Side | None, photos: Sequence[Photo], note: str) -> Exam:
    sources = {photo.source for photo in photos}
    own = tuple(photo for photo in exam.photos if photo.source in sources)
    return replace(exam, id=name, side=side, photos=own, notes=(*exam.notes, note), kin=exam.id)


def with_loose_ends(exams: Sequence[Exam], passed_over: Sequence[PassedOver]) -> list[Exam]:
    """Notes on each exam its kin that are not clear, and the unread files beside its photos."""
    exams = with_unique_ids(exams)
    troubled: dict[str, list[Exam]] = defaultdict(list)
    for exam in exams:
        if exam.kin and not all(photo.is_unremarkable for photo in exam.photos):
            troubled[exam.kin].append(exam)
    strays: dict[Path, list[PassedOver]] = defaultdict(list)
    for entry in passed_over:
        if entry.may_be_photo:
            strays[entry.file.parent].append(entry)

    def noted(exam: Exam) -> Exam:
        def may_share_side(side: Side | None) -> bool:
            return None in (side, exam.side) or side == exam.side

        kin = [
            other.id for other in troubled.get(exam.kin or "", ()) if other is not exam and may_share_side(other.side)
        ]
        folders = dict.fromkeys(source.file.parent for source in exam.sources)
        files = [
            entry.name
            for folder in folders
            for entry in strays.get(folder, ())
            if may_share_side(side_in(entry.file.name))
        ]
        return replace(exam, troubled_kin=tuple(kin[:3]), strays=(*exam.strays, *files)[:3])

    return list(map(noted, exams))
