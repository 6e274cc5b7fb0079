"""The optimisers of mealpy and Optuna, as ours. Neither library is loaded until it is used."""

import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from wsnlab.detect.errors import DataError
from wsnlab.detect.optimisers.base import Batches, Optimiser
from wsnlab.detect.optimisers.tpe import Optuna

Cost = Callable[[np.ndarray], float]
SMALLEST_POPULATION = 5  # that mealpy takes


def from_optuna(sampler: type, **params: Any) -> type[Optimiser]:
    """An Optuna sampler as an optimiser. It proposes one candidate at a time.

    Parameters
    ----------
    sampler : type
        A class of sampler that takes `seed`.
    **params
        Its other arguments.

    Examples
    --------
    >>> optimiser = from_optuna(optuna.samplers.NSGAIISampler, population_size=15)  # doctest: +SKIP
    """
    _require_class(sampler, "sample_independent", "from_optuna(optuna.samplers.TPESampler)")

    class Sampled(Optuna):
        def sampler(self, seed: int) -> tuple[Any, int]:
            return sampler(**params | {"seed": seed}), 1

    return type(sampler.__name__, (Sampled,), {})


def from_mealpy(algorithm: type, **params: Any) -> type[Optimiser]:
    """A mealpy algorithm as an optimiser. It proposes one candidate at a time.

    It searches from -1 to 1, so that its pull toward 0 favours neither few features nor many.
    It is stopped when the budget is spent, and started again if it ends before that.

    Parameters
    ----------
    algorithm : type
        A subclass of `mealpy.Optimizer`.
    **params
        Its arguments. By default `pop_size` is the search's population, and `epoch` is the number
        of updates of it that the budget pays for.

    Examples
    --------
    >>> optimiser = from_mealpy(mealpy.HHO.OriginalHHO)  # doctest: +SKIP
    """
    _require_class(algorithm, "solve", "from_mealpy(mealpy.WOA.OriginalWOA)")

    class Solved(Optimiser):
        needs = ("mealpy",)

        def search(self) -> Batches:
            while True:
                seed, before = int(self.rng.integers(2**31)), self.evaluations
                yield from _one_at_a_time(self.solve, seed)
                if self.evaluations == before:
                    return

        def solve(self, cost: Cost, seed: int) -> None:
            from mealpy import FloatVar

            size = params.get("pop_size", max(self.population, SMALLEST_POPULATION))
            epochs = max(math.ceil(self.budget / size) - 1, 1)
            problem = {
                "obj_func": lambda x: cost((np.clip(x, -1, 1) + 1) / 2),
                "bounds": FloatVar(lb=[-1.0] * self.dimensions, ub=[1.0] * self.dimensions),
                "minmax": "min",
                "log_to": None,
            }
            settings = {"epoch": epochs, "pop_size": size} | params
            try:
                solver = algorithm(**settings)
            except (TypeError, ValueError) as error:
                raise DataError(
                    f"{algorithm.__name__} refuses {settings}: {error} "
                    "Give from_mealpy other values, such as pop_size=50."
                ) from None
            solver.solve(problem, seed=seed)

    return type(algorithm.__name__, (Solved,), {})


def _require_class(given: Any, method: str, example: str) -> None:
    if not isinstance(given, type) or not hasattr(given, method):
        raise DataError(f"Give the library's class, without brackets after it, as in {example}.")


def _one_at_a_time(solve: Callable[[Cost, int], None], seed: int) -> Batches:
    """Yield each position whose cost `solve` wants. It runs in a thread, which waits for each."""
    asked: SimpleQueue[np.ndarray | BaseException | None] = SimpleQueue()
    told: SimpleQueue[float | None] = SimpleQueue()

    def cost(position: np.ndarray) -> float:
        asked.put(position)
        if (value := told.get()) is None:
            raise GeneratorExit  # no `except Exception` in the library can catch this
        return value

    def work() -> None:
        try:
            solve(cost, seed)
            asked.put(None)
        except BaseException as error:
            asked.put(error)

    thread = Thread(target=work, daemon=True)
    states = [np.random.RandomState(seed).get_state(), random.Random(seed).getstate()]
    try:
        with _global_generators(states):
            thread.start()
            answer = asked.get()
        while isinstance(answer, np.ndarray):
            [value] = yield answer[None]
            with _global_generators(states):
                told.put(float(value))
                answer = asked.get()
    finally:
        told.put(None)
    if answer is not None:
        raise answer


@contextmanager
def _global_generators(states: list[Any]) -> Iterator[None]:
    """Some algorithms ignore their seed, so they get global generators of their own."""

    def swap() -> None:
        current = [np.random.get_state(), random.getstate()]  # noqa: NPY002
        np.random.set_state(states[0])  # noqa: NPY002
        random.setstate(states[1])
        states[:] = current

    swap()
    try:
        yield
    finally:
        swap()
