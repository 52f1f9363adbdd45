"""The classes and the form's fields, so that the browser's code holds no second list of them."""

from rbkeras.app.summaries import Json
from rbkeras.clinical.given import GRAVE_SIGNS
from rbkeras.core.classes import CLASSES, LABELS
from rbkeras.core.geometry import VIEW_SIZE
from rbkeras.core.lesion import REGRESSION_TYPES
from rbkeras.core.source import GROUPS, RESPONSES
from rbkeras.study.treatments import USUAL_TREATMENTS

_AMOUNTS = {
    "thickness_mm": "Greatest thickness, mm",
    "fluid_mm": "Subretinal fluid, mm",
    "detachment_quadrants": "Detached quadrants",
    "pressure_mmhg": "Pressure, mmHg",
}


def vocabulary() -> Json:
    shown = ("title", "role", "colour", "dashes")
    return {
        "classes": {label: {name: getattr(CLASSES[label], name) for name in shown} for label in LABELS},
        "amounts": _AMOUNTS,
        "signs": GRAVE_SIGNS,
        "groups": GROUPS,
        "responses": RESPONSES,
        "regression_types": REGRESSION_TYPES,
        "treatments": USUAL_TREATMENTS,
        "view_size": VIEW_SIZE,
    }
