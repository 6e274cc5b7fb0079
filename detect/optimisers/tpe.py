"""Optuna's tree-structured Parzen estimator, through its own ask and tell."""

from importlib.util import find_spec
from typing import Any

import numpy as np

from wsnlab.detect.errors import DataError
from wsnlab.detect.optimisers.base import Batches, Optimiser

RANDOM_TRIALS = 10  # Optuna's default


class Optuna(Optimiser):
    """Optuna's TPE: each candidate is drawn where good trials were denser than poor ones."""

    needs = ("optuna",)

    @classmethod
    def check_installed(cls) -> None:
        if not find_spec("optuna"):
            raise DataError("optuna is not installed. Run: pip install optuna")

    def sampler(self, seed: int) -> tuple[Any, int]:
        """The sampler, and how many trials it can propose before it knows any cost."""
        from optuna.samplers import TPESampler

        count = min(self.population, RANDOM_TRIALS)
        return TPESampler(n_startup_trials=count, seed=seed), count

    def search(self) -> Batches:
        self.check_installed()
        import optuna

        sampler, count = self.sampler(int(self.rng.integers(2**32)))
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(sampler=sampler)
        optuna.logging.set_verbosity(verbosity)
        unit = optuna.distributions.FloatDistribution(0, 1)
        space = {f"x{axis}": unit for axis in range(self.dimensions)}
        while True:
            trials = [study.ask(dict(space)) for _ in range(count)]
            costs = yield np.array([[trial.params[name] for name in space] for trial in trials])
            for trial, cost in zip(trials, costs, strict=True):
                study.tell(trial, float(cost))
            count = 1  # from here on, each trial learns from all before it
