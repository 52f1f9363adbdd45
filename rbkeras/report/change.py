"""Pictures of two aligned visits."""

import cv2
import numpy as np

from rbkeras.clinical.bearings import warp_between
from rbkeras.core.geometry import VIEW_SIZE, Array, all_filled, lit_part
from rbkeras.imaging.alignment import Picture, refit
from rbkeras.report.style import rgb_of

_GAINED = (230, 159, 0)


def change_pictures(earlier: Picture, later: Picture, by_hand: bool) -> dict[str, Array]:
    """The two photos and their change map, all in the earlier view. Both photos have bearings."""
    before, after, views = earlier.photo, later.photo, (earlier.rgb, later.rgb)
    assert before.bearing and after.bearing
    guess = warp_between(before, after, (before.bearing, after.bearing))
    direct = None if by_hand else refit(earlier, later, guess)
    back = (direct.warp if direct else guess).reversed()
    aligned = back.image(views[1], VIEW_SIZE)
    was = all_filled((tumor.points for tumor in before.tumors), VIEW_SIZE) > 0
    now = all_filled((back(tumor.points) for tumor in after.tumors), VIEW_SIZE) > 0
    shared = (lit_part(views[0], 8, 0) & lit_part(aligned, 8, 0)) > 0
    change = (
        cv2.cvtColor(cv2.cvtColor(views[0], cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        * np.where(shared, 0.7, 0.25)[..., None]
    )
    for where, colour in ((was & now, (255, 255, 255)), (now & ~was, _GAINED), (was & ~now, rgb_of("tumor"))):
        change[where & shared] = change[where & shared] * 0.25 + np.array(colour) * 0.75
    return {"before": views[0], "after": aligned, "change": change.astype(np.uint8)}
