"""The ideal observer: it knows exactly what each node did, and writes that as its record."""

import math
from typing import Any

import numpy as np

from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.radio.air import BASE, GOOD_LINK_DB, table
from wsnlab.sim.radio.signals import delivery, rssi
from wsnlab.sim.records.columns import COLUMNS
from wsnlab.sim.round.tables import Tables

CODES = 15  # spreading codes, which clusters take in the order of their ADVs

_WIDEST_FIRST = sorted(COLUMNS, key=lambda column: not column.dtype.endswith("64"))
RECORD = table(**{c.name: "int16" if c.role == "label" else c.dtype for c in _WIDEST_FIRST})
ROUND = table(
    **dict.fromkeys(("run", "round", "alive", "deaths", "heads", "attacking"), int),
    **dict.fromkeys(("readings_sent", "readings_delivered"), int),
    **dict.fromkeys(("total_delay", "energy_spent", "energy_observing", "energy_left"), float),
    **dict.fromkeys(("honest_alive", "honest_deaths", "honest_sent", "honest_delivered"), int),
    **dict.fromkeys(("honest_served", "honest_energy", "honest_energy_left"), float),
    **dict.fromkeys(("squared_error", "base_x", "base_y"), float),
)
SPREAD = table(to_head=float, farthest=float, total=float, members=int)  # in metres


@kernel
def record_exactly(
    t: Tables,
    spreads: np.ndarray,
    records: np.ndarray,
    totals: np.ndarray,
    network: int,
    site: int,
    run: int,
) -> int:
    """Write a record for each node that began the round alive, and return how many those are."""
    world, nodes, plan, tally, clusters = t.world[0], t.nodes, t.plan, t.tally, t.clusters
    _measure_clusters(t, spreads)
    total, base, rows = totals[0], nodes[BASE], 0
    total.run, total.round, total.base_x, total.base_y = run, world.round, base.x, base.y
    for number in range(len(tally)):
        node, own, did, row = nodes[number], plan[number], tally[number], records[rows]
        if not did.energy_before:
            continue
        rows += 1
        leader = did.head if did.member else number
        cluster = clusters[leader]
        row.network, row.site, row.run, row.round = network, site, run, world.round
        row.time, row.node, row.x, row.y = world.round * world.round_s, number, node.x, node.y
        row.head, row.is_ch = leader if did.member or own.is_head else BASE, own.is_head
        row.dist_to_ch, row.max_dist_to_ch = spreads[number].to_head, spreads[leader].farthest
        row.mean_dist_to_ch = spreads[leader].total / max(spreads[leader].members, 1)
        row.adv_s, row.adv_r, row.adv_power = did.adv_s, did.adv_r, did.adv_power
        row.rssi = rssi(world, did.advert_apparent) if did.member else 0.0
        row.join_s, row.join_r, row.sch_s, row.sch_r = did.join_s, did.join_r, did.sch_s, did.sch_r
        row.rank, row.send_code = did.rank, did.advert % CODES + 1 if did.member else 0
        # As in WSN-DS, a node without a head counts its packets for the base as data too.
        row.data_s = did.data_s + (0 if own.is_head else did.sent_up)
        row.data_r = did.data_r + (0 if own.is_head else did.overheard)
        row.data_sent_to_bs, row.dist_ch_to_bs = did.sent_up, node.to_base if did.sent_up else 0.0
        row.readings_forwarded, row.hops = did.readings_forwarded, did.hops
        row.relay_r, row.relay_s = did.relay_r, did.relay_s
        row.airtime = min(did.airtime + did.noise_s, world.round_s)  # it has one transmitter
        row.noise = 1 - delivery(world, world.sensitivity + GOOD_LINK_DB, 1.0, own)
        row.expended_energy = did.energy_before - did.energy_left
        row.energy_left = battery(node, did.energy_left, 0.0)
        row.label, row.compromised, row.faulty = did.label, node.compromised, did.faulty
        row.effective, row.victim = did.effective and did.label > 0, did.victim
        row.readings_sent, row.readings_delivered = did.readings_due, did.readings_delivered

        # A member's reading waits for the head's first spare slot, and every hop takes one slot.
        waits = cluster.size - did.rank + 1 if did.member else 0
        slots = waits + tally[leader].hops
        row.delay = slots * world.slot_s if did.readings_delivered else math.nan
        total.total_delay += did.readings_delivered * slots * world.slot_s
        total.squared_error += did.squared_error
        total.energy_observing += did.observing
        total.energy_left += did.energy_left
        _add(total, row, did, node.honest)
    return rows


@step
def _measure_clusters(t: Tables, spreads: np.ndarray) -> None:
    for spread in spreads:
        spread.to_head = spread.farthest = spread.total = spread.members = 0
    for number, did in enumerate(t.tally):
        if did.member:
            node, head, cluster = t.nodes[number], t.nodes[did.head], spreads[did.head]
            metres = math.sqrt((node.x - head.x) ** 2 + (node.y - head.y) ** 2)
            spreads[number].to_head, cluster.farthest = metres, max(cluster.farthest, metres)
            cluster.total += metres
            cluster.members += 1


@step
def battery(node: Any, left: float, hidden: float) -> float:
    """What a node says it has left, if it hides so many joules that it spent.

    An attacker's own store would give it away. It reports as if it changed usual batteries.
    """
    if (node.initial_energy == node.rated_energy and not hidden) or not left:
        return left
    spent = max(node.initial_energy - left - hidden, 0.0)
    return node.rated_energy * (math.floor(spent / node.rated_energy) + 1) - spent


@step
def _add(total: Any, row: Any, did: Any, honest: bool) -> None:
    total.alive += 1
    total.deaths += row.energy_left == 0
    total.heads += row.is_ch
    total.attacking += row.label > 0
    total.readings_sent += row.readings_sent
    total.readings_delivered += row.readings_delivered
    total.energy_spent += row.expended_energy
    if honest:
        total.honest_alive += 1
        total.honest_deaths += row.energy_left == 0
        total.honest_sent += row.readings_sent
        total.honest_delivered += row.readings_delivered
        sound = row.readings_delivered - did.readings_spoilt
        total.honest_served += sound / max(row.readings_sent, 1)
        total.honest_energy_left += did.energy_left
        total.honest_energy += row.expended_energy
