"""What an exam comes to, from its graded photos and what the clinician gave."""

from collections.abc import Sequence
from dataclasses import replace

from rbkeras.clinical import remarks, tree
from rbkeras.clinical.coverage import landmarks_unseen, side_warning
from rbkeras.clinical.given import GRAVE_SIGNS, given_values, gravest, own_group, signs_of_disease
from rbkeras.clinical.marks import with_thickest
from rbkeras.clinical.photo import NOTHING, UNSURE
from rbkeras.clinical.rules import AJCC, ICRB, IIRC, apply_rules
from rbkeras.core.patient import Assessment, Exam, Sighting, Triage
from rbkeras.core.photo import FINDINGS, Finding, Grade, Photo
from rbkeras.core.source import GROUPS, Clinical


def assess(exam: Exam, by_mosaic: Sequence[Sequence[Sighting]], by_tree: bool) -> Assessment:
    """`by_mosaic` lists the tumors of each set of photos that register. Two sets may show the same tumor."""
    tumors = sorted((tumor for listed in by_mosaic for tumor in listed), key=lambda t: int(t.lesion.name[1:]))
    count = max(map(len, by_mosaic), default=0)
    rows = [source.row for source in exam.sources]
    clinical, given_group = with_thickest(gravest(rows), exam.photos), own_group(rows)
    worst = max(exam.gradable, key=lambda photo: FINDINGS.index(photo.finding or "none"), default=None)
    schemes: tuple[Grade, ...] = ()
    if worst and tumors:
        photos = _as_a_whole(exam.gradable, tumors)
        schemes = tuple(apply_rules(photos, clinical, scheme) for scheme in (ICRB, IIRC, AJCC))
        finding, grade = worst.finding, _by_tree(photos, schemes[0]) if by_tree else schemes[0]
        if finding != "tumor" and grade.photo:
            grade = replace(grade, rule=f"{UNSURE}; if it is one, {grade.rule}")
    else:
        finding, grade = _without_tumor(exam, worst, clinical, given_group)
    if also := remarks.also_shown(exam, grade.rule) if finding not in (None, "none") else ():
        grade = replace(grade, rule=f"{grade.rule}; also, {'; '.join(also)}")
    triage: Triage = "clear" if grade.group == "normal" else "retake"
    if finding not in (None, "none") or given_group not in (None, "normal"):
        triage = "refer"
    return Assessment(
        finding=finding,
        triage=triage,
        grade=replace(grade, photo=grade.photo or (worst.name if worst else None)),
        schemes=schemes,
        tumors=tuple(tumors),
        tumor_count=count if worst else None,
        retake=() if triage == "clear" else remarks.to_retake(exam, needs_landmarks=triage == "retake"),
        given=given_values(gravest(rows)),
        given_group=given_group,
        side_warning=side_warning(exam),
        not_assessed=remarks.not_assessed(exam, tumors, clinical),
        notes=remarks.notes(exam, tumors, sets=len(by_mosaic), lower_bound=count < len(tumors)),
    )


def _as_a_whole(photos: Sequence[Photo], tumors: Sequence[Sighting]) -> list[Photo]:
    """A tumor that one photo shows whole, or beyond doubt, is so in the others too."""
    best = {tumor.lesion.name: tumor.lesion for tumor in tumors}

    def settled(photo: Photo) -> Photo:
        lesions = (
            replace(own, cut_by_field=best[own.name].cut_by_field, sure=best[own.name].sure)
            if own.name in best
            else own
            for own in photo.lesions
        )
        return replace(photo, lesions=tuple(lesions))

    return list(map(settled, photos))


def _by_tree(photos: Sequence[Photo], by_rules: Grade) -> Grade:
    grades = [(photo.grade, photo.name) for photo in photos if photo.tumors and photo.grade]
    highest, name = max(grades, key=lambda pair: GROUPS.index(pair[0].group or "A"))
    if by_rules.photo is None and GROUPS.index(by_rules.group or "A") > GROUPS.index(highest.group or "A"):
        return by_rules  # the tree knows nothing of the examination
    return Grade(tree.SCHEME, highest.group, f"{highest.rule} (in {name})", name)


def _without_tumor(
    exam: Exam, worst: Photo | None, clinical: Clinical, given_group: str | None
) -> tuple[Finding | None, Grade]:
    def ungrouped(finding: Finding | None, why: str) -> tuple[Finding | None, Grade]:
        return finding, Grade(ICRB, None, why)

    refused = [photo for photo in exam.photos if photo.status != "ok"]
    if signs := signs_of_disease(clinical):
        seen = "no tumor is outlined" if worst else "no photo could be graded"
        why = f"the examination reports {', '.join(signs)}; {seen}"
        if any(getattr(clinical, sign) for sign in GRAVE_SIGNS):
            return "suspicious", Grade(ICRB, "E", f"{why}; if the cause is retinoblastoma, that is group E")
        return ungrouped("suspicious", why)
    if worst is None or worst.grade is None:
        return ungrouped(None, f"no photo could be graded: {refused[0].reason}")
    if worst.finding != "none":
        return ungrouped(worst.finding, f"{worst.grade.rule} ({worst.name})")
    if given_group not in (None, "normal"):
        return ungrouped("none", f"no tumor was seen, but the clinician's group is {given_group}")
    if refused:
        return ungrouped(
            None, f"no tumor was seen, but {len(refused)} of {len(exam.photos)} photos could not be graded"
        )
    if exam.loose_ends:
        return ungrouped(None, f"no tumor was seen, but {exam.loose_ends[0]}")
    if unseen := landmarks_unseen(exam):
        return ungrouped("none", f"no tumor was seen, but no photo shows {' or '.join(unseen)}")
    return "none", Grade(ICRB, "normal", NOTHING)
