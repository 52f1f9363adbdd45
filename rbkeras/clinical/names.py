"""Naming an exam's lesions, so that one lesion has one name in every photo, picture and table."""

from collections.abc import Sequence
from dataclasses import replace

from rbkeras.core.classes import CLASSES
from rbkeras.core.lesion import Lesion
from rbkeras.core.patient import Sighting
from rbkeras.core.photo import Photo
from rbkeras.imaging.mosaic import Mosaic, Seen, same_lesions

# A lesion is sized where it is whole, unless a part of it elsewhere is larger than measuring error explains.
_CUT_DISCOUNT = 0.75


def name_lesions(photos: Sequence[Photo], mosaics: Sequence[Mosaic]) -> tuple[list[Photo], list[list[Sighting]]]:
    """The photos with named lesions, and the tumors of each mosaic. Within a class, 1 is the largest."""
    lesions = [list(photo.lesions) for photo in photos]

    def at(seen: Seen) -> Lesion:
        return lesions[seen.photo][seen.lesion]

    def best(places: Sequence[Seen]) -> Seen:
        return max(places, key=lambda s: at(s).size.diameter.mm * (_CUT_DISCOUNT if at(s).cut_by_field else 1))

    tumors: list[list[Sighting]] = [[] for _ in mosaics]
    for letter in {CLASSES[lesion.label].letter for photo in photos for lesion in photo.lesions}:
        labels = [label for label, row in CLASSES.items() if row.letter == letter]
        found = [(n, places) for n, mosaic in enumerate(mosaics) for places in same_lesions(mosaic, photos, labels)]
        found.sort(key=lambda pair: -at(best(pair[1])).size.diameter.mm)
        for number, (mosaic_number, places) in enumerate(found, 1):
            for seen in places:
                lesions[seen.photo][seen.lesion] = replace(at(seen), name=f"{letter}{number}")
            if "tumor" in labels:
                sized, seen_in = best(places), tuple(dict.fromkeys(photos[seen.photo].name for seen in places))
                tumor = replace(at(sized), sure=any(at(seen).sure for seen in places))
                tumors[mosaic_number].append(Sighting(tumor, photos[sized.photo].name, seen_in))
    return [replace(photo, lesions=tuple(own)) for photo, own in zip(photos, lesions, strict=True)], tumors
