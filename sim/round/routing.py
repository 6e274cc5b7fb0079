"""Multi-hop routing: each head's cheapest path to the base, and routes that are made longer."""

import numpy as np

from wsnlab.sim.kernels import kernel
from wsnlab.sim.radio.air import BASE
from wsnlab.sim.radio.packets import aim
from wsnlab.sim.round.state import Round
from wsnlab.sim.round.tables import LINK, Tables

NEIGHBOURS = 8  # the heads nearest to it that a head keeps as possible next hops
LOSS_PENALTY = 4  # a hop costs its joules over this power of its delivery, so good links win


def route(round: Round) -> None:
    """Set each head's next hop by least energy. A head with no path tries the base itself."""
    import networkx as nx

    network, plan = round.network, round.plan
    heads = np.flatnonzero(round.is_head & ~plan["shunned"][:BASE] & (round.clusters["slots"] > 0))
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


@kernel
def stretch_routes(t: Tables, heads: np.ndarray, most: int) -> None:
    """Each of these heads sends by way of so many honest members, each the nearest to the last."""
    for head in heads:
        holder, onwards, cluster = head, t.uplinks[head].head, t.clusters[head]
        for _ in range(most):
            here, nearest, least = t.nodes[holder], BASE, np.inf
            for place in range(cluster.first, cluster.last):
                link = t.links[t.order[place].link]
                there = t.nodes[link.sender]
                squared = (there.x - here.x) ** 2 + (there.y - here.y) ** 2
                free = link.via == head and not (there.compromised or t.plan[link.sender].relays)
                if free and squared < least:
                    nearest, least = link.sender, squared
            if nearest != BASE:
                t.plan[nearest].relays = t.tally[nearest].victim = t.tally[head].effective = True
                t.uplinks[holder].head, holder = nearest, nearest
        t.uplinks[holder].head = onwards
    for node, did in enumerate(t.tally):
        if t.clusters[node].slots or t.plan[node].relays:
            holder, did.hops = t.uplinks[node].head, 1
            while holder != BASE:
                holder, did.hops = t.uplinks[holder].head, did.hops + 1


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
