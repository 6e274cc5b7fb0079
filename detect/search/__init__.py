"""Searching for features and parameters. Saved models name `Trace` by this path."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trace:
    """What a search did."""

    costs: list[float]  # of each evaluation, in order
    distinct: int  # candidates fitted: the others came from the cache
    cost: float  # of the winner, in the last round
    cpu_seconds: float
