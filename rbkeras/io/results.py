"""Writing results.json, and reading it back."""

from collections.abc import Hashable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from rbkeras.core.errors import RbkerasError
from rbkeras.io.files import json_bytes, read_versioned
from rbkeras.io.schema import FORMAT, PhotoResult, Results

T = TypeVar("T")
BRIEF_FIELDS = ("path", "status", "reason", "masks")  # all that segment and label say of a photo
_LISTS = ("photos", "eyes")


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter  # slow to import, and a first run reads nothing back

    return TypeAdapter(kind)


def from_plain(kind: type[T], value: Any) -> T:
    return _adapter(cast(Hashable, kind)).validate_python(value)


def results_json(results: Results) -> bytes:
    """Each photo and eye is encoded on its own, since one call for all would hold up the app's other threads."""

    def photo(record: PhotoResult) -> Any:
        return record if results.command == "predict" else {name: getattr(record, name) for name in BRIEF_FIELDS}

    def listed(records: Iterable[Any]) -> bytes:
        return b",".join(json_bytes(record, indent=None) for record in records)

    rest = {name: value for name, value in vars(results).items() if name not in _LISTS}
    head = json_bytes({"format": FORMAT} | rest, indent=None).rstrip().removesuffix(b"}")
    return b'%s,\n"photos": [%s],\n"eyes": [%s]}\n' % (head, listed(map(photo, results.photos)), listed(results.eyes))


def results_file(path: Path) -> Path:
    return path / "results.json" if path.is_dir() else path


def load_results(path: str | Path) -> Results:
    """Read the results of predict, segment or label, from their folder or their results.json."""
    file = results_file(Path(path))
    if not file.is_file():
        raise RbkerasError(f"{path} holds no results.json. Name the output folder of a run that finished.")
    content = read_versioned(file, "results", FORMAT, limit=None)
    try:
        return from_plain(Results, content)
    except ValueError as error:
        raise RbkerasError(f"{file} is damaged: {error}") from error
