"""An eye's result, from its photos and what the examination adds."""

from collections.abc import Sequence
from dataclasses import fields, replace

from rbkeras.core.results import FINDINGS, EyeResult, EyeTumor, Finding, Grade, PhotoResult
from rbkeras.core.source import GROUPS, Clinical
from rbkeras.grading import tree
from rbkeras.grading.photo import NOTHING
from rbkeras.grading.pooling import Eye
from rbkeras.grading.rules import AJCC, ICRB, IIRC, Sighting, apply_rules, given_signs

# What a photo cannot show, and the manifest columns of which any one settles it.
_EXAMINED = {
    "thickness": ("thickness_mm",),
    "subretinal fluid": ("fluid_mm", "detachment_quadrants"),
    "globe volume": ("over_half_globe",),
    "pressure": ("pressure_mmhg", "neovascular_glaucoma"),
    "front of the eye": ("hyphema", "touches_lens", "anterior_invasion"),
    "invasion": ("anterior_invasion",),
}


def grade_eye(
    eye: Eye,
    photos: Sequence[PhotoResult],
    sightings: Sequence[Sighting],
    tumors: Sequence[EyeTumor],
    count: int,
    by_tree: bool,
) -> EyeResult:
    """`count` is lower than the number of tumors listed when some may be one tumor seen twice."""
    lower_bound = count < len(tumors)
    clinical = gravest([source.row.clinical for source in eye.sources])
    graded = [photo for photo in photos if photo.finding]
    worst = max(graded, key=lambda photo: FINDINGS.index(photo.finding or "none"), default=None)
    finding = worst.finding if worst else None
    schemes: tuple[Grade, ...] = ()
    if worst and tumors:
        schemes = tuple(apply_rules(sightings, clinical, scheme) for scheme in (ICRB, IIRC, AJCC))
        grade = _by_tree(graded, sightings, clinical) if by_tree else schemes[0]
        if finding != "tumor":
            grade = replace(grade, rule=f"it is not sure that this is a tumor; if it is one, {grade.rule}")
    else:
        finding, grade = _without_tumor(photos, worst, clinical)
    notes = list(eye.notes)
    if any(photo.findings and photo.findings.scars for photo in graded):
        notes.append("Scars suggest treatment. Groups are defined at diagnosis; this describes today's findings only.")
    if lower_bound:
        notes.append("Not all photos with a tumor could be registered to each other, so the count is a lower bound.")
    return EyeResult(
        id=eye.id,
        side=eye.side,
        photos=tuple(photo.path for photo in photos),
        finding=finding,
        group=grade.group,
        rule=grade.rule,
        scheme=grade.scheme,
        deciding_photo=grade.photo or (worst.path if worst else None),
        could_be=grade.could_be,
        at_least=grade.at_least,
        not_assessed=_not_assessed(photos, tumors, clinical),
        schemes=schemes,
        tumors=tuple(tumors),
        tumor_count=count if graded else None,
        count_is_lower_bound=lower_bound,
        notes=tuple(notes),
    )


def gravest(rows: Sequence[Clinical]) -> Clinical:
    """An eye's rows may each give part of the examination; where they differ, the graver counts."""
    values = {
        f.name: [getattr(row, f.name) for row in rows if getattr(row, f.name) is not None] for f in fields(Clinical)
    }
    return Clinical(**{name: max(given, default=None) for name, given in values.items()})


def _by_tree(photos: Sequence[PhotoResult], sightings: Sequence[Sighting], clinical: Clinical) -> Grade:
    highest = max((photo for photo in photos if photo.tumors), key=lambda photo: GROUPS.index(photo.group or "A"))
    given = apply_rules(sightings, clinical)
    if given.photo is None and GROUPS.index(given.group or "A") > GROUPS.index(highest.group or "A"):
        return given  # the tree knows nothing of the examination
    return Grade(tree.SCHEME, highest.group, f"{highest.rule} (in {highest.path})", highest.path)


def _without_tumor(
    photos: Sequence[PhotoResult], worst: PhotoResult | None, clinical: Clinical
) -> tuple[Finding | None, Grade]:
    refused = [photo for photo in photos if photo.status != "ok"]
    if worst is None:
        return None, Grade(ICRB, None, f"no photo could be graded: {refused[0].reason}")
    if signs := given_signs(clinical):
        return "suspicious", Grade(ICRB, None, f"no tumor is outlined, but the examination reports {', '.join(signs)}")
    if worst.finding != "none":
        return worst.finding, Grade(ICRB, None, f"{worst.rule} ({worst.path})")
    if refused:
        return None, Grade(
            ICRB, None, f"nothing was found, but {len(refused)} of {len(photos)} photos could not be graded"
        )
    return "none", Grade(ICRB, "normal", NOTHING)


def _not_assessed(photos: Sequence[PhotoResult], tumors: Sequence[EyeTumor], clinical: Clinical) -> tuple[str, ...]:
    gaps = {what: all(getattr(clinical, column) is None for column in columns) for what, columns in _EXAMINED.items()}
    gaps |= {
        "distance to the optic disc": any(tumor.size.to_disc_mm is None for tumor in tumors),
        "distance to the fovea": any(tumor.size.to_fovea_mm is None for tumor in tumors),
        "full size of a tumor": any(tumor.size.cut_by_field for tumor in tumors),
        "seeds": any(photo.findings and photo.findings.seeds is None for photo in photos),
        "refused photos": any(photo.status != "ok" for photo in photos),
        "retina outside the photos": True,
    }
    return tuple(what for what, missing in gaps.items() if missing)
