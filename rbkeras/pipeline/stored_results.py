"""A study's results in memory, by name, with some eyes replaced as they are graded again."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from rbkeras.core.errors import RbkerasError
from rbkeras.core.patient import Exam
from rbkeras.core.settings import Settings
from rbkeras.io.files import relative_path
from rbkeras.io.manifest import parse_row
from rbkeras.io.records import eye_record, photo_record
from rbkeras.io.results import load_results
from rbkeras.io.schema import EyeResult, PhotoResult, Results
from rbkeras.io.visits import Visit, find_visits
from rbkeras.study.label_files import LabelFiles
from rbkeras.study.roster import file_key


class StoredResults:
    def __init__(self, folder: Path, results: Results) -> None:
        self._folder, self.heading = folder, replace(results, photos=(), eyes=())
        self.photos = {photo.path: photo for photo in results.photos}
        self.eyes = {eye.id: eye for eye in results.eyes}
        self.eye_of = {name: eye.id for eye in results.eyes for name in eye.photos}
        self.file_keys = {photo.path: file_key(folder / photo.file) for photo in results.photos if photo.file}
        self.are_drafts = results.command == "label"
        self.are_old = any(eye.triage is None for eye in results.eyes) and not self.are_drafts
        self.are_anonymous = bool(results.photos) and not self.file_keys
        chosen: dict[str, Any] = {name: value for name, value in results.settings.items() if name in asdict(Settings())}
        self.settings = Settings(**chosen)

    @property
    def whole(self) -> Results:
        return replace(self.heading, photos=tuple(self.photos.values()), eyes=tuple(self.eyes.values()))

    @cached_property
    def visits(self) -> dict[str, Visit]:
        return {visit.key: visit for visit in find_visits(self.eyes.values())}

    @cached_property
    def _visit_of_eye(self) -> dict[str, Visit]:
        return {eye.id: visit for visit in self.visits.values() for eye in visit.eyes}

    def eye_with(self, photo: str) -> EyeResult:
        return self.eyes[self.eye_of[photo]]

    def visit_with(self, photo: str) -> Visit:
        return self._visit_of_eye[self.eye_of[photo]]

    def note_models(self, seen_in_training: Sequence[str], warnings: Sequence[str]) -> None:
        """What is to be said of the models that have read more photos."""
        self.heading = replace(
            self.heading,
            seen_in_training=tuple(dict.fromkeys([*self.heading.seen_in_training, *seen_in_training])),
            model_warnings=tuple(dict.fromkeys([*self.heading.model_warnings, *warnings])),
        )

    def replace_eyes(self, earlier: Iterable[EyeResult], exams: Sequence[Exam]) -> None:
        """A photo of the earlier eyes that is in none of these exams has left the study."""
        kept = {photo.name for exam in exams for photo in exam.photos}
        for eye in earlier:
            if eye.id not in [exam.id for exam in exams]:
                del self.eyes[eye.id]
            for name in set(eye.photos) - kept:
                del self.photos[name], self.eye_of[name]
                self.file_keys.pop(name, None)
        for exam in exams:
            self.eyes[exam.id] = eye_record(exam)
            for photo in exam.photos:
                known = self.photos.get(photo.name)
                file = known.file if known else relative_path(photo.source.file, self._folder)
                self.photos[photo.name], self.eye_of[photo.name] = photo_record(photo, file), exam.id
                self.file_keys |= {photo.name: file_key(photo.source.file)} if file else {}
        for grouping in ("visits", "_visit_of_eye"):
            vars(self).pop(grouping, None)


def read_stored(folder: Path, labels: LabelFiles) -> StoredResults:
    if not (folder / "results.json").exists():
        return StoredResults(folder, Results((), settings=asdict(Settings())))
    results = load_results(folder)
    if results.command == "segment":
        raise RbkerasError(f"{folder} is the output of segment. Name a study, or the output of label or predict.")
    if results.command == "label":
        photos, eyes = zip(*(_drafted(folder, photo, labels) for photo in results.photos), strict=True)
        results = replace(results, photos=photos, eyes=eyes)
    return StoredResults(folder, results)


def _drafted(folder: Path, photo: PhotoResult, labels: LabelFiles) -> tuple[PhotoResult, EyeResult]:
    """The results of `label` hold no eyes, and leave it to each draft to name its photo."""
    eye, draft = EyeResult(photo.path, None, (photo.path,), None, None, "", ""), labels.draft(photo)
    if not (draft and draft.origin):
        return photo, eye
    row, file = parse_row(draft.origin.cells), relative_path(draft.photo, folder) if draft.photo else None
    photo = replace(photo, file=file, pixels=draft.origin.pixels, pictures={"view": draft.origin.view})
    return photo, replace(eye, side=row.side, patient=row.patient, exam=row.exam)
