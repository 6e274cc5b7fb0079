"""The base station combines a round's reports into what it knows of each name.

It is given nothing but `Reports`. Where witnesses differ, it takes their median.
"""

import math
from typing import Any

import numpy as np

from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.observer import reports
from wsnlab.sim.observer.fingerprints import MOST_WITNESSES, compare_fingerprints
from wsnlab.sim.observer.reports import NUMBER, Reports
from wsnlab.sim.radio.air import table

VOTES = table(count=int, values=(NUMBER, MOST_WITNESSES))  # kept in order of size
NOTES = table(  # on one name, while the reports are read
    adverts=VOTES,
    splits=VOTES,
    slots=VOTES,
    fingerprint=(NUMBER, MOST_WITNESSES),
    relayed=NUMBER,
    unanswered=NUMBER,
    compared=int,  # the head whose cluster its ADVs were last set against
    witnessed=bool,  # as a member
    sends=bool,  # packets of its own to the base
    watched=bool,  # as a head
)


@kernel
def combine(
    r: Reports,
    blank: np.ndarray,
    known: np.ndarray,
    notes: np.ndarray,
    names: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Fill in `known`, which has a row for each name. The last three are room to work in."""
    desk = r.desk[0]
    for name in range(len(known)):
        heard_of, note = known[name].heard_of, notes[name]
        known[name] = blank[0]
        known[name].heard_of = heard_of
        note.adverts.count = note.splits.count = note.slots.count = 0
        note.relayed, note.unanswered, note.compared = 0, 0, -1
        note.witnessed = note.sends = note.watched = False
    for arrival in r.arrivals[: desk.arrivals]:
        _read_arrival(desk, arrival, known[arrival.name], notes[arrival.name])
    for own in r.own[: desk.own]:
        _read_own(own, known, notes)

    first = 0
    for last in range(1, desk.testimonies + 1):
        if last == desk.testimonies or r.testimonies[last].head != r.testimonies[first].head:
            cluster = r.testimonies[first:last]
            count = _read_members(r, cluster, known, notes, names)
            _read_adverts(r, cluster, notes)
            _read_watchdogs(r, cluster, known[cluster[0].head], notes[cluster[0].head], votes)
            compare_fingerprints(r, cluster, names[:count], known, notes)
            first = last
    for name in range(len(known)):
        _conclude(desk, name, known[name], notes[name])


@step
def _vote(votes: Any, value: float) -> None:
    place = votes.count
    if place < MOST_WITNESSES and not math.isnan(value):
        while place and votes.values[place - 1] > value:
            votes.values[place], place = votes.values[place - 1], place - 1
        votes.values[place] = value
        votes.count += 1


@step
def _median(votes: Any) -> float:
    count = votes.count
    return (votes.values[(count - 1) // 2] + votes.values[count // 2]) / 2 if count else math.nan


@step
def _metres(desk: Any, rssi: float) -> float:
    return math.exp((desk.rssi_1m - rssi) * math.log(10) / (10 * desk.exponent))


@step
def _read_arrival(desk: Any, arrival: Any, row: Any, note: Any) -> None:
    row.heard_of, row.head, row.readings_arrived = True, arrival.head, arrival.readings
    row.packets_arrived, row.readings_forwarded = arrival.packets, arrival.contents
    note.relayed, note.sends = arrival.relayed, arrival.packets > 0
    row.hops, row.dist_ch_to_bs = arrival.hops, _metres(desk, arrival.rssi)
    if arrival.readings and not note.sends:
        row.hops = row.dist_ch_to_bs = 0


@step
def _read_own(own: Any, known: np.ndarray, notes: np.ndarray) -> None:
    row = known[own.name]
    row.heard_of, row.reported = True, 1
    row.adv_r, row.join_r, row.sch_r, row.data_r = own.adv_r, own.join_r, own.sch_r, own.data_r
    row.relay_r, row.readings_claimed, row.rssi = own.relay_r, own.readings_claimed, own.rssi
    row.expended_energy, row.energy_left = own.expended_energy, own.energy_left
    row.noise, row.noise_floor = own.noise, own.noise_floor
    if own.choice >= 0:
        row.head = own.choice
        if own.choice != own.name:
            known[own.choice].answered += 1
            notes[own.choice].unanswered += own.sch_r == 0


@step
def _read_members(
    r: Reports, cluster: np.ndarray, known: np.ndarray, notes: np.ndarray, names: np.ndarray
) -> int:
    """List in `names` the head, and all whose JOIN was heard. Returns how many those are."""
    head, by_head = cluster[0].head, cluster[0].name == cluster[0].head
    names[0], count, measured, farthest, total = head, 1, 0, 0.0, 0.0
    for witness, testimony in enumerate(cluster):
        for sighting in r.sightings[testimony.first_sighting : testimony.last_sighting]:
            row, note = known[sighting.name], notes[sighting.name]
            if not note.witnessed:
                names[count], count = sighting.name, count + 1
                row.heard_of, row.head, row.join_s, note.witnessed = True, head, 1, True
                row.witnesses = len(cluster)
                for place in range(len(cluster)):
                    note.fingerprint[place] = math.nan
                if by_head:  # whom the head does not list, it gave no slot
                    row.data_s = row.rank = 0
            note.fingerprint[witness] = sighting.rssi
            _vote(note.slots, sighting.slot)
            if testimony.name == head:
                row.dist_to_ch, row.send_code = _metres(r.desk[0], sighting.rssi), sighting.code
                row.data_s = sighting.readings
                measured, total = measured + 1, total + row.dist_to_ch
                farthest = max(farthest, row.dist_to_ch)
    known[head].witnesses = len(cluster)
    for name in names[: count if by_head else 0]:
        known[name].max_dist_to_ch, known[name].mean_dist_to_ch = farthest, total / max(measured, 1)
    return count


@step
def _read_adverts(r: Reports, cluster: np.ndarray, notes: np.ndarray) -> None:
    """Each witness has one vote on each name that it heard. Its strongest ADVs come first."""
    for testimony in cluster:
        heard = r.adverts[testimony.first_advert : testimony.last_advert]
        for place, advert in enumerate(heard):
            copies, split, first = 0.0, 0.0, True
            for other in range(len(heard)):
                if heard[other].name == advert.name:
                    first &= other >= place
                    copies += heard[other].copies
                    split = max(split, abs(advert.rssi - heard[other].rssi))
            if first:
                _vote(notes[advert.name].adverts, copies)
            if first and split:
                _vote(notes[advert.name].splits, split)


@step
def _read_watchdogs(
    r: Reports, cluster: np.ndarray, row: Any, note: Any, votes: np.ndarray
) -> None:
    """What a head was heard to send. What reached the base was sent, whatever they say."""
    schedules, gains, shares, relayed = votes[0], votes[1], votes[2], votes[3]
    schedules.count = gains.count = shares.count = relayed.count = 0
    frames = 0.0
    for testimony in cluster:
        if testimony.name == testimony.head:
            continue
        note.watched = True
        _vote(schedules, testimony.schedules)
        gain = math.nan
        for advert in r.adverts[testimony.first_advert : testimony.last_advert]:
            louder = advert.rssi - testimony.schedule_rssi
            if advert.name == testimony.head and not abs(louder) >= abs(gain):
                gain = louder
        _vote(gains, gain)
        if testimony.listened > 0:
            frames = testimony.frames
            row.watched += testimony.listened
            _vote(shares, testimony.forwarded / testimony.listened)
            _vote(relayed, testimony.relayed * frames / testimony.listened)
    row.sch_s, row.adv_power, row.forwarded = _median(schedules), _median(gains), _median(shares)
    if shares.count:
        row.disagreement = shares.values[shares.count - 1] - shares.values[0]
        row.data_sent_to_bs = max(np.rint(row.forwarded * frames), row.packets_arrived)
        note.relayed = max(np.rint(_median(relayed)), note.relayed)


@step
def _conclude(desk: Any, name: int, row: Any, note: Any) -> None:
    """A count is 0, and not missing, if the name's role is known and that role sends none."""
    is_head = note.adverts.count > 0 or note.watched or (note.sends and row.head == name)
    if row.answered:
        row.unanswered = note.unanswered / row.answered
    if note.slots.count:
        row.rank = _median(note.slots)
    if not (is_head or note.witnessed or row.readings_arrived or row.reported):
        return
    row.heard_of, row.is_ch, row.relay_s = True, is_head, note.relayed
    row.adv_s = _median(note.adverts) if is_head else 0
    if math.isnan(row.data_sent_to_bs):
        row.data_sent_to_bs = row.packets_arrived
    if is_head:
        row.head, row.data_s = name, 0
        row.split_db = _median(note.splits) if note.splits.count else 0
        if not (note.watched or row.answered):  # nobody joined it
            row.sch_s = 0
    else:
        row.sch_s = row.adv_power = 0
        if note.witnessed and not note.sends:
            row.hops = row.dist_ch_to_bs = 0
        if row.readings_arrived and not row.data_s >= row.readings_arrived:
            row.data_s, row.join_s = row.readings_arrived, 1
    if is_head or note.sends:
        row.join_s = row.rank = row.dist_to_ch = row.send_code = 0
    if note.sends and not is_head:
        row.max_dist_to_ch = row.mean_dist_to_ch = 0
    data = max(row.data_s, row.data_sent_to_bs) + row.relay_s
    row.airtime = (row.adv_s + row.join_s + row.sch_s) * desk.control_s + data * desk.data_s


def blank_row() -> np.ndarray:
    """What is known of a name before any report is read."""
    blank = np.zeros(1, reports.KNOWN)
    counted = ("packets_arrived", "readings_arrived", "readings_forwarded", "reported")
    for name in set(reports.FEATURES) - {*counted, "witnesses", "watched", "answered"}:
        blank[name] = np.nan
    blank["head"] = -1
    return blank
