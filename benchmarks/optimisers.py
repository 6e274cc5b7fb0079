"""Each optimiser's mean best cost over 40 seeds, over random search's, as a Markdown table."""

import numpy as np

from wsnlab.detect.optimisers import OPTIMISERS

SEEDS = 40


def planted(size):
    return lambda x, rng: ((x > 0.5) != (rng.permutation(30) < size)).sum(axis=1)


def top_five(x, rng):
    worth = rng.permutation(np.r_[0.5 ** np.arange(10), np.zeros(31)])
    return np.sort(worth)[-5:].sum() - worth[np.argsort(-x, axis=1)[:, :5]].sum(axis=1)


def sphere(x, rng):
    return ((x - rng.uniform(0.1, 0.9, x.shape[1])) ** 2).sum(axis=1)


def rastrigin(x, rng):
    z = 10.24 * (x - rng.uniform(0.1, 0.9, x.shape[1]))
    return (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=1)


PROBLEMS = {  # cost, dimensions, binary, budget, population
    "6 of 30": (planted(6), 30, True, 900, 30),
    "24 of 30": (planted(24), 30, True, 900, 30),
    "Top 5": (top_five, 41, True, 600, 20),
    "Sphere": (sphere, 5, False, 900, 30),
    "Rastrigin": (rastrigin, 5, False, 900, 30),
    "Short": (sphere, 2, False, 40, 8),
}


def mean_best(name, cost, dimensions, binary, budget, population):
    total = 0
    for seed in range(SEEDS):
        search = OPTIMISERS[name](
            dimensions, budget, population=population, binary=binary, seed=seed
        )
        while not search.done:
            search.tell(cost(search.ask(), np.random.default_rng([1, seed])))  # one optimum a seed
        total += search.best_cost
    return total / SEEDS


if __name__ == "__main__":
    floor = np.array([mean_best("random", *problem) for problem in PROBLEMS.values()])
    print("| Optimiser |", " | ".join(PROBLEMS), "|\n" + "|---" * (len(PROBLEMS) + 1) + "|")
    for name in OPTIMISERS:
        if name not in ("random", "optuna"):
            ratios = [mean_best(name, *problem) for problem in PROBLEMS.values()] / floor
            print(f"| `{name}` |", " | ".join(f"{ratio:.2f}" for ratio in ratios), "|")
