"""The bat algorithm: Yang, 2010."""

import numpy as np

from wsnlab.detect.optimisers.base import Batches, Optimiser

TOP_FREQUENCY = 2.0
TOP_PULSE_RATE = 0.5  # r0
FADE = 0.9  # alpha and gamma


class Bat(Optimiser):
    """Bats fly at random frequencies or walk around the best, and grow quieter with success."""

    def search(self) -> Batches:
        bats = self.scatter()
        costs = yield bats
        count = len(bats)
        velocity = np.zeros_like(bats)
        loudness, pulse_rate = np.ones(count), np.zeros(count)
        for t, progress in enumerate(self.schedule(), start=1):
            frequency = self.rng.uniform(0, TOP_FREQUENCY, (count, 1))
            velocity += (bats - self.best) * frequency
            # Loudness alone fades too slowly for a short search: walks would span the cube.
            stride = loudness.mean() * (1 - progress)
            walk = self.best + stride * self.rng.uniform(-1, 1, bats.shape)
            walks = self.rng.random(count) > pulse_rate
            trials = self.confine(np.where(walks[:, None], walk, bats + velocity))
            trial_costs = yield trials
            moves = (trial_costs <= costs) & (self.rng.random(count) < loudness)
            bats = np.where(moves[:, None], trials, bats)
            costs = np.where(moves, trial_costs, costs)
            loudness[moves] *= FADE
            pulse_rate[moves] = TOP_PULSE_RATE * (1 - np.exp(-FADE * t))
