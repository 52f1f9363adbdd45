"""Which bundle made a study's results, so that the app goes on with the same one."""

from pathlib import Path

from rbkeras.io.files import read_json, relative_path, write_json
from rbkeras.io.layout import MARKER

_FILE = Path(MARKER, "models.json")


def remember_models(folder: Path, models: Path | None) -> None:
    if models:
        write_json(folder / _FILE, relative_path(models, folder))
    else:
        (folder / _FILE).unlink(missing_ok=True)


def remembered_models(folder: Path) -> Path | None:
    """None for the shipped bundle, and for one that is no longer there."""
    models = folder / read_json(folder / _FILE) if (folder / _FILE).is_file() else None
    return models if models and models.is_dir() else None
