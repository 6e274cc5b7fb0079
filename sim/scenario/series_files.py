"""Reads a user's recorded readings, or a trace of positions, as rows of node, time and values."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wsnlab.sim.radio.air import BASE
from wsnlab.sim.scenario.positions import ID_COLUMNS, node_id

if TYPE_CHECKING:
    import pandas as pd

TIME_COLUMNS = ("time", "times", "timestamp", "datetime", "date", "seconds", "t")
COUNTERS = ("", "epoch", "index", "row", "sample", "step", "unnamed0")  # which hold no readings
BASE_NAMES = ("base", "basestation", "bs", "sink", "gateway")
MOST_ROWS = 10_000_000
LARGEST = 1e9


def read_trace(path: Path, ids: list[str] | None, nodes: int) -> np.ndarray:
    """A table with a time, a node, x and y. The node `base` is the base station."""
    table = _table(path, None)
    node, time = _column(table, ID_COLUMNS), _column(table, TIME_COLUMNS)
    axes = [_column(table, (name, name + "m")) for name in "xy"]
    if node is None or time is None or None in axes:
        raise ValueError(f"{path} needs a header row with the columns time, node, x and y")
    numbers = _numbers_of(table[node], ids, nodes, path, base=True)
    values = [_values(table[axis], path) for axis in axes]
    return _in_order([numbers, _seconds(table[time], path), *values], path)


def read_readings(
    path: Path, ids: list[str] | None, nodes: int, column: object, interval_s: float
) -> np.ndarray:
    """A table with a column for each node; or with a column of nodes, and one of values."""
    import pandas as pd

    table = _table(path, ids or [str(node) for node in range(nodes + 1)])
    node, time = _column(table, ID_COLUMNS), _column(table, TIME_COLUMNS)
    others = [name for name in table if name not in (node, time) and _plain(name) not in COUNTERS]
    if node is None:
        if len(others) * len(table) > MOST_ROWS:
            raise ValueError(f"{path} has over {MOST_ROWS:,} readings. Cut it")
        if len(others) != nodes and not set(map(node_id, others)) >= set(ids or [""]):
            raise ValueError(
                f"{path} has {len(others)} columns of readings, and the network has {nodes} "
                f"nodes. The first is {(others or [None])[0]!r}. Give one column for each node, "
                "and call a column of times `time`"
            )
        numbers = np.arange(nodes)
        if (
            set(ids) & set(map(node_id, others))
            if ids
            else all(re.fullmatch("[0-9]+", name) for name in others)
        ):
            numbers = _numbers_of(pd.Series(others), ids, nodes, path)
        seconds = np.arange(len(table)) * interval_s
        seconds = seconds if time is None else _seconds(table[time], path)
        values = np.concatenate([_values(table[name], path) for name in others])
        return _in_order([numbers.repeat(len(table)), np.tile(seconds, len(others)), values], path)
    chosen = others if column is None else [_column(table[others], (_plain(str(column)),))]
    if len(chosen) != 1 or chosen == [None]:
        raise ValueError(f"{path} has the columns {', '.join(others)}. Set sensing.column to one")
    numbers = _numbers_of(table[node], ids, nodes, path)
    counted = table.groupby(numbers, dropna=False).cumcount().to_numpy() * interval_s
    seconds = counted if time is None else _seconds(table[time], path)
    return _in_order([numbers, seconds, _values(table[chosen[0]], path)], path)


def _table(path: Path, ids: list[str] | None) -> pd.DataFrame:
    """With `ids`, a first row of numbers is a header only if it holds nothing but those."""
    from wsnlab.tables import TableError, read_table  # only now, since it loads pandas

    def namer(rows: list[list[str]]) -> tuple[list[str], bool]:
        width = len(rows[-1])
        filled = (row for row in rows if len(row) == width and 2 * row.count("") <= width)
        top = [cell.strip() for cell in next(filled, rows[-1])]  # not a title
        names = {name.casefold() for name in top}
        if _plain(top[0]) in (*TIME_COLUMNS, "") or (
            len(names) == width and names <= {*(ids or ())}
        ):
            return top, True
        return [f"column {place + 1}" for place in range(width)], False

    try:
        table = read_table(path, namer if ids else None)
    except TableError as error:
        raise ValueError(str(error).removesuffix(".")) from error
    if len(table) > MOST_ROWS:
        raise ValueError(f"{path} has over {MOST_ROWS:,} rows. Cut it")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"{path} has two columns called {twice!r}. Rename one")
    return table.rename(columns=lambda name: unicodedata.normalize("NFKC", name))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _column(table: pd.DataFrame, names: tuple[str, ...]) -> str | None:
    found = {_plain(name): name for name in table}
    return next((found[name] for name in names if name in found), None)


def _numbers_of(
    names: pd.Series, ids: list[str] | None, nodes: int, path: Path, base: bool = False
) -> np.ndarray:
    """Each row's node. Readings of a node that has no position get NaN, and are left out."""
    _refuse(names.isna(), "names no node", path)
    spelt = {name: node_id(name) for name in names.unique()}
    bases = {name: BASE for name in spelt.values() if base and _plain(name) in BASE_NAMES}
    named = set(spelt.values()) - bases.keys()
    if ids is None:  # the nodes' numbers, or one name for each node, in order
        ids = [str(node) for node in range(nodes)]
        if len(named) == nodes and len(set(map(str.isdigit, named))) == 1:
            ids = sorted(named, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))
    numbers = bases | {name: number for number, name in enumerate(ids)}
    if (strange := sorted(named - numbers.keys())) and (base or not named >= set(ids)):
        raise ValueError(
            f"{path} names node {strange[0]}, which is none of the network's {nodes}. Change "
            "network.nodes, or give network.positions with a column id"
        )
    return names.astype(object).map({k: numbers.get(v) for k, v in spelt.items()}).to_numpy(float)


def _values(cells: pd.Series, path: Path) -> np.ndarray:
    """An empty cell is a gap, and becomes NaN."""
    import pandas as pd

    values = cells
    if cells.dtype.kind not in "iuf":
        values = pd.to_numeric(cells.astype("str").str.replace(",", "."), errors="coerce")
    _refuse(cells.notna() & ~(values.abs() <= LARGEST), f"needs a number in {cells.name}", path)
    return values.to_numpy(float)


def _seconds(cells: pd.Series, path: Path) -> np.ndarray:
    """Since the file's earliest time."""
    import pandas as pd

    seconds = pd.to_numeric(cells.astype(object), errors="coerce").astype(float)
    if seconds.isna().mean() > 0.5:
        times = pd.to_datetime(cells.astype("str"), format="ISO8601", errors="coerce", utc=True)
        seconds = (times - times.min()).dt.total_seconds()
    _refuse(~np.isfinite(seconds), "needs a time in seconds, or such as 2004-02-28 09:30:00", path)
    return (seconds - seconds.min()).to_numpy()


def _in_order(columns: list[np.ndarray], path: Path) -> np.ndarray:
    """Without gaps, and without rows that only repeat another."""
    rows = np.column_stack(columns)
    rows = rows[~np.isnan(rows).any(axis=1)]
    if not len(rows):
        raise ValueError(f"{path} has no values. Add some for each node")
    rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
    same = rows[1:] == rows[:-1]
    again = same[:, :2].all(axis=1)
    if (clash := again & ~same.all(axis=1)).any():
        node, seconds = rows[clash.argmax(), :2]
        raise ValueError(
            f"{path} has two rows for node number {node:g} at {seconds:g} s from its start. "
            "Remove one"
        )
    return rows[np.append(True, ~again)]


def _refuse(wrong: pd.Series, problem: str, path: Path) -> None:
    if wrong.any():
        raise ValueError(f"{path}, data row {wrong.idxmax() + 1}, {problem}. Mend or remove it")
