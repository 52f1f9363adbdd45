"""A bundle in which paper 1's own network marks the tumors."""

import numpy as np

from rbkeras.core.classes import split_from
from rbkeras.core.geometry import VIEW_SIZE, View, resized
from rbkeras.core.networks import MAPS
from rbkeras.model.networks import Evidence, Networks


class PaperNetworks(Networks):
    """The refiner, if the bundle has one, still gives the landmarks and the blood."""

    def refine(self, view: View) -> Evidence:
        tumor = resized(self.maps("paper", view)["tumor"], (VIEW_SIZE[0] // 2, VIEW_SIZE[1] // 2))
        nothing = np.zeros_like(tumor)
        maps = super().refine(view).maps if "refiner" in self.bundle.parts else dict.fromkeys(MAPS["refiner"], nothing)
        maps = {name: resized(probability, tumor.shape[::-1]) for name, probability in maps.items()}
        return Evidence(maps | dict.fromkeys((*split_from("tumor"), "border"), nothing) | {"lesion": tumor})
