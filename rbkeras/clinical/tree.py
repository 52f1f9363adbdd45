"""A decision tree, walked without scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass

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
            low, step = self.unknown_goes_low, "is unknown"
        elif self.threshold is None:
            low, step = True, f"is known ({value:g})"
        else:
            low = value <= self.threshold
            step = f"{value:g} {'<=' if low else '>'} {self.threshold:.3g}"
        group, rest = (self.low if low else self.high).decide(features)
        return group, [f"{self.feature} {step}", *rest]
