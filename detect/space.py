"""The ranges in which hyperparameters are tuned."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Range:
    """From `low` to `high`, both included. Whole-number bounds give whole-number values."""

    low: float
    high: float
    log: bool = False
    bits: int = 8  # when the search is quantised
    costly: bool = False  # higher is slower, which counts as the model's size

    def at(self, share: float) -> float:
        """The value `share` of the way from `low` to `high`."""
        if self.log:
            value = self.low * (self.high / self.low) ** share
        else:
            value = self.low + (self.high - self.low) * share
        whole = isinstance(self.low, int) and isinstance(self.high, int)
        return round(value) if whole else float(f"{value:.6g}")

    def size(self, value: float) -> float:
        """`value` scaled to [0, 1], if the range holds it."""
        return (value - self.low) / (self.high - self.low)
