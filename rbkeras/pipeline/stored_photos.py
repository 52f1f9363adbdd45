"""Putting a person's corrections into a photo that was analysed earlier, from its stored view."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rbkeras.core.errors import RbkerasError, UnreadablePhoto
from rbkeras.core.geometry import VIEW_SIZE, Array, Placement, View, above, all_filled, brightest
from rbkeras.core.photo import Photo
from rbkeras.imaging.regions import edge_of, frame_of
from rbkeras.imaging.view import make_view
from rbkeras.io.example import checked
from rbkeras.io.labelme import Document
from rbkeras.io.photos import read_photo
from rbkeras.io.pixels import pixel_digest, read_mask
from rbkeras.io.sources import frames_of
from rbkeras.model.reader import Reader, Reading, concluded
from rbkeras.model.screening import Screening
from rbkeras.study.pictures import read_view

_MASSES = ("tumor", "seed_cloud")  # whose extent decides whether a blurred photo is gradable


def original(photo: Photo) -> Array | None:
    """None where its file is gone, or is now another photo."""
    try:
        rgb = read_photo(photo.source.file, photo.source.frame)
    except UnreadablePhoto:
        return None
    return rgb if pixel_digest(rgb) == photo.pixels else None


class StoredPhotos:
    def __init__(self, folder: Path, reader: Callable[[], Reader], with_networks: bool) -> None:
        """The drafts of `label` are measured as they are, without what the networks would add."""
        self._folder, self._reader, self._with_networks = folder, reader, with_networks

    def corrected(self, photo: Photo, document: Document | None) -> Reading:
        """A draft that nobody has touched is the model's answer. Without one, the networks are asked again."""
        if photo.frame and document:
            reading = self._stored(photo)
            reading = concluded(reading, checked(document, photo.frame.placement.size, photo.pixels))
        else:
            reading = self._afresh(photo, document)
        kept = replace(reading.photo, pixels=photo.pixels, marks=photo.marks, pins=photo.pins, pictures=photo.pictures)
        touched = bool(document and document.touched and kept.frame)
        return replace(reading, photo=replace(kept, masks=photo.masks if kept.frame else {}, corrected=touched))

    def screening(self, photo: Photo, placement: Placement | None = None) -> Screening:
        """`placement` is a draft's, for a photo of which only the view is left."""
        screen = self._reader().screen
        if (rgb := original(photo)) is not None:
            return screen(rgb, frames_of(photo.source)[0].tags.stretch)
        if photo.frame:
            return screen.of_view(read_view(self._folder, photo))
        if placement and "view" in photo.pictures:
            rgb = read_photo(self._folder / photo.pictures.get("lossless", photo.pictures["view"]))
            if within := make_view(rgb):
                field = within.placement.circle_to_photo(within.field)
                return screen.of_view(View(rgb, above(brightest(rgb), 4), field, placement))
        raise RbkerasError(f"{photo.source.file} is missing or has changed. Put the photo back.")

    def _stored(self, photo: Photo) -> Reading:
        view = read_view(self._folder, photo)
        masks = {label: all_filled((each.points for each in photo.of(label)), VIEW_SIZE) for label in _MASSES}
        if "vessels" in photo.masks and (file := self._folder / photo.masks["vessels"]).is_file():
            masks["vessels"] = view.placement.mask_to_view(read_mask(file, 127))
        return Reading(photo, view, masks)

    def _afresh(self, photo: Photo, document: Document | None) -> Reading:
        screening = self.screening(photo, document.origin.placement if document and document.origin else None)
        view = screening.view
        labels = checked(document, view.placement.size, photo.pixels) if document and view else None
        if self._with_networks or view is None:
            return self._reader().read_screened(photo.source, screening, labels)
        return concluded(Reading(Photo(photo.source, frame=frame_of(view, edge_of(view))), view), labels)
