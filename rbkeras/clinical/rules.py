"""The grouping rules of ICRB, IIRC and AJCC 8, applied to an eye's measurements."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rbkeras.clinical.given import GRAVE_SIGNS, RAISED_PRESSURE_MMHG
from rbkeras.clinical.seeding import can_carry, is_distant, seen_twice
from rbkeras.core.lesion import Length, Lesion
from rbkeras.core.photo import Grade, Photo
from rbkeras.core.source import Clinical

ICRB, IIRC, AJCC = "ICRB (Philadelphia)", "IIRC (Los Angeles)", "AJCC 8 cT"
FILLING_SHARE = 2 / 3

Reason = tuple[str, str, str | None]  # a group, the rule that gives it, and the photo that shows it


@dataclass(frozen=True)
class _Reading:
    """The measurements read as they are (0), or at their mildest (-1) or gravest (1).

    A reason without words only widens `could_be`.
    """

    photos: Sequence[Photo]
    clinical: Clinical
    lean: int

    def tumors(self) -> list[tuple[str, Lesion]]:
        """Largest first. At the mildest, a doubtful tumor beside a sure one is none."""
        listed = [(photo.name, tumor) for photo in self.photos for tumor in photo.tumors]
        sure = [(path, tumor) for path, tumor in listed if tumor.sure or self.lean >= 0]
        return sorted(sure or listed, key=lambda pair: -pair[1].size.diameter.mm)

    def large_or_central(self, group: str, fovea_mm: float, disc_mm: float, inclusive: bool) -> Iterator[Reason]:
        for path, tumor in self.tumors():
            if tumor.size.diameter.leaning(self.lean) > 3 or (self.lean > 0 and tumor.cut_by_field):
                yield group, f"a tumor is larger than 3 mm ({_figure(tumor.size.diameter, 3, path)})", path
        if (self.clinical.thickness_mm or 0) > 3:
            yield group, f"a tumor is thicker than 3 mm ({self.clinical.thickness_mm:g} mm, as given)", None
        for path, tumor in self.tumors():
            size = tumor.size
            fovea = "the fovea, as estimated from the disc" if size.fovea_estimated else "the fovea"
            for place, limit_mm, gap in ((fovea, fovea_mm, size.to_fovea), ("the optic disc", disc_mm, size.to_disc)):
                gap_mm = gap.leaning(-self.lean) if gap else None
                if gap_mm is not None and (gap_mm < limit_mm or (inclusive and gap_mm == limit_mm)):
                    yield group, f"a tumor is within {limit_mm:g} mm of {place} ({_figure(gap, limit_mm, path)})", path
                elif self.lean > 0 and (gap is None or size.fovea_estimated):
                    yield group, "", path

    def clouds(self, near: str, far: str) -> Iterator[Reason]:
        for photo in self.photos:
            for cloud in photo.of("seed_cloud"):
                if near == far:
                    yield far, f"seeding is diffuse (a cloud in {file_name(photo.name)})", photo.name
                elif is_distant(cloud, self.lean):
                    reach = _figure(cloud.size.to_tumor, 3, photo.name)
                    yield far, f"a cloud of seeds reaches over 3 mm from a tumor ({reach})", photo.name
                else:
                    yield near, f"there is a cloud of seeds ({file_name(photo.name)})", photo.name

    def seeds(self, near: str, far: str) -> Iterator[Reason]:
        """The photo with the farthest seed comes first, so that the rule names that one."""
        twice = seen_twice(self.photos)
        for photo in sorted(self.photos, key=lambda photo: -max((_gap_mm(seed) for seed in photo.seeds), default=0)):
            distant = [seed for seed in photo.seeds if is_distant(seed, self.lean)]
            for group, seeds, where in ((far, distant, "over 3 mm from"), (near, photo.seeds, "within 3 mm of")):
                if not can_carry(seeds, twice, self.lean):
                    continue
                told = [seed for seed in seeds if seed.size.to_tumor and is_distant(seed) == (group == far)]
                if told and near != far:
                    farthest = _figure(max(told, key=_gap_mm).size.to_tumor, 3, photo.name)
                    yield group, f"seeds lie {where} a tumor ({farthest})", photo.name
                else:
                    yield group, f"there are seeds ({len(seeds)} in {file_name(photo.name)})", photo.name

    def advanced(self, group: str, signs: Iterable[str]) -> Iterator[Reason]:
        if given := [GRAVE_SIGNS[sign] for sign in signs if getattr(self.clinical, sign)]:
            yield group, f"{', '.join(given)} (as given)", None
        raised = (self.clinical.pressure_mmhg or 0) > RAISED_PRESSURE_MMHG
        if self.lean > 0 and raised and self.clinical.neovascular_glaucoma is None:
            yield group, "", None

    def filled(self, group: str, words: str = "") -> Iterator[Reason]:
        for photo in self.photos:
            if photo.tumor_share + 0.1 * self.lean > FILLING_SHARE:
                share = f"{photo.tumor_share:.0%} in {file_name(photo.name)}"
                yield group, f"tumor covers over two thirds of the field ({share}){words}", photo.name

    def smallest(self, group: str) -> Iterator[Reason]:
        for path, tumor in self.tumors():
            yield group, f"no tumor is larger than 3 mm (the largest is {_figure(tumor.size.diameter, 3, path)})", path


def _icrb(reading: _Reading) -> Iterator[Reason]:
    yield from reading.advanced("E", GRAVE_SIGNS)
    yield from reading.filled("E", ", our proxy for advanced disease")
    yield from reading.clouds("C", "D")
    yield from reading.seeds("C", "D")
    yield from reading.large_or_central("B", 3, 1.5, inclusive=True)
    fluid, quadrants = reading.clinical.fluid_mm or 0, reading.clinical.detachment_quadrants or 0
    if fluid or quadrants:
        yield "B", "there is subretinal fluid (as given)", None
    if reading.lean > 0 and (fluid > 3 or quadrants):  # more fluid than B allows, for which the table names no group
        yield "D", "", None
    yield from reading.smallest("A")


def _iirc(reading: _Reading) -> Iterator[Reason]:
    yield from reading.advanced("E", [sign for sign in GRAVE_SIGNS if sign != "over_half_globe"])
    fluid, quadrants = reading.clinical.fluid_mm or 0, reading.clinical.detachment_quadrants or 0
    if quadrants > 1:
        yield "D", "the retina is detached over more than one quadrant (as given)", None
    yield from reading.clouds("D", "D")
    yield from reading.seeds("C", "D")
    if quadrants or fluid > 5:
        yield "C", "subretinal fluid extends over 5 mm, up to one quadrant (as given)", None
    yield from reading.large_or_central("B", 3, 1.5, inclusive=False)
    if fluid:
        yield "B", "there is subretinal fluid within 5 mm (as given)", None
    yield from reading.smallest("A")


def _ajcc(reading: _Reading) -> Iterator[Reason]:
    signs = ("phthisis", "anterior_invasion", "touches_lens", "neovascular_glaucoma", "hyphema", "massive_hemorrhage")
    yield from reading.advanced("cT3", (*signs, "orbital_cellulitis"))
    yield from reading.clouds("cT2b", "cT2b")
    yield from reading.seeds("cT2b", "cT2b")
    if (reading.clinical.fluid_mm or 0) > 5 or reading.clinical.detachment_quadrants:
        yield "cT2a", "subretinal fluid extends over 5 mm (as given)", None
    yield from reading.large_or_central("cT1b", 1.5, 1.5, inclusive=True)
    yield from reading.smallest("cT1a")


_SCHEMES: dict[str, tuple[Callable[[_Reading], Iterator[Reason]], Sequence[str]]] = {
    ICRB: (_icrb, "ABCDE"),
    IIRC: (_iirc, "ABCDE"),
    AJCC: (_ajcc, ("cT1a", "cT1b", "cT2a", "cT2b", "cT3")),
}
# A mass that fills the field has lifted the retina. These schemes then give the range from this stage up.
_FILLED_FROM = {IIRC: "D", AJCC: "cT2a"}


def apply_rules(photos: Sequence[Photo], clinical: Clinical = Clinical(), scheme: str = ICRB) -> Grade:
    """For measured photos, of which at least one shows a tumor."""
    rules, order = _SCHEMES[scheme]
    readings = [list(rules(_Reading(photos, clinical, lean))) for lean in (-1, 0, 1)]
    mild, plain, grave = (max(reasons, key=lambda reason: order.index(reason[0])) for reasons in readings)
    group, rule, deciding = plain
    # A group between two others is possible only if some reading of the evidence gives it.
    reachable = {reason[0] for reasons in readings for reason in reasons}
    allowed = order[order.index(mild[0]) : order.index(grave[0]) + 1]
    if scheme in _FILLED_FROM and group != order[-1]:
        for _, why, path in _Reading(photos, clinical, 0).filled(""):
            lowest = max(order.index(group), order.index(_FILLED_FROM[scheme]))
            return Grade(scheme, None, f"{why}, and this scheme has no rule for size", path, tuple(order[lowest:]))
    gaps = sorted({gap for photo in photos for tumor in photo.tumors for gap in unproven(tumor)})
    at_least = group == order[0] and bool(gaps)
    if at_least:
        rule = f"at least {group}: {rule}, but {' and '.join(gaps)}"
    return Grade(scheme, group, rule, deciding, tuple(g for g in allowed if g != group and g in reachable), at_least)


def unproven(tumor: Lesion) -> list[str]:
    """Why a small tumor cannot be shown to be in the lowest group."""
    gaps = {
        "a tumor runs out of the field": tumor.cut_by_field,
        "the optic disc is not located": tumor.size.to_disc is None,
        "the fovea is not located": tumor.size.to_fovea is None,
        "the fovea is only estimated": tumor.size.fovea_estimated,
    }
    return [gap for gap, applies in gaps.items() if applies]


def _gap_mm(seed: Lesion) -> float:
    return seed.size.to_tumor.mm if seed.size.to_tumor else 0.0


def file_name(path: str) -> str:
    return PurePosixPath(path).name


def _figure(length: Length | None, limit_mm: float, path: str) -> str:
    """With a second decimal where one would hide which side of the limit it is on."""
    if length is None:
        return file_name(path)
    return f"{length.mm:.{2 if round(length.mm, 1) == limit_mm != length.mm else 1}f} mm in {file_name(path)}"
