"""A photo's label file, as the editor shows it and as each edit saves it."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rbkeras.app.edits import Edit, edited
from rbkeras.app.summaries import whose
from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import Placement, View
from rbkeras.core.labels import Labels
from rbkeras.imaging.drafts import Method, draft_shapes
from rbkeras.io.files import file_digest, json_bytes, read_json, short_digest
from rbkeras.io.labelme import Content, Origin, parse_labelme, redrafted
from rbkeras.io.layout import LABELS_FOLDER
from rbkeras.io.records import outlines_record
from rbkeras.io.restored import restored_photo
from rbkeras.io.schema import Outlines, PhotoResult
from rbkeras.io.windows import real_path
from rbkeras.pipeline.label import patch_judge
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.study.drafts import draft_file, save_draft, write_copy
from rbkeras.study.history import ChangedElsewhere, commit, editing
from rbkeras.study.model_drafts import blank_draft, with_answer
from rbkeras.study.pictures import read_view

_REMEMBERED = 500  # revisions, for undoing
_UNTOUCHED = "untouched"  # in place of a revision: the model's answer, which then need not be asked for again


class NoSuchThing(RbkerasError):
    """An address names a photo or a visit that the study does not hold."""


@dataclass(frozen=True)
class Shown:
    """`saved` is the file, or the draft that would be it. `content` adds what the model has found since."""

    file: Path
    saved: Content
    content: Content

    @property
    def revision(self) -> str:
        return f"{_revision(self.saved)}-{_revision(self.content)}"


def _revision(content: Content) -> str:
    return short_digest(json_bytes([content["shapes"], content.get("flags")], indent=None))


class Editor:
    def __init__(self, study: OpenStudy) -> None:
        self._study = study
        self._earlier: OrderedDict[tuple[str, str], Content] = OrderedDict()

    def record(self, name: str) -> PhotoResult:
        """As the files on disk now have it."""
        study = self._study
        study.refresh_photo(name)
        if name not in study.results.photos:
            raise NoSuchThing(f"This study has no photo named {name}.")
        return study.results.photos[name]

    def shown(self, record: PhotoResult) -> Shown:
        """Raises where nothing can be drawn on the photo, and says why."""
        study, found = self._study, record.findings
        document = study.regrading.correction(record)
        file = document.file if document else draft_file(study.folder, record.path, record.pixels)
        if not real_path(file).is_relative_to(real_path(study.folder / LABELS_FOLDER)):
            raise RbkerasError("This photo's label file would lie outside the study.")
        if document and document.origin:
            saved = read_json(file)
        else:
            found = found or self._blank_outlines(record)
            saved = blank_draft(study.folder, file, record, found, study.results.settings.field_mm)
            if document:  # a LabelMe file that did not begin as our draft
                saved = read_json(file) | {"rbkeras": saved["rbkeras"] | {"covers": sorted(document.labels.covers)}}
            else:
                saved = with_answer(saved, found, (), seeds=False)
            if document or record.corrected:  # a person's work from elsewhere stays a person's work
                saved["rbkeras"]["draft"] = ""
        if found is None or study.results.are_drafts:
            return Shown(file, saved, saved)
        return Shown(file, saved, with_answer(saved, found, parse_labelme(file, saved).labels.covers))

    def placement(self, record: PhotoResult) -> Placement | None:
        with suppress(RbkerasError):
            return Origin.model_validate(self.shown(record).saved["rbkeras"]).placement
        return record.findings.placement if record.findings else None

    def apply(self, name: str, edit: Edit) -> None:
        study = self._study
        with study.lock, editing(study.folder):
            record = self.record(name)
            shown = self.shown(record)
            seen_saved, _, seen = edit.revision.partition("-")
            before = {_revision(shown.saved): shown.saved, _revision(shown.content): shown.content}.get(seen)
            if seen_saved != _revision(shown.saved) or before is None:
                raise ChangedElsewhere("This photo was changed elsewhere. It is shown afresh; make the change again.")
            after = self._changed(record, before, edit)
            parse_labelme(shown.file, after)  # refuses, say, a point turned into a tumor
            if not shown.file.exists():
                write_copy(shown.file, after, lambda: self._view(record))
            self._save(record, shown.file, before, after, edit.action)
            self._earlier[name, edit.revision] = before
            if not parse_labelme(shown.file, before).touched:
                self._earlier[name, _UNTOUCHED] = before
            while len(self._earlier) > _REMEMBERED:
                self._earlier.popitem(last=False)

    def set_aside(self, name: str) -> None:
        """Renames the label files that cannot be used, so that work on the photo can go on. Nothing is deleted."""
        study = self._study
        with study.lock, editing(study.folder):
            record = self.record(name)
            if not study.regrading.trouble(record):
                raise ChangedElsewhere("This photo's label file can be read again.")
            files = [file for file in study.files.labels.files_of(record) if file.exists()]
            backups = {file.with_suffix(f".{file_digest(file)[:8]}.bak"): file.read_bytes() for file in files}
            saved = {}
            if record.findings and record.corrected:  # the outlines that were last in force
                usual = draft_file(study.folder, name)
                usual = usual if usual in files else draft_file(study.folder, name, record.pixels)
                draft = blank_draft(study.folder, usual, record, record.findings, study.results.settings.field_mm)
                draft = with_answer(draft, record.findings, ())
                saved[usual] = json_bytes(draft | {"rbkeras": draft["rbkeras"] | {"draft": ""}}, indent=None)
            commit(study.folder, backups | saved, "set aside", photo=name, kept_as=[file.name for file in backups])
            for file in set(files) - saved.keys():
                file.unlink()
            study.refresh([*files, *saved])

    def write_drafts(self) -> Iterator[None]:
        """A file for each photo, which LabelMe can open too. Yields after each."""
        study = self._study
        for name in [] if study.results.are_drafts else list(study.results.photos):
            with study.lock, suppress(RbkerasError):
                record = study.results.photos.get(name)
                if record and record.findings and not record.corrected:
                    shown = self.shown(record)
                    save_draft(study.folder, shown.file, shown.content, lambda: self._view(record))  # noqa: B023
            yield

    def _changed(self, record: PhotoResult, content: Content, edit: Edit) -> Content:
        if edit.action == "restore":
            if (record.path, edit.to) not in self._earlier:
                raise RbkerasError("That step is too long ago to be undone.")
            return self._earlier[record.path, edit.to]
        if edit.action == "reset":
            return self._earlier.get((record.path, _UNTOUCHED)) or self._drafted_again(record, content)
        if edit.action == "accept" and not (record.findings or (content.get("flags") or {}).get("rejected")):
            raise RbkerasError("A refused photo cannot be accepted. If it shows a tumor, draw that first.")
        return edited(content, edit)

    def _drafted_again(self, record: PhotoResult, content: Content) -> Content:
        study, origin = self._study, Origin.model_validate(content["rbkeras"])
        photo = restored_photo(record, study.folder)
        screening = study.photos.screening(photo, origin.placement)
        if study.results.are_drafts and screening.view:
            method: Method = "paper" if study.results.heading.settings.get("method") == "paper" else "default"
            shapes = draft_shapes(screening.view, [], method, origin.field_mm, patch_judge())[1]
            return redrafted(content, Labels(origin.placement.size, tuple(shapes), frozenset({"tumor"})))
        answer = study.analyzer.reader.read_screened(photo.source, screening).photo
        blank = redrafted(content, Labels(origin.placement.size, covers=frozenset()))
        blank["rbkeras"]["command"] = "predict"
        return with_answer(blank, outlines_record(answer) if answer.frame else self._blank_outlines(record), ())

    def _save(self, record: PhotoResult, file: Path, before: Content, after: Content, action: str) -> None:
        study, eye = self._study, self._study.results.eye_with(record.path)
        commit(
            study.folder,
            {file: json_bytes(after, indent=None)},
            action,
            **whose(eye),
            photo=record.path,
            pixels=record.pixels,
            flags=after.get("flags"),
            removed=[entry for entry in before["shapes"] if entry not in after["shapes"]],
            added=[entry for entry in after["shapes"] if entry not in before["shapes"]],
        )
        study.refresh_photo(record.path, [file])

    def _view(self, record: PhotoResult) -> View:
        photo = restored_photo(record, self._study.folder)
        if record.findings and "view" in record.pictures:
            return read_view(self._study.folder, photo)
        view = self._study.photos.screening(photo).view if record.status != "unreadable" else None
        if view is None:
            raise RbkerasError("Nothing can be measured in this picture, so it cannot be outlined.")
        return view

    def _blank_outlines(self, record: PhotoResult) -> Outlines:
        """For a refused photo, which has none stored."""
        view = self._view(replace(record, findings=None))
        return Outlines(view.placement, view.placement.circle_to_photo(view.field), (), 0)
