"""One photo's way through the model, from pixels to lesions."""

from dataclasses import dataclass, field, replace

import numpy as np

from rbkeras.core.classes import base_label
from rbkeras.core.geometry import VIEW_SIZE, Array, View, all_filled
from rbkeras.core.labels import Labels
from rbkeras.core.photo import Photo, refused
from rbkeras.core.source import Source
from rbkeras.imaging.labelled import label_masks, with_labels
from rbkeras.imaging.regions import with_vessel_shares
from rbkeras.imaging.signature import Known, signature_of
from rbkeras.io.pixels import pixel_digest
from rbkeras.model.bundle import Bundle
from rbkeras.model.finder import Masks, find, soft_mask
from rbkeras.model.lesions import outline_lesions, tumor_probability
from rbkeras.model.networks import Networks
from rbkeras.model.paper import PaperNetworks
from rbkeras.model.runner import Runner
from rbkeras.model.screening import Screener, Screening
from rbkeras.model.seeds import accept_seeds, seed_candidates

# Blur changes a small lesion's size and look beyond use. A tumor over this share of the field is plain all the same.
_PLAIN_THROUGH_BLUR = 1 / 3


@dataclass(frozen=True, eq=False)
class Reading:
    """A photo with the pictures behind it, which are too large to keep for a whole batch."""

    photo: Photo
    view: View | None = None
    masks: Masks = field(default_factory=dict)

    @property
    def photo_masks(self) -> dict[str, Array]:
        """0/255 masks of the photo's own size. A refused photo has none."""
        view, masks = self.view, self.masks
        return {label: view.placement.mask_to_photo(masks[label]) for label in masks if view and label != "soft"}


class Reader:
    """Threads may share one."""

    def __init__(self, bundle: Bundle, runner: Runner) -> None:
        self.networks = (PaperNetworks if "paper" in bundle.parts else Networks)(bundle, runner)
        self.screen, self._bundle = Screener(bundle), bundle
        self._digests, self._signatures = bundle.trained_on, Known(bundle.signatures(*bundle.parts))

    def has_seen(self, rgb: Array, view: View | None) -> bool:
        """Whether the networks were trained on this photo, or on a near copy."""
        return pixel_digest(rgb) in self._digests or (view is not None and self._signatures.holds(signature_of(view)))

    def read(self, source: Source, rgb: Array, labels: Labels | None = None) -> Reading:
        """`labels` are a person's corrections. Seeds are looked for if the photo shows a tumor or a cloud."""
        screening = self.screen(rgb, source.tags.stretch)
        return self._noting_seen(self.read_screened(source, screening, labels), rgb, screening)

    def read_screened(self, source: Source, screening: Screening, labels: Labels | None = None) -> Reading:
        view = screening.view
        if view is None or (screening.hopeless and not labels):
            return _refusal(source, screening)
        photo, masks = find(source, view, self.networks.ask_all(view), self._bundle.thresholds)
        frame = replace(photo.framed, visible_share=screening.visible_share, fault=screening.fault)
        reading = concluded(Reading(replace(photo, frame=frame, models=self._bundle.id), view, masks), labels)
        if reading.photo.of("tumor", "seed_cloud"):
            return replace(reading, photo=self.search_for_seeds(reading.photo, view, reading.masks["tumor"]))
        return replace(reading, view=None) if screening.hopeless and not reading.photo.frame else reading

    def segment(self, source: Source, rgb: Array) -> Reading:
        """The same tumor masks as `read` gives, by the refiner alone."""
        screening = self.screen(rgb, source.tags.stretch)
        return self._noting_seen(self._segment_screened(source, screening), rgb, screening)

    def _noting_seen(self, reading: Reading, rgb: Array, screening: Screening) -> Reading:
        return replace(reading, photo=replace(reading.photo, seen_in_training=self.has_seen(rgb, screening.view)))

    def _segment_screened(self, source: Source, screening: Screening) -> Reading:
        if screening.view is None or screening.hopeless:
            return _refusal(source, screening)
        view, maps = screening.view, self.networks.refine(screening.view).maps
        masks = outline_lesions(maps, view, self._bundle.thresholds)
        if screening.fault and not _is_plain(masks, view):
            return _refusal(source, screening, masks)
        return Reading(Photo(source), view, {"tumor": masks["tumor"], "soft": soft_mask(tumor_probability(maps), view)})

    def search_for_seeds(self, photo: Photo, view: View, tumors: Array | None = None) -> Photo:
        """Runs the seed detector alone. `tumors` is their mask, where it is at hand."""
        if photo.searched_for_seeds or "seeds" not in self._bundle.parts:
            return photo
        if tumors is None:
            tumors = all_filled((tumor.points for tumor in photo.tumors), VIEW_SIZE)
        seeds = accept_seeds(seed_candidates(self.networks.runner, view, tumors, photo.disc), self._bundle.thresholds)
        return replace(photo, lesions=(*photo.lesions, *seeds), searched_for_seeds=True)


def concluded(reading: Reading, labels: Labels | None) -> Reading:
    """The model's reading with a person's corrections in it, or a refusal. No network runs."""
    photo, view, masks = reading.photo, reading.view, reading.masks
    assert view is not None
    if labels and labels.verdict == "rejected":
        return Reading(refused(photo.source, "ungradable", "its outlines were rejected in review"), view)
    if labels:
        corrected = label_masks(labels, view)
        emptied = {label: np.zeros_like(view.retina) for label in masks if base_label(label) in corrected}
        photo, masks = with_labels(photo, labels, corrected, view), masks | emptied | corrected
    if photo.framed.fault and not (_is_plain(masks, view) or any(tumor.author == "person" for tumor in photo.tumors)):
        return _refusal(photo.source, Screening(view, fault=photo.framed.fault), masks)
    return Reading(with_vessel_shares(photo, masks["vessels"]) if "vessels" in masks else photo, view, masks)


def _is_plain(masks: Masks, view: View) -> bool:
    diseased = masks["tumor"] | masks["seed_cloud"]
    return bool(
        masks["tumor"].any() and np.count_nonzero(diseased) > _PLAIN_THROUGH_BLUR * np.count_nonzero(view.retina)
    )


def _refusal(source: Source, screening: Screening, masks: Masks | None = None) -> Reading:
    hint = "; what shows through may be a tumor" if masks and masks["tumor"].any() else ""
    return Reading(
        refused(source, "ungradable", f"{screening.fault}{hint}"), None if screening.hopeless else screening.view
    )
