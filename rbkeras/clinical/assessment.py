"""What an exam comes to, from its graded photos and what the clinician gave."""

from collections.abc import Sequence
from dataclasses import fields, replace

from rbkeras.clinical import tree
from rbkeras.clinical.photo import NOTHING, UNSURE
from rbkeras.clinical.rules import AJCC, ICRB, IIRC, apply_rules, given_signs
from rbkeras.core.patient import Assessment, Exam, Sighting
from rbkeras.core.photo import FINDINGS, Finding, Grade, Photo
from rbkeras.core.source import GROUPS, Clinical

# What a photo cannot show, and the manifest columns of which any one settles it.
_EXAMINED = {
    "thickness": ("thickness_mm",),
    "subretinal fluid": ("fluid_mm", "detachment_quadrants"),
    "globe volume": ("over_half_globe",),
    "pressure": ("pressure_mmhg", "neovascular_glaucoma"),
    "front of the eye": ("hyphema", "touches_lens", "anterior_invasion"),
    "invasion": ("anterior_invasion",),
}


def assess(exam: Exam, by_mosaic: Sequence[Sequence[Sighting]], by_tree: bool) -> Assessment:
    """`by_mosaic` lists the tumors of each set of photos that register. Two sets may show the same tumor."""
    tumors = sorted((tumor for listed in by_mosaic for tumor in listed), key=lambda t: int(t.lesion.name[1:]))
    count = max(map(len, by_mosaic), default=0)
    clinical = gravest([source.row.clinical for source in exam.sources])
    worst = max(exam.gradable, key=lambda photo: FINDINGS.index(photo.finding or "none"), default=None)
    schemes: tuple[Grade, ...] = ()
    if worst and tumors:
        photos = _as_a_whole(exam.gradable, tumors)
        schemes = tuple(apply_rules(photos, clinical, scheme) for scheme in (ICRB, IIRC, AJCC))
        finding, grade = worst.finding, _by_tree(photos, schemes[0]) if by_tree else schemes[0]
        if finding != "tumor":
            grade = replace(grade, rule=f"{UNSURE}; if it is one, {grade.rule}")
    else:
        finding, grade = _without_tumor(exam.photos, worst, clinical)
    return Assessment(
        finding=finding,
        grade=replace(grade, photo=grade.photo or (worst.name if worst else None)),
        schemes=schemes,
        tumors=tuple(tumors),
        tumor_count=count if worst else None,
        not_assessed=_not_assessed(exam.photos, tumors, clinical),
        notes=(*exam.notes, *_notes(exam, tumors, finding, sets=len(by_mosaic), lower_bound=count < len(tumors))),
    )


def gravest(rows: Sequence[Clinical]) -> Clinical:
    """An eye's rows may each give part of the examination; where they differ, the graver counts."""
    values = {
        f.name: [getattr(row, f.name) for row in rows if getattr(row, f.name) is not None] for f in fields(Clinical)
    }
    return Clinical(**{name: max(given, default=None) for name, given in values.items()})


def _as_a_whole(photos: Sequence[Photo], tumors: Sequence[Sighting]) -> list[Photo]:
    """A tumor that one photo shows whole, or beyond doubt, is so in the others too."""
    known = {t.lesion.name: {"cut_by_field": t.lesion.cut_by_field, "sure": t.lesion.sure} for t in tumors}
    return [
        replace(photo, lesions=tuple(replace(lesion, **known.get(lesion.name, {})) for lesion in photo.lesions))  # type: ignore[arg-type]
        for photo in photos
    ]


def _by_tree(photos: Sequence[Photo], by_rules: Grade) -> Grade:
    grades = [(photo.grade, photo.name) for photo in photos if photo.tumors and photo.grade]
    highest, name = max(grades, key=lambda pair: GROUPS.index(pair[0].group or "A"))
    if by_rules.photo is None and GROUPS.index(by_rules.group or "A") > GROUPS.index(highest.group or "A"):
        return by_rules  # the tree knows nothing of the examination
    return Grade(tree.SCHEME, highest.group, f"{highest.rule} (in {name})", name)


def _without_tumor(photos: Sequence[Photo], worst: Photo | None, clinical: Clinical) -> tuple[Finding | None, Grade]:
    refused = [photo for photo in photos if photo.status != "ok"]
    if worst is None or worst.grade is None:
        return None, Grade(ICRB, None, f"no photo could be graded: {refused[0].reason}")
    if signs := given_signs(clinical):
        return "suspicious", Grade(ICRB, None, f"no tumor is outlined, but the examination reports {', '.join(signs)}")
    if worst.finding != "none":
        return worst.finding, Grade(ICRB, None, f"{worst.grade.rule} ({worst.name})")
    if refused:
        return None, Grade(
            ICRB, None, f"nothing was found, but {len(refused)} of {len(photos)} photos could not be graded"
        )
    return "none", Grade(ICRB, "normal", NOTHING)


def _notes(exam: Exam, tumors: Sequence[Sighting], finding: Finding | None, sets: int, lower_bound: bool) -> list[str]:
    doubtful = ", ".join(tumor.lesion.name for tumor in tumors if not tumor.lesion.sure)
    # Beside a tumor that is outlined, a photo's rule speaks of that tumor, so its other doubts are told here.
    doubts = [f"Check {photo.name}: {doubt}." for photo in exam.gradable for doubt in photo.doubts if tumors]
    notes = {
        f"Check {doubtful}: the networks are not sure that it is a tumor.": doubtful and finding == "tumor",
        "Scars suggest treatment. Groups are defined at diagnosis; this describes today's findings only.": any(
            photo.of("scar") for photo in exam.photos
        ),
        "Not all photos with a tumor could be registered to each other, so the count is a lower bound.": lower_bound,
        f"The photos do not all register to each other: they fall into {sets} sets.": sets > 1 and not lower_bound,
    }
    return [*doubts, *(note for note, applies in notes.items() if applies)]


def _not_assessed(photos: Sequence[Photo], tumors: Sequence[Sighting], clinical: Clinical) -> tuple[str, ...]:
    gaps = {what: all(getattr(clinical, column) is None for column in columns) for what, columns in _EXAMINED.items()}
    gaps |= {
        "distance to the optic disc": any(tumor.lesion.size.to_disc is None for tumor in tumors),
        "distance to the fovea": any(tumor.lesion.size.to_fovea is None for tumor in tumors),
        "full size of a tumor": any(tumor.lesion.cut_by_field for tumor in tumors),
        "seeds": any(photo.frame and not photo.searched_for_seeds for photo in photos),
        "refused photos": any(photo.status != "ok" for photo in photos),
        "retina outside the photos": True,
    }
    return tuple(what for what, missing in gaps.items() if missing)
