"""The verdict on a tumor that is outlined at one of two exams only."""

from collections.abc import Sequence

from rbkeras.clinical.bearings import Bearings, Shot
from rbkeras.clinical.change import Outlined, Verdict
from rbkeras.clinical.witness import Witness
from rbkeras.core.geometry import Array
from rbkeras.core.lesion import Lesion
from rbkeras.imaging.mosaic import overlap

NOW_A_SCAR = "its place is in view and shows a scar"
_STILL_THERE = 0.5  # correlation
_MOST_PHOTOS = 3  # of the other exam that are looked at


def judge_unmatched(
    own: Shot, tumor: Lesion, others: Sequence[Shot], is_later: bool, bearings: Bearings, witness: Witness
) -> Verdict:
    """`others` are the photos of the exam at which it is not outlined. `is_later` is said of its own exam."""
    other_exam = "earlier" if is_later else "later"
    centre = tumor.points.mean(0, keepdims=True)
    near = [
        shot
        for shot in others
        if bearings.are_linked(own, shot) and shot.photo.framed.shows(bearings.guess(own, shot)(centre))
    ]
    places: list[tuple[Shot, Array, float]] = []
    for shot in near[:_MOST_PHOTOS]:
        before, after = (shot, own) if is_later else (own, shot)
        alignment = bearings.between(before, after)
        place = (alignment.warp.reversed() if is_later else alignment.warp)(tumor.points)
        if shot.photo.framed.shows(place):
            places.append((shot, place, witness.likeness(before.photo, after.photo, alignment, tumor, is_later)))
    if not places:
        return Verdict("not in view", f"its place is not wholly in any {other_exam} photo that aligns")

    def lies_on(*labels: str, share: float = 0.3) -> bool:
        return any(overlap(place, x.points) > share for shot, place, _ in places for x in shot.photo.of(*labels))

    if any(
        likeness > _STILL_THERE and not (shot.photo.corrected and own.photo.corrected) for shot, _, likeness in places
    ):
        return Verdict("cannot tell", f"no tumor is outlined at the {other_exam} exam, but its place looks the same")
    if tumor.author == "model" and any(
        s.photo.disc and overlap(at, s.photo.disc.outline()) > 0.5 for s, at, _ in places
    ):
        return Verdict("cannot tell", "what is outlined lies on the optic disc, and may be the disc itself")
    if not tumor.sure:
        return Verdict("cannot tell", f"a doubtful lesion is outlined, and none at the {other_exam} exam")
    if lies_on("seed_cloud", "hemorrhage", share=0.1):
        return Verdict("cannot tell", f"blood or a cloud hides its place at the {other_exam} exam")
    if is_later:
        if Outlined(own.photo, [tumor]).runs_into_scar and not lies_on("scar", "other", share=0.02):
            return Verdict("cannot tell", "it lies in a scar that was not there before, and may be part of that")
        return Verdict("new", "no tumor was outlined in its place before")
    if any(shot.photo.finding in ("suspicious", "other") and not shot.photo.tumors for shot, _, _ in places):
        return Verdict("cannot tell", "no tumor is outlined in its place now, but one may be hidden")
    if (
        not lies_on("scar")
        and Outlined(own.photo, [tumor]).runs_into_scar
        and not any(s.photo.corrected for s, _, _ in places)
    ):
        return Verdict("cannot tell", "it lay in a scar, and neither shows now; check the earlier outline")
    return Verdict("gone", NOW_A_SCAR if lies_on("scar") else "its place is in view and shows no tumor")
