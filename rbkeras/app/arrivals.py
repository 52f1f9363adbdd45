"""Analysing the photos that wait to be confirmed, and showing them."""

from collections import defaultdict
from collections.abc import Sequence

from rbkeras.app.incoming import UNREAD, Arrival, Incoming
from rbkeras.app.summaries import Json, visit_heading
from rbkeras.core.patient import Exam
from rbkeras.core.source import Side, only_side
from rbkeras.io.files import file_digest
from rbkeras.io.words import natural_order
from rbkeras.pipeline.exams import ExamSteps
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.pipeline.regrading import with_tags
from rbkeras.study.history import editing


def analyse_next(study: OpenStudy, incoming: Incoming) -> bool:
    """One small step. False once there is none left."""
    arrivals = incoming.arrivals()
    first = next((arrival for arrival in arrivals if not arrival.registered), None)
    if first is None and not incoming.discarded:
        return False
    sitting = [arrival for arrival in arrivals if first and arrival.sitting == first.sitting]
    unread = next((arrival for arrival in sitting if not arrival.analysed), None)
    with study.steps() as (steps, folder):
        discarded, incoming.discarded = incoming.discarded, []
        folder.delete(set(discarded) - {name for arrival in arrivals for name in arrival.written})
        if unread:
            _read(study, incoming, steps, unread)
        elif sitting:
            _register(study, incoming, steps, sitting)
    return True


def _read(study: OpenStudy, incoming: Incoming, steps: ExamSteps, arrival: Arrival) -> None:
    photos = [steps.read(source) for source in with_tags(incoming.source(arrival))]
    side = only_side(photo.side_suggested for photo in photos)
    found = {
        "analysed": True,
        "digests": [photo.pixels or file_digest(photo.source.file) for photo in photos],
        "side_seen": side,
        "reason": photos[0].reason,
        "written": [name for photo in photos for name in (*photo.pictures.values(), *photo.masks.values())],
    }
    _update(study, incoming, arrival, found, side, "the fovea")


def _register(study: OpenStudy, incoming: Incoming, steps: ExamSteps, sitting: Sequence[Arrival]) -> None:
    """A photo without a side takes that of the photos which it overlaps."""
    sides: dict[str, Side | None] = {}
    if any(arrival.side is None for arrival in sitting):
        by_name = {arrival.name: arrival for arrival in sitting}
        exam = Exam("", None, tuple(steps.read(with_tags(incoming.source(arrival))[0]) for arrival in sitting))
        for mosaic in study.mosaics(exam):
            members = [by_name[exam.gradable[index].name.split("#")[0]] for index in mosaic.to_root]
            sides |= dict.fromkeys((each.file for each in members), only_side(each.side for each in members))
    for arrival in sitting:
        _update(study, incoming, arrival, {"registered": True}, sides.get(arrival.file), "an overlapping photo")


def _update(study: OpenStudy, incoming: Incoming, arrival: Arrival, found: Json, side: Side | None, basis: str) -> None:
    """She may have moved or removed the photo meanwhile."""
    with study.lock, editing(study.folder):
        for current in (each for each in incoming.arrivals() if each.file == arrival.file):
            placed = {"side": side, "side_basis": basis} if side and not (current.side or current.side_basis) else {}
            incoming.save(current.model_copy(update=found | placed))


def import_page(study: OpenStudy, incoming: Incoming) -> Json:
    """The caller holds the study's lock."""
    arrivals, twins, results = incoming.arrivals(), incoming.duplicates(), study.results
    originals = {arrival.name: arrival.original for arrival in arrivals}

    def photo(arrival: Arrival) -> Json:
        twin = twins.get(arrival.file)
        shown = arrival.model_dump(
            include={"file", "original", "side", "side_basis", "side_seen", "reason", "analysed"}
        )
        if twin in results.photos:
            visit = results.visit_with(twin)
            return shown | {"twin": f"{visit.title}, {visit.exam or 'undated'}"}
        return shown | {"twin": twin and originals.get(twin, "a photo that was just confirmed")}

    sittings = defaultdict(list)
    for arrival in arrivals:
        sittings[arrival.sitting].append(arrival)
    children = defaultdict(list)
    for visit in results.visits.values():
        if visit.eyes[0].patient:
            children[visit.eyes[0].patient].append(visit_heading(visit)["exam"])
    return {
        "unread": list(map(photo, sittings.pop(UNREAD, []))),
        "sittings": [
            own[0].model_dump(include={"sitting", "patient", "date", "basis"})
            | {
                "ready": all(arrival.registered for arrival in own),
                "photos": list(map(photo, sorted(own, key=lambda arrival: natural_order(arrival.original)))),
            }
            for own in sittings.values()
        ],
        "children": children,
    }
