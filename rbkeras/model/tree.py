"""Reading a bundle's decision tree."""

from pathlib import Path
from typing import Any

from rbkeras.clinical.features import FEATURES
from rbkeras.clinical.tree import Node
from rbkeras.core.errors import RbkerasError
from rbkeras.core.source import GROUPS
from rbkeras.io.files import read_versioned

FORMAT = 1


def read_tree(file: Path) -> Node:
    content = read_versioned(file, "tree", FORMAT)
    try:
        return _node(content["root"])
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise RbkerasError(f"{file} is not a usable tree: {error}.") from error


def _node(entry: dict[str, Any]) -> Node:
    if entry["group"] in GROUPS:
        return Node(entry["group"])
    if entry["feature"] not in FEATURES:
        raise ValueError(f"{entry['feature']!r} is not a feature")
    threshold = None if entry["threshold"] is None else float(entry["threshold"])
    return Node(
        None, entry["feature"], threshold, bool(entry["unknown_goes_low"]), _node(entry["low"]), _node(entry["high"])
    )
