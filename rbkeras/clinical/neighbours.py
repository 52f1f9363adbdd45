"""What a photo learns from the photos that register to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from rbkeras.core.geometry import Array, Circle, Point
from rbkeras.core.photo import Photo, Scale
from rbkeras.imaging.mosaic import Mosaic

_NEIGHBOURS = 12


@dataclass(frozen=True)
class Borrowed:
    """What the exam's other photos show, carried into this photo's view."""

    disc: Circle | None = None
    fovea: Point | None = None
    tumors: tuple[Array, ...] = ()
    scale: Scale | None = None

    def shows_tumor_in(self, photo: Photo) -> bool:
        return any(photo.framed.shows(tumor.mean(0, keepdims=True)) for tumor in self.tumors)


def borrow(index: int, mosaic: Mosaic, photos: Sequence[Photo], scales: Sequence[Scale | None]) -> Borrowed:
    """Each thing comes from the nearest photo that has it, as every step adds error. `scales` are the discs'."""
    others = sorted((other for other in mosaic.to_root if other != index), key=lambda other: abs(other - index))
    warps = {other: mosaic.between(other, index) for other in others[:_NEIGHBOURS]}
    disc = fovea = scale = None
    for other, warp in sorted(warps.items(), key=lambda pair: (photos[pair[0]].disc_cut, len(pair[1].rotations))):
        theirs, ruler = photos[other], scales[other]
        if theirs.disc and not disc:
            disc = Circle.around(warp(theirs.disc.xy), theirs.disc.diameter_px * warp.zoom)
        if theirs.fovea and not fovea:
            fovea = Point(*warp(theirs.fovea.xy).tolist())
        if ruler and not scale:
            scale = Scale(
                ruler.mm_per_px / warp.zoom, "other-photo", ruler.uncertainty, f"the optic disc in {theirs.name}"
            )
    tumors = tuple(warp(tumor.points) for other, warp in warps.items() for tumor in photos[other].tumors)
    return Borrowed(disc, fovea, tumors, scale)
