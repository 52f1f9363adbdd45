"""What a photo learns from the photos that register to it."""

from collections.abc import Sequence
from dataclasses import replace

from rbkeras.core.findings import Findings, Point
from rbkeras.core.geometry import Circle
from rbkeras.core.results import Scale
from rbkeras.grading.measure import Borrowed
from rbkeras.vision.mosaic import Mosaic

_NEIGHBOURS = 12


def borrow(
    photo: int, mosaic: Mosaic, findings: Sequence[Findings], scales: Sequence[Scale], paths: Sequence[str]
) -> Borrowed:
    """Each thing comes from the nearest photo that has it, as every step between two photos adds error."""
    others = sorted((other for other in mosaic.to_root if other != photo), key=lambda other: abs(other - photo))
    ways = {other: mosaic.between(other, photo) for other in others[:_NEIGHBOURS]}
    disc = fovea = scale = None
    for other, way in sorted(ways.items(), key=lambda pair: (findings[pair[0]].disc_cut, len(pair[1].turns))):
        theirs = findings[other]
        if theirs.disc and not disc:
            disc = Circle.around(way(theirs.disc.xy), theirs.disc.diameter_px * way.zoom)
        if theirs.fovea and not fovea:
            fovea = Point(*way(theirs.fovea.xy).tolist())
        if scales[other].source == "disc" and not scale:
            scale = (scales[other].mm_per_px / way.zoom, paths[other])
    tumors = tuple(way(tumor.points) for other, way in ways.items() for tumor in findings[other].tumors)
    return Borrowed(disc, fovea, tumors, scale)


def with_missed_tumor(found: Findings, borrowed: Borrowed) -> Findings:
    """A photo is not normal when another one shows a tumor at a place that it has in view."""
    if found.tumors or not any(found.shows(tumor.mean(0, keepdims=True)) for tumor in borrowed.tumors):
        return found
    return replace(found, doubts=(*found.doubts, "another photo of this eye shows a tumor at a place in this one"))
