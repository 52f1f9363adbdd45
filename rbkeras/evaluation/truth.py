"""What a photo's labels say of it, and one result judged against that."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

from rbkeras.clinical.exam import grade_alone
from rbkeras.core.classes import REGION_LABELS, SEED_LABELS
from rbkeras.core.geometry import Array, View
from rbkeras.core.labels import Labels
from rbkeras.core.photo import Finding, Photo
from rbkeras.core.settings import Settings
from rbkeras.core.source import Side, Source
from rbkeras.evaluation.scoring import Observations, score_finding, score_photo
from rbkeras.evaluation.tables import Case
from rbkeras.imaging.labelled import label_masks, with_labels
from rbkeras.imaging.regions import edge_of, frame_of
from rbkeras.imaging.view import make_view
from rbkeras.io.example import Example
from rbkeras.io.schema import PhotoResult


@dataclass(eq=False)
class Truth:
    example: Example
    rgb: Array
    labels: Labels
    side: Side | None

    @cached_property
    def has_tumor(self) -> bool | None:
        if "tumor" in self.labels.covers:
            return bool(self.labels.mask("tumor").any())
        group = self.example.source.row.group
        return group != "normal" if group else None

    @cached_property
    def _outlined(self) -> Photo | None:
        view = make_view(self.rgb, self.example.source.tags.stretch) if self.labels.named("tumor") else None
        photo = view and labelled_photo(self.example.source, self.labels, view)
        return photo if photo and photo.tumors else None

    def graded(self, settings: Settings) -> Photo | None:
        """Measured and grouped by its labels alone. None without a tumor."""
        return self._outlined and grade_alone(self._outlined, self.side, settings)


def labelled_photo(source: Source, labels: Labels, view: View) -> Photo:
    """The photo as its labels alone describe it."""
    return with_labels(Photo(source, frame=frame_of(view, edge_of(view))), labels, label_masks(labels, view), view)


def judge(
    truth: Truth, photo: PhotoResult, masks: Mapping[str, Array], settings: Settings | None, patient: Hashable
) -> tuple[Case, Observations]:
    """`settings` are predict's. They are None for the results of segment and label, which hold tumor masks alone."""
    labels, row, graded = truth.labels, truth.example.source.row, truth.graded(settings or Settings())
    mm_per_px = graded.scale.mm_per_px * graded.framed.placement.zoom if graded and graded.scale else None
    seen = score_photo(photo, masks, labels, settings is not None, mm_per_px)
    if settings is None:
        finding: Finding | None = None if "tumor" not in masks else "tumor" if masks["tumor"].any() else "none"
        case = Case(photo.path, patient, truth.has_tumor, None, finding, None, photo.reason or "")
        seen["flagged"] += [[case.flagged]] if truth.has_tumor else []
        return case, seen

    group, why = row.group or ("normal" if truth.has_tumor is False else None), photo.rule or photo.reason or ""
    if graded and graded.grade:
        group, why = group or graded.grade.group, f"result: {why}; labels: {graded.grade.rule}"
    if graded and not labels.is_boxed("tumor"):
        _score_size(seen, photo, max(tumor.size.diameter.mm for tumor in graded.tumors))
    if row.finding:
        score_finding(seen, photo.finding, row.finding)
    case = Case(photo.path, patient, truth.has_tumor, group, photo.finding, photo.group, why)
    if truth.has_tumor is not None and not photo.corrected:
        seen["tumor_roc"] = seen["tumor_precision_recall"] = [[truth.has_tumor, _tumor_score(photo)]]
    if truth.has_tumor:
        seen["flagged"].append([case.flagged])
        seen["group_agreement"] += [[photo.group == group]] if group else []
    elif truth.has_tumor is not None and not row.finding and not labels.named(*REGION_LABELS, *SEED_LABELS):
        seen["specificity"].append([photo.finding == "none"])
    return case, seen


def _tumor_score(photo: PhotoResult) -> float:
    """The highest of any outline or box of a tumor. A refused photo has none."""
    outlined = [region.score or 0.0 for region in (photo.findings.tumors if photo.findings else ())]
    return max([0.0, *outlined, *(box.score for box in photo.boxes if box.label == "tumor")])


def _score_size(seen: Observations, photo: PhotoResult, true_mm: float) -> None:
    found_mm, stated_mm = max(((t.diameter_mm, t.diameter_error_mm) for t in photo.tumors), default=(0.0, 0.0))
    seen["size_error"].append([abs(found_mm / true_mm - 1)])
    seen["size_within_error"].append([abs(found_mm - true_mm) <= stated_mm])
    seen["size_half_width"] += [[stated_mm / found_mm]] if found_mm else []
    seen["diameters"].append([true_mm, found_mm])
