"""How much of an eye its photos show, and what must still be photographed before it can be called clear."""

from collections.abc import Sequence

import cv2
import numpy as np

from rbkeras.clinical.measure import fovea_places
from rbkeras.core.geometry import all_filled
from rbkeras.core.patient import Exam
from rbkeras.core.photo import Photo
from rbkeras.imaging.mosaic import Mosaic

_STEP_PX, _CANVAS_PX = 8, 320


def retina_seen_mm2(photos: Sequence[Photo], mosaics: Sequence[Mosaic]) -> float | None:
    """The area in view in the widest set of photos that register. Other sets may or may not add to it."""

    def area_mm2(mosaic: Mosaic) -> float:
        first = min(mosaic.to_root)
        scale, frame = photos[first].scale, photos[first].framed
        assert scale is not None
        if len(mosaic.to_root) == 1:
            return frame.retina_px * scale.mm_per_px**2
        rims = (
            mosaic.between(index, first)(np.reshape(photos[index].framed.retina, (-1, 2))) for index in mosaic.to_root
        )
        union = all_filled(
            ((rim - frame.field.xy) / _STEP_PX + _CANVAS_PX / 2 for rim in rims), (_CANVAS_PX, _CANVAS_PX)
        )
        return float(cv2.countNonZero(union) * (_STEP_PX * scale.mm_per_px) ** 2)

    return round(max(map(area_mm2, mosaics))) if mosaics else None


def landmarks_unseen(exam: Exam) -> list[str]:
    def shows_macula(photo: Photo) -> bool:
        if photo.fovea or not (photo.disc and photo.scale):
            return photo.fovea is not None
        # An infant's fovea is often too faint to mark. Its place is in view all the same.
        return photo.framed.shows(np.array(fovea_places(photo.disc, photo.scale.mm_per_px, exam.side)))

    seen = {
        "the optic disc": any(photo.disc for photo in exam.photos),
        "the macula": any(map(shows_macula, exam.gradable)),
    }
    return [landmark for landmark, is_seen in seen.items() if not is_seen]


def side_warning(exam: Exam) -> str | None:
    """Where every photo that shows its side for certain shows the other one."""
    seen = {photo.side_seen: photo.name for photo in exam.gradable if photo.side_seen}
    if not exam.side or not seen or exam.side in seen:
        return None
    ((side, name),) = seen.items()
    return f"Filed as the {exam.side} eye, but in {name} the fovea lies as in a {side} eye. Check the side."
