"""Searching for features and parameters. Saved models name `Trace` by this path."""

from dataclasses import dataclass
from typing import Any

Candidate = tuple[Any, ...]
"""The numbers of some columns, or pairs of a parameter's name and its value."""


@dataclass(frozen=True)
class Trace:
    """What a search did."""

    costs: list[float]  # of each evaluation, in order
    distinct: int  # candidates fitted: the others came from the cache
    cost: float  # of the winner, in the last round
    cpu_seconds: float
    earlier_cpu_seconds: float = 0.0  # of the fits that a resumed search did not repeat
