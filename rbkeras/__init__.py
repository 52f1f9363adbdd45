"""Outline, measure and group retinoblastoma in wide-field fundus photos.

Names are imported on first use, so that `rbkeras --help` loads no NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0.dev0"

_HOMES = {
    "Analysis": "pipeline.analyzer",
    "Analyzer": "pipeline.analyzer",
    "EyeResult": "io.schema",
    "PhotoResult": "io.schema",
    "RbkerasError": "core.errors",
    "Results": "io.schema",
    "Settings": "core.settings",
    "compare": "pipeline.compare",
    "evaluate": "pipeline.evaluate",
    "label": "pipeline.label",
    "load_results": "io.results",
    "predict": "pipeline.predict",
    "segment": "pipeline.segment",
    "timeline": "pipeline.timeline",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from rbkeras.core.errors import RbkerasError as RbkerasError
    from rbkeras.core.settings import Settings as Settings
    from rbkeras.io.results import load_results as load_results
    from rbkeras.io.schema import EyeResult as EyeResult
    from rbkeras.io.schema import PhotoResult as PhotoResult
    from rbkeras.io.schema import Results as Results
    from rbkeras.pipeline.analyzer import Analysis as Analysis
    from rbkeras.pipeline.analyzer import Analyzer as Analyzer
    from rbkeras.pipeline.compare import compare as compare
    from rbkeras.pipeline.evaluate import evaluate as evaluate
    from rbkeras.pipeline.label import label as label
    from rbkeras.pipeline.predict import predict as predict
    from rbkeras.pipeline.segment import segment as segment
    from rbkeras.pipeline.timeline import timeline as timeline


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rbkeras' has no attribute {name!r}")
    return getattr(import_module(f"rbkeras.{_HOMES[name]}"), name)
