"""Where each row comes from: its run, its node and its time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import WSN_DS
from wsnlab.detect.data.loading import Loaded

SHORTEST_RUN = 10  # rows; a shuffled file falls into pieces of about two
TOLERANCE = 0.01  # the share of rows that may be out of place


def placed(data: Dataset, loaded: Loaded, notes: list[str]) -> Dataset:
    """`data` with its run, node, time and head, as far as its columns give them."""
    table, file = data.table, loaded.file[data.table.index]
    is_head = _numbers(table, "is_ch")
    node, time = _numbers(table, "node", "node_id"), _numbers(table, "round", "time")
    run = None
    if data.format == WSN_DS.name:
        ids = _numbers(table, "id")  # stage x 100,000 + round x 1,000 + node
        stamp, node = (None, None) if ids is None else np.divmod(ids, _node_spans(ids, file))
        time = _numbers(table, "time")
        clock = stamp if time is None else time
        run = None if clock is None else _runs_in_order(data, clock, ids, file)
        if run is None:
            cause = "has no Time" if clock is None else "is shuffled, sorted or resampled"
            notes.append(
                f"This copy {cause}, so its simulation runs cannot be told apart or held out "
                "whole. Scores from it will be higher than from the published file."
            )
    elif name := next((name for name in ("run", "run_id", "run id") if name in table), None):
        codes = pd.factorize(table[name], sort=True)[0]
        if codes.min() < 0:
            notes.append(f"Column {name!r} has empty cells, so runs cannot be held out whole.")
        else:
            run = np.unique(file * (codes.max() + 1) + codes, return_inverse=True)[1]
    return replace(
        data, run=run, node=node, time=time, head=None if is_head is None else is_head > 0
    )


def _numbers(table: pd.DataFrame, *names: str) -> np.ndarray | None:
    """The first of these columns that has a number in every row."""
    for name in names:
        if name in table and table[name].dtype != "category" and not table[name].hasnans:
            return table[name].to_numpy()
    return None


def _node_spans(ids: np.ndarray, file: np.ndarray) -> np.ndarray:
    """Our simulator gives the node more than three digits, in a file where those are all taken."""
    spans = []
    for part in np.split(ids, np.flatnonzero(np.diff(file)) + 1):
        span = 1000
        while part.max() > span and (part % span == span - 1).any():
            span *= 10
        spans.append(np.full(len(part), span))
    return np.concatenate(spans)


def _runs_in_order(
    data: Dataset, clock: np.ndarray, ids: np.ndarray | None, file: np.ndarray
) -> np.ndarray | None:
    """A run starts where the clock goes back, but only if the rows are as they were logged."""
    starts = (np.diff(clock) < 0) | (np.diff(file) != 0)
    run = np.concatenate([[0], np.cumsum(starts)])
    sizes = np.bincount(run)
    allowed = TOLERANCE * len(run)
    if sizes[sizes < SHORTEST_RUN].sum() > allowed:
        return None
    # One moment lists each node once, in order. Sorting by time or by id brings copies together.
    if ids is not None and ((np.diff(ids) <= 0) & (np.diff(clock) == 0) & ~starts).sum() > allowed:
        return None
    if len(sizes) == 1:
        return None if ids is None else run
    moments = np.bincount(run[1:], weights=(np.diff(clock) > 0) & ~starts)
    if sizes[moments == 0].sum() > len(run) / 2:
        return None
    if (is_head := _numbers(data.table, "is_ch")) is not None:
        # Attack rows are nearly all heads', so they show where they were set apart or repeated.
        heads = np.bincount(run, weights=is_head) / sizes
        if heads.min() < 0.5 and sizes[heads > 0.9].sum() > allowed:
            return None
    # Sorting by a column, or saving one class a file, cuts each run into pieces that look whole.
    columns = [data.table[name].to_numpy() for name in WSN_DS.features if name in data.table]
    for values in columns + ([] if data.labels is None else [data.labels]):
        changes = np.count_nonzero(values[1:] != values[:-1])
        if 0 < changes < len(run) / SHORTEST_RUN and changes == len(pd.unique(values)) - 1:
            return None
    return run
