"""How the base station's verdicts reach the nodes, and what they do about those they hear."""

from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens, mix, uniform
from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.radio.air import GOOD_LINK_DB, table
from wsnlab.sim.radio.packets import pay_for
from wsnlab.sim.radio.signals import advert_key, copies_heard, delivery, signal, stretch
from wsnlab.sim.round.tables import Tables

BAN = table(  # a row for each name
    flags=int,
    until=int,  # the last round of its ban
    told=int,  # and the last that has been announced
    verdict=int,  # the number of that announcement, from 1; 0 if it is not banned
)


@step
def knows(t: Tables, node: int, verdict: int) -> bool:
    """Verdicts travel as one list, so a node that has a verdict has all before it."""
    return 0 < verdict <= t.nodes[node].verdicts


@kernel
def spread_verdicts(t: Tables, before: np.ndarray, bans: np.ndarray) -> int:
    """Announce each ban that begins or is renewed now. Returns how many those are.

    They meet the noise of the plan `before`. A node that misses them tries again next round.
    """
    world, earlier = t.world[0], t.world[0].verdicts
    for ban in bans:
        if ban.told < world.round <= ban.until:
            world.verdicts += 1
            ban.told, ban.verdict = ban.until, world.verdicts
        ban.verdict *= world.round <= ban.told
    world.excluded, key = 0, mix(world.key, draws.VERDICT)
    for number in range(len(t.tally)):
        node, own = t.nodes[number], t.plan[number]
        chance = delivery(world, world.sensitivity + GOOD_LINK_DB, 1.0, before[number])
        if node.verdicts < world.verdicts and happens(chance, key, number):
            pay_for(node, world.verdicts - node.verdicts, world.control_in + world.control_out)
            node.verdicts = world.verdicts
        own.verdict = bans[number].verdict
        own.shunned = own.verdict > 0 and t.tally[number].energy_before > 0
        world.excluded += world.excludes and own.verdict > 0
        own.stands_aside = not node.compromised and knows(t, number, own.verdict)
        if world.channels > 1:  # a beacon keeps it in step as the network changes channel
            pay_for(node, 1, world.control_in)
    world.channel = int(uniform(mix(key, -2)) * world.channels)
    return world.verdicts - earlier


@kernel
def bar_names(t: Tables, bans: np.ndarray) -> None:
    """An honest head gives no slot to a name that it knows to be banned."""
    for link in t.links:
        honest = not t.nodes[link.head].compromised
        link.barred = honest and knows(t, link.head, bans[link.identity].verdict)


@step
def trusts(t: Tables, ear: Any, advert: Any) -> bool:
    """Whether a listener would answer an ADV: not in a banned name, nor one known for a replay."""
    verdict = t.plan[advert.head].verdict
    if verdict and knows(t, ear.node, verdict):
        return False
    replayed = t.world[0].refuses_replays and advert.sender != advert.head
    return not (replayed and _heard_first(t, ear, advert.head))


@step
def _heard_first(t: Tables, ear: Any, head: int) -> bool:
    """Whether it heard a head's own ADV, which must come before any replay."""
    world, found = t.world[0], t.signals[len(t.signals) - 1]  # no broadcast fills the last row
    found.apparent, found.quality = signal(world, t.nodes, t.measured, head, np.int64(ear.node))
    found.apparent *= stretch(world, t.plan[head].gain_db)
    key, copies = advert_key(world, head, head), np.int64(t.tally[head].adv_s)
    return (
        found.apparent <= world.range and copies_heard(world, t.plan, ear, found, key, copies) > 0
    )
