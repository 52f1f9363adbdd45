"""Neutral names for --anonymize, and the key that undoes them."""

from pathlib import Path
from typing import Any

from rbkeras.core.errors import RbkerasError
from rbkeras.io.files import read_json, write_json

FORMAT = 1


def key_file(out: Path, *parts: str) -> Path:
    """Beside the output folder, so that sharing the folder does not share the key."""
    out = out.resolve()
    return out.parent / ".".join([out.name, *parts, "key.json"])


class Aliases:
    """A later run adds to the key and takes nothing from it, so a photo keeps its alias."""

    def __init__(self, file: Path) -> None:
        self._file = file
        content: Any = read_json(self._file) if self._file.exists() else {"format": FORMAT, "photo": {}, "eye": {}}
        try:
            if content["format"] != FORMAT:
                raise ValueError
            self._known = {kind: {name: alias for alias, name in content[kind].items()} for kind in ("photo", "eye")}
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise RbkerasError(
                f"{self._file} is not a key that this rbkeras wrote. Move it, or name another output folder."
            ) from error

    def of(self, kind: str, name: str) -> str:
        known = self._known[kind]
        return known.setdefault(name, f"{kind}-{len(known) + 1:04d}")

    def save(self) -> None:
        key = {kind: {alias: name for name, alias in known.items()} for kind, known in self._known.items()}
        write_json(self._file, {"format": FORMAT} | key)
