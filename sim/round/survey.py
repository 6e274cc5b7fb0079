"""Measures a scenario's links as a testbed would: each node sends packets, and all others count."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.kernels import kernel
from wsnlab.sim.radio.air import table
from wsnlab.sim.radio.packets import aim, send, start
from wsnlab.sim.radio.signals import rssi, signal
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.state import Round
from wsnlab.sim.round.tables import LINK
from wsnlab.sim.scenario.scenario import Scenario
from wsnlab.sim.scenario.section import ScenarioError

if TYPE_CHECKING:
    import pandas as pd

MOST_NODES = 2000  # the table has a row for every pair
ROW = table(sender=int, receiver=int, metres=float, delivery=float, rssi=float)


def survey_links(
    scenario: Scenario, packets: int = 100, run: int = 0, round: int = 1
) -> pd.DataFrame:
    """Send packets over every link of an `rssi` channel, at full power and without retries.

    Parameters
    ----------
    scenario, run
        The network. Its attacks and faults take no part.
    packets
        How many each node sends to each other node.
    round
        Another round has the same links, and other luck.

    Returns
    -------
    A row for each `sender` and `receiver`, with `metres`, `delivery` and `rssi`. A link over
    which nothing arrived has no RSSI.

    Examples
    --------
    >>> from wsnlab import sim
    >>> len(sim.survey_links(sim.load_scenario("motes")))
    9900
    """
    import pandas as pd

    if scenario.channel.kind != "rssi":
        raise ScenarioError("A survey measures RSSI. Set channel.kind to rssi.")
    if scenario.network.nodes > MOST_NODES:
        raise ScenarioError(f"A survey takes {MOST_NODES:,} nodes at most. Lower network.nodes.")
    if packets < 1:
        raise ScenarioError(f"packets must be at least 1, not {packets}.")
    network = Network(scenario, run)
    network.energy[:] = np.inf
    plan = Round(network, round, None).plan
    sender, receiver = np.nonzero(~np.eye(network.size, dtype=bool))
    rows = np.zeros(len(sender), ROW)
    rows["sender"], rows["receiver"] = sender, receiver
    rows["metres"] = np.abs(network.place[sender] - network.place[receiver])
    _survey(
        network.world, network.rows, network.air.measured, plan, np.zeros(1, LINK), packets, rows
    )
    return pd.DataFrame(rows)


@kernel
def _survey(
    worlds: np.ndarray,
    nodes: np.ndarray,
    measured: np.ndarray,
    plan: np.ndarray,
    links: np.ndarray,
    packets: int,
    rows: np.ndarray,
) -> None:
    world, link = worlds[0], links[0]
    for number, row in enumerate(rows):
        link.sender, link.head, link.via = row.sender, row.receiver, row.receiver
        link.identity, link.chance = number, 1.0  # so that each link has its own luck
        aim(world, nodes, measured, plan, link, False)
        start(world, link, draws.READING)
        sender, receiver = nodes[row.sender], nodes[row.receiver]
        for packet in range(packets):
            send(world, link, sender, receiver, packet, np.bool_(True), 0.0, None)
        apparent = signal(world, nodes, measured, row.sender, row.receiver)[0]
        row.delivery = link.received / packets
        row.rssi = rssi(world, apparent) if link.received else np.nan
