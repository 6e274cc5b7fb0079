"""Reads a user's table of measured links."""

import re
from pathlib import Path

from wsnlab.sim.radio.channel import MeasuredLink

NAMES = {
    "sender": ("sender", "src", "source", "from", "tx"),
    "receiver": ("receiver", "dst", "destination", "to", "rx"),
    "delivery": ("delivery", "pdr", "prr", "deliverypercent", "pdrpercent", "prrpercent"),
    "rssi": ("rssi", "meanrssi", "rssidbm", "meanrssidbm"),
}


def read_links(path: Path, ids: list[str] | None, channel: object) -> list[MeasuredLink]:
    """Each directed link between nodes that have these `ids`, as the mean of its rows.

    Without `ids`, the table names nodes by their numbers. `channel` picks rows by that column.
    """
    import pandas as pd  # only now, so that other scenarios are checked without it

    from wsnlab.tables import TableError, read_table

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
    if "channel" in table:
        channels = sorted(table["channel"].dropna().unique().tolist())
        if channel in channels:
            table = table[table["channel"] == channel]
        elif len(channels) > 1 or channel is not None:
            raise ValueError(
                f"{path} has several channels. Set channel.number to one of {channels}"
            )

    links = pd.DataFrame({name: table[columns[0]] for name, columns in found.items()})
    numbers = {name: number for number, name in enumerate(ids or ())}
    if len(numbers) < len(ids or ()):
        raise ValueError("two positions have the same id. Give each node its own")
    for end in ("sender", "receiver") if ids else ():
        links[end] = links[end].astype("str").map(numbers).fillna(-1)
    links = links[(links["sender"] != -1) & (links["receiver"] != -1)]
    values = links.astype(object).apply(pd.to_numeric, errors="coerce")
    unheard = (values["delivery"] == 0) & links["rssi"].isna()
    if (wrong := values.index[values.isna().any(axis=1) & ~unheard]).size:
        raise ValueError(f"{path}, data row {wrong[0] + 1}, lacks a number. Mend or remove it")
    if values.empty:
        raise ValueError(
            f"{path} has no link between two nodes. Name them as the positions' ids do"
        )
    # A few more packets than were sent may be counted, so a share can pass 1 a little.
    in_percent = found["delivery"][0].endswith("percent") or values["delivery"].max() > 2
    values["delivery"] = (values["delivery"] / (100 if in_percent else 1)).clip(upper=1)
    means = values[values["sender"] != values["receiver"]].groupby(["sender", "receiver"]).mean()
    means = means[means["delivery"] > 0]
    return [
        (int(a), int(b), *row)
        for (a, b), row in zip(means.index, means.to_numpy().tolist(), strict=True)
    ]
