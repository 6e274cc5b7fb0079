"""The search for the attack that does most harm against a defence."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from wsnlab.defence.ranges import Neighbourhood
from wsnlab.defence.tactics import Tactics
from wsnlab.defence.trials import Attacks, Outcome, has_room, identity, reseeded, try_out
from wsnlab.detect.optimisers import Optimiser
from wsnlab.output.progress import Progress
from wsnlab.sim import Defence, Scenario, ScenarioError

OPTIMISER, BUDGET, RUNS = "gswo", 500, 2
MOST_BUDGET = 100_000
# For each stage: its share of the budget, how many of the best kinds go on, and the box's width.
STAGES = ((0.35, None, 1.0), (0.3, 4, 0.8), (0.25, 2, 0.4))
MIXED_KINDS, SPLITS = 4, (0.5, 0.2, 0.8)  # the rest of the budget goes to mixes of two kinds
FINALISTS, FINAL_RUNS = 10, 4  # and each of those gets so many times the runs


@dataclass(frozen=True)
class Candidate:
    attacks: Attacks
    outcome: Outcome

    @property
    def kinds(self) -> str:
        return " + ".join(attack.kind for attack in self.attacks)


class WorstCase:
    """Tries attacks against a defence, or against none. `tried` has them all, in order."""

    def __init__(
        self,
        scenario: Scenario,
        defence: Defence | None,
        jobs: int = 1,
        progress: Progress | None = None,
    ) -> None:
        self._scenario, self._defence, self._jobs = scenario, defence, jobs
        self._searched = reseeded(scenario, "search", RUNS)
        self._progress, self._budget, self._spent = progress, 0, 0
        self.tried: list[Candidate] = []
        self._harms: dict[str, float] = {}

    def search(self, kinds: Sequence[Tactics], optimiser: type[Optimiser], budget: int) -> None:
        """Each kind gets a short search. The most harmful get longer ones, and are then mixed."""
        self._budget = budget
        best = {each: (-np.inf, each.extremes()[0]) for each in kinds}

        def weigh(asked: dict[Tactics, np.ndarray]) -> dict[Tactics, np.ndarray]:
            attacks = [each.at(row) for each, rows in asked.items() for row in rows]
            harms = iter(self.measure([(one,) if one else None for one in attacks]))
            found = {each: np.fromiter(harms, float, len(rows)) for each, rows in asked.items()}
            for each, harm in found.items():
                if harm.max() > best[each][0]:
                    best[each] = harm.max(), asked[each][harm.argmax()]
            return found

        weigh({each: each.extremes()[: max(budget // len(kinds), 1)] for each in kinds})
        left = max(budget - self._spent, 0)
        for stage, (share, keep, width) in enumerate(STAGES):
            leaders = sorted(kinds, key=lambda each: -best[each][0])[:keep]
            if not (each_has := int(share * left / len(leaders))):
                continue
            boxes = {
                each: Neighbourhood(
                    optimiser,
                    best[each][1] if stage else np.full(len(each.ranges), 0.5),
                    width,
                    each_has,
                    (self._searched.seed, stage, place),
                )
                for place, each in enumerate(leaders)
            }
            while boxes := {each: box for each, box in boxes.items() if not box.optimiser.done}:
                for each, harm in weigh({each: box.ask() for each, box in boxes.items()}).items():
                    boxes[each].optimiser.tell(-harm)
        leaders = sorted(kinds, key=lambda each: -best[each][0])[:MIXED_KINDS]
        mixes = _mixes({each: best[each][1] for each in leaders})
        self.measure(mixes[: max(budget - self._spent, 0)])
        self._budget = self._spent
        self.measure([])  # so that the progress bar ends

    def measure(self, asked: Sequence[Attacks | None]) -> list[float]:
        """Each one's harm. That of one which cannot be made is minus infinity."""
        named = {identity(each): each for each in asked if each}
        new = [each for name, each in named.items() if name not in self._harms]
        found = candidates(self._searched, self._defence, new, self._jobs)
        self.tried += found
        self._harms |= {identity(each.attacks): each.outcome.harm for each in found}
        self._spent += len(asked)
        if self._progress:
            self._progress("Evading", min(self._spent, self._budget), self._budget)
        return [self._harms.get(identity(each or ()), -np.inf) for each in asked]

    def finalists(self) -> list[Candidate]:
        """The most harmful, tried again on more runs and sorted. At most half are of one kind."""
        ranked, chosen = sorted(self.tried, key=lambda each: -each.outcome.harm), list[Candidate]()
        for each in ranked:
            if sum(each.kinds == other.kinds for other in chosen) < FINALISTS // 2:
                chosen.append(each)
        again = reseeded(self._scenario, "finals", FINAL_RUNS * RUNS)
        attacks = [each.attacks for each in chosen[:FINALISTS]]
        if not (final := candidates(again, self._defence, attacks, self._jobs)):
            raise ScenarioError("No attack that was tried could be made. Check its `ranges`.")
        return sorted(final, key=lambda each: -each.outcome.harm)

    def best_of_each_kind(self) -> list[Candidate]:
        """The most harmful first."""
        ranked = sorted(self.tried, key=lambda each: each.outcome.harm)
        best = {each.kinds: each for each in ranked}
        return sorted(best.values(), key=lambda each: -each.outcome.harm)


def candidates(
    scenario: Scenario, defence: Defence | None, attacks: list[Attacks], jobs: int
) -> list[Candidate]:
    """Those that can be made, each with its outcome in the scenario's runs."""
    if not (possible := [each for each in attacks if has_room(scenario, each)]):
        return []
    [outcomes] = try_out(scenario, [defence], [(a, range(scenario.runs)) for a in possible], jobs)
    return [Candidate(*pair) for pair in zip(possible, outcomes, strict=True)]


def checked_budget(budget: int) -> int:
    """Refuse a search that cannot be made, before any work."""
    if not 0 < budget <= MOST_BUDGET:
        raise ScenarioError(f"`budget=` must be from 1 to {MOST_BUDGET:,}, not {budget:,}.")
    return budget


def _mixes(best: dict[Tactics, np.ndarray]) -> list[Attacks | None]:
    """Pairs of kinds, each at its best position, that share the attackers."""
    mixes: list[Attacks | None] = []
    for split in SPLITS:
        for one, other in combinations(best, 2):
            first = one.at(best[one], max(round(split * one.attackers), 1))
            rest = one.attackers - (first.count or 0) if first else 0
            second = other.at(best[other], rest) if rest else None
            mixes += [(first, second)] if first and first.count and second and second.count else []
    return mixes
