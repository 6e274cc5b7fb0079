"""The ant lion optimiser: Mirjalili, 2015."""

import numpy as np

from wsnlab.detect.optimisers.base import Batches, Optimiser, fittest

STAGES = (0.1, 0.5, 0.75, 0.9, 0.95)  # the traps shrink tenfold faster after each
WALK_STEPS = 100  # the original walks M steps in each of M iterations, which is quadratic


class AntLion(Optimiser):
    """Ants walk at random in shrinking traps, around the best ant lion and one drawn by rank."""

    def search(self) -> Batches:
        lions = self.scatter()
        lions, costs = fittest(lions, (yield lions), self.population)
        # The original's roulette over 1 / cost fails on costs of zero or less.
        odds = np.arange(self.population, 0, -1)
        for progress in self.schedule():
            drawn = lions[self.rng.choice(self.population, self.population, p=odds / odds.sum())]
            around_drawn, around_elite = self.walk(progress), self.walk(progress)
            ants = self.confine((drawn + around_drawn + lions[0] + around_elite) / 2)
            ant_costs = yield ants
            lions, costs = fittest(
                np.vstack([ants, lions]), np.append(ant_costs, costs), self.population
            )

    def walk(self, progress: float) -> np.ndarray:
        """Each ant's offset from the middle of its trap, `progress` of the way along a walk."""
        stage = sum(progress > start for start in STAGES)
        width = 1 / (10 ** (stage + 1) * progress) if stage else 1.0  # 1 / I
        steps = self.rng.choice([-1, 1], (WALK_STEPS, self.population, self.dimensions))
        path = steps.cumsum(axis=0)
        share = (path[int(progress * WALK_STEPS)] - path.min(axis=0)) / np.ptp(path, axis=0)
        return (share - 0.5) * width
