"""Which rows must stay together, and how they are dealt into training and test sides."""

import heapq
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from wsnlab.detect.data.cells import fingerprints

ATTEMPTS = 20


def identical_rows(table: pd.DataFrame | np.ndarray) -> np.ndarray:
    """A number for each row, shared by rows that are equal."""
    table = pd.DataFrame(table, copy=False)
    return pd.factorize(fingerprints(table, tuple(table)))[0]


def related_runs(run: np.ndarray, content: np.ndarray) -> np.ndarray:
    """A number for each row, shared by a run and all in which over half of its rows recur."""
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
    counts = sparse.csc_array((np.ones(len(groups)), (groups, labels)))
    possible = np.minimum(np.diff(counts.indptr), len(shares)).sum()
    rng = np.random.default_rng(seed)
    best, most = groups, -1
    for _ in range(ATTEMPTS):
        part = _deal_once(counts, shares, rng)[groups]
        covered = int(np.count_nonzero(np.bincount(labels * len(shares) + part)))
        if covered > most:
            best, most = part, covered
        if covered == possible:
            break
    return best


def _deal_once(
    counts: sparse.csc_array, shares: Sequence[float], rng: np.random.Generator
) -> np.ndarray:
    """Class by class, scarcest first, give each group to the part that most lacks the class."""
    part = np.full(counts.shape[0], -1)
    for label in np.argsort(np.diff(counts.indptr), kind="stable"):
        held = slice(*counts.indptr[label : label + 2])
        holders, rows = counts.indices[held], counts.data[held]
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
