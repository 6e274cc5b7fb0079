"""A finished round as a graph, and as a list of packets."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wsnlab.sim.radio.air import BASE
from wsnlab.sim.radio.packets import DATA, KINDS, OUTCOMES, PACKET
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import ScenarioError

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

MOST_PACKETS = 3_000_000


def topology(round: Round) -> nx.DiGraph:
    """The living nodes and the base (-1), with an edge from each node to where its data go."""
    import networkx as nx

    network, tally, links = round.network, round.tally, round.links
    graph = nx.DiGraph(run=network.run, round=round.number)
    x, y = network.rows[["x", "y"]][BASE].tolist()
    graph.add_node(BASE, x=float(x), y=float(y), role="base")
    roles = np.select([round.is_head, tally["member"]], ["head", "member"], "direct").tolist()
    labels = round.scenario.labels
    for node in round.alive.nonzero()[0].tolist():
        graph.add_node(
            node,
            x=float(network.x[node]),
            y=float(network.y[node]),
            role=roles[node],
            label=labels[tally[node]["label"]],
            energy_left=float(tally[node]["energy_left"]),
        )
    members = links.close()[: len(round.members)]
    for rows, kind in ((members, "member"), (round.uplinks[round.tally["hops"] > 0], "uplink")):
        for node, head, via, sent, arrived in rows[
            ["sender", "head", "via", "sent", "received"]
        ].tolist():
            graph.add_edge(
                node, head, kind=kind if via == head else "tunnel", sent=sent, arrived=arrived
            )
    return graph


def trace(round: Round) -> pd.DataFrame:
    """A row for each packet of the round, in order of time. The round is played again to log it."""
    import pandas as pd

    log = np.empty(MOST_PACKETS, PACKET)
    again = round.engine.play_again(round.number, log)
    if (packets := again.network.world["logged"].item()) > MOST_PACKETS:
        raise ScenarioError(
            f"Round {round.number} has {packets:,} packets, and a trace holds "
            f"{MOST_PACKETS:,} at most. Trace a smaller network."
        )
    if again.tally.tobytes() != round.tally.tobytes():
        raise ScenarioError(
            "The round went differently when it was played again for its trace. A plug-in must "
            "draw from `attackers.rng` or `election_dice`, and keep its state in `memory`."
        )
    table = pd.DataFrame(log[:packets])
    table["time"] += (round.number - 1) * round.scenario.timing.round_s
    radio, sizes = round.scenario.radio, table["bytes"]  # only a report has a size of its own
    usual = np.where(table["kind"] < DATA, radio.control_bytes, radio.data_bytes)
    table["bytes"] = sizes.where(sizes > 0, usual)
    for name, words in (("kind", KINDS), ("outcome", OUTCOMES)):
        table[name] = pd.array(words, "str")[table[name].to_numpy()]
    return table.sort_values("time", kind="stable", ignore_index=True)
