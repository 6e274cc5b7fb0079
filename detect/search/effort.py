"""How much work a search may do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Allowance:
    """For one search. Where `budget` is None, the method's paper gives it and the population."""

    budget: int | None
    population: int
    rows: tuple[int, ...] | None  # the samples for exploring, and for each round; None is all rows
    finalists: int


@dataclass(frozen=True)
class Effort:
    selection: Allowance
    tuning: Allowance
    final_rows: float | None  # times the classifier's own limit; None is every row


EFFORTS = {
    "quick": Effort(Allowance(60, 8, (1500, 4000), 2), Allowance(8, 3, (1000, 4000), 1), 0.3),
    "normal": Effort(
        Allowance(240, 15, (3000, 5000, 12_000), 4), Allowance(26, 6, (2000, 12_000), 2), 1.0
    ),
    "full": Effort(
        Allowance(None, 30, (6000, 24_000, 96_000), 10),
        Allowance(None, 30, (3000, 24_000, 96_000), 10),
        None,
    ),
    "literal": Effort(Allowance(None, 30, None, 0), Allowance(None, 30, None, 0), None),
}
