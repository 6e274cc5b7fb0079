"""The runs of a comparison, as tables and tests of rank."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from wsnlab.comparison.contest import Contest
from wsnlab.comparison.problem import Rules
from wsnlab.study.statistics import Ranking, friedman, intervals, rank

LOWER_IS_BETTER = {"fitness": True, "test_macro_f1": False}  # the scores that are tested


@dataclass(frozen=True)
class Comparison:
    rules: Rules
    contests: Mapping[str, Contest]  # by dataset
    baseline: str

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each dataset, optimiser and seed."""
        parts = [self._runs(each).assign(dataset=name) for name, each in self.contests.items()]
        table = pd.concat(parts, ignore_index=True)
        return table[["dataset", *table.columns[:-1]]]

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row for each dataset and optimiser. Within a dataset, the best comes first."""
        table = self.results.groupby(["dataset", "optimiser"], sort=False).agg(
            best_fitness=("fitness", "min"),
            mean_fitness=("fitness", "mean"),
            worst_fitness=("fitness", "max"),
            fitness_deviation=("fitness", "std"),
            mean_regret=("regret", "mean"),
            median_rank=("rank", "median"),
            share_at_best=("regret", lambda regret: (regret == 0).mean()),
            features=("features", "mean"),
            validation_macro_f1=("validation_macro_f1", "mean"),
            test_macro_f1=("test_macro_f1", "mean"),
            test_deviation=("test_macro_f1", "std"),
            cpu_seconds=("cpu_seconds", "mean"),
        )
        parts = table.reset_index().groupby("dataset", sort=False)
        return pd.concat([part.sort_values("mean_fitness", kind="stable") for _, part in parts])

    @cached_property
    def convergence(self) -> pd.DataFrame:
        """The mean best fitness after each evaluation, with its 95% interval over seeds."""
        evaluations = np.arange(1, self.rules.budget + 1)
        curves = [
            pd.DataFrame({"evaluation": evaluations, "fitness": run.curve}).assign(
                dataset=name, optimiser=run.optimiser
            )
            for name, contest in self.contests.items()
            for run in contest.runs
        ]
        table = intervals(pd.concat(curves), ["dataset", "optimiser", "evaluation"], "fitness")
        return table.rename(columns={"repeats": "seeds"})

    def subsets(self) -> pd.DataFrame:
        """Every subset of each dataset whose subsets were all scored, the best first."""
        rows = [
            (name, fitness, len(subset), contest.problem.described(subset))
            for name, contest in self.contests.items()
            for subset, fitness in (contest.table or {}).items()
        ]
        return pd.DataFrame(rows, columns=["dataset", "fitness", "features", "chosen"])

    @cached_property
    def over_seeds(self) -> dict[str, dict[str, Ranking | None]]:
        """By dataset and score: each optimiser against the baseline, paired by seed."""
        return {
            str(name): {
                score: rank(_wide(rows, "seed", score), self.baseline, lower)
                for score, lower in LOWER_IS_BETTER.items()
            }
            for name, rows in self.results.groupby("dataset", sort=False)
        }

    def over_datasets(self, score: str) -> tuple[pd.Series, float | None]:
        """The mean rank of each optimiser's mean score, and the p of Friedman's test."""
        means = _wide(self.results, "dataset", score)
        return friedman(means, LOWER_IS_BETTER[score])

    def _runs(self, contest: Contest) -> pd.DataFrame:
        ordered = np.fromiter((contest.table or {}).values(), float)
        least, rows = contest.tested[contest.best].fitness, []
        for run in contest.runs:
            scores = asdict(contest.tested[run.best])
            fitness = scores.pop("fitness")
            rows.append(
                {
                    "optimiser": run.optimiser,
                    "seed": run.seed,
                    "fitness": fitness,
                    "regret": fitness - least,
                    "rank": ordered.searchsorted(fitness) + 1 if contest.table else np.nan,
                    "features": len(contest.problem.features if self.rules.tune else run.best),
                    **scores,
                    "distinct": run.distinct,
                    "cpu_seconds": run.cpu_seconds,
                    "chosen": contest.problem.described(run.best),
                }
            )
        return pd.DataFrame(rows)


def _wide(results: pd.DataFrame, rows: str, score: str) -> pd.DataFrame:
    return results.pivot_table(score, rows, "optimiser", sort=False)
