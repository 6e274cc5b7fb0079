"""A finished round as a graph, and as a list of packets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from wsnlab.sim.round.network import BASE
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import ScenarioError

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

EVERYONE = -2  # the receiver of a broadcast
MOST_PACKETS = 3_000_000
PACKET = ("time", "kind", "sender", "identity", "receiver", "frame", "slot", "outcome")
Packet = tuple[float, str, int, int, int, int, int, str]


def topology(round: Round) -> nx.DiGraph:
    """The living nodes and the base (-1), with an edge from each node to where its data go."""
    import networkx as nx

    network, tally, links = round.network, round.tally, round.links
    graph = nx.DiGraph(run=network.runs[0], round=round.number)
    x, y = round.scenario.network.base
    graph.add_node(BASE, x=float(x), y=float(y), role="base")
    for node in round.alive.nonzero()[0].tolist():
        graph.add_node(
            node,
            x=float(network.x[node]),
            y=float(network.y[node]),
            role="head" if round.is_head[node] else "member" if tally.member[node] else "direct",
            label=round.scenario.labels[int(tally.label[node])],
            energy_left=float(tally.energy_left[node]),
        )
    for row, node in enumerate(round.members.tolist()):
        graph.add_edge(
            node,
            int(links.head[row]),
            kind="member" if links.via[row] == links.head[row] else "tunnel",
            sent=int(links.sent[row]),
            arrived=int(links.received[row]),
        )
    for node in np.concatenate(round.levels).tolist():
        sent, arrived = int(tally.hop_sent[node]), int(tally.hop_arrived[node])
        graph.add_edge(node, int(round.next_hop[node]), kind="uplink", sent=sent, arrived=arrived)
    return graph


def trace(round: Round) -> pd.DataFrame:
    """A row for each packet of the round, in order of time.

    The engine decides how many of a link's packets meet each fate; which ones is drawn here.
    """
    import pandas as pd

    tally = round.tally
    packets = (tally.data_s + tally.adv_s + tally.relay_r + round.frames).sum()
    if packets > MOST_PACKETS:
        raise ScenarioError(
            f"Round {round.number} has {packets:,.0f} packets, and a trace holds "
            f"{MOST_PACKETS:,} at most. Trace a smaller network."
        )
    rng = round.network.dice("trace", round.number).generators[0]
    rows = [*_control(round, rng), *_readings(round, rng), *_uplinks(round, rng)]
    table = pd.DataFrame(rows, columns=list(PACKET))
    table["time"] += (round.number - 1) * round.scenario.timing.round_s
    return table.sort_values("time", kind="stable", ignore_index=True)


def _control(round: Round, rng: np.random.Generator) -> Iterator[Packet]:
    """ADVs, JOINs and SCHs, each kind at random times in its third of the set-up."""
    tally, links, third = round.tally, round.links, round.scenario.timing.setup_s / 3
    replayed = dict(zip(*(nodes.tolist() for nodes in round.replays), strict=True))
    for node in tally.adv_s.nonzero()[0].tolist():
        for copy in range(int(tally.adv_s[node])):
            identity = node if copy < round.adverts[node] else replayed[node]
            yield third * rng.random(), "ADV", node, identity, EVERYONE, 0, 0, "broadcast"
    unsent, unheard = tally.join_s.copy(), tally.join_r.copy()
    for row, (node, head) in enumerate(
        zip(links.sender.tolist(), links.head.tolist(), strict=True)
    ):
        if unsent[node]:
            heard = links.joined[row] and unheard[head] > 0
            unsent[node] -= 1
            unheard[head] -= heard
            time, outcome = third * (1 + rng.random()), "arrived" if heard else "lost"
            yield time, "JOIN", node, int(links.identity[row]), head, 0, 0, outcome
    for node in np.repeat(round.network.nodes, tally.sch_s.astype(int)).tolist():
        yield third * (2 + rng.random()), "SCH", node, node, EVERYONE, 0, 0, "broadcast"


def _time(round: Round, head: int, frame: int, slot: int) -> float:
    timing = round.scenario.timing
    return timing.setup_s + (frame * round.tally.frame_slots[head] + slot - 1) * timing.slot_s


def _readings(round: Round, rng: np.random.Generator) -> Iterator[Packet]:
    links = round.links
    for row in links.sent.nonzero()[0].tolist():
        node, head, slot = int(links.sender[row]), int(links.head[row]), int(links.slot[row])
        frames = rng.permutation(int(links.due[row]))
        # Frames in which the head was up come first: only those can be among the received.
        down = frames >= round.tally.taken[head]
        frames = frames[down.argsort(kind="stable")]
        received, sent = int(links.received[row]), int(links.sent[row])
        failed = "collided" if links.collided[row] else "lost"
        for place, frame in enumerate([*frames[:received], *rng.permutation(frames[received:])]):
            if place < sent:
                outcome = "arrived" if place < received else failed
                time, identity = _time(round, head, frame, slot), int(links.identity[row])
                yield time, "DATA", node, identity, head, int(frame) + 1, slot, outcome


def _uplinks(round: Round, rng: np.random.Generator) -> Iterator[Packet]:
    """What heads and headless nodes send towards the base, and what they should have sent."""
    tally, timing = round.tally, round.scenario.timing
    for node in np.concatenate(round.levels).tolist():
        sent, own, due = int(tally.hop_sent[node]), int(tally.sent_up[node]), int(tally.taken[node])
        arrives = rng.permutation(sent) < tally.hop_arrived[node]
        outcomes = np.where(arrives, "arrived", "lost").tolist()
        slot = int(tally.frame_slots[node]) - timing.spare_slots + 1
        if not round.cluster_size[node]:
            slot = node % timing.direct_slots + 1
        kind, to = "AGGREGATE" if round.is_head[node] else "DATA", int(round.next_hop[node])
        own_outcomes = outcomes[:own] + ["dropped"] * (due - own)
        for frame, outcome in zip(rng.permutation(due).tolist(), own_outcomes, strict=True):
            yield _time(round, node, frame, slot), kind, node, node, to, frame + 1, slot, outcome
        up_s = timing.steady_slots * timing.slot_s * round.uptime[node]
        for outcome in outcomes[own:] + ["dropped"] * int(tally.hop_taken[node] - sent + own):
            yield timing.setup_s + up_s * rng.random(), "RELAY", node, node, to, 0, 0, outcome
