"""What nodes measure in a round. Only a report that arrives is kept in `Reports`."""

import math
from typing import Any, NamedTuple

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens, mix
from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.observer import lies, reports
from wsnlab.sim.observer.columns import MEASUREMENTS
from wsnlab.sim.observer.delivery import deliver
from wsnlab.sim.observer.ideal import CODES, battery
from wsnlab.sim.observer.reports import MOST_ADVERTS, MOST_JOINS, Reports
from wsnlab.sim.radio.air import BASE, GOOD_LINK_DB, NOISE_FLOOR_DB, QUANTILES, table
from wsnlab.sim.radio.packets import pay_for
from wsnlab.sim.radio.signals import (
    advert_key,
    broadcast,
    copies_heard,
    delivery,
    overhear,
    rssi,
    signal,
    stretch,
)
from wsnlab.sim.round.tables import Log, Tables

SAMPLES = 32  # of the channel, from which a node estimates its loss
# The bytes in a report: for each ADV, for each member, and once for what the head sent.
ADVERT_BYTES, MEMBER_BYTES, READINGS_BYTES, JOIN_BYTES = 4, 5, 2, 3
SCHEDULES_BYTES, FORWARDING_BYTES = 2, 6

RULES = table(
    watchdogs=int,
    rssi_noise_db=float,
    energy_error=float,
    data_bytes=float,
    preamble_bytes=float,
    own_bytes=(float, len(MEASUREMENTS)),
    added_bytes=float,  # in a witness's report, for each node that it tells of
    normal=(float, QUANTILES),  # the normal distribution's quantiles
)
EAR = table(  # what a node has sensed
    noise=float,  # its mean power, over the floor
    noise_from=int,  # the node whose noise it reports: a jammer copies its nearest neighbour
    witness=bool,
    heard=int,  # the strongest ADVs
    advert=(np.int32, MOST_ADVERTS),
    copies=(np.int32, MOST_ADVERTS),
    apparent=(float, MOST_ADVERTS),
)
ACCOUNT = table(joules=float, readings=int, hidden=float)  # what it hides: now, and in all


class Witnesses(NamedTuple):
    """The observer's side of a run. It is called `w` in the kernels."""

    rules: np.ndarray
    ears: np.ndarray
    accounts: np.ndarray
    rolls: np.ndarray
    rows: np.ndarray
    link: np.ndarray  # of the report under way
    sizes: np.ndarray  # its bytes, by measurement
    spent: np.ndarray  # the round's joules, by measurement


@kernel
def testify(
    t: Tables, w: Witnesses, r: Reports, adverts: np.ndarray, retries: int | None, log: Log
) -> int:
    """Nodes measure and report. Returns how many are left alive."""
    desk, alive = r.desk[0], 0
    desk.arrivals = desk.own = desk.testimonies = desk.sightings = desk.adverts = 0
    w.spent[:] = 0
    for did in t.tally:
        w.spent[reports.FORWARDING] += did.observing
    lies.settle_accounts(t, w.accounts)
    _note_arrivals(t, w, r)
    _sense_noise(t, w)
    _hear_adverts(t, w, adverts[: t.world[0].adverts * desk.collected[reports.ADVERTS]])

    # In each cluster the witnesses report, head first, and then everyone reports on itself.
    for head, roll in enumerate(w.rolls):
        if not (t.plan[head].is_head or t.clusters[head].slots):
            continue
        rows = w.rows[roll.first : roll.last]
        witnesses = t.plan[head].is_head + min(w.rules[0].watchdogs, len(rows))
        for turn in range(witnesses + 1 + len(rows)):
            place = turn - 1 if turn < witnesses else turn - witnesses - 1
            link = t.links[rows[place]] if place >= 0 else t.uplinks[head]
            node, name = (link.sender, link.identity) if place >= 0 else (head, head)
            kind = reports.OWN_REPORT if turn >= witnesses else reports.HEADS_REPORT + (turn > 0)
            if not (desk.collected[kind] and t.nodes[node].energy > 0):
                continue
            if kind == reports.OWN_REPORT:
                _tell_of_itself(t, w, r, node, name, link)
            else:
                _bear_witness(t, w, r, adverts, head, node, name, link, rows)
            if deliver(t, w, node, name, kind, retries, log):
                _keep(r, kind)
    for node, did in enumerate(t.tally):
        did.energy_left = t.nodes[node].energy
        alive += did.energy_left > 0
    return alive


@step
def _keep(r: Reports, kind: int) -> None:
    desk = r.desk[0]
    if kind == reports.OWN_REPORT:
        desk.own += 1
    else:
        testimony = r.testimonies[desk.testimonies]
        desk.sightings, desk.adverts = testimony.last_sighting, testimony.last_advert
        desk.testimonies += 1


@step
def _luck(t: Tables, listener: int, what: int) -> int:
    return mix(mix(mix(t.world[0].key, draws.MEASURE), listener), what)


@step
def _measured(rules: Any, db: float, luck: int) -> float:
    """A strength as a radio gives it."""
    if not rules.rssi_noise_db:
        return db
    return np.rint(db + rules.rssi_noise_db * rules.normal[(luck >> 32) & QUANTILES - 1])


@step
def _note_arrivals(t: Tables, w: Witnesses, r: Reports) -> None:
    """Each packet tells the base whose readings it holds, its hops and the power it was sent at."""
    world, desk = t.world[0], r.desk[0]
    for node, did in enumerate(t.tally):
        if (did.relay_arrived or did.packets_arrived) and not did.member:
            arrival, direct = r.arrivals[desk.arrivals], t.uplinks[node].head == BASE
            arrival.name, arrival.head = node, node if t.plan[node].is_head else BASE
            arrival.readings, arrival.packets = did.readings_delivered, did.packets_arrived
            arrival.contents, arrival.relayed = did.readings_arrived, did.relay_arrived
            dbm = rssi(world, signal(world, t.nodes, t.measured, node, np.int64(BASE))[0])
            dbm = _measured(w.rules[0], dbm, _luck(t, np.int64(BASE), node))
            arrival.hops, arrival.rssi = did.hops, dbm if direct else math.nan
            desk.arrivals += 1
    for link in t.links:
        straight = t.tally[link.sender].readings_arrived * (link.identity == link.sender)
        readings = straight + (link.received - link.wasted) * link.kept
        if readings:
            arrival = r.arrivals[desk.arrivals]
            arrival.name, arrival.head = link.identity, link.head
            arrival.readings, arrival.packets, arrival.contents = readings, straight, straight
            arrival.relayed = t.tally[link.sender].relay_arrived
            arrival.hops, arrival.rssi = 1, math.nan
            desk.arrivals += 1


@step
def _sense_noise(t: Tables, w: Witnesses) -> None:
    """The noise floor lies just under the weakest signal that can be received."""
    world = t.world[0]
    floor = rssi(world, world.range) + NOISE_FLOOR_DB
    for node, ear in enumerate(w.ears):
        ear.noise, ear.noise_from = 0.0, node
    for node, did in enumerate(t.tally):
        if did.noise_s:
            power, nearest = did.noise_power * did.noise_s / world.round_s, math.inf
            count = broadcast(
                world, t.nodes, t.measured, t.listeners, t.signals, node, 1.0, world.range
            )
            for found in t.signals[:count]:
                listener = t.listeners[found.listener].node
                w.ears[listener].noise += power * 10 ** ((rssi(world, found.apparent) - floor) / 10)
                if found.apparent < nearest and lies.disguised(t, node):
                    nearest, w.ears[node].noise_from = found.apparent, listener


@step
def _hear_adverts(t: Tables, w: Witnesses, adverts: np.ndarray) -> None:
    """Each head and watchdog keeps the strongest of the ADVs that it heard in the set-up."""
    world = t.world[0]
    for node, ear in enumerate(w.ears):
        ear.witness, ear.heard = t.plan[node].is_head, 0
    for roll in w.rolls:
        for row in w.rows[roll.first : min(roll.first + w.rules[0].watchdogs, roll.last)]:
            w.ears[t.links[row].sender].witness = True
    for row, advert in enumerate(adverts):
        key, sender = advert_key(world, advert.sender, advert.head), advert.sender
        loud = stretch(world, t.plan[sender].gain_db)
        count = broadcast(
            world, t.nodes, t.measured, t.listeners, t.signals, sender, loud, world.range
        )
        for found in t.signals[:count]:
            listener = t.listeners[np.uint64(found.listener)]
            ear = w.ears[np.uint64(listener.node)]
            if ear.witness and (ear.heard < MOST_ADVERTS or found.apparent < ear.apparent[-1]):
                copies = copies_heard(world, t.plan, listener, found, key, advert.copies)
                if copies:
                    _insert(ear, row, copies, found.apparent)


@step
def _insert(ear: Any, advert: int, copies: int, apparent: float) -> None:
    ear.heard = min(ear.heard + 1, MOST_ADVERTS)
    place = ear.heard - 1
    while place and ear.apparent[place - 1] > apparent:
        ear.advert[place], ear.copies[place] = ear.advert[place - 1], ear.copies[place - 1]
        ear.apparent[place], place = ear.apparent[place - 1], place - 1
    ear.advert[place], ear.copies[place], ear.apparent[place] = advert, copies, apparent


@step
def _tell_of_itself(t: Tables, w: Witnesses, r: Reports, node: int, name: int, link: Any) -> None:
    """`link` is its link to its head, under this name, or else its uplink."""
    world, rules, did, account = t.world[0], w.rules[0], t.tally[node], w.accounts[node]
    own, told, luck = r.own[r.desk[0].own], r.desk[0].collected, _luck(t, ~name - 1, np.int64(0))
    own.name, own.choice = name, did.head if did.member else node if t.plan[node].is_head else BASE
    own.adv_r, own.join_r, own.sch_r = did.adv_r, did.join_r, did.member and link.scheduled
    own.data_r = did.data_r + account.readings + (0 if t.plan[node].is_head else did.overheard)
    own.relay_r = did.relay_r * (not (did.member and lies.disguised(t, node)))
    own.readings_claimed = link.sent + link.unsent if name != node else did.readings_due
    own.rssi = _measured(rules, rssi(world, did.advert_apparent), luck) if did.member else 0.0

    spent = did.energy_before - t.nodes[node].energy - did.observing - account.joules
    error = rules.energy_error * rules.normal[luck & QUANTILES - 1]
    own.expended_energy = max(spent, 0.0) * (1 + error)
    own.energy_left = battery(t.nodes[node], t.nodes[node].energy, account.hidden)

    sensor, own.noise = w.ears[node].noise_from, 0
    clean = delivery(world, world.sensitivity + GOOD_LINK_DB, 1.0, t.plan[sensor])
    for sample in range(SAMPLES):
        own.noise += (not happens(clean, luck, sample)) / SAMPLES
    noise = w.ears[sensor].noise
    own.noise_floor = _measured(rules, 10 * math.log10(1 + noise) if noise else 0.0, mix(luck, -1))
    if did.member:
        lies.about_own_head(t, link, own)

    for measurement in range(len(w.sizes)):
        w.sizes[measurement] = rules.own_bytes[measurement]
    own.choice = own.choice if told[reports.CHOICE] else BASE


@step
def _bear_witness(
    t: Tables,
    w: Witnesses,
    r: Reports,
    adverts: np.ndarray,
    head: int,
    node: int,
    name: int,
    link: Any,
    rows: np.ndarray,
) -> None:
    """The report of a head, or of the watchdog whose link this is, on the cluster of `rows`."""
    world, desk, ear = t.world[0], r.desk[0], w.ears[node]
    testimony = r.testimonies[desk.testimonies]
    testimony.name, testimony.head = name, head
    testimony.first_sighting = testimony.last_sighting = desk.sightings
    testimony.first_advert = testimony.last_advert = desk.adverts
    testimony.schedules = testimony.schedule_rssi = testimony.frames = math.nan
    testimony.listened = testimony.forwarded = testimony.relayed = math.nan

    for place in range(ear.heard):
        advert, heard = adverts[ear.advert[place]], r.adverts[testimony.last_advert]
        luck = _luck(t, node, ~np.int64(ear.advert[place]))
        heard.name, heard.copies = (
            advert.head,
            lies.about_advert(t, node, advert, ear.copies[place]),
        )
        heard.rssi = _measured(w.rules[0], rssi(world, ear.apparent[place]), luck)
        testimony.last_advert += heard.copies > 0
    w.sizes[reports.ADVERTS] = ADVERT_BYTES * (testimony.last_advert - desk.adverts)

    if node == head and desk.collected[reports.MEMBERS]:
        _list_members(t, w, r, testimony, rows)
    elif node != head:
        chance = _watch_head(t, w, r, testimony, link)
        if desk.collected[reports.JOINS]:
            _overhear_joins(t, w, r, testimony, node, chance, rows[:MOST_JOINS])


@step
def _list_members(t: Tables, w: Witnesses, r: Reports, testimony: Any, rows: np.ndarray) -> None:
    world, head, counts = t.world[0], testimony.head, r.desk[0].collected[reports.READINGS]
    for row in rows:
        link, sighting = t.links[row], r.sightings[testimony.last_sighting]
        if link.joined:
            last = link.sender if link.via == head else link.via  # a tunnel sends it on
            dbm = rssi(world, signal(world, t.nodes, t.measured, last, np.int64(head))[0])
            dbm = _measured(
                w.rules[0], dbm + lies.louder_db(t, head), _luck(t, head, link.identity)
            )
            sighting.name, sighting.rssi = link.identity, dbm
            sighting.slot = link.place if lies.disguised(t, head) else link.slot
            sighting.code = t.tally[link.sender].advert % CODES + 1
            sighting.readings = lies.readings_heard(t, link) if counts else math.nan
            lies.about_join(t, head, link, sighting)
            testimony.last_sighting += 1
            w.sizes[reports.MEMBERS] += MEMBER_BYTES
            w.sizes[reports.READINGS] += READINGS_BYTES * counts
            w.sizes[reports.WITNESSES_ADDED] += w.rules[0].added_bytes


@step
def _watch_head(t: Tables, w: Witnesses, r: Reports, testimony: Any, link: Any) -> float:
    """What a watchdog heard its head send. Returns its chance to hear a schedule for another."""
    world, collected, node, head = t.world[0], r.desk[0].collected, link.sender, link.head
    gain_db, chance = lies.louder_db(t, head), 0.0
    w.sizes[reports.WITNESSES_ADDED] = w.rules[0].added_bytes
    if collected[reports.SCHEDULES]:
        chance, dbm = overhear(world, t.nodes, t.measured, t.plan, link.via, node, gain_db)
        luck, others = _luck(t, node, np.int64(head)), 0
        for copy in range(t.tally[head].sch_s - link.joined):  # beside the one that was for it
            others += happens(chance, luck, copy)
        others = _pay_to_hear(t, w, node, others, reports.SCHEDULES)
        testimony.schedules = others + link.scheduled
        if testimony.schedules:
            testimony.schedule_rssi = _measured(w.rules[0], dbm, luck)
        else:
            chance = 0.0
        w.sizes[reports.SCHEDULES] = SCHEDULES_BYTES
    if collected[reports.FORWARDING]:
        testimony.frames, testimony.listened = t.clusters[head].frames - link.skipped, link.listened
        testimony.forwarded, testimony.relayed = link.forwarded, link.relayed
        w.sizes[reports.FORWARDING] = FORWARDING_BYTES
    lies.about_forwarding(t, node, head, testimony)
    return chance


@step
def _overhear_joins(
    t: Tables, w: Witnesses, r: Reports, testimony: Any, node: int, hears: float, rows: np.ndarray
) -> None:
    """It `hears` a schedule with this chance, and so learns a member's slot."""
    world, slots = t.world[0], r.desk[0].collected[reports.SCHEDULES]
    separate = t.tally[testimony.head].sch_s > 1
    for row in rows:
        link, sighting = t.links[row], r.sightings[testimony.last_sighting]
        chance, dbm = overhear(world, t.nodes, t.measured, t.plan, link.sender, node, 0.0)
        luck = _luck(t, node, link.identity)
        sent = t.tally[link.sender].join_s > 0
        if (
            sent
            and happens(chance, luck, np.int64(0))
            and _pay_to_hear(t, w, node, 1, reports.JOINS)
        ):
            sighting.name, sighting.rssi = link.identity, _measured(w.rules[0], dbm, luck)
            told = link.joined and happens(hears if separate else np.ceil(hears), luck, np.int64(1))
            sighting.slot = link.slot if told else math.nan
            sighting.code = sighting.readings = math.nan
            lies.about_join(t, node, link, sighting)
            testimony.last_sighting += 1
            w.sizes[reports.JOINS] += JOIN_BYTES
            w.sizes[reports.SCHEDULES] += slots


@step
def _pay_to_hear(t: Tables, w: Witnesses, node: int, packets: int, measurement: int) -> int:
    had = t.nodes[node].energy
    heard = pay_for(t.nodes[node], packets, t.world[0].control_in)
    t.tally[node].observing += had - t.nodes[node].energy
    w.spent[measurement] += had - t.nodes[node].energy
    return heard
