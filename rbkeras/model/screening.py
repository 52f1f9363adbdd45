"""The first look at a photo: its view without any burned-in text, and whether the retina can be seen in it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, View, above, brightest, lit_part, resized, square_kernel
from rbkeras.imaging.regions import blobs
from rbkeras.imaging.view import has_second_field, make_view
from rbkeras.model.bundle import Bundle, load_bundle
from rbkeras.model.networks import Networks
from rbkeras.model.runner import LocalRunner

NO_FIELD = "no circular camera field was found: the picture is black, or is not a fundus photo"
# A line is blanked from where it is surely text to where it hardly is, and a little further: a letter that is
# missed may name a child.
_SURE_TEXT, _FAINT_TEXT, _TEXT_MARGIN_PX = 0.6, 0.15, (20, 10)
_RIM_PX = 8  # a lens's jagged rim can pass for a line of letters
_GREY_SPREAD = 10  # between a pixel's channels


@dataclass(frozen=True, eq=False)
class Screening:
    view: View | None
    visible_share: float = 0.0
    fault: str | None = None  # why the photo cannot be called healthy
    hopeless: bool = False  # not even a tumor that fills the field would count


class Screener:
    """Always runs on this machine, since it sees the captions that must not be sent to a server."""

    def __init__(self, bundle: Bundle | None = None) -> None:
        # Bundles of release 0.2.0 have no quality network.
        self._bundle = bundle if bundle and "quality" in bundle.parts else load_bundle()
        self.trained_on = frozenset(self._bundle.parts["quality"].trained_on)
        self._networks = Networks(self._bundle, LocalRunner(self._bundle))

    def __call__(self, rgb: Array, stretch: float = 1.0) -> Screening:
        view = make_view(rgb, stretch)
        if view and has_second_field(rgb, view):
            return Screening(
                None, fault="the picture holds two or more fields; save each as a file of its own", hopeless=True
            )
        return self.of_view(view) if view else Screening(None, fault=NO_FIELD, hopeless=True)

    def of_view(self, view: View) -> Screening:
        maps = self._networks.maps("quality", view)
        view = _without_text(view, maps["text"])
        lit = above(resized(lit_part(view.rgb, 2, 0), maps["text"].shape[::-1]), 254)
        visible, foreign = (round(cv2.mean(above(maps[name], 0.5), lit)[0] / 255, 3) for name in ("visible", "foreign"))
        pixels = view.rgb[::8, ::8][lit > 0]
        if foreign > 0.5:
            return Screening(view, visible, "the picture does not look like a fundus", hopeless=True)
        if visible < self._bundle.thresholds.visible or not len(pixels):
            return Screening(view, visible, *_cause(pixels))
        if np.percentile(np.ptp(pixels, axis=1), 90) < _GREY_SPREAD:
            return Screening(
                view, visible, "the picture is grey, as an angiogram is; rbkeras reads colour photos", True
            )
        return Screening(view, visible)


def _without_text(view: View, text: Array) -> View:
    if text.max() <= _SURE_TEXT:
        return view
    text, retina = resized(text, VIEW_SIZE), view.retina.copy()
    clear_of_rim = cv2.copyTo(text, cv2.erode(retina, square_kernel(2 * _RIM_PX + 1), borderValue=0))
    for line in blobs(above(text, _FAINT_TEXT)):
        if line.peak(clear_of_rim) > _SURE_TEXT:
            first, last = line.box("text", 1).corners.reshape(2, 2)
            margin_px = np.maximum(_TEXT_MARGIN_PX, np.minimum((last - first) * (1, 0) // 2, 3 * _TEXT_MARGIN_PX[0]))
            cv2.rectangle(retina, (first - margin_px).tolist(), (last + margin_px).tolist(), 0, -1)
    return replace(view, rgb=cv2.copyTo(view.rgb, retina), retina=retina)


def _cause(pixels: Array) -> tuple[str, bool]:
    """Words for a photo that the network has refused, and whether nothing at all can be read from it."""
    if not len(pixels) or np.median(brightest(pixels[None])) < 35:
        return "the photo is too dark", True
    if np.median(pixels.min(1)) > 215:
        return "glare fills the field", True
    return "the photo is too blurred or hazy to show the retina", False
