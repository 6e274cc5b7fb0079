"""The bat algorithm: Yang, 2010."""

import numpy as np

from wsnlab.detect.optimisers.base import Batches, Optimiser

TOP_FREQUENCY = 2.0
TOP_PULSE_RATE = 0.5  # r0
FIRST_LOUDNESS = 0.5  # A0
FADE = 0.9  # alpha and gamma


class Bat(Optimiser):
    """Bats fly at random frequencies or walk around the best, and grow quieter with success."""

    def search(self) -> Batches:
        bats = self.scatter()
        costs = yield bats
        count = len(bats)
        velocity = np.zeros_like(bats)
        loudness, pulse_rate = np.full(count, FIRST_LOUDNESS), np.zeros(count)
        for t in range(1, self.iterations + 1):
            frequency = self.rng.uniform(0, TOP_FREQUENCY, (count, 1))
            velocity += (bats - self.best) * frequency
            walk = self.best + self.rng.uniform(-1, 1, bats.shape) * loudness.mean()
            walks = self.rng.random(count) > pulse_rate
            trials = self.confine(np.where(walks[:, None], walk, bats + velocity))
            trial_costs = yield trials
            moves = (trial_costs <= costs) & (self.rng.random(count) < loudness)
            bats = np.where(moves[:, None], trials, bats)
            costs = np.where(moves, trial_costs, costs)
            loudness[moves] *= FADE
            pulse_rate[moves] = TOP_PULSE_RATE * (1 - np.exp(-FADE * t))
