"""What the clinician gave for an eye, in a manifest."""

from collections.abc import Sequence
from dataclasses import asdict, fields

from rbkeras.core.source import GROUPS, Clinical, Row

RAISED_PRESSURE_MMHG = 21
GRAVE_SIGNS = {
    "over_half_globe": "tumor fills over half the globe",
    "neovascular_glaucoma": "neovascular glaucoma",
    "massive_hemorrhage": "massive hemorrhage",
    "hyphema": "hyphema",
    "anterior_invasion": "invasion of the front of the eye",
    "touches_lens": "tumor touches the lens",
    "diffuse_infiltration": "diffuse infiltration",
    "phthisis": "phthisis",
    "orbital_cellulitis": "orbital cellulitis",
}
_AMOUNTS = {
    "thickness_mm": "thickness {:g} mm",
    "fluid_mm": "subretinal fluid {:g} mm",
    "detachment_quadrants": "detachment in {:g} quadrants",
    "pressure_mmhg": "pressure {:g} mmHg",
}


def gravest(rows: Sequence[Row]) -> Clinical:
    """An eye's rows may each give part of the examination; where they differ, the graver counts."""
    values = {f.name: [getattr(row.clinical, f.name) for row in rows] for f in fields(Clinical)}
    return Clinical(**{name: max((v for v in given if v is not None), default=None) for name, given in values.items()})


def own_group(rows: Sequence[Row]) -> str | None:
    return max((row.group for row in rows if row.group), key=GROUPS.index, default=None)


def given_values(clinical: Clinical) -> dict[str, float | bool]:
    return {column: value for column, value in asdict(clinical).items() if value is not None}


def in_words(column: str, value: float | bool) -> str:
    return _AMOUNTS[column].format(value) if column in _AMOUNTS else f"{GRAVE_SIGNS[column]}{'' if value else ': no'}"


def signs_of_disease(clinical: Clinical) -> list[str]:
    return [
        in_words(column, value)
        for column, value in given_values(clinical).items()
        if value > (RAISED_PRESSURE_MMHG if column == "pressure_mmhg" else 0)
    ]
