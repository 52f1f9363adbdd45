"""A child's page: both eyes over all exams."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rbkeras.clinical.course import courses
from rbkeras.imaging.alignment import Picture
from rbkeras.io.pixels import encode
from rbkeras.io.restored import restored_photo
from rbkeras.io.schema import EyeResult, PhotoResult
from rbkeras.report.change import change_pictures
from rbkeras.report.curve import size_curve
from rbkeras.report.page import render
from rbkeras.report.strip import tumor_strip
from rbkeras.report.wording import verdict_text
from rbkeras.study.pictures import read_view
from rbkeras.study.treatments import Treatment


@dataclass(frozen=True)
class Child:
    name: str
    eyes: Sequence[Sequence[EyeResult]]  # each eye's exams, the earliest first

    @property
    def has_worsened(self) -> bool:
        return any(own[-1].since and own[-1].since.worsened for own in self.eyes)


def children_of(eyes: Iterable[EyeResult]) -> list[Child]:
    """Those who have worsened come first."""
    by_child = defaultdict(list)
    for own in sorted(courses(eyes), key=lambda own: ("right", "left", None).index(own[0].side)):
        by_child[(own[0].child or "").casefold()].append(own)
    children = [Child(own[0][-1].child or "", own) for _, own in sorted(by_child.items())]
    return sorted(children, key=lambda child: not child.has_worsened)


def child_page(
    child: Child, photos: Mapping[str, PhotoResult], folder: Path, treatments: Sequence[Treatment], drawn: bool
) -> bytes:
    """One file, with its pictures in it. `folder` is the results' own."""
    numbered = list(enumerate(sorted(treatments, key=lambda treatment: treatment.date), 1))
    eyes = [
        _eye(own, photos, folder, [(n, t) for n, t in numbered if t.side in (None, own[0].side)]) for own in child.eyes
    ]
    return render("child.html", child=child, eyes=eyes, treatments=numbered, drawn=drawn, verdict=verdict_text)


def _eye(
    exams: Sequence[EyeResult], photos: Mapping[str, PhotoResult], folder: Path, treatments: list[tuple[int, Treatment]]
) -> dict[str, Any]:
    names = sorted({tumor.size.name for exam in exams for tumor in exam.tumors}, key=lambda name: int(name[1:]))
    since, pictures = exams[-1].since, None
    if since and since.photos and all(name in photos and photos[name].bearing for name in since.photos):
        pair = [restored_photo(photos[name]) for name in since.photos]
        earlier, later = (Picture(photo, read_view(folder, photo).rgb) for photo in pair)
        pictures = {kind: encode(rgb, ".jpg") for kind, rgb in change_pictures(earlier, later, since.by_hand).items()}
    tumors = [
        {
            "name": name,
            "sure": any(tumor.size.sure for exam in exams for tumor in exam.tumors if tumor.size.name == name),
            "strip": tumor_strip(name, exams, photos, folder),
            "curve": size_curve(name, exams, [(n, t) for n, t in treatments if t.tumor.upper() in ("", name)]),
        }
        for name in names
    ]
    was_treated = any(photos[name].findings and photos[name].findings.scars for name in exams[0].photos)  # type: ignore[union-attr]
    return {"exams": exams, "tumors": tumors, "pictures": pictures, "was_treated": was_treated}
