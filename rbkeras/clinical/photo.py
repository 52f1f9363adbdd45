"""One photo's finding and group."""

from dataclasses import replace

from rbkeras.clinical import tree
from rbkeras.clinical.features import feature_vector
from rbkeras.clinical.rules import ICRB, apply_rules
from rbkeras.core.classes import own_title
from rbkeras.core.photo import Finding, Grade, Photo

LARGE_BLEED_MM2 = 10.0
NOTHING = "no tumor, scar or large bleed was seen"
UNSURE = "it is not sure that this is a tumor"


def grade_photo(photo: Photo, decision_tree: tree.Node | None) -> Photo:
    """For a photo that has been measured."""
    finding, why = _finding(photo)
    features = feature_vector(photo)
    if not photo.tumors:
        grade = Grade(ICRB, "normal" if finding == "none" else None, why)
    else:
        grade = apply_rules([photo])
        if decision_tree:
            group, steps = decision_tree.decide(feature_vector(_without_flecks(photo)))
            # Whatever a tree has learnt, a photo with a tumor is never normal.
            if group != "normal":
                grade = Grade(tree.SCHEME, group, "; ".join(steps) or "the tree has a single leaf", photo.name)
        if finding != "tumor":
            grade = replace(grade, rule=f"{UNSURE}; if it is one, {grade.rule}")
    return replace(photo, finding=finding, grade=grade, features=features)


def _without_flecks(photo: Photo) -> Photo:
    return replace(photo, lesions=tuple(lesion for lesion in photo.lesions if not lesion.to_check))


def large_bleed_mm2(photo: Photo) -> float | None:
    largest_mm2 = max((bleed.size.area_mm2 for bleed in photo.of("hemorrhage")), default=0.0)
    return largest_mm2 if largest_mm2 >= LARGE_BLEED_MM2 else None


def _own_classes(photo: Photo) -> str:
    titles = sorted({own_title(lesion.own_class) for lesion in photo.lesions if lesion.own_class})
    return f" ({', '.join(titles)})" if titles else ""


def _finding(photo: Photo) -> tuple[Finding, str]:
    """The most urgent finding that has a reason, and its reasons."""
    if photo.tumors:
        return "tumor" if any(tumor.sure for tumor in photo.tumors) else "suspicious", ""
    bleed_mm2, outlined = large_bleed_mm2(photo), photo.of("scar", "other")
    reasons: dict[Finding, dict[str, object]] = {
        "suspicious": dict.fromkeys(photo.doubts, True)
        | {"there are seeds": photo.seeds, "there is a cloud of seeds": photo.of("seed_cloud")},
        "other": {
            f"a large bleed ({bleed_mm2 or 0:.0f} mm²) may hide a tumor": bleed_mm2,
            f"there is a lesion unlike a tumor or a scar{_own_classes(photo)}": photo.of("other"),
            "the retina looks abnormal, and no tumor was found": not (bleed_mm2 or photo.of("other"))
            and (photo.looks == "diseased" or (photo.looks == "scarred" and not outlined)),
        },
        "scar": {"there is a scar, and no tumor was found": photo.of("scar")},
    }
    for finding, listed in reasons.items():
        if any(listed.values()):
            return finding, "; ".join(reason for reason, holds in listed.items() if holds)
    return "none", NOTHING
