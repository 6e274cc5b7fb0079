"""Intervals, tests of rank, and the stability of feature subsets."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from wsnlab.study.file import UNBOUNDED

ALPHA = 0.05


@dataclass(frozen=True)
class PairedTest:
    first: str
    second: str
    difference: float  # the first's mean score, less the second's
    wins: int  # cells in which the first is better
    losses: int
    p: float
    holm_p: float
    differ: bool


@dataclass(frozen=True)
class Ranking:
    cells: int  # or whatever else was paired: repeats, runs or seeds
    baseline: str | None  # None: every pair was tested
    ranks: dict[str, float]  # mean ranks, the best first
    friedman_p: float | None  # None for two methods, where Wilcoxon's test is all there is
    comparisons: list[PairedTest]
    groups: list[list[str]]  # of methods that the tests cannot tell apart


def intervals(table: pd.DataFrame, by: Sequence[str], score: str) -> pd.DataFrame:
    """For each group, `mean`, `repeats`, `sd`, and Student's 95% interval as `low` and `high`."""
    found = table.groupby(list(by), sort=False)[score].agg(mean="mean", repeats="count", sd="std")
    half = found["sd"] / found["repeats"] ** 0.5 * stats.t.ppf(1 - ALPHA / 2, found["repeats"] - 1)
    low, high = found["mean"] - half, found["mean"] + half
    most = None if score in UNBOUNDED else 1
    return found.assign(low=low.clip(0, most), high=high.clip(0, most)).reset_index()


def fewest_cells(methods: int, baseline: bool) -> int:
    """With fewer, even a method that won every cell could not pass the corrected test."""
    tests = methods - 1 if baseline else methods * (methods - 1) // 2
    return int(np.log2(2 * max(tests, 1) / ALPHA)) + 1


def holm(p: Sequence[float]) -> list[float]:
    """Holm's step-down correction (1979)."""
    order = np.argsort(p, kind="stable")
    stepped = np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].tolist()


def friedman(scores: pd.DataFrame, lower_is_better: bool) -> tuple[pd.Series, float | None]:
    """The columns' mean ranks, the best first, and Friedman's p if there are three or more."""
    costs = _costs(scores, lower_is_better)
    ranks = costs.rank(axis=1).mean().sort_values(kind="stable")
    if len(ranks) < 3:
        return ranks, None
    tied = (costs.nunique(axis=1) == 1).all()
    return ranks, 1.0 if tied else float(stats.friedmanchisquare(*costs.to_numpy().T).pvalue)


def rank(
    scores: pd.DataFrame, baseline: str | None = None, lower_is_better: bool = False
) -> Ranking | None:
    """Compare the columns over rows that are independent, or give None if they are too few.

    Friedman's test comes first, then Wilcoxon's on pairs (Benavoli, Corani and Mangili, 2016).
    """
    cells, count = scores.shape
    if count < 2 or cells < fewest_cells(count, baseline is not None):
        return None
    costs = _costs(scores, lower_is_better)
    ranks, friedman_p = friedman(scores, lower_is_better)
    names = list(ranks.index)
    pairs = list(combinations(names, 2))
    if baseline is not None:
        pairs = [(name, baseline) for name in names if name != baseline]
    leads = [(costs[second] - costs[first]).round(12).to_numpy() for first, second in pairs]
    raw = [_wilcoxon(lead[lead != 0]) for lead in leads]
    comparisons = [
        PairedTest(
            first,
            second,
            float((scores[first] - scores[second]).mean()),
            int((lead > 0).sum()),
            int((lead < 0).sum()),
            p,
            corrected,
            differ=corrected < ALPHA and (friedman_p or 0) < ALPHA,
        )
        for (first, second), lead, p, corrected in zip(pairs, leads, raw, holm(raw), strict=True)
    ]
    apart = {frozenset((each.first, each.second)) for each in comparisons if each.differ}
    if baseline is None:
        groups = _alike(names, apart)
    else:
        groups = [[name for name in names if frozenset((name, baseline)) not in apart]]
    groups = [group for group in groups if len(group) > 1]
    return Ranking(cells, baseline, ranks.to_dict(), friedman_p, comparisons, groups)


def stability(chosen: np.ndarray) -> float | None:
    """Nogueira, Sechidis and Brown's index (2018) of subsets, given as rows of booleans.

    It is 1 if they are all the same, and about 0 if they are drawn at random.
    """
    share = chosen.mean()
    if len(chosen) < 2 or share in (0, 1):
        return None
    return float(1 - chosen.var(axis=0, ddof=1).mean() / (share * (1 - share)))


def _costs(scores: pd.DataFrame, lower_is_better: bool) -> pd.DataFrame:
    return (scores if lower_is_better else -scores).round(12)  # so that ties stay ties


def _wilcoxon(leads: np.ndarray) -> float:
    return float(stats.wilcoxon(leads).pvalue) if len(leads) > 1 else 1.0


def _alike(names: list[str], apart: set[frozenset[str]]) -> list[list[str]]:
    """The longest stretches of `names` that hold no pair that is `apart`."""
    groups, end = [], 0
    for start in range(len(names)):
        before = end
        while end < len(names) and not any({n, names[end]} in apart for n in names[start:end]):
            end += 1
        if end > before:
            groups.append(names[start:end])
    return groups
