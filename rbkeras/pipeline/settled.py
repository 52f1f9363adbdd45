"""A study as the commands that read one take it: with every change that a person has made in it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rbkeras.core.errors import raise_all
from rbkeras.core.settings import Progress
from rbkeras.io.visits import Visit
from rbkeras.pipeline.open_study import OpenStudy
from rbkeras.study.folder import FolderBusy


def settled_study(folder: Path, tell: Progress = lambda *_: None) -> OpenStudy:
    """A change that cannot be taken in is an error, and is never left out."""
    study = OpenStudy(folder)
    waiting = study.backlog
    study.settle_all(10, lambda left: tell("Taking in changes", max(0, waiting - left), waiting))
    if study.unpublished:
        with suppress(FolderBusy):
            study.publish()
    visits = list(study.results.visits.values())
    raise_all("A person's work would be left out. Mend these files:", faults(study, visits))
    return study


def faults(study: OpenStudy, visits: Sequence[Visit]) -> list[str]:
    """What is wrong with the files that these visits' notes rest on."""
    troubles = (study.regrading.trouble(study.results.photos[name]) for visit in visits for name in visit.photos)
    return [*study.files.faults, *filter(None, troubles)]
