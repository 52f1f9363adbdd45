"""Naming an exam's lesions, so that one lesion has one name in every photo, picture and table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rbkeras.core.classes import CLASSES
from rbkeras.core.lesion import Lesion
from rbkeras.core.patient import Sighting
from rbkeras.core.photo import Photo
from rbkeras.imaging.mosaic import Mosaic, Seen, same_lesions

# A lesion is sized where it is whole, unless a part of it elsewhere is larger than measuring error explains.
_CUT_DISCOUNT = 0.75


def name_lesions(
    photos: Sequence[Photo], mosaics: Sequence[Mosaic], lasting: Mapping[str, str]
) -> tuple[list[Photo], list[list[Sighting]]]:
    """The photos with named lesions, and the tumors of each mosaic. Within a class, 1 is the largest.

    A name that is in `lasting` gives way to the one there.
    """
    lesions = [list(photo.lesions) for photo in photos]

    def at(seen: Seen) -> Lesion:
        return lesions[seen.photo][seen.lesion]

    def best(places: Sequence[Seen]) -> Seen:
        return max(places, key=lambda s: at(s).size.diameter.mm * (_CUT_DISCOUNT if at(s).cut_by_field else 1))

    def fills_its_photo(seen: Seen) -> bool:
        return at(seen).area_px > photos[seen.photo].framed.retina_px / 2

    tumors: list[list[Sighting]] = [[] for _ in mosaics]
    for letter in {CLASSES[lesion.label].letter for photo in photos for lesion in photo.lesions}:
        labels = [label for label, row in CLASSES.items() if row.letter == letter]
        found = [(n, places) for n, mosaic in enumerate(mosaics) for places in same_lesions(mosaic, photos, labels)]
        # An eye has room for one mass that fills a photo, however little its photos register.
        masses = [pair for pair in found if "tumor" in labels and fills_its_photo(best(pair[1]))]
        if len({n for n, _ in masses}) > 1:
            found = [(masses[0][0], [s for _, own in masses for s in own]), *(p for p in found if p not in masses)]
        found.sort(key=lambda pair: -at(best(pair[1])).size.diameter.mm)
        for number, (mosaic_number, places) in enumerate(found, 1):
            for seen in places:
                lesions[seen.photo][seen.lesion] = replace(
                    at(seen), name=lasting.get(f"{letter}{number}", f"{letter}{number}")
                )
            if "tumor" in labels:
                sized, seen_in = best(places), tuple(dict.fromkeys(photos[seen.photo].name for seen in places))
                tumor = replace(at(sized), sure=any(at(seen).sure for seen in places))
                tumors[mosaic_number].append(Sighting(tumor, photos[sized.photo].name, seen_in))
    return [replace(photo, lesions=tuple(own)) for photo, own in zip(photos, lesions, strict=True)], tumors
