"""The finalists' race against the incumbent, which is the choice that needs no search.

The best of many candidates looks better in validation than it is. So it replaces the incumbent
only if validation is precise enough to rule out a real loss.
"""

from collections.abc import Mapping

from wsnlab.detect.search import Candidate
from wsnlab.detect.search.objective import Cost

CLEARLY = 2.0  # standard errors
SURELY = 3.0  # the luckiest of a few hundred equal candidates leads by about so many
MARGIN = 0.01  # the loss that must be ruled out


def survivors(costs: Mapping[Candidate, Cost], incumbent: Candidate | None) -> list[Candidate]:
    """The challengers that are not clearly worse than the leader, the best first."""
    ranked = sorted(costs, key=lambda each: costs[each].value)
    gaps = {each: costs[each].above(costs[ranked[0]]) for each in ranked if each != incumbent}
    return [each for each, (gap, error) in gaps.items() if gap <= CLEARLY * error]


def winner(costs: Mapping[Candidate, Cost], incumbent: Candidate | None) -> Candidate:
    """The cheapest challenger that passes a test of non-inferiority, or else the incumbent."""
    for each in sorted(costs, key=lambda each: costs[each].value):
        if incumbent is None or each == incumbent:
            break
        gap, error = costs[each].above(costs[incumbent])
        if gap + SURELY * error <= MARGIN:
            break
    return each


def shows_promise(challenger: Cost, incumbent: Cost) -> bool:
    """Whether it leads by more than one standard error."""
    gap, error = challenger.above(incumbent)
    return gap + error < 0
