"""Errors that a user can act on. Any other exception is a bug and keeps its traceback."""

from collections.abc import Sequence


class RbkerasError(Exception):
    """The job cannot be done; the message says why and what to do."""


class UnreadablePhoto(RbkerasError):
    """One photo cannot be decoded. A batch goes on without it."""


class NotAPhoto(UnreadablePhoto):
    """A sound file of another kind, such as a report in a DICOM study."""

    def __init__(self, what: str, may_hold_photos: bool = False) -> None:
        super().__init__(what)
        self.may_hold_photos = may_hold_photos


def raise_all(heading: str, problems: Sequence[str]) -> None:
    """Report every problem at once, so that the user mends them in one pass."""
    if problems:
        raise RbkerasError("\n  ".join([heading, *problems]))
