"""Run every optimiser with every seed on one problem, in worker processes that share a cache."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from wsnlab.comparison.problem import Problem
from wsnlab.detect.evaluation.scores import METRICS
from wsnlab.detect.optimisers import Optimiser
from wsnlab.detect.optimisers.choice import short_search
from wsnlab.detect.search import Candidate
from wsnlab.detect.search.cache import Cache, Entry, timed
from wsnlab.output.progress import Progress

WAVES = 15  # of tasks. After each, the workers get all that the others have fitted.

T = TypeVar("T")
Entrant = tuple[str, type[Optimiser], int]  # a name, its class, and a seed


@dataclass(frozen=True)
class Run:
    optimiser: str
    seed: int
    curve: np.ndarray  # the best fitness after each evaluation
    best: Candidate
    distinct: int
    cpu_seconds: float  # as if it had no other run's fits to use


@dataclass(frozen=True)
class Tested:
    fitness: float
    validation_macro_f1: float
    test_macro_f1: float
    test_accuracy: float


@dataclass(frozen=True)
class Contest:
    problem: Problem
    runs: list[Run]
    table: dict[Candidate, float] | None  # the fitness of every subset, the best first
    best: Candidate  # of the table, or else of all runs
    tested: dict[Candidate, Tested]  # each run's best, `best`, and the choice with no search


def hold(
    problem: Problem,
    optimisers: Mapping[str, type[Optimiser]],
    seeds: Sequence[int],
    exact: bool,
    jobs: int,
    progress: Progress,
) -> Contest:
    """If `exact`, every subset is scored first, and the runs then fit nothing."""
    cache, table, runs = Cache(problem.fitness, file=problem.file), None, list[Run]()

    def in_waves(stage: str, work: Callable[..., T], items: list[Any], *more: Any) -> Iterator[T]:
        size = -(-len(items) // (WAVES * jobs))
        parts = [items[start : start + size] for start in range(0, len(items), size or 1)]
        for first in range(0, len(parts), jobs):
            progress(stage, first * size, len(items))
            wave = parts[first : first + jobs]
            yield from Parallel(jobs)(delayed(_alone)(work, problem, part, *more) for part in wave)
        if items:
            progress(stage, len(items), len(items))

    if exact:
        subsets = list(problem.subsets())
        for entries in in_waves("Scoring every subset", _fit, cache.unknown(subsets)):
            cache.add(entries)
        table = dict(sorted(zip(subsets, cache.costs(subsets), strict=True), key=itemgetter(1)))
    entrants = [(name, kind, seed) for seed in seeds for name, kind in optimisers.items()]
    for played, entries in in_waves("Searching", _play, entrants, cache.known):
        runs += played
        cache.add(entries)
    best = next(iter(table)) if table else min(runs, key=lambda run: run.curve[-1]).best
    winners = list(dict.fromkeys([problem.no_search, best, *(run.best for run in runs)]))
    tested = {c: each for part in in_waves("Testing", _test, winners) for c, each in part}
    return Contest(problem, runs, table, best, tested)


def _alone(work: Callable[..., T], *arguments: Any) -> T:
    """On one thread, since sums over several differ in their last digits."""
    with threadpool_limits(1):
        return work(*arguments)


def _fit(problem: Problem, candidates: list[Candidate]) -> dict[Candidate, Entry]:
    return {each: timed(problem.fitness, each) for each in candidates}


def _play(
    problem: Problem, entrants: list[Entrant], known: dict[Candidate, Entry]
) -> tuple[list[Run], dict[Candidate, Entry]]:
    cache, runs = Cache(problem.fitness), []
    cache.add(known)
    for kind in dict.fromkeys(kind for _, kind, _ in entrants):
        short_search(kind, binary=True)  # so that no run's time holds that of its imports
    for name, kind, seed in entrants:
        start, fitting = time.process_time(), cache.fitting_seconds
        found = problem.search.explore(kind, cache, seed)
        spent = max(time.process_time() - start - (cache.fitting_seconds - fitting), 0)
        spent += sum(cache.known[each].seconds for each in found.scored)
        curve = np.minimum.accumulate(found.costs)
        runs.append(Run(name, seed, curve, found.best, len(found.scored), spent))
    return runs, {each: entry for each, entry in cache.known.items() if each not in known}


def _test(problem: Problem, candidates: list[Candidate]) -> list[tuple[Candidate, Tested]]:
    found = []
    for each in candidates:
        cost = problem.fitness(each)
        held_out, test = (part.confusion.sum(axis=0) for part in (cost, problem.test(each)))
        f1, accuracy = METRICS["macro_f1"], METRICS["accuracy"]
        found.append((each, Tested(cost.value, f1(held_out), f1(test), accuracy(test))))
    return found
