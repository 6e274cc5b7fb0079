"""Reads a user's table of measured links."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from wsnlab.sim.radio.channel import MeasuredLink
from wsnlab.sim.scenario.positions import node_id

if TYPE_CHECKING:
    import pandas as pd

NAMES = {
    "sender": ("sender", "src", "source", "from", "tx"),
    "receiver": ("receiver", "dst", "destination", "to", "rx"),
    "delivery": ("delivery", "pdr", "prr", "deliverypercent", "pdrpercent", "prrpercent"),
    "rssi": ("rssi", "meanrssi", "rssidbm", "meanrssidbm"),
}
ENDS = ["sender", "receiver"]
MOST_COUNTED = 2  # times the packets sent: a receiver may count some twice


def read_links(path: Path, ids: list[str] | None, channel: object) -> list[MeasuredLink]:
    """Each directed link between nodes that have these `ids`, as the mean of its rows.

    Without `ids`, the table names nodes by their numbers. `channel` picks rows by that column.
    """
    from wsnlab.tables import TableError, read_table  # only now, since it loads pandas

    try:
        table = read_table(path)
    except TableError as error:
        raise ValueError(str(error).removesuffix(".")) from error
    table.columns = [re.sub(r"[\W_]", "", name.lower().replace("%", "percent")) for name in table]
    found = {name: [c for c in table if c in spellings] for name, spellings in NAMES.items()}
    if missing := [name for name, columns in found.items() if len(columns) != 1]:
        raise ValueError(
            f"{path} needs one column {missing[0]}, called {' or '.join(NAMES[missing[0]])}"
        )
    links = _on_channel(table, channel, path)[[names[0] for names in found.values()]]
    links = _between(links.set_axis(list(NAMES), axis=1).astype(object), ids, path)
    links = _as_numbers(links, found["delivery"][0].endswith("percent"), path)
    means = links[links["sender"] != links["receiver"]].groupby(ENDS).mean()
    means = means[means["delivery"] > 0]
    if means.empty:
        raise ValueError(
            f"{path} has no link between two nodes. Name them as the positions' ids do"
        )
    return [(int(a), int(b), share, rssi) for (a, b), share, rssi in means.itertuples()]


def _on_channel(table: pd.DataFrame, channel: object, path: Path) -> pd.DataFrame:
    numbers = table["channel"].dropna().map(node_id) if "channel" in table else None
    known = [] if numbers is None else sorted(set(numbers))
    if numbers is not None and str(channel) in known:
        return table.loc[numbers.index[numbers == str(channel)]]
    if len(known) > 1 or (known and channel is not None):
        raise ValueError(f"{path} has the channels {', '.join(known)}. Set channel.number to one")
    if channel is not None:
        raise ValueError(f"{path} does not say which channel it is of. Remove channel.number")
    return table


def _between(links: pd.DataFrame, ids: list[str] | None, path: Path) -> pd.DataFrame:
    """The rows between nodes that have a position, with their numbers in place of their ids."""
    _refuse(links[ENDS].isna().any(axis=1), "lacks a sender or a receiver", path)
    if ids is None:
        return links
    numbers = {name: number for number, name in enumerate(ids)}
    if len(numbers) < len(ids):
        raise ValueError("two positions have the same id. Give each node its own")
    ends = {end: links[end].map(node_id).map(numbers) for end in ENDS}
    return links.assign(**ends).dropna(subset=ENDS)


def _as_numbers(links: pd.DataFrame, in_percent: bool, path: Path) -> pd.DataFrame:
    """With delivery as a share, and no RSSI where nothing arrived."""
    import pandas as pd

    text = links["delivery"].astype("str")
    links = links.assign(delivery=text.str.rstrip(" %"))
    links = links.apply(pd.to_numeric, errors="coerce").astype(float)
    numbered = (links[ENDS] >= 0) & (links[ENDS] % 1 == 0)
    _refuse(~numbered.all(axis=1), "names a node, but the positions have no column id", path)
    # By the median, so that one slip among shares cannot turn them all into percent.
    in_percent |= links["delivery"][links["delivery"] > 0].median() > MOST_COUNTED
    share = links["delivery"] / (text.str.endswith("%") | in_percent).map({True: 100, False: 1})
    _refuse(~share.between(0, MOST_COUNTED), "needs a delivery from 0 to 1, or in percent", path)
    _refuse((share > 0) & ~links["rssi"].between(-150, 0), "needs an RSSI of -150 to 0 dBm", path)
    return links.assign(delivery=share.clip(upper=1), rssi=links["rssi"].where(share > 0))


def _refuse(wrong: pd.Series, problem: str, path: Path) -> None:
    if wrong.any():
        raise ValueError(f"{path}, data row {wrong.idxmax() + 1}, {problem}. Mend or remove it")
