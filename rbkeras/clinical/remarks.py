"""What is said of an exam beside its group: what else it shows, what to check, and what it leaves open."""

from collections.abc import Sequence

from rbkeras.clinical.coverage import landmarks_unseen
from rbkeras.clinical.marks import marked_tumor
from rbkeras.clinical.photo import large_bleed_mm2
from rbkeras.clinical.rules import file_name
from rbkeras.core.patient import Exam, Sighting
from rbkeras.core.source import Clinical

# What a photo cannot show, and the manifest columns of which any one settles it.
_EXAMINED = {
    "thickness": ("thickness_mm",),
    "subretinal fluid": ("fluid_mm", "detachment_quadrants"),
    "globe volume": ("over_half_globe",),
    "pressure": ("pressure_mmhg", "neovascular_glaucoma"),
    "front of the eye": ("hyphema", "touches_lens", "anterior_invasion"),
    "invasion": ("anterior_invasion",),
}


def also_shown(exam: Exam, rule: str) -> list[str]:
    """What the photos show that the rule has not told."""
    photos, shown = exam.gradable, []
    bleeds = [(mm2, file_name(photo.name)) for photo in photos if (mm2 := large_bleed_mm2(photo))]
    if bleeds and "bleed" not in rule:
        shown.append("there is a large bleed ({:.0f} mm² in {})".format(*max(bleeds)))
    clouded = [photo for photo in photos if photo.of("seed_cloud")]
    if clouded and "cloud" not in rule:
        shown.append(f"there is a cloud of seeds ({file_name(clouded[0].name)})")
    seeded = [photo for photo in photos if photo.seeds]
    if gaps := [(gap.mm, photo.name) for photo in seeded for seed in photo.seeds if (gap := seed.size.to_tumor)]:
        gap_mm, name = max(gaps)
        if not ("seeds lie" in rule and any(f"a tumor ({gap_mm:.{digits}f} mm" in rule for digits in (1, 2))):
            shown.append(f"the farthest seed lies {gap_mm:.1f} mm from a tumor ({file_name(name)})")
    elif seeded and "there are seeds" not in rule:
        shown.append(f"there are seeds ({file_name(seeded[0].name)})")
    if (refused := len(exam.photos) - len(photos)) and photos:
        shown.append(f"{refused} of {len(exam.photos)} photos could not be graded")
    return shown


def to_retake(exam: Exam, needs_landmarks: bool) -> tuple[str, ...]:
    landmarks = landmarks_unseen(exam) if needs_landmarks else []
    return (
        *(f"Photograph {landmark}." for landmark in landmarks),
        *(f"Retake {photo.name}: {photo.reason}" for photo in exam.photos if photo.status != "ok"),
        *(f"Check whether this eye has more photos: {loose_end}." for loose_end in exam.loose_ends),
    )


def notes(exam: Exam, tumors: Sequence[Sighting], sets: int, lower_bound: bool) -> tuple[str, ...]:
    listed = list(exam.notes)
    for photo in exam.gradable:
        # Beside an outlined tumor the rule speaks of that tumor, so every other doubt is told here.
        listed += [f"Check {photo.name}: {doubt}." for doubt in photo.doubts if tumors]
        if flecks := ", ".join(seed.name for seed in photo.seeds if seed.to_check):
            listed.append(f"Check {flecks} in {photo.name}. One or two seeds count once they are confirmed in review.")
        if photo.scale and photo.scale.conflict:
            listed.append(f"In {photo.name}, {photo.scale.conflict}.")
    listed += [
        f"What was recorded for a tumor in {photo.name} no longer lies on one. Remove it, or outline that tumor."
        for photo in exam.photos
        if any(marked_tumor(photo, mark) is None for mark in photo.marks)
    ]
    doubtful = [tumor.lesion.name for tumor in tumors if not tumor.lesion.sure]
    general = {
        f"Check {', '.join(doubtful)}: the networks are not sure of a tumor there.": 0 < len(doubtful) < len(tumors),
        "Scars suggest treatment. Groups are defined at diagnosis; this describes today's findings only.": any(
            photo.of("scar") for photo in exam.photos
        ),
        "Not all photos with a tumor could be registered to each other, so the count is a lower bound.": lower_bound,
        f"The photos do not all register to each other: they fall into {sets} sets.": sets > 1 and not lower_bound,
    }
    return (*listed, *(note for note, applies in general.items() if applies))


def not_assessed(exam: Exam, tumors: Sequence[Sighting], clinical: Clinical) -> tuple[str, ...]:
    gaps = {what: all(getattr(clinical, column) is None for column in columns) for what, columns in _EXAMINED.items()}
    gaps |= {
        "distance to the optic disc": any(tumor.lesion.size.to_disc is None for tumor in tumors),
        "distance to the fovea": any(tumor.lesion.size.to_fovea is None for tumor in tumors),
        "full size of a tumor": any(tumor.lesion.cut_by_field for tumor in tumors),
        "seeds": not all(photo.searched_for_seeds for photo in exam.gradable) or not exam.gradable,
        "refused photos": len(exam.gradable) < len(exam.photos),
        "retina outside the photos": True,
    }
    return tuple(what for what, missing in gaps.items() if missing)
