"""The studies that one running app has open, and those that it offers when it is started without a folder."""

import re
import threading
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path, user_data_path, user_documents_path

from rbkeras.app.clinic import Clinic
from rbkeras.app.editor import NoSuchThing
from rbkeras.app.rows import typed
from rbkeras.app.summaries import Json
from rbkeras.core.errors import RbkerasError
from rbkeras.io.files import read_json, write_json
from rbkeras.io.layout import MANIFEST, MARKER
from rbkeras.io.windows import real_path
from rbkeras.pipeline.demo import demo_study
from rbkeras.study.folder import file_stem

_RECENT = 12
_ONE_STUDY = "This app was started for one study. Start it without a folder to choose another."


class Home:
    def __init__(self, models: Path | None = None) -> None:
        self._models, self._lock = models, threading.Lock()
        self._clinics: dict[str, Clinic] = {}
        self.only: Clinic | None = None  # an app that was given a folder opens no other

    def open(self, folder: Path, with_drafts: bool = False) -> Clinic:
        with self._lock:
            if self.only:
                raise RbkerasError(_ONE_STUDY)
            clinic = next((each for each in self._clinics.values() if each.study.folder == real_path(folder)), None)
            clinic = clinic or Clinic(folder, self._models, with_drafts)
            self._clinics[clinic.id] = clinic
            return clinic

    def clinic(self, study_id: str) -> Clinic:
        if study_id not in self._clinics:
            raise NoSuchThing("This study is not open. Start rbkeras again, and choose it.")
        return self._clinics[study_id]

    def choose(self, kind: str, text: str) -> Clinic:
        """`kind` is `demo`, `new` with a name, or `open` with a folder's path."""
        if self.only:
            raise RbkerasError(_ONE_STUDY)
        if kind == "demo":
            return self.open(demo_study(user_data_path("rbkeras", False) / "Demo"))
        folder = Path(text.strip().strip('"')).expanduser()  # Windows puts a copied path in quotes
        if kind == "new":
            if not (name := typed(text)):
                raise RbkerasError("Give the study a name.")
            folder = folder if folder.is_absolute() else _studies() / file_stem(re.sub(r"[/\\]", " ", name))
            if folder.exists() and any(folder.iterdir()):
                raise RbkerasError(f"{folder} exists already. Open it, or choose another name.")
        elif not (folder.is_absolute() and _is_study(folder)):
            raise RbkerasError(f"{folder} is not a study. Give the whole path of a folder that rbkeras has written to.")
        clinic = self.open(folder)
        remember(clinic.study.folder)
        return clinic

    def page(self) -> Json:
        recent = [folder for folder in map(Path, _recent()) if _is_study(folder)] if not self.only else []
        return {"recent": [{"name": each.name, "folder": str(each)} for each in recent], "new_in": str(_studies())}

    def close(self) -> None:
        for clinic in self._clinics.values():
            clinic.close()


def remember(folder: Path) -> None:
    with suppress(OSError):  # the list is a convenience, and a home folder may be closed to us
        write_json(_list_file(), list(dict.fromkeys([str(folder), *_recent()]))[:_RECENT])


def _recent() -> list[str]:
    with suppress(RbkerasError, OSError, TypeError):
        return [folder for folder in read_json(_list_file()) if isinstance(folder, str)]
    return []


def _list_file() -> Path:
    return user_config_path("rbkeras", False) / "recent.json"


def _studies() -> Path:
    return user_documents_path() / "rbkeras"


def _is_study(folder: Path) -> bool:
    return (folder / MARKER).is_dir() or (folder / MANIFEST).is_file()
