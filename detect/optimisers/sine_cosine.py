"""The sine-cosine algorithm: Mirjalili, 2016. Equation numbers are those of the BCOA-MLID paper."""

import numpy as np

from wsnlab.detect.optimisers.base import Batches, Optimiser, gap


class SineCosine(Optimiser):
    """Each agent swings by a sine or a cosine of its distance from the best, ever less widely."""

    def search(self) -> Batches:
        agents = self.scatter()
        yield agents
        for progress in self.schedule():
            agents = self.swing(agents, progress)
            yield agents

    def swing(self, agents: np.ndarray, progress: float) -> np.ndarray:
        """One move of each agent."""
        amplitude = 2 - 2 * progress  # (22), with a = 2
        angle = self.rng.uniform(0, 2 * np.pi, agents.shape)
        emphasis = self.rng.uniform(0, 2, agents.shape)
        wave = np.where(self.rng.random(agents.shape) < 0.5, np.sin(angle), np.cos(angle))
        return self.confine(agents + amplitude * wave * gap(self.best, agents, emphasis))  # (21)
