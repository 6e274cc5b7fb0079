"""Where each row comes from: its network, its run, its node and its time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import RECORDS, WSN_DS
from wsnlab.detect.data.loading import Joined
from wsnlab.detect.data.origin import RUNS_PER_SEED, origins
from wsnlab.detect.data.recognition import key
from wsnlab.detect.notes import note

NODE_NAMES = ("node", "nodeid", "moteid", "sensorid", "deviceid")
SHORTEST_RUN = 10  # rows; a shuffled file falls into pieces of about two
UNNAMED_SITE = 1
TOLERANCE = 0.01  # the share of rows that may be out of place


def with_runs(data: Dataset, loaded: Joined) -> Dataset:
    """`data` with its run, node, time and head, as far as its columns give them."""
    table, file = data.table, loaded.file[data.table.index]
    is_head, node = _numbers(table, "true_is_ch", "is_ch"), _numbers(table, "true_node")
    node, time = _nodes(table) if node is None else node, _numbers(table, "round", "time")
    run = None
    if data.format == WSN_DS.name:
        ids = _numbers(table, "id")  # stage x 100,000 + round x 1,000 + node
        stamp, node = (None, None) if ids is None else np.divmod(ids, _node_spans(ids, file))
        time = _numbers(table, "time")
        clock = stamp if time is None else time
        run = None if clock is None else _runs_in_order(data, clock, ids, file)
        if run is None:
            cause = "has no Time" if clock is None else "is shuffled, sorted or resampled"
            held = "Nodes are held out instead."
            if ids is None:
                held = "Without id, nor can its nodes, so expect higher scores than from that file."
            note(
                f"This copy {cause}, so the published file's simulation runs cannot be told apart "
                f"or held out whole. {held}"
            )
    elif name := next((name for name in ("run", "run_id", "run id") if name in table), None):
        # Tables that were joined by hand may have the same run of several seeds.
        keys = [table[each] for each in ("network", name) if each in table]
        run = table.groupby([file, *keys], dropna=False).ngroup().to_numpy()
        if table[name].hasnans:
            note(f"Column {name!r} has empty cells. Those rows were taken to be one run.")
    data = replace(
        data, run=run, node=node, time=time, head=None if is_head is None else is_head > 0
    )
    data = _with_networks(data, loaded)
    if data.format == WSN_DS.name and data.network is None and run is not None:
        _doubt_origin(data)
    # Records of 0.1.0, and a wsn-ds.csv that was moved, do not name their site.
    unsaid = "site" not in table and (data.site is None or not data.site.any())
    if data.format in (RECORDS.name, WSN_DS.name) and unsaid and attackers_recur(data, 0.8):
        note(
            "The same nodes attack in nearly every run. So nodes are held out as well as runs, "
            "and columns that tell where a node stands are no features."
        )
        data = replace(data, site=np.full(len(data), UNNAMED_SITE, np.int64))
    return data


def attackers_recur(data: Dataset, most: float) -> bool:
    """Whether this share of attacks are by nodes that attack in this share of the runs."""
    if data.labels is None or data.run is None or data.node is None:
        return False
    normal = pd.Series(data.labels).mode()[0] if data.normal is None else data.normal
    rows = data.labels != normal
    runs = data.run if data.network is None or (data.network < 0).any() else data.network
    attacks = pd.DataFrame({"run": runs[rows], "node": data.node[rows], "label": data.labels[rows]})
    for kinds in attacks["label"], 0:  # the nodes of one attack, and of all together
        each = attacks.assign(label=kinds).drop_duplicates()
        attacked = each.groupby("label")["run"].transform("nunique")
        times = each.groupby(["label", "node"])["run"].transform("size")
        if (((times > 1) & (times > most * attacked)).groupby(each["label"]).mean() > most).any():
            return True
    return False


def _doubt_origin(data: Dataset) -> None:
    published = {digest.split(":")[-1] for digest in WSN_DS.checksums.values()}
    if not published.issuperset(data.checksums.values()):
        note(
            "This is not the published WSN-DS.csv, and does not say where its runs come from. "
            "Scores are too high if training and test hold parts of one run, or runs that were "
            "simulated with one seed. The simulator's records.parquet says which those are."
        )


def _with_networks(data: Dataset, loaded: Joined) -> Dataset:
    """From the records' own columns, or else from what `simulate` wrote beside each file."""
    network, site = (_numbers(data.table, name) for name in ("network", "site"))
    if data.format == RECORDS.name and network is not None and site is not None:
        return replace(data, network=network.astype(np.int64), site=site.astype(np.int64))
    found, file = origins(loaded), loaded.file[data.table.index]
    if not any(found) or (data.run is None and data.format == WSN_DS.name):  # shuffled since
        return data
    network, site = np.full(len(data), -1, np.int64), np.zeros(len(data), np.int64)
    numbered = _numbers(data.table, "run")
    for k, origin in enumerate(found):
        if origin:
            rows = file == k
            at = data.table.index[rows] - loaded.file.searchsorted(k)
            run = origin.run_of_rows()[at] if numbered is None else numbered[rows]
            network[rows] = origin.seed * RUNS_PER_SEED + run.astype(np.int64)
            site[rows] = origin.site
    return replace(data, network=network, site=site)


def node_column(table: pd.DataFrame) -> pd.Series | None:
    """The column that says which node a row is of."""
    return next((table[n] for n in table if key(n) in NODE_NAMES and table[n].count()), None)


def _nodes(table: pd.DataFrame) -> np.ndarray | None:
    if (column := node_column(table)) is None:
        return None
    if column.hasnans:
        note(f"Column {column.name!r} has empty cells. Those rows were taken to be one node's.")
    return (column.cat.codes if column.dtype == "category" else column.fillna(-1)).to_numpy()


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
