"""Seeds, clouds, blood and scars between two exams, and the sentence that sums an eye up."""

from collections.abc import Sequence

import numpy as np

from rbkeras.clinical.bearings import Bearings, Shot
from rbkeras.core.classes import SEED_LABELS
from rbkeras.core.course import OtherChange, TumorChange
from rbkeras.core.lesion import Lesion
from rbkeras.core.patient import Exam
from rbkeras.core.source import GROUPS

# For each kind: its labels, its title, and the least difference that counts, in seeds or in mm².
_KINDS = {
    "seed": (SEED_LABELS, "Seeds", 3),
    "seed_cloud": (("seed_cloud",), "Seed clouds", 2.0),
    "hemorrhage": (("hemorrhage",), "Blood", 1.0),
    "scar": (("scar",), "Scars", 2.0),
}
_RATIO = 1.5  # by which an amount must change, since each is found only roughly


def other_changes(earlier: Sequence[Shot], later: Sequence[Shot], bearings: Bearings) -> tuple[OtherChange, ...]:
    """Amounts are compared within the retina that both exams show."""
    changes = []
    for kind, (labels, title, least) in _KINDS.items():
        before, after = (_amount(_listed(shots, labels), kind) for shots in (earlier, later))
        if max(before, after) < (1 if kind == "seed" else least):
            continue
        old, new = (_amount(_shared(*pair, labels, bearings), kind) for pair in ((earlier, later), (later, earlier)))
        unit = "" if kind == "seed" else " mm²"
        text = f"{title}: {after:.0f}{unit}, from {before:.0f}{unit}"
        if (old, new) != (before, after):
            text += f"; where both exams show the retina, {new:.0f} from {old:.0f}"
        if kind == "seed" and not all(shot.photo.searched_for_seeds for shot in (*earlier, *later)):
            changes.append(
                OtherChange(
                    kind, "cannot tell", f"{title}: {max(before, after):.0f}, but at one exam none were looked for"
                )
            )
        elif new - old >= least and new > _RATIO * old:
            changes.append(OtherChange(kind, "more" if before else "new", text))
        elif old - new >= least and old > _RATIO * new:
            changes.append(OtherChange(kind, "less" if after else "gone", text))
        else:
            changes.append(OtherChange(kind, "same" if min(old, new) else "cannot tell", text))
    return tuple(changes)


def _listed(shots: Sequence[Shot], labels: Sequence[str]) -> list[Lesion]:
    return [lesion for shot in shots for lesion in shot.photo.of(*labels)]


def _shared(shots: Sequence[Shot], others: Sequence[Shot], labels: Sequence[str], bearings: Bearings) -> list[Lesion]:
    """Those whose middle is in view at the other exam too."""
    shared = []
    for shot in (shot for shot in shots if shot.photo.of(*labels)):
        lesions = shot.photo.of(*labels)
        middles = np.array([lesion.points.mean(0) for lesion in lesions])
        for other in (other for other in others if bearings.are_linked(shot, other)):
            places = bearings.guess(shot, other)(middles)
            shared += [x for x, place in zip(lesions, places, strict=True) if other.photo.framed.shows(place[None])]
    return shared


def _amount(lesions: Sequence[Lesion], kind: str) -> float:
    """Each lesion counts once, at its largest. Doubtful ones come and go, and do not count."""
    areas = {
        lesion.name: lesion.size.area_mm2
        for lesion in sorted(lesions, key=lambda each: each.size.area_mm2)
        if lesion.sure
    }
    return len(areas) if kind == "seed" else sum(areas.values())


def summed_up(tumors: Sequence[TumorChange], others: Sequence[OtherChange]) -> tuple[str, bool]:
    """For exams that align: a sentence, and whether the eye has worsened."""
    names = {words: [tumor.name for tumor in tumors if tumor.words == words] for words in (t.words for t in tumors)}
    told = [f"{change}: {', '.join(own)}" for change, own in names.items() if own]
    grave = [
        f"{_KINDS[o.label][1].lower()}: {o.change}" for o in others if o.label != "scar" and o.change in ("new", "more")
    ]
    text = "; ".join([*told, *grave]) or "no tumor is outlined at either exam"
    return f"{text[0].upper()}{text[1:]}.", bool(names.keys() & {"new", "grown"} or grave)


def plain_differences(before: Exam, after: Exam) -> tuple[str, bool]:
    """For exams that do not align: what differs all the same, and whether the eye has plainly worsened."""
    if not (before.gradable and after.gradable):
        return f"Not compared: the {'later' if before.gradable else 'earlier'} exam has no gradable photo.", False
    first, second = before.assessment, after.assessment
    assert first and second
    old, new = (
        max((t.lesion for t in own.tumors), key=lambda t: t.size.diameter.mm, default=None) for own in (first, second)
    )
    ranks = [GROUPS.index(own.grade.group or "normal") for own in (first, second)]
    is_larger = bool(new and new.sure and (not old or new.size.diameter.leaning(-1) > old.size.diameter.leaning(1)))
    worsened = is_larger or (ranks[1] > ranks[0] + 1 and second.finding == "tumor")
    shares = [max(photo.tumor_share for photo in exam.gradable) for exam in (before, after)]
    told = [f"the group is {second.grade.text}, and was {first.grade.text}"]
    if old or new:
        told.append(f"the largest tumor is {_size(new)}, and was {_size(old)}")
    if abs(shares[1] - shares[0]) > 0.2:
        told.append(f"tumor covers {shares[1]:.0%} of a photo, and covered {shares[0]:.0%}")
    opening = "The photos do not align, and the eye has plainly worsened" if worsened else "The photos do not align"
    return f"{opening}: {'; '.join(told)}.", worsened


def _size(tumor: Lesion | None) -> str:
    return f"{'at least ' if tumor.cut_by_field else ''}{tumor.size.diameter.mm:.1f} mm" if tumor else "none"
