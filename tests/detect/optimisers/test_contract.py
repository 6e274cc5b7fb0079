"""What every optimiser must do."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wsnlab.detect.errors import DataError
from wsnlab.detect.optimisers import OPTIMISERS

every = pytest.mark.parametrize("name", OPTIMISERS)
both_kinds = pytest.mark.parametrize("binary", [False, True])
learners = pytest.mark.parametrize("name", [n for n in OPTIMISERS if n not in ("random", "grid")])


def run(name, cost, dimensions, budget, **options):
    optimiser, batches = OPTIMISERS[name](dimensions, budget, **options), []
    while not optimiser.done:
        batches.append(optimiser.ask())
        optimiser.tell(cost(batches[-1]))
    return optimiser, batches


def bowl(x):
    return np.sum((x - 0.8) ** 2, axis=1)


COSTS = [
    bowl,
    lambda x: bowl(x) - 100,
    lambda x: np.zeros(len(x)),
    lambda x: np.where(x[:, 0] > 0.5, bowl(x), np.inf),
    lambda x: np.where(x[:, 0] > 0.5, 0.0, np.nan),
    lambda x: np.full(len(x), np.inf),
]


@every
@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(
    cost=st.sampled_from(COSTS),
    dimensions=st.integers(1, 5),
    budget=st.integers(1, 30),
    population=st.integers(2, 9),
    binary=st.booleans(),
)
def test_it_spends_the_budget_exactly_inside_the_cube_and_keeps_the_best(
    name, cost, dimensions, budget, population, binary
):
    optimiser, batches = run(
        name, cost, dimensions, budget, population=population, binary=binary, seed=1
    )
    asked = np.vstack(batches)
    assert asked.shape == (budget, dimensions)
    assert ((asked >= 0) & (asked <= 1)).all()
    costs = np.nan_to_num(cost(asked), nan=np.inf, posinf=np.inf)
    assert optimiser.best_cost == costs.min()
    assert optimiser.best.tolist() == asked[costs.argmin()].tolist()


@every
@both_kinds
def test_a_seed_repeats_a_search_that_keeps_moving(name, binary):
    zero, again, one = (
        np.vstack(run(name, bowl, 6, 30, population=6, binary=binary, seed=seed)[1])
        for seed in (0, 0, 1)
    )
    assert (zero == again).all()
    assert (zero != one).any()
    assert len(np.unique(zero.round(3), axis=0)) > 15


@every
def test_no_column_is_favoured_when_the_highest_bits_are_taken(name):
    def wants_all(x):
        return -np.sum(x > 0.5, axis=1)

    asked = np.vstack(run(name, wants_all, 12, 40, population=5, binary=True, seed=0)[1])
    assert all(len(set(row)) == 12 for row in asked)


def sphere(z):
    return np.sum(z**2, axis=1)


def rastrigin(z):
    return np.sum(z**2 + 10 - 10 * np.cos(2 * np.pi * z), axis=1)


def ackley(z):
    z = 6 * z
    ripples = np.exp(np.mean(np.cos(2 * np.pi * z), axis=1))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(z**2, axis=1))) - ripples


def mean_best(name, costs, dimensions, budget, **options):
    return np.mean(
        [
            run(name, cost, dimensions, budget, seed=seed, **options)[0].best_cost
            for seed, cost in enumerate(costs)
        ]
    )


def effort(name):
    """Repeats and budget. Optuna takes milliseconds a trial, and is made for short searches."""
    return (2, 70) if name == "optuna" else (8, 600)


@learners
@pytest.mark.parametrize("function", [sphere, rastrigin, ackley])
def test_it_beats_random_search_on_shifted_functions(name, function):
    repeats, budget = effort(name)
    optima = np.random.default_rng(7).uniform(0.1, 0.9, (repeats, 5))
    # Scaled to the size of error rates, on which an update that reads raw costs would stall.
    costs = [lambda x, at=at: 1e-4 * function(10 * (x - at)) for at in optima]
    ours, floor = (mean_best(n, costs, 5, budget, population=20) for n in (name, "random"))
    assert ours < floor


@learners
@pytest.mark.parametrize("wanted", [5, 19], ids=["few features", "most features"])
def test_it_beats_random_search_on_a_planted_subset(name, wanted):
    repeats, budget = effort(name)
    rng = np.random.default_rng(7)
    subsets = [rng.permutation(24) < wanted for _ in range(repeats)]
    costs = [lambda x, subset=subset: np.mean((x > 0.5) != subset, axis=1) for subset in subsets]
    ours, floor = (
        mean_best(n, costs, 24, budget, population=20, binary=True) for n in (name, "random")
    )
    assert ours < floor


@pytest.mark.parametrize("name", [n for n in OPTIMISERS if n != "optuna"])
def test_the_budget_for_some_iterations_buys_that_many_whole_batches(name):
    each = {"gswo": 30 + 20, "owsa": 2 * 30}.get(name, 30)
    budget = OPTIMISERS[name].budget_for(population=30, iterations=4)
    assert [len(batch) for batch in run(name, bowl, 3, budget)[1]] == [30] + 4 * [each]


def test_a_grid_that_fits_the_budget_is_visited_whole():
    asked = np.vstack(run("grid", bowl, 2, 9, population=4)[1])
    thirds = [1 / 6, 1 / 2, 5 / 6]
    assert sorted(map(tuple, asked)) == [(a, b) for a in thirds for b in thirds]
    subsets = np.vstack(run("grid", bowl, 4, 16, binary=True)[1]) > 0.5
    assert len(np.unique(subsets, axis=0)) == 16


def test_optuna_is_quiet_and_leaves_its_logging_as_it_was(caplog, monkeypatch):
    optuna = pytest.importorskip("optuna")
    monkeypatch.setattr(optuna.logging.get_logger("optuna"), "propagate", True)
    run("optuna", bowl, 2, 12)
    assert not caplog.records
    assert optuna.logging.get_verbosity() == optuna.logging.INFO


def test_a_missing_optuna_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(DataError, match="pip install optuna"):
        run("optuna", bowl, 2, 5)


@pytest.mark.parametrize(("key", "value"), [("dimensions", 0), ("budget", 0), ("population", 1)])
def test_an_impossible_size_is_named(key, value):
    with pytest.raises(DataError, match=f"{key} must be at least {value + 1}"):
        OPTIMISERS["gswo"](**{"dimensions": 3, "budget": 10, key: value})
