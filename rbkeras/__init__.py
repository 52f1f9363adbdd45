"""Outline, measure and group retinoblastoma in wide-field fundus photos.

Names are imported on first use, so that `rbkeras --help` loads no NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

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
    "convert": "pipeline.convert",
    "cross_validate": "pipeline.cross_validate",
    "export": "pipeline.train",
    "load_refiner": "pipeline.train",
    "train": "pipeline.train",
    "tables": "report.tables",
    "write_notes": "pipeline.note",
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
    from rbkeras.pipeline.convert import convert as convert
    from rbkeras.pipeline.cross_validate import cross_validate as cross_validate
    from rbkeras.pipeline.evaluate import evaluate as evaluate
    from rbkeras.pipeline.label import label as label
    from rbkeras.pipeline.note import write_notes as write_notes
    from rbkeras.pipeline.predict import predict as predict
    from rbkeras.pipeline.segment import segment as segment
    from rbkeras.pipeline.timeline import timeline as timeline
    from rbkeras.pipeline.train import export as export
    from rbkeras.pipeline.train import load_refiner as load_refiner
    from rbkeras.pipeline.train import train as train
    from rbkeras.report.tables import tables as tables


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rbkeras' has no attribute {name!r}")
    return getattr(import_module(f"rbkeras.{_HOMES[name]}"), name)
