"""Pictures of two aligned visits."""

from collections.abc import Sequence

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, all_filled, lit_part
from rbkeras.core.photo import Photo
from rbkeras.imaging.sphere import Warp
from rbkeras.report.style import rgb_of

_GAINED = (230, 159, 0)


def change_pictures(views: Sequence[Array], before: Photo, after: Photo, back: Warp) -> dict[str, Array]:
    """All three in the earlier view. `back` carries the later view into the earlier one."""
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
