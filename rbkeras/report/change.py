"""Pictures of two aligned visits."""

from collections.abc import Sequence

import cv2
import numpy as np

from rbkeras.core.findings import Findings
from rbkeras.core.geometry import VIEW_SIZE, Array, all_filled, lit_part
from rbkeras.report.style import rgb_of
from rbkeras.vision.mosaic import view_to_photo
from rbkeras.vision.sphere import Warp


def change_pictures(views: Sequence[Array], before: Findings, after: Findings, back: Warp) -> dict[str, Array]:
    """All three in the earlier view. `back` carries the later photo into the earlier one."""
    into_view = view_to_photo(before).reversed()
    aligned = view_to_photo(after).then(back).then(into_view).image(views[1], VIEW_SIZE)

    def tumors(found: Findings, way: Warp) -> Array:
        return all_filled((way(tumor.points) for tumor in found.tumors), VIEW_SIZE) > 0

    was, now = tumors(before, into_view), tumors(after, back.then(into_view))
    shared = (lit_part(views[0], 8, 0) & lit_part(aligned, 8, 0)) > 0
    change = (
        cv2.cvtColor(cv2.cvtColor(views[0], cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        * np.where(shared, 0.7, 0.25)[..., None]
    )
    for where, colour in ((was & now, (255, 255, 255)), (now & ~was, rgb_of("boxes")), (was & ~now, rgb_of("tumor"))):
        change[where & shared] = change[where & shared] * 0.25 + np.array(colour) * 0.75
    return {"before": views[0], "after": aligned, "change": change.astype(np.uint8)}
