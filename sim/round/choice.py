"""Choosing a head by more than its strength: by the protocol's costs, and by a check of the link.

Before it joins, a member may check that its link works both ways (Karlof and Wagner, 2003).
"""

import math
from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens, mix
from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.radio.air import table
from wsnlab.sim.radio.packets import aim, pay
from wsnlab.sim.radio.signals import advert_key, broadcast, copies_heard, stretch
from wsnlab.sim.round.bans import trusts
from wsnlab.sim.round.messages import Heard
from wsnlab.sim.round.plugins import blaming
from wsnlab.sim.round.state import Round
from wsnlab.sim.round.tables import Tables

HEADS_TRIED = 3
PROBES = 2  # for each head
OFFER = table(node=int, sender=int, metres=float, apparent=float, cost=float, advert=int)


def choose(round: Round, adverts: np.ndarray, members: int, check: bool) -> int:
    """Those who heard an ADV choose again. Returns how many of them are left with a head."""
    protocol = round.scenario.protocol
    most = protocol.adverts_kept if protocol.rates_heads else HEADS_TRIED
    most = min(most, round.network.world["adverts"].item())
    offers = np.empty(round.network.size * most, OFFER)
    offers = offers[: _list_offers(round.tables, adverts, offers, most)]
    if protocol.rates_heads and members:
        try:
            costs = np.asarray(protocol.rate_heads(round, Heard.of(offers)))
            if (
                costs.shape != offers.shape
                or costs.dtype.kind not in "iuf"
                or np.isnan(costs).any()
            ):
                raise ValueError(
                    f"it must return a cost for each of the {len(offers)} ADVs, not "
                    f"{costs!r:.40}. A cost of numpy.inf refuses one"
                )
        except Exception as error:
            raise blaming(protocol, "rate_heads", error) from error
        offers["cost"] = costs
    return _settle(round.tables, adverts, offers, members, check)


@kernel
def _list_offers(t: Tables, adverts: np.ndarray, offers: np.ndarray, most: int) -> int:
    """List each member's strongest ADVs, the strongest first. Returns how many there are in all."""
    world = t.world[0]
    for ear in t.listeners:
        ear.offers = 0
    for row, advert in enumerate(adverts[: world.adverts]):
        sender, key = advert.sender, advert_key(world, advert.sender, advert.head)
        loud = stretch(world, t.plan[sender].gain_db)
        count = broadcast(
            world, t.nodes, t.measured, t.listeners, t.signals, sender, loud, world.range
        )
        for found in t.signals[:count]:
            ear = t.listeners[found.listener]
            own = offers[ear.node * most : (ear.node + 1) * most]
            if (
                t.tally[ear.node].member
                and (ear.offers < most or found.apparent < own[-1].apparent)
                and trusts(t, ear, advert)
                and copies_heard(world, t.plan, ear, found, key, advert.copies)
            ):
                ear.offers = min(ear.offers + 1, most)
                place = ear.offers - 1
                while place and own[place - 1].apparent > found.apparent:
                    own[place].apparent = own[place - 1].apparent
                    own[place].advert, place = own[place - 1].advert, place - 1
                own[place].apparent, own[place].advert = found.apparent, row
    count = 0
    for node in range(len(t.tally)):
        ear = t.listeners[t.nodes[node].listener]
        ear.first_offer = count
        for kept in offers[node * most : node * most + ear.offers]:
            offer, count = offers[count], count + 1
            offer.apparent, offer.advert = kept.apparent, kept.advert
            offer.node, offer.sender = node, adverts[offer.advert].head
            offer.metres, offer.cost = math.sqrt(offer.apparent), offer.apparent
    return count


@kernel
def _settle(t: Tables, adverts: np.ndarray, offers: np.ndarray, members: int, check: bool) -> int:
    """Each member takes the offer of least cost, and if the check of that fails, the next."""
    links, kept = t.links[:members], 0
    for attempt in range(HEADS_TRIED):
        for link in links:
            if not link.checked and _take_best(t, adverts, offers, link):
                link.checked = not check or _probe(t, link, attempt)
    for row in range(members):
        t.tally[links[row].sender].member = links[row].checked
        links[kept] = links[row]
        kept += links[row].checked
    return kept


@step
def _take_best(t: Tables, adverts: np.ndarray, offers: np.ndarray, link: Any) -> bool:
    did, ear = t.tally[link.sender], t.listeners[t.nodes[link.sender].listener]
    best, least = -1, math.inf
    for row in range(ear.first_offer, ear.first_offer + ear.offers):
        if offers[row].cost < least:
            best, least = row, offers[row].cost
    if best >= 0:
        offer = offers[best]
        link.head, link.via, offer.cost = offer.sender, adverts[offer.advert].sender, math.inf
        did.head, did.advert, did.advert_apparent = link.head, offer.advert, offer.apparent
    return best >= 0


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
