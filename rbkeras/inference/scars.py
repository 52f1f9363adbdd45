"""Where a lesion's tumor ends and its scar begins. The refiner's answer is read as log odds of tumor."""

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, View, round_kernel, square_kernel
from rbkeras.core.settings import Thresholds
from rbkeras.vision.regions import Blob, blobs, keep

_SURE_CORE = (3.0, 5.0)  # over this span a lesion's core goes from unsure to sure
_PIGMENTED = (0.06, 0.12)  # and over this one, of dips in red, a lesion goes from bare to pigmented
_SCARRED = (0.03, 0.15)  # the share of likely scar that tells a treated tumor from one with dark vessels
_SLOPE_MM = 0.6
_BARE_SCAR = -2.5  # a bare ring is scar only below this
_RING_BELOW_CORE = 4.0  # a pigmented ring is scar from this far below the core
_SURELY_TUMOR = 2.5  # but never above this


def flat_part(solid: Array, scar: Array, swayed: Array, view: View, limits: Thresholds) -> Array:
    """The scar within the solid lesions, from the refiner's chance of scar and from that chance after the boxes.

    A pixel is scar only when that is likely. Around a sure core, pigment then decides the doubtful ring:
    with it and some likely scar, the ring is the scar that a treated tumor sits on; without it, more of the tumor.
    """
    if not solid.any():
        return solid
    own, both = (cv2.resize(_log_odds(chance), VIEW_SIZE) for chance in (scar, swayed))
    usual, flat = float(_log_odds(np.array(limits.scar))), np.zeros_like(solid)
    for lesion in blobs(solid):
        pigmented = _between(_pigment(lesion, view), _PIGMENTED)
        bare = _between(lesion.peak(own), _SURE_CORE) * (1 - pigmented)
        treated = _between(float((own[lesion.window][lesion.pixels > 0] < usual).mean()), _SCARRED)
        likely = np.zeros_like(solid)
        likely[lesion.window] = lesion.pixels * (both[lesion.window] > usual + bare * (_BARE_SCAR - usual))
        flat[lesion.window] |= lesion.pixels & ~likely[lesion.window]
        for mass in blobs(likely):
            core, window = mass.peak(own), mass.window
            if ringed := treated * pigmented * _between(core, _SURE_CORE):
                edge = min(core - _RING_BELOW_CORE, _SURELY_TUMOR)
                margin = ringed * (own[window] - edge) + (1 - ringed) * (both[window] - usual)
                ring = mass.pixels * (margin < 0)
                flat[window] |= ring & ~_slope(ring * (own[window] > usual), mass.pixels & ~ring, view)
    return flat


def _slope(doubtful: Array, core: Array, view: View) -> Array:
    """Where the doubtful band around a core is thin, it is only the blur of a border that the refiner does see."""
    wide = cv2.morphologyEx(doubtful, cv2.MORPH_OPEN, round_kernel(int(_SLOPE_MM * view.px_per_mm) | 1))
    return keep(core | (doubtful & ~wide), lambda blob: blob.peak(core) > 0)


def _log_odds(scar: Array) -> Array:
    return np.log((1 - scar + 1e-6) / (scar + 1e-6))


def _between(value: float, span: tuple[float, float]) -> float:
    """A slope and no step, so that a small change in a photo moves an outline only a little."""
    return float(np.interp(value, span, (0, 1)))


def _pigment(lesion: Blob, view: View) -> float:
    """Pigment darkens red light. Calcium's creases and vessels are warm, and hardly do."""
    red = cv2.GaussianBlur(view.rgb[lesion.window][..., 0], (0, 0), 1)
    inner = cv2.erode(lesion.pixels, square_kernel(9), borderValue=0) > 0
    dips = cv2.morphologyEx(red, cv2.MORPH_BLACKHAT, square_kernel(21))[inner] / (red[inner] + 20.0)
    return float(np.percentile(dips, 95)) if inner.any() else 0.0
