"""The numbers in a replay's page: which of them a reader may have, and how they are packed."""

import base64
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from wsnlab.replay.footage import SET_UP, Footage
from wsnlab.sim.records.blocks import TRUE, Columns, exact
from wsnlab.sim.records.columns import Column

# What anyone who watches the field sees. No other exact value goes to students beside a reported
# one, since the difference would show who lies.
ON_THE_FIELD = ("head", "is_ch", "join_r", "rank", "adv_s", "adv_power")
CHARGES = 20  # a battery is drawn in so many steps
TOTALS = ("round", "alive", "deaths", "heads", "readings_sent", "readings_delivered", "energy_left")


def listed(footage: Footage, answers: bool) -> list[Column]:
    """The columns that the page lists in a node's record."""
    roles = ("feature", "label", "truth") if answers else ("feature",)
    return [
        column
        for column in footage.scenario.columns
        if (column.role in roles or column.name == "head")
        and not (column.name in ("x", "y") or column.name.startswith(TRUE))
    ]


def tables_of(footage: Footage, answers: bool) -> dict[str, Columns]:
    """Without `answers`, they do not say who attacks, who owns a false name, or who tunnels."""
    nodes, records = footage.nodes, footage.records
    names = [column.name for column in listed(footage, answers)]
    true = [TRUE + name for name in (names if answers else ON_THE_FIELD) if TRUE + name in records]
    # From the field's corner, since 32 bits would hold map coordinates only to half a metre.
    left, bottom, *_ = footage.scenario.network.bounds
    places = {"node": nodes["node"], "x": nodes["x"] - left, "y": nodes["y"] - bottom}
    tables = {
        "nodes": places,
        "records": {name: records[name] for name in ("round", "node", *names, *true)},
        "charges": _charges(footage),
        "rounds": totals(footage.rounds, footage.step, (*TOTALS, *SET_UP)),
        "links": {name: footage.links[name] for name in footage.links if answers or name != "via"},
        "uplinks": footage.uplinks,
        **footage.reports,
    }
    if footage.scenario.mobility:  # a row for each record, and for each round
        own = records["node"] == exact(records, "node")  # a false name's place would show its owner
        x, y = (np.where(own, records[axis], records[axis][0]) for axis in "xy")
        tables["places"] = {"x": x - left, "y": y - bottom}
        base = totals(footage.rounds, footage.step, ("base_x", "base_y"))
        tables["bases"] = {"x": base["base_x"] - left, "y": base["base_y"] - bottom}
    if answers:
        tables |= {"nodes": places | {"attack": nodes["attack"]}, "owners": footage.owners}
        if footage.shunned is not None:
            tables["shunned"] = footage.shunned
    return tables


def totals(rounds: Columns, step: int, names: tuple[str, ...] = TOTALS) -> Columns:
    return {name: rounds[name][::step] for name in names}


def _charges(footage: Footage) -> Columns:
    """For each record, how full the battery is before its round and after. Only empty is 0."""
    nodes, records = footage.nodes, footage.records
    battery = nodes["battery"][nodes["node"].searchsorted(exact(records, "node"))]
    after = exact(records, "energy_left")
    joules = {"before": after + exact(records, "expended_energy"), "after": after}
    return {
        when: np.minimum(np.ceil(CHARGES * each / battery) / CHARGES, 1)
        for when, each in joules.items()
    }


def packed(tables: Mapping[str, Columns]) -> dict[str, Any]:
    """Every column as 32-bit floats, end to end and deflated, with a list of contents."""
    columns = [(table, name, column) for table in tables for name, column in tables[table].items()]
    numbers = np.concatenate([column for *_, column in columns], dtype="<f4")
    return {
        "contents": [(table, name, len(column)) for table, name, column in columns],
        "numbers": base64.b64encode(zlib.compress(numbers.tobytes(), 3)).decode(),
    }
