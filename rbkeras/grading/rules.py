"""The grouping rules of ICRB, IIRC and AJCC 8, applied to an eye's measurements."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rbkeras.core.results import Grade, Measurements, Tumor
from rbkeras.core.source import Clinical

ICRB, IIRC, AJCC = "ICRB (Philadelphia)", "IIRC (Los Angeles)", "AJCC 8 cT"
FILLING_SHARE = 2 / 3
DOUBTFUL_SEEDS = 3  # this many doubtful specks count as one sure seed
RAISED_PRESSURE_MMHG = 21

_SIGNS = {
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

Sighting = tuple[str, Measurements]  # a photo's path, and what was measured in it
Reason = tuple[str, str, str | None]  # a group, the rule that gives it, and the photo that shows it


@dataclass(frozen=True)
class _Reading:
    """The measurements read as they are (0), or at their mildest (-1) or gravest (1)."""

    sightings: Sequence[Sighting]
    clinical: Clinical
    lean: int

    def tumors(self) -> Iterator[tuple[str, Tumor]]:
        listed = [(path, tumor) for path, measured in self.sightings for tumor in measured.tumors]
        return iter(sorted(listed, key=lambda pair: -pair[1].diameter_mm))

    def large_or_central(self, group: str, fovea_mm: float, disc_mm: float, inclusive: bool) -> Iterator[Reason]:
        for path, tumor in self.tumors():
            if tumor.diameter_mm + self.lean * tumor.diameter_error_mm > 3 or (self.lean > 0 and tumor.cut_by_field):
                yield group, f"a tumor is larger than 3 mm ({_figure(tumor.diameter_mm, 3, path)})", path
        if (self.clinical.thickness_mm or 0) > 3:
            yield group, f"a tumor is thicker than 3 mm ({self.clinical.thickness_mm:g} mm, as given)", None
        for path, tumor in self.tumors():
            fovea = "the fovea, as estimated from the disc" if tumor.fovea_estimated else "the fovea"
            for place, limit, gap, error in (
                (fovea, fovea_mm, tumor.to_fovea_mm, tumor.to_fovea_error_mm),
                ("the optic disc", disc_mm, tumor.to_disc_mm, tumor.to_disc_error_mm),
            ):
                if gap is None:
                    if self.lean > 0:
                        yield group, "", path
                elif (near := gap - self.lean * (error or 0)) < limit or (inclusive and near == limit):
                    yield group, f"a tumor is within {limit:g} mm of {place} ({_figure(gap, limit, path)})", path
                elif self.lean > 0 and tumor.fovea_estimated:
                    yield group, "", path

    def seeding(self, near: str, far: str, diffuse: str | None = None) -> Iterator[Reason]:
        for path, measured in self.sightings:
            for cloud in measured.clouds:
                reach = cloud.reach_mm
                if diffuse:
                    yield diffuse, f"seeding is diffuse (a cloud in {_name(path)})", path
                elif self._beyond(reach, (reach or 0) * measured.scale.uncertainty):
                    yield far, f"a cloud of seeds reaches over 3 mm from a tumor ({_figure(reach, 3, path)})", path
                else:
                    yield near, f"there is a cloud of seeds ({_name(path)})", path
            distant = [seed for seed in measured.seeds if self._beyond(seed.to_tumor_mm, seed.to_tumor_error_mm or 0)]
            for group, seeds, text in ((far, distant, "over 3 mm from"), (near, measured.seeds, "within 3 mm of")):
                doubtful_needed = {1: 1, 0: DOUBTFUL_SEEDS, -1: len(seeds) + 1}[self.lean]
                if any(seed.sure for seed in seeds) or len(seeds) >= doubtful_needed:
                    gaps = [seed.to_tumor_mm for seed in seeds if seed.to_tumor_mm is not None]
                    gap = max((gap for gap in gaps if (gap > 3) == (group == far)), default=None)
                    if gap is None or near == far:
                        yield group, f"there are seeds ({len(seeds)} in {_name(path)})", path
                    else:
                        yield group, f"seeds lie {text} a tumor ({_figure(gap, 3, path)})", path

    def _beyond(self, distance_mm: float | None, error_mm: float) -> bool:
        """Whether seeding lies over 3 mm from a tumor. An unknown distance does at its gravest."""
        return self.lean > 0 if distance_mm is None else distance_mm + self.lean * error_mm > 3

    def advanced(self, group: str, signs: Sequence[str], proxy: bool = True) -> Iterator[Reason]:
        for sign in signs:
            if getattr(self.clinical, sign):
                yield group, f"{_SIGNS[sign]} (as given)", None
        raised = (self.clinical.pressure_mmhg or 0) > RAISED_PRESSURE_MMHG
        if self.lean > 0 and raised and self.clinical.neovascular_glaucoma is None:
            yield group, "", None
        for path, measured in self.sightings if proxy else ():
            if measured.tumor_share + 0.1 * self.lean > FILLING_SHARE:
                share = f"{measured.tumor_share:.0%} in {_name(path)}"
                yield (
                    group,
                    f"tumor covers over two thirds of the field ({share}), our proxy for advanced disease",
                    path,
                )

    def smallest(self, group: str) -> Iterator[Reason]:
        for path, tumor in self.tumors():
            yield group, f"no tumor is larger than 3 mm (the largest is {_figure(tumor.diameter_mm, 3, path)})", path


def _icrb(reading: _Reading) -> Iterator[Reason]:
    signs = ("over_half_globe", "neovascular_glaucoma", "massive_hemorrhage", "hyphema", "anterior_invasion")
    yield from reading.advanced("E", signs)
    yield from reading.seeding("C", "D")
    yield from reading.large_or_central("B", 3, 1.5, inclusive=True)
    fluid, quadrants = reading.clinical.fluid_mm or 0, reading.clinical.detachment_quadrants or 0
    if fluid or quadrants:
        yield "B", "there is subretinal fluid (as given)", None
    if reading.lean > 0 and (fluid > 3 or quadrants):  # more fluid than B allows, for which the table names no group
        yield "D", "", None
    if reading.lean > 0:  # grave signs that this scheme's table does not list
        yield from reading.advanced("E", list(_SIGNS))
    yield from reading.smallest("A")


def _iirc(reading: _Reading) -> Iterator[Reason]:
    yield from reading.advanced("E", [sign for sign in _SIGNS if sign != "over_half_globe"])
    fluid, quadrants = reading.clinical.fluid_mm or 0, reading.clinical.detachment_quadrants or 0
    if quadrants > 1:
        yield "D", "the retina is detached over more than one quadrant (as given)", None
    yield from reading.seeding("C", "D", diffuse="D")
    if quadrants or fluid > 5:
        yield "C", "subretinal fluid extends over 5 mm, up to one quadrant (as given)", None
    yield from reading.large_or_central("B", 3, 1.5, inclusive=False)
    if fluid:
        yield "B", "there is subretinal fluid within 5 mm (as given)", None
    yield from reading.smallest("A")


def _ajcc(reading: _Reading) -> Iterator[Reason]:
    signs = ("phthisis", "anterior_invasion", "touches_lens", "neovascular_glaucoma", "hyphema", "massive_hemorrhage")
    yield from reading.advanced("cT3", (*signs, "orbital_cellulitis"), proxy=reading.lean > 0)
    yield from reading.seeding("cT2b", "cT2b", diffuse="cT2b")
    if (reading.clinical.fluid_mm or 0) > 5 or reading.clinical.detachment_quadrants:
        yield "cT2a", "subretinal fluid extends over 5 mm (as given)", None
    yield from reading.large_or_central("cT1b", 1.5, 1.5, inclusive=True)
    yield from reading.smallest("cT1a")


_SCHEMES: dict[str, tuple[Callable[[_Reading], Iterator[Reason]], Sequence[str]]] = {
    ICRB: (_icrb, "ABCDE"),
    IIRC: (_iirc, "ABCDE"),
    AJCC: (_ajcc, ("cT1a", "cT1b", "cT2a", "cT2b", "cT3")),
}


def apply_rules(sightings: Sequence[Sighting], clinical: Clinical = Clinical(), scheme: str = ICRB) -> Grade:
    """Needs at least one tumor among the sightings."""
    rules, order = _SCHEMES[scheme]
    readings = [list(rules(_Reading(sightings, clinical, lean))) for lean in (-1, 0, 1)]
    mild, plain, grave = (max(reasons, key=lambda reason: order.index(reason[0])) for reasons in readings)
    group, rule, photo = plain
    # A group between two others is possible only if some reading of the evidence gives it.
    reachable = {reason[0] for reasons in readings for reason in reasons}
    allowed = order[order.index(mild[0]) : order.index(grave[0]) + 1]
    gaps = sorted({gap for _, measured in sightings for tumor in measured.tumors for gap in unproven(tumor)})
    at_least = group == order[0] and bool(gaps)
    if at_least:
        rule = f"at least {group}: {rule}, but {' and '.join(gaps)}"
    return Grade(scheme, group, rule, photo, tuple(g for g in allowed if g != group and g in reachable), at_least)


def unproven(tumor: Tumor) -> list[str]:
    """Why a small tumor cannot be shown to be in the lowest group."""
    gaps = {
        "a tumor runs out of the field": tumor.cut_by_field,
        "the optic disc is not located": tumor.to_disc_mm is None,
        "the fovea is not located": tumor.to_fovea_mm is None,
        "the fovea is only estimated": tumor.fovea_estimated,
    }
    return [gap for gap, applies in gaps.items() if applies]


def given_signs(clinical: Clinical) -> list[str]:
    """The signs of disease that the examination reports."""
    amounts = {
        "a thickness": clinical.thickness_mm,
        "fluid": clinical.fluid_mm,
        "a detachment": clinical.detachment_quadrants,
    }
    signs = {text: getattr(clinical, sign) for sign, text in _SIGNS.items()}
    return [text for text, given in (signs | amounts).items() if given]


def _name(path: str) -> str:
    return PurePosixPath(path).name


def _figure(length_mm: float | None, limit_mm: float, path: str) -> str:
    """With a second decimal where one would hide which side of the limit it is on."""
    if length_mm is None:
        return _name(path)
    return f"{length_mm:.{2 if round(length_mm, 1) == limit_mm != length_mm else 1}f} mm in {_name(path)}"
