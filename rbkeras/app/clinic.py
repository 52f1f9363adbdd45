"""One study that the app has open, with the thread that does its slow work."""

import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_log_path

from rbkeras.app.arrivals import analyse_next
from rbkeras.app.editor import Editor
from rbkeras.app.incoming import Incoming
from rbkeras.app.listing import Listing
from rbkeras.app.summaries import Json
from rbkeras.core.errors import RbkerasError
from rbkeras.io.files import short_digest
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.study.drafts import adopt_edits
from rbkeras.study.folder import FolderBusy, claim

_LOOK_EVERY_S = 2.0  # for what other programs have changed
_AFTER_AN_EDIT_S = 0.4  # the next one often follows at once, and should have the processor
_RETRY_S = 5.0


class Clinic:
    def __init__(self, folder: Path, models: Path | None = None, with_drafts: bool = False) -> None:
        """`with_drafts` writes a LabelMe file for every photo."""
        claim(folder)
        self.study = OpenStudy(folder, models)
        self.id = short_digest(str(self.study.folder))[:10]
        self.editor, self.listing, self.incoming = Editor(self.study), Listing(self.study), Incoming(self.study)
        self.started = threading.Event()  # the first round of work is done
        self._with_drafts, self._problem, self._quiet_until = with_drafts, "", 0.0
        self._wake, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def changed(self, pause: bool = True) -> None:
        self._quiet_until = time.monotonic() + (_AFTER_AN_EDIT_S if pause else 0)
        self._wake.set()

    def status(self) -> Json:
        study, results = self.study, self.study.results
        with study.lock:
            arrivals = self.incoming.arrivals()
            return {
                "name": study.folder.name,
                "folder": str(study.folder),
                "version": f"{id(self)}.{study.version}",
                "arrivals": short_digest([arrival.model_dump_json() for arrival in arrivals]),
                "waiting": len(arrivals),
                "reading": sum(not arrival.analysed for arrival in arrivals),
                "backlog": study.backlog,
                "saved": not (study.backlog or study.unpublished),
                "problems": list(filter(None, [*study.files.problems, self._problem])),
                "drafts": results.are_drafts,
                "drawn": results.heading.drawn,
                "old": results.are_old,
                "outlines_only": not study.is_writable or results.are_anonymous,
            }

    def close(self) -> None:
        """Leaves results.json up to date, unless much is still to do. The next start then goes on with that."""
        self._closed = True
        self._wake.set()
        self._thread.join()
        deadline = time.monotonic() + _RETRY_S
        with suppress(RbkerasError, OSError):
            while self.study.backlog and time.monotonic() < deadline:
                self.study.settle()
            if self.study.unpublished:
                self.study.publish()

    def _work(self) -> None:
        steps = self._steps()
        while not self._closed:
            time.sleep(max(0.0, self._quiet_until - time.monotonic()))
            pause_s = _RETRY_S
            try:
                pause_s = next(steps)
                self._problem = self._problem if self.study.backlog or self.study.unpublished else ""
            except FolderBusy:
                steps, pause_s = self._steps(), 1.0
            except RbkerasError as error:
                steps, self._problem = self._steps(), str(error)
            except OSError as error:
                steps = self._steps()
                self._problem = f"The results cannot be brought up to date: {explained(error)} Your changes are kept."
            except Exception as error:
                steps, self._problem = self._steps(), logged(error)
            if pause_s:
                self.started.set()
                self._wake.wait(pause_s)
                self._wake.clear()

    def _steps(self) -> Iterator[float]:
        """Each yields how long nothing needs doing."""
        study = self.study
        if not self.started.is_set():
            self._take_in_labelme_edits()
            yield from (0.0 for _ in (self.editor.write_drafts() if self._with_drafts else ()))
        looked = published = publishing_s = 0.0
        while True:
            if time.monotonic() > looked + _LOOK_EVERY_S:
                study.refresh()
                self.incoming.tidy()
                looked = time.monotonic()
            if study.backlog:
                study.settle()
                yield 0
            elif analyse_next(study, self.incoming):
                yield 0
            elif study.unpublished and time.monotonic() > published + 10 * publishing_s:  # a large report is slow
                began = time.monotonic()
                study.publish()
                published = time.monotonic()
                publishing_s = published - began
                yield 0
            else:
                yield 0.5

    def _take_in_labelme_edits(self) -> None:
        study = self.study
        with study.lock:
            drafts = map(study.files.labels.draft, study.results.photos.values())
            photos = [draft.photo for draft in drafts if draft and draft.photo and draft.origin]
        adopt_edits(study.folder, photos)


def logged(error: Exception) -> str:
    """A bug keeps its traceback, in a file, since the app may have no terminal. Returns what the page says."""
    file = user_log_path("rbkeras", False) / "faults.log"
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8") as log:
            traceback.print_exception(error, file=log)
    return f"rbkeras has a fault ({error!r}). The details are in {file}."


def explained(error: OSError) -> str:
    if isinstance(error, PermissionError):
        name = Path(str(error.filename2 or error.filename or "A file")).name
        return f"{name} cannot be written. If another program, such as Excel, has it open, close it there."
    return f"{error.strerror or error}."
