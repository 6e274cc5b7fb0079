"""The ranges in which hyperparameters are tuned."""

from dataclasses import dataclass

from wsnlab.detect.errors import DataError


@dataclass(frozen=True)
class Range:
    """From `low` to `high`, both included. Whole-number bounds give whole-number values."""

    low: float
    high: float
    log: bool = False
    bits: int = 8  # when the search is quantised
    costly: bool = False  # higher is slower, which counts as the model's size

    def __post_init__(self) -> None:
        if not self.low < self.high or (self.log and self.low <= 0) or self.bits < 1:
            raise DataError(
                f"{self} needs low below high, at least one bit and, with log, low above 0."
            )

    def at(self, share: float) -> float:
        """The value `share` of the way from `low` to `high`."""
        if self.log:
            value = self.low * (self.high / self.low) ** share
        else:
            value = self.low + (self.high - self.low) * share
        whole = isinstance(self.low, int) and isinstance(self.high, int)
        return round(value) if whole else float(f"{value:.6g}")

    def size(self, value: float | None) -> float:
        """`value` scaled to [0, 1]. None, or a 0 or -1 below the range, means no limit."""
        if value is None or (value <= 0 and value < self.low):
            return 1.0
        return min(max((value - self.low) / (self.high - self.low), 0.0), 1.0)
