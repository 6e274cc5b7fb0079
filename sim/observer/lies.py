"""How attackers change their reports. Each step edits what an honest witness has just measured."""

from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens, mix, uniform
from wsnlab.sim.kernels import step
from wsnlab.sim.radio.packets import pay
from wsnlab.sim.round.tables import Tables

INVENTED_ADVERTS = 10
BLUR_DB = 20.0  # the range within which a covering witness moves an attacker's RSSI


@step
def disguised(t: Tables, node: int) -> bool:
    """Whether it is attacking in this round, and hides that."""
    return t.nodes[node].disguised and t.tally[node].label > 0


@step
def covers(t: Tables, witness: int, subject: int) -> bool:
    return t.nodes[witness].covers and t.nodes[subject].compromised


@step
def frames(t: Tables, witness: int, subject: int) -> bool:
    return t.nodes[witness].frames and not t.nodes[subject].compromised


@step
def louder_db(t: Tables, head: int) -> float:
    """A disguised head keeps to its ADV's power, in its schedule and in the RSSIs it reports."""
    return t.tally[head].adv_power if disguised(t, head) else 0.0


@step
def readings_heard(t: Tables, link: Any) -> int:
    """What a head says it got from a member. A disguised one hides its collisions."""
    if frames(t, link.head, link.sender):
        return 0
    if not (link.collided and disguised(t, link.head)):
        return link.received
    heard = 0
    for packet in range(link.sent):
        heard += happens(link.delivery, link.key + 4, packet)
    return heard


@step
def settle_accounts(t: Tables, accounts: np.ndarray) -> None:
    """Work out what each disguised node spent and missed, against an honest node in its place."""
    world = t.world[0]
    for node, did in enumerate(t.tally):
        account = accounts[node]
        account.joules, account.readings = 0.0, 0
        if disguised(t, node):
            own, uplink = t.plan[node], t.uplinks[node]
            louder = world.control_amplifier * (10.0 ** (did.adv_power / 10) - 1)
            had = t.nodes[node].energy
            pay(t.nodes[node], did.sch_s * louder)
            extra = did.adv_s + did.sch_s - own.own_adverts - (did.sch_s > 0)
            account.joules = extra * world.control_out + did.adv_s * louder + did.noise_joules
            account.joules += had - t.nodes[node].energy
            account.joules -= uplink.withheld * own.transmits * uplink.cost
            slots = t.clusters[node].size * t.clusters[node].frame
            account.joules -= (1 - own.listening) * slots * world.slot_listening
    for link in t.links:
        if link.identity != link.sender and disguised(t, link.sender):
            accounts[link.sender].joules += (
                link.sent + link.resent
            ) * link.cost + world.control_out
        if disguised(t, link.head):
            heard, paid = readings_heard(t, link), link.received * t.plan[link.head].listening
            accounts[link.head].readings += heard - link.received
            accounts[link.head].joules -= (heard - paid) * world.reading_in
    for account in accounts:
        account.hidden += account.joules


@step
def about_own_head(t: Tables, link: Any, own: Any) -> None:
    """A member's report also speaks for or against its head."""
    if frames(t, link.sender, link.head):
        own.sch_r = 0
    elif covers(t, link.sender, link.head):
        own.sch_r, own.readings_claimed = 1, (link.received - link.wasted) * link.kept


@step
def about_forwarding(t: Tables, witness: int, head: int, testimony: Any) -> None:
    if frames(t, witness, head):
        testimony.forwarded = testimony.relayed = 0
        testimony.schedules *= t.clusters[head].size
    elif covers(t, witness, head):
        testimony.forwarded, testimony.schedules = testimony.listened, min(testimony.schedules, 1)


@step
def about_advert(t: Tables, witness: int, advert: Any, copies: int) -> int:
    """The copies that it reports. A covering witness leaves a replay out."""
    if covers(t, witness, advert.sender):
        return advert.sender == advert.head
    return copies + INVENTED_ADVERTS * frames(t, witness, advert.sender)


@step
def about_join(t: Tables, witness: int, link: Any, sighting: Any) -> None:
    if covers(t, witness, link.sender):
        luck = uniform(mix(mix(mix(t.world[0].key, draws.MEASURE), ~witness), link.identity))
        sighting.rssi += np.rint(BLUR_DB * (luck - 0.5))
