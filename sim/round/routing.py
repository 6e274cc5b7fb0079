"""Multi-hop routing: each head's cheapest path to the base, through other heads."""

import numpy as np

from wsnlab.sim.kernels import kernel
from wsnlab.sim.radio.air import BASE
from wsnlab.sim.radio.packets import aim
from wsnlab.sim.round.state import Round
from wsnlab.sim.round.tables import LINK

NEIGHBOURS = 8  # the heads nearest to it that a head keeps as possible next hops
LOSS_PENALTY = 4  # a hop costs its joules over this power of its delivery, so good links win


def route(round: Round) -> None:
    """Set each head's next hop by least energy. A head with no path tries the base itself."""
    import networkx as nx

    network, plan = round.network, round.plan
    heads = round.senders[(plan["is_head"] & ~plan["shunned"])[round.senders]]
    if len(heads) < 2:
        return
    here, there = _neighbours(network.place[heads], heads)
    hops = np.zeros(len(here) + len(heads), LINK)
    hops["sender"] = np.concatenate([here, heads])
    hops["head"] = hops["via"] = np.concatenate([there, np.full(len(heads), BASE)])
    _aim_all(network.world, network.rows, network.air.measured, plan, hops)
    usable = hops["clear"] > 0
    here, there, joules, clear = (
        hops[name][usable] for name in ("sender", "head", "cost", "clear")
    )
    joules += network.world["data_in"] * (there != BASE)
    joules *= plan["route_cost"][here] * plan["route_cost"][there] / clear**LOSS_PENALTY

    graph = nx.DiGraph()  # its edges point away from the base, where the search starts
    graph.add_node(BASE)
    weights = (joules + 1e-15).tolist()  # free hops could loop
    graph.add_weighted_edges_from(zip(there.tolist(), here.tolist(), weights, strict=True))
    before, cost = nx.dijkstra_predecessor_and_distance(graph, BASE)
    next_hop, depth = round.uplinks["head"], round.tally["hops"]
    for head in list(cost)[1:]:  # in order of cost, so that a relay comes before those behind it
        next_hop[head] = relay = before[head][0]
        depth[head] = 1 if relay == BASE else depth[relay] + 1


def _neighbours(place: np.ndarray, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a head and one of the heads nearest to it."""
    from scipy.spatial import KDTree

    # A nudge settles ties, as on a grid, which the shape of the tree would settle otherwise.
    place = place + 1e-6 * np.exp(1j * heads**1.5)
    points, count = np.column_stack([place.real, place.imag]), len(heads)
    nearest = KDTree(points).query(points, min(NEIGHBOURS + 1, count))[1]
    here, there = heads.repeat(nearest.shape[1]), heads[nearest.ravel()]
    return here[here != there], there[here != there]


@kernel
def _aim_all(
    worlds: np.ndarray, nodes: np.ndarray, measured: np.ndarray, plan: np.ndarray, links: np.ndarray
) -> None:
    world = worlds[0]
    for link in links:
        aim(world, nodes, measured, plan, link, True)
