"""Paper 2's feature vector. The tree, photos.csv and the docs' glossary all read this one table."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rbkeras.core.classes import SEED_LABELS
from rbkeras.core.lesion import Length
from rbkeras.core.photo import Photo

Value = Callable[[Photo], float | None]  # of a photo that has been measured


class Feature(NamedTuple):
    title: str  # in a sentence
    meaning: str
    value: Value


def _extreme(pick: Callable[..., float], lengths: Iterable[Length | None]) -> float | None:
    return pick((length.mm for length in lengths if length), default=None)


def _seed_count(*labels: str) -> Value:
    return lambda photo: len(photo.of(*labels)) if photo.searched_for_seeds else None


def _area(label: str) -> Value:
    return lambda photo: round(sum((lesion.size.area_mm2 for lesion in photo.of(label)), 0.0), 2)


def _farthest_seeding(photo: Photo) -> float | None:
    return _extreme(max, (lesion.size.to_tumor for lesion in photo.of(*SEED_LABELS, "seed_cloud") if lesion.sure))


FEATURES = {
    "disc_seen": Feature(
        "optic discs seen", "1 if the optic disc is in the photo", lambda photo: int(bool(photo.disc))
    ),
    "fovea_seen": Feature("foveas seen", "1 if the fovea is in the photo", lambda photo: int(bool(photo.fovea))),
    "tumor_seen": Feature("tumor seen", "1 if a tumor is outlined", lambda photo: int(bool(photo.tumors))),
    "tumor_count": Feature("tumors", "Tumors outlined", lambda photo: len(photo.tumors)),
    "largest_diameter_mm": Feature(
        "largest diameter in mm",
        "Largest caliper width of any tumor",
        lambda photo: _extreme(max, (t.size.diameter for t in photo.tumors)),
    ),
    "tumor_area_mm2": Feature("tumor area in mm²", "Area of all tumors", _area("tumor")),
    "tumor_share": Feature(
        "share of the view that is tumor", "Share of the retina in view that is tumor", lambda photo: photo.tumor_share
    ),
    "to_disc_mm": Feature(
        "distance to the disc in mm",
        "From the nearest tumor to the disc's edge",
        lambda photo: _extreme(min, (t.size.to_disc for t in photo.tumors)),
    ),
    "to_fovea_mm": Feature(
        "distance to the fovea in mm",
        "From the nearest tumor to the fovea",
        lambda photo: _extreme(min, (t.size.to_fovea for t in photo.tumors)),
    ),
    "seed_count": Feature("seeds", "Seeds found; empty if none were looked for", _seed_count(*SEED_LABELS)),
    "vitreous_seeds": Feature("vitreous seeds", "Of those, vitreous (unvalidated)", _seed_count("vitreous_seed")),
    "subretinal_seeds": Feature(
        "subretinal seeds", "Of those, subretinal (unvalidated)", _seed_count("subretinal_seed")
    ),
    "farthest_seed_mm": Feature(
        "farthest seed in mm", "Greatest distance of a sure seed or a cloud from a tumor", _farthest_seeding
    ),
    "seed_cloud_mm2": Feature("seed clouds in mm²", "Area of diffuse seeding", _area("seed_cloud")),
    "hemorrhage_mm2": Feature("blood in mm²", "Area of blood", _area("hemorrhage")),
    "vessels_over_tumor": Feature(
        "share of a tumor under vessels",
        "Largest share of a tumor that vessels cover",
        lambda photo: max((t.vessel_share for t in photo.tumors if t.vessel_share is not None), default=None),
    ),
}


def feature_vector(photo: Photo) -> dict[str, float | None]:
    return {name: feature.value(photo) for name, feature in FEATURES.items()}
