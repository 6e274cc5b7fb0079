"""The searches of a study's jobs, evaluation by evaluation."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from wsnlab.study.design import Job
from wsnlab.study.outcomes import Outcome, Trained
from wsnlab.study.statistics import intervals

KEYS = ["cell", "method", "repeat", "search"]


def traces_of(done: Iterable[tuple[Job, Outcome]]) -> pd.DataFrame:
    """A row for each evaluation, with its `fitness` and the `best` so far."""
    rows = [
        (job.cell.name, job.method.name, job.repeat, search, number, *figures)
        for job, outcome in done
        if job.method and isinstance(outcome, Trained)
        for search, costs in outcome.traces.items()
        for number, figures in enumerate(zip(costs, np.minimum.accumulate(costs), strict=True), 1)
    ]
    return pd.DataFrame(rows, columns=[*KEYS, "evaluation", "fitness", "best"])


def convergence(traces: pd.DataFrame) -> pd.DataFrame:
    """Of one kind of search: each method's mean best over cells, with an interval over repeats.

    Only what every method finished counts. A search that stopped early stays at its best.
    """
    methods = traces.groupby(["cell", "repeat"])["method"].transform("nunique")
    parts = []
    for method, own in traces[methods == methods.max()].groupby("method", sort=False):
        wide = own.pivot_table("best", ["cell", "repeat"], "evaluation").ffill(axis=1)
        means = wide.groupby("repeat").mean().melt(value_name="best")
        parts.append(means.assign(method=method))
    return intervals(pd.concat(parts), ["method", "evaluation"], "best")
