"""Before it joins, a member may check that its link works both ways (Karlof and Wagner, 2003)."""

import math
from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens, mix
from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.radio.packets import aim, pay
from wsnlab.sim.radio.signals import advert_key, broadcast, copies_heard, stretch
from wsnlab.sim.round.bans import trusts
from wsnlab.sim.round.tables import Tables

HEADS_TRIED = 3
PROBES = 2  # for each head


@kernel
def check_links(t: Tables, adverts: np.ndarray, members: int) -> int:
    """Each member probes its head, and failing that the next strongest.

    One that finds none goes without a head. Returns how many members are left.
    """
    links = t.links[:members]
    for attempt in range(HEADS_TRIED):
        looking = False
        for link in links:
            did, ear = t.tally[link.sender], t.listeners[t.nodes[link.sender].listener]
            link.checked = link.checked or (did.member and _probe(t, link, attempt))
            if did.member and not link.checked:
                ear.looking, ear.strongest, ear.apparent, looking = True, -1, math.inf, True
        for row in range(t.world[0].adverts if looking and attempt + 1 < HEADS_TRIED else 0):
            _recall_advert(t, adverts[row], row)
        for link in links:
            did, ear = t.tally[link.sender], t.listeners[t.nodes[link.sender].listener]
            if ear.looking:
                ear.looking, did.member = False, ear.strongest >= 0
                link.head, link.via = adverts[ear.strongest].head, adverts[ear.strongest].sender
                did.head, did.advert, did.advert_apparent = link.head, ear.strongest, ear.apparent
    kept = 0
    for row in range(members):
        links[kept] = links[row]
        kept += links[row].checked
    return kept


@step
def _probe(t: Tables, link: Any, attempt: int) -> bool:
    """A probe and its answer are each a bare header."""
    world, member, head = t.world[0], t.nodes[link.sender], t.nodes[link.head]
    sending, receiving = world.header * world.control_out, world.header * world.control_in
    aim(world, t.nodes, t.measured, t.plan, link, False)
    near = math.hypot(member.x - head.x, member.y - head.y) <= t.plan[link.head].hearing
    key = mix(mix(mix(world.key, draws.PROBE), link.sender), attempt)
    for probe in range(PROBES):
        asked = pay(member, sending + receiving) and near and happens(link.delivery, key, probe)
        if asked and pay(head, receiving + sending) and happens(link.reply, ~key, probe):
            return True
    return False


@step
def _recall_advert(t: Tables, advert: Any, row: int) -> None:
    """Those who look for another head weigh this ADV, if they heard it weaker than their last."""
    world, sender = t.world[0], advert.sender
    key, loud = (
        advert_key(world, advert.sender, advert.head),
        stretch(world, t.plan[sender].gain_db),
    )
    count = broadcast(world, t.nodes, t.measured, t.listeners, t.signals, sender, loud, world.range)
    for found in t.signals[:count]:
        ear = t.listeners[found.listener]
        if (
            ear.looking
            and t.tally[ear.node].advert_apparent < found.apparent < ear.apparent
            and trusts(t, ear, advert)
            and copies_heard(world, t.plan, ear, found, key, advert.copies)
        ):
            ear.strongest, ear.apparent = row, found.apparent
