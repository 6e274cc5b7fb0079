"""Which rows belong together. This never depends on which columns are features."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import RECORDS, WSN_DS
from wsnlab.detect.data.runs import attackers_recur
from wsnlab.detect.splitting.dealing import identical_rows, related_runs

COARSE = 5  # rows for each combination of values


@dataclass(frozen=True)
class Groups:
    """A number for each row, shared by the rows that must stay on one side of a split."""

    unit: str  # what one group is, in the plural
    numbers: np.ndarray
    are_copies: bool = False  # whether a group is one row, repeated


def groupings(data: Dataset) -> list[Groups]:
    """One way to group the rows, or two that must both hold: by run, and by node."""
    runs = _runs(data)
    nodes = None if data.node is None else Groups("nodes", pd.factorize(data.node)[0])
    if runs and np.ptp(runs.numbers):
        return [runs, nodes] if nodes and _attackers_stay(data) else [runs]
    if nodes and (data.format == RECORDS.name or _attacks_span(data, nodes.numbers)):
        return [nodes]
    return [copies(data)]


def row_groups(data: Dataset) -> np.ndarray:
    """The groups to validate by, and to resample for an interval."""
    return groupings(data)[-1].numbers


def copies(data: Dataset) -> Groups:
    """Identical rows as groups, unless rows must repeat because few are possible."""
    if is_coarse(data):
        return Groups("rows", np.arange(len(data)))
    numbers = identical_rows(data.table[list(data.measurements)])
    repeats = bool(numbers.max(initial=-1) + 1 < len(data))
    return Groups("distinct rows" if repeats else "rows", numbers, repeats)


def is_coarse(data: Dataset) -> bool:
    """Whether there are far more rows than the values of the columns can tell apart."""
    possible = 0.0
    for name in data.measurements:
        possible += math.log(data.table[name].nunique(dropna=False) or 1)
        if possible > math.log(max(len(data), 1) / COARSE) + 1e-9:
            return False
    return True


def one_of_each(groups: np.ndarray, seed: int) -> np.ndarray:
    """The position of one row of each group, drawn at random, in rising order."""
    order = np.random.default_rng(seed).permutation(len(groups))
    return np.sort(order[np.unique(groups[order], return_index=True)[1]])


def _runs(data: Dataset) -> Groups | None:
    """Simulated runs say which network they are. Others stay with the runs that they repeat."""
    known = np.zeros(len(data), bool) if data.network is None else data.network >= 0
    if data.network is not None and known.all():
        return Groups("networks", pd.factorize(data.network)[0])
    if data.run is None:
        return None
    table = data.table[list(data.measurements)]
    content = identical_rows(table if data.node is None else table.assign(**{"": data.node}))
    if content.max() < len(data) / 2:  # such runs would all look like copies, though none is
        content = identical_rows(data.table.drop(columns=["run", "run_id"], errors="ignore"))
    numbers = related_runs(data.run, content) if content.max() >= len(data) / COARSE else data.run
    if data.network is not None:
        numbers = pd.factorize(np.where(known, -1 - data.network, numbers))[0]
    return Groups("runs", numbers)


def _attackers_stay(data: Dataset) -> bool:
    """Whether the same nodes attack from the same places in every run."""
    if data.format in (RECORDS.name, WSN_DS.name):
        return data.site is not None and bool((data.site > 0).any())
    return attackers_recur(data, 0.5)  # such as a testbed's table


def _attacks_span(data: Dataset, nodes: np.ndarray) -> bool:
    """Whether two classes have two nodes or more each, so that some can be held out."""
    if data.labels is None:
        return True
    spans = pd.Series(nodes).groupby(data.labels).nunique() > 1
    return bool(spans.sum() >= min(2, len(spans)))
