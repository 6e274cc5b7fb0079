"""Which rows must stay together, and how they are dealt into training and test sides."""

import heapq
from collections.abc import Sequence

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import fingerprints

ATTEMPTS = 20


def identical_rows(table: pd.DataFrame | np.ndarray) -> np.ndarray:
    """A number for each row, shared by rows that are equal."""
    table = pd.DataFrame(table, copy=False)
    return pd.factorize(fingerprints(table, tuple(table)))[0]


def related_runs(run: np.ndarray, content: np.ndarray) -> np.ndarray:
    """A number for each row, shared by a run and all in which over half of its rows recur."""
    from scipy import sparse  # `simulate` deals runs, and need not wait for this

    run = pd.factorize(run)[0]
    counts = sparse.csr_array((np.ones(len(run)), (run, content)))
    shared = (counts @ (counts > 0).T).tocoo()
    shared.data = shared.data > np.bincount(run)[shared.row] / 2
    shared.eliminate_zeros()
    if np.array_equal(shared.row, shared.col):  # as is usual, and saves a slow import
        return run
    from scipy.sparse.csgraph import connected_components

    return connected_components(shared, directed=False)[1][run]


def deal(
    labels: np.ndarray, groups: np.ndarray, shares: Sequence[float], seed: int | None
) -> np.ndarray:
    """The part of each row. Groups stay whole, and each class is spread by `shares`.

    A class that only one group holds goes to the largest part. A class that more groups hold is
    on more than one side, unless other classes leave no way to do that.
    """
    groups, labels = pd.factorize(groups)[0], pd.factorize(labels)[0]
    size = groups.max() + 1
    cells, rows = np.unique(labels * size + groups, return_counts=True)
    starts = np.flatnonzero(np.diff(cells // size)) + 1
    classes = list(zip(np.split(cells % size, starts), np.split(rows, starts), strict=True))
    classes.sort(key=lambda held: len(held[0]))
    possible = sum(min(len(holders), len(shares)) for holders, _ in classes)
    rng = np.random.default_rng(seed)
    best, most = groups, -1
    for _ in range(ATTEMPTS):
        part = _deal_once(classes, size, shares, rng)[groups]
        covered = int(np.count_nonzero(np.bincount(labels * len(shares) + part)))
        if covered > most:
            best, most = part, covered
        if covered == possible:
            break
    return best


def _deal_once(
    classes: list[tuple[np.ndarray, np.ndarray]],
    groups: int,
    shares: Sequence[float],
    rng: np.random.Generator,
) -> np.ndarray:
    """Class by class, scarcest first, give each group to the part that most lacks the class.

    A class comes as the groups that hold it, and its rows in each.
    """
    part = np.full(groups, -1)
    for holders, rows in classes:
        sizes = np.bincount(part + 1, minlength=len(shares) + 1)[1:]
        loads = np.bincount(part[holders] + 1, rows, minlength=len(shares) + 1)[1:] / shares
        heap = [(float(loads[p]), -share, int(sizes[p]), p) for p, share in enumerate(shares)]
        heapq.heapify(heap)
        free = rng.permutation(np.flatnonzero(part[holders] < 0))
        chosen = []
        for amount in rows[free].tolist():
            load, rank, size, p = heap[0]
            heapq.heapreplace(heap, (load + amount / shares[p], rank, size, p))
            chosen.append(p)
        part[holders[free]] = chosen
    return part
