"""Whether a view can be graded at all."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from rbkeras.core.geometry import Array, View, above, resized, square_kernel

NO_FIELD = "no circular camera field was found: the picture is black, or is not a fundus photo"
_SIZE = (320, 240)
_MIN_DETAIL = 4.5
_MAX_CLUTTER = 40.0
_PLAIN_SHARES = (0.03, 0.5)  # of the retina


@dataclass(frozen=True)
class Fault:
    """A fault that is not `fatal` forbids calling the photo normal, but a tumor that stands out still counts."""

    reason: str
    fatal: bool = True


def find_fault(view: View) -> Fault | None:
    small = resized(view.rgb, _SIZE)
    inner = cv2.erode(resized(view.retina, _SIZE), square_kernel(25), borderValue=0)
    red, green, blue = small[::3, ::3][inner[::3, ::3] > 0].T.astype(np.int16)
    brightest, dimmest = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    if len(red) < 500 or np.median(brightest) < 22:
        return Fault("the photo is too dark")
    if (dimmest > 225).mean() > 0.5:
        return Fault("glare fills the field")
    if np.percentile(brightest - dimmest, 90) < 10:
        return Fault("the picture is grey, as an angiogram is; rbkeras reads colour photos")
    fine, strong, usual = _detail(small, inner)
    if usual > _MAX_CLUTTER or strong > 4.5 * _MAX_CLUTTER or (np.maximum(green, blue) > 1.5 * red + 10).mean() > 0.5:
        return Fault("the picture does not look like a fundus")
    if (dimmest > 225).mean() > 0.25 or (green > 245).mean() > 0.6:
        return Fault("glare hides much of the field", fatal=False)
    if np.median(brightest) < 35:
        return Fault("much of the field is too dark", fatal=False)
    if fine < _MIN_DETAIL or (fine < 3 * _MIN_DETAIL and _rim_is_soft(view)):
        return Fault("the photo is too blurred or hazy to show the retina", fatal=False)
    return None


def stands_out(tumor: Array, view: View, cloud: Array | None = None) -> bool:
    """Whether a tumor is plain to see even in a faulty photo, where a smear or a blurred disc can pass for one."""
    lesion = tumor if cloud is None else tumor | cloud  # its own seeds are no ground to stand out from
    around = cv2.dilate(lesion, square_kernel(61)) & ~lesion & view.retina
    inside, outside = (cv2.mean(view.rgb, where)[1] for where in (tumor, around))
    return bool(_PLAIN_SHARES[0] < tumor.sum() / view.retina.sum() < _PLAIN_SHARES[1] and inside > 1.15 * outside)


def _rim_is_soft(view: View) -> bool:
    """The field's edge is sharp even when the retina is hazy, unless the whole picture is blurred."""
    rings = np.array(
        [replace(view.field, diameter_px=view.field.diameter_px - 2 * depth).outline(120) for depth in (6, 24)]
    )
    rim, within = cv2.remap(
        cv2.extractChannel(view.rgb, 0), *rings.astype(np.float32).transpose(2, 0, 1), cv2.INTER_NEAREST
    )
    lit = (rim > 0) & (within > 30)
    return bool(lit.any() and np.percentile(rim[lit] / within[lit], 85) < 0.7)


def _detail(small: Array, inner: Array) -> tuple[float, float, float]:
    """In thousandths of the brightness: the finest detail, and the strongest and the usual edges."""
    grey = cv2.transform(small.astype(np.float32), np.array([[0.3, 0.7, 0]]))
    near, far = cv2.GaussianBlur(grey, (0, 0), 0.8), cv2.GaussianBlur(grey, (0, 0), 1.8)
    lit = cv2.erode(above(grey, 2), square_kernel(25)) & inner
    where = (lit if lit.any() else inner)[::2, ::2] > 0
    band = near - far
    # A smooth swell leaves a smooth band; only real detail survives taking the band's own mean away.
    fine, edges = (
        np.abs(image[::2, ::2][where]) * 1000 / (far[::2, ::2][where] + 20)
        for image in (band - cv2.blur(band, (7, 7)), band)
    )
    strong, usual = np.percentile(edges, (99.5, 80))
    return float(np.percentile(fine, 99.5)), float(strong), float(usual)
