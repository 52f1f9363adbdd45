"""When seeds can carry a group. One fleck may be dust on the lens, or a glint."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from rbkeras.core.lesion import Lesion
from rbkeras.core.photo import Photo

FEWEST_UNCONFIRMED = 3
DISTANT_MM = 3


def seen_twice(photos: Sequence[Photo]) -> set[str]:
    """The names of the seeds that a second photo shows."""
    counts = Counter(name for photo in photos for name in {seed.name for seed in photo.seeds})
    return {name for name, count in counts.items() if name and count > 1}


def can_carry(seeds: Sequence[Lesion], twice: Collection[str], lean: int = 0) -> bool:
    """For seeds of one photo, read as they are (0), or at their mildest (-1) or gravest (1)."""
    if any(seed.author == "person" or seed.name in twice or lean > 0 for seed in seeds):
        return True
    return sum(seed.sure or lean == 0 for seed in seeds) >= FEWEST_UNCONFIRMED


def is_distant(seeding: Lesion, lean: int = 0) -> bool:
    """Whether it lies over 3 mm from a tumor. An unknown distance does at its gravest."""
    gap = seeding.size.to_tumor
    return gap.leaning(lean) > DISTANT_MM if gap else lean > 0


def with_seeds_to_check(photos: Sequence[Photo]) -> list[Photo]:
    """Marks the seeds that would raise a photo's group if they were more, or were confirmed."""
    twice = seen_twice(photos)

    def marked(photo: Photo) -> Photo:
        sets = (photo.seeds, list(filter(is_distant, photo.seeds)))
        names = {seed.name for seeds in sets if not can_carry(seeds, twice) for seed in seeds}
        lesions = (replace(lesion, to_check=True) if lesion.name in names else lesion for lesion in photo.lesions)
        return replace(photo, lesions=tuple(lesions))

    return list(map(marked, photos))
