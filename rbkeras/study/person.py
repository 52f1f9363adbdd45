"""All of a person's files in a study, as they now are on disk. One that cannot be read stays as it last was."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from rbkeras.core.course import Pins
from rbkeras.core.errors import RbkerasError
from rbkeras.core.lesion import Mark
from rbkeras.core.source import Source
from rbkeras.io.layout import MANIFEST, NOTES_FOLDER
from rbkeras.study.label_files import LabelFiles, Stamp, stamp_of
from rbkeras.study.marks import MARKS, read_marks
from rbkeras.study.pins import PINS, read_pins
from rbkeras.study.roster import read_roster
from rbkeras.study.signed import Signature, read_signatures
from rbkeras.study.treatments import TREATMENTS, Treatment, read_treatments

T = TypeVar("T")


class Watched(Generic[T]):
    def __init__(self, path: Path, read: Callable[[], T], empty: T) -> None:
        self.value, self._path, self._read = empty, path, read
        self.problem: str | None = None
        self._stamp: Stamp | None = None

    def refresh(self) -> bool:
        """Whether the file had changed."""
        if (stamp := stamp_of(self._path)) == self._stamp:
            return False
        try:
            self.value, self.problem, self._stamp = self._read(), None, stamp
        except RbkerasError as error:
            self.problem, self._stamp = str(error), stamp
        except OSError as error:  # another program may hold it for a moment, so it is tried again
            self.problem = f"{self._path} cannot be read: {error.strerror}."
            return False
        return True

    def expire(self) -> None:
        self._stamp = (-1, -1, -1)


class PersonsFiles:
    def __init__(self, folder: Path) -> None:
        self.labels = LabelFiles(folder)
        self.roster = Watched[dict[str, Source]](folder / MANIFEST, lambda: read_roster(folder), {})
        self.marks = Watched[dict[str | None, tuple[Mark, ...]]](folder / MARKS, lambda: read_marks(folder), {})
        self.pins = Watched[dict[str | None, tuple[Pins, ...]]](folder / PINS, lambda: read_pins(folder), {})
        self.treatments = Watched[dict[str, list[Treatment]]](folder / TREATMENTS, self._read_treatments, {})
        self.signatures = Watched[list[Signature]](folder / NOTES_FOLDER, self._read_signatures, [])
        self._folder = folder
        self._bad_signatures: list[str] = []

    def refresh(self) -> bool:
        """All but the labels. Whether any had changed."""
        return any([each.refresh() for each in (self.roster, self.marks, self.pins, self.treatments, self.signatures)])  # noqa: C419

    @property
    def faults(self) -> list[str]:
        """Those of the files that a note rests on."""
        return [each.problem for each in (self.roster, self.marks, self.pins, self.treatments) if each.problem]

    @property
    def problems(self) -> list[str]:
        return [*self.faults, *self._bad_signatures]

    def treatments_of(self, child: str | None) -> list[Treatment]:
        return self.treatments.value.get((child or "").casefold(), [])

    def _read_treatments(self) -> dict[str, list[Treatment]]:
        by_child = defaultdict(list)
        for treatment in sorted(read_treatments(self._folder), key=lambda treatment: treatment.date):
            by_child[treatment.patient.casefold()].append(treatment)
        return dict(by_child)

    def _read_signatures(self) -> list[Signature]:
        self._bad_signatures = []
        return read_signatures(self._folder, self._bad_signatures)
