"""Multi-hop routing: each head's cheapest path to the base, through other heads."""

import numpy as np

from wsnlab.sim.round.network import BASE, Network
from wsnlab.sim.round.state import Round

NEIGHBOURS = 8  # the heads nearest to it that a head keeps as possible next hops
APART = 1e11  # metres between runs: more than any field measures


def route(round: Round) -> None:
    """Set each head's next hop by least energy. A head with no path tries the base itself."""
    import networkx as nx

    network, radio, channel = round.network, round.scenario.radio, round.scenario.channel
    senders = round.levels[0]
    heads = senders[round.is_head[senders]]
    if len(round.shunned):
        heads = np.setdiff1d(heads, round.shunned)
    if len(heads) < 2:
        return
    here, there = _neighbours(network, heads)
    metres = np.abs(network.place[here] - network.place[there])
    usable = metres**2 * network.fading[here] * network.fading[there] <= channel.range**2
    # Most pairs of neighbours are found from both ends; the graph needs them once.
    pair = np.minimum(here, there) * network.size + np.maximum(here, there)
    rows = usable.nonzero()[0][np.unique(pair[usable], return_index=True)[1]]
    here, there = here[rows], there[rows]
    joules = radio.sending(radio.data_bytes, metres[rows]) + radio.receiving(radio.data_bytes)
    joules *= round.route_cost[here] * round.route_cost[there]
    last = heads[network.reaches_base[heads]]
    last_joules = network.base_cost[last] * round.route_cost[last]

    graph = nx.Graph()
    graph.add_node(BASE)
    graph.add_weighted_edges_from(
        zip(
            here.tolist() + last.tolist(),
            there.tolist() + [BASE] * len(last),
            (np.concatenate([joules, last_joules]) + 1e-15).tolist(),  # free hops could loop
            strict=True,
        )
    )
    before, cost = nx.dijkstra_predecessor_and_distance(graph, BASE)
    hops = np.ones(network.size + 1, int)
    hops[BASE] = 0
    for head in list(cost)[1:]:  # in order of cost, so that a relay comes before those behind it
        round.next_hop[head] = before[head][0]
        hops[head] = hops[before[head][0]] + 1

    depth = hops[senders]
    round.levels = [senders[depth == level] for level in range(1, depth.max() + 1)]
    relayed = senders[depth > 1]
    relay = round.next_hop[relayed]
    round.hop_cost, round.hop_chance = network.base_cost.copy(), network.base_chance.copy()
    apart = np.abs(network.place[relayed] - network.place[relay])
    round.hop_cost[relayed] = radio.sending(radio.data_bytes, apart)
    round.hop_chance[relayed] = round.reception[relay]


def _neighbours(network: Network, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a head and one of the heads nearest to it in its run."""
    from scipy.spatial import KDTree

    # A nudge settles ties, as on a grid, which the shape of the tree would settle otherwise.
    place = network.place[heads] + 1e-6 * np.exp(1j * network.number[heads] ** 1.5)
    points = np.column_stack([place.real, place.imag, APART * network.run_of[heads]])
    nearest = KDTree(points).query(points, NEIGHBOURS + 1, distance_upper_bound=APART / 2)[1]
    here, there = np.arange(len(heads)).repeat(NEIGHBOURS + 1), nearest.ravel()
    found = (there < len(heads)) & (there != here)
    return heads[here[found]], heads[there[found]]
