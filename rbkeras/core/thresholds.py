"""The numbers that belong to a set of weights. `training/calibration.py` fits them, and a bundle's card holds them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """Probabilities, unless said otherwise. These defaults hold until there are held-out photos to fit to."""

    visible: float = 0.1  # the share of the field that must show the retina's detail
    lesion: float = 0.5  # a pixel is lesion
    scar: float = 0.5  # a lesion's pixel is no tumor
    tumor: float = 0.5  # a region is outlined as a tumor, or else raises a doubt of one
    tumor_sure: float = 0.7  # and the refiner and the detector together are sure of it
    healthy: float = 0.0  # a picture that is less abnormal than this has no scar or other lesion
    abnormal: float = 0.5  # the picture as a whole is not healthy
    disc: float = 0.5
    fovea: float = 0.2
    seed: float = 0.4
    seed_sure: float = 0.65  # a photo has seeds only if one of them reaches this
    vessel: float = 0.5
    blood: float = 0.5
    edge_error: float = 1.0  # turns the softness of a tumor's edge into the error of its diameter
    repeatability: float = 0.15  # the share by which an unchanged tumor's size may seem to change
