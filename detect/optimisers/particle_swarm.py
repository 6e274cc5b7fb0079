"""Particle swarm optimisation: Kennedy and Eberhart, 1995, with Shi and Eberhart's inertia."""

import numpy as np

from wsnlab.detect.optimisers.base import Batches, Optimiser

PULL = 2.0  # c1 and c2
TOP_SPEED = 0.5


class ParticleSwarm(Optimiser):
    """Each particle accelerates toward its own best place and the swarm's."""

    def search(self) -> Batches:
        swarm = self.scatter()
        velocity = np.zeros_like(swarm)
        own_best, own_costs = swarm, (yield swarm)
        for progress in self.schedule():
            inertia = 0.9 - 0.5 * progress
            r1, r2 = self.rng.random((2, *swarm.shape))
            pull = PULL * (r1 * (own_best - swarm) + r2 * (self.best - swarm))
            velocity = np.clip(inertia * velocity + pull, -TOP_SPEED, TOP_SPEED)
            swarm = self.confine(swarm + velocity)
            costs = yield swarm
            own_best = np.where((costs < own_costs)[:, None], swarm, own_best)
            own_costs = np.minimum(costs, own_costs)
