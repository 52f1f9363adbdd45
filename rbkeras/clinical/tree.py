"""A decision tree, walked without scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass

from rbkeras.clinical.features import FEATURES

SCHEME = "decision tree"


@dataclass(frozen=True)
class Node:
    """A leaf has a group. Any other node sends values at most `threshold` to `low`."""

    group: str | None = None
    feature: str = ""
    threshold: float | None = None  # None parts the known from the unknown
    unknown_goes_low: bool = False
    low: "Node | None" = None
    high: "Node | None" = None

    def decide(self, features: Mapping[str, float | None]) -> tuple[str, list[str]]:
        """The group, and the path that leads to it."""
        if self.low is None or self.high is None:
            return str(self.group), []
        value = features[self.feature]
        if value is None:
            low, step = self.unknown_goes_low, "none or unknown"
        elif self.threshold is None:
            low, step = True, f"{value:g}"
        else:
            low = value <= self.threshold
            step = f"{value:g} ({'at most' if low else 'over'} {self.threshold:.3g})"
        group, rest = (self.low if low else self.high).decide(features)
        return group, [f"{FEATURES[self.feature].title}: {step}", *rest]
