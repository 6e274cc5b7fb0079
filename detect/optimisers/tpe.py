"""Optuna's tree-structured Parzen estimator, through its own ask and tell."""

from importlib.util import find_spec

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

    def search(self) -> Batches:
        self.check_installed()
        import optuna

        count = min(self.population, RANDOM_TRIALS)
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=count, seed=int(self.rng.integers(2**32))
        )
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
