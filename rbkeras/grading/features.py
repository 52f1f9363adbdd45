"""Paper 2's feature vector. The tree, photos.csv and the docs' glossary all read this one table."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rbkeras.core.results import Measurements


class Seen(NamedTuple):
    """What was located or looked for, which the measurements alone do not tell."""

    disc: bool
    fovea: bool
    seeds: bool


class Feature(NamedTuple):
    meaning: str
    value: Callable[[Measurements, Seen], float | None]


def _known(pick: Callable[..., float], values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return pick(known) if known else None


def _seeds(*kinds: str) -> Callable[[Measurements, Seen], float | None]:
    return lambda m, seen: sum(seed.kind in kinds for seed in m.seeds) if seen.seeds else None


FEATURES = {
    "disc_seen": Feature("1 if the optic disc is in the photo", lambda _, seen: int(seen.disc)),
    "fovea_seen": Feature("1 if the fovea is in the photo", lambda _, seen: int(seen.fovea)),
    "tumor_seen": Feature("1 if a tumor is outlined", lambda m, _: int(bool(m.tumors))),
    "tumor_count": Feature("Tumors outlined", lambda m, _: len(m.tumors)),
    "largest_diameter_mm": Feature(
        "Largest caliper width of any tumor", lambda m, _: _known(max, (t.diameter_mm for t in m.tumors))
    ),
    "tumor_area_mm2": Feature("Area of all tumors", lambda m, _: round(sum(t.area_mm2 for t in m.tumors), 2)),
    "tumor_share": Feature("Share of the retina in view that is tumor", lambda m, _: m.tumor_share),
    "to_disc_mm": Feature(
        "From the nearest tumor to the disc's edge", lambda m, _: _known(min, (t.to_disc_mm for t in m.tumors))
    ),
    "to_fovea_mm": Feature(
        "From the nearest tumor to the fovea", lambda m, _: _known(min, (t.to_fovea_mm for t in m.tumors))
    ),
    "seed_count": Feature(
        "Seeds found; empty if none were looked for", _seeds("vitreous", "subretinal", "undetermined")
    ),
    "vitreous_seeds": Feature("Of those, vitreous (unvalidated)", _seeds("vitreous")),
    "subretinal_seeds": Feature("Of those, subretinal (unvalidated)", _seeds("subretinal")),
    "farthest_seed_mm": Feature(
        "Greatest distance of a sure seed or a cloud from a tumor",
        lambda m, _: _known(max, [*(s.to_tumor_mm for s in m.seeds if s.sure), *(c.reach_mm for c in m.clouds)]),
    ),
    "seed_cloud_mm2": Feature("Area of diffuse seeding", lambda m, _: round(sum(c.area_mm2 for c in m.clouds), 2)),
    "hemorrhage_mm2": Feature("Area of blood", lambda m, _: m.hemorrhage_mm2),
    "vessels_over_tumor": Feature(
        "Largest share of a tumor that vessels cover", lambda m, _: _known(max, (t.vessel_share for t in m.tumors))
    ),
}


def feature_vector(measurements: Measurements, seen: Seen) -> dict[str, float | None]:
    return {name: feature.value(measurements, seen) for name, feature in FEATURES.items()}
