"""The verdict on one tumor between two exams."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbkeras.clinical.chart import clock_hour
from rbkeras.core.classes import LESION_LABELS
from rbkeras.core.course import Change, Sized
from rbkeras.core.geometry import caliper_px, distance_px
from rbkeras.core.lesion import Lesion
from rbkeras.core.photo import Photo
from rbkeras.core.settings import DISC_MM
from rbkeras.imaging.difference import Difference, Patch

MAX_LIMIT = 0.2  # where only a larger change would show, nothing is called stable
_SMALLEST_CHANGE_MM = 0.2  # an outline's own error, which a small tumor's share would hide
_SMALLEST_PATCH_MM = DISC_MM / 2
_USUAL_ERROR_PX = 24.0  # of an alignment, up to which the fitted repeatability holds
_FAINT_SPOT, _PLAIN_SPOT = 2.5, 4.0  # contrasts: no longer `stable`, and `grown`


@dataclass(frozen=True)
class Verdict:
    change: Change
    text: str
    clock_hour: int | None = None
    unchanged_in_view: bool = False


@dataclass(frozen=True)
class Outlined:
    """A tumor in one photo. It has several outlines where it has fused or come apart."""

    photo: Photo
    outlines: Sequence[Lesion]

    @property
    def is_cut(self) -> bool:
        return any(outline.cut_by_field for outline in self.outlines)

    @property
    def runs_into_scar(self) -> bool:
        """Or into any other lesion. The networks place such a border poorly."""
        near_px = 0.01 * self.photo.framed.field.diameter_px
        points = [point for outline in self.outlines if outline.author == "model" for point in outline.points]
        return any(
            distance_px(other.points, at) < near_px for other in self.photo.of(*LESION_LABELS[1:]) for at in points
        )


def judge(before: Outlined, after: Outlined, found: Difference, error_px: float, repeatability: float) -> Verdict:
    """`error_px` is the alignment's, at the tumor. Growth anywhere outweighs shrinking elsewhere."""
    assert before.photo.scale is not None
    points, mm_per_px = np.concatenate([outline.points for outline in before.outlines]), before.photo.scale.mm_per_px
    # Of a tumor at a photo's rim, a small misplacement shows more or less, and the lens distorts most there.
    at_rim_px = error_px * (before.is_cut or after.is_cut)
    smallest_px = max(_SMALLEST_CHANGE_MM / mm_per_px, at_rim_px)
    limit = max(repeatability * max(1, error_px / _USUAL_ERROR_PX), smallest_px / caliper_px(points))
    # Where the pictures share no pattern, the outlines are all there is, with their own errors.
    doubt = (
        limit if found.alike else float(np.linalg.norm([limit, *(o.outlines[0].edge_error for o in (before, after))]))
    )
    sizes = found.diameter_ratio, found.area_ratio**0.5
    amounts = f"diameter {_signed(found.diameter_ratio)}, area {_signed(found.area_ratio)}"
    may_be_scar = ", though some of that may be scar" if after.runs_into_scar and not found.by_pattern else ""

    def is_wide(patch: Patch) -> bool:
        return patch.width_px > max(_SMALLEST_PATCH_MM / mm_per_px, error_px + at_rim_px)

    def at_edge(change: Change, words: str, patch: Patch) -> Verdict:
        hour = clock_hour(np.array([patch.x, patch.y]) - (points.min(0) + points.max(0)) / 2)
        return Verdict(
            change, words.format(size=f"{patch.width_px * mm_per_px:.1f} mm", edge=f"{hour} o'clock edge"), hour
        )

    has_shrunk = min(sizes) < 1 / (1 + (limit if is_wide(found.lost) else doubt)) and (found.alike or not after.is_cut)
    has_spot = found.spot.contrast >= _PLAIN_SPOT and found.alike and not (found.by_pattern and has_shrunk)
    if found.by_pattern and max(sizes) > 1 + limit and not has_spot:
        return Verdict("grown", amounts)
    if is_wide(found.gained) and (found.alike or not is_wide(found.lost)):  # else it has only been misplaced
        return at_edge("grown", f"{{size}} of new tumor at its {{edge}}; {amounts}{may_be_scar}", found.gained)
    if has_spot and found.spot.outlined > 0.4:
        return at_edge("grown", "a new nodule of about {size} at its {edge}", found.spot)
    if max(sizes) > 1 + doubt and (found.alike or not before.is_cut):
        return Verdict("grown", amounts + may_be_scar)
    if has_spot:
        return at_edge("cannot tell", "there is a new spot of about {size} at its {edge}", found.spot)
    if has_shrunk:
        may_be_more = ", or more: it ran out of the earlier photo" if before.is_cut and not found.alike else ""
        return Verdict("shrunk", amounts + may_be_more)
    if not found.alike:
        return Verdict("cannot tell", "the tumor or its surroundings look different, so its outlines may mislead")
    if is_wide(found.lost):
        return at_edge("cannot tell", "it may have regressed at its {edge}", found.lost)
    if found.spot.contrast >= _FAINT_SPOT and found.spot.outlined > 0.4:
        return at_edge("cannot tell", "its size is unchanged, but it looks different towards its {edge}", found.spot)
    if limit > MAX_LIMIT:
        return Verdict("cannot tell", f"no change shows, but one of under {limit:.0%} would not")
    if before.is_cut or after.is_cut:
        return Verdict("cannot tell", "it is unchanged as far as it is in view, but it runs out of a photo", None, True)
    return Verdict("stable", f"no change beyond {limit:.0%}")


def judge_by_size(before: Sized, after: Sized) -> Verdict:
    """For a tumor that a person has linked across photos that do not align."""
    gap_mm = (before.diameter_error_mm or 0) + (after.diameter_error_mm or 0)
    if after.diameter_mm - before.diameter_mm > gap_mm and not before.cut_by_field:
        return Verdict("grown", "the photos do not align, but its two sizes lie beyond each other's ranges")
    if before.diameter_mm - after.diameter_mm > gap_mm and not after.cut_by_field:
        return Verdict("shrunk", "the photos do not align, but its two sizes lie beyond each other's ranges")
    return Verdict("cannot tell", "the photos do not align, and its two sizes' ranges overlap")


def _signed(ratio: float) -> str:
    return f"{'up' if ratio >= 1 else 'down'} {abs(ratio - 1):.0%}"
