"""The steady phase, as frame arithmetic: members send, heads fuse and forward, relays pass on."""

import numpy as np

from wsnlab.sim.round.setup import Hook
from wsnlab.sim.round.state import Round

_TINY = 1e-200
_SLACK = 1e-9  # keeps a whole number whole through a division and a floor


def transmit(round: Round, hook: Hook) -> None:
    """Carry the readings to the base, as far as batteries, the channel and attackers allow."""
    hook("link", round)
    arrived = _send_readings(round)
    hook("forward", round)
    at_head = round.total(round.links.head, arrived)
    for hops in range(len(round.levels), 0, -1):
        _send_onward(round, round.levels[hops - 1], hops, arrived, at_head)
    _receive_readings(round, arrived)
    _follow_routes(round)
    if standby := round.scenario.radio.standby * round.scenario.timing.round_s:
        round.network.energy = np.maximum(round.network.energy - standby, 0)
    round.tally.energy_left[:] = round.network.energy


def _send_readings(round: Round) -> np.ndarray:
    """Members send a packet a frame while they last. Returns what reaches each link's head."""
    network, links, radio = round.network, round.links, round.scenario.radio
    links.due = round.frames[links.head] * links.scheduled
    links.sent = network.drops_dice.thin(links.sender, links.due, round.transmits[links.sender])
    metres = np.abs(network.place[links.sender] - network.place[links.via])
    bill = round.total(links.sender, links.sent * radio.sending(radio.data_bytes, metres))
    links.span = np.empty(len(metres))
    links.span.fill(1)
    left = network.energy - bill
    if left[left.argmin()] < 0:
        share = np.where(left < 0, network.energy / np.maximum(bill, _TINY), 1)[links.sender]
        lived = np.floor(links.due * share + _SLACK)
        links.span, links.due = lived / np.maximum(links.due, 1), lived
        links.sent = np.floor(links.sent * links.span + _SLACK)
        left = np.maximum(left, 0)
    network.energy = left
    round.tally.data_s[:] = round.total(links.sender, links.sent)
    round.tally.taken[round.members] = links.due[: len(round.members)]
    links.chance[links.collided] = 0
    return network.channel_dice.thin(links.sender, links.sent, links.chance)


def _send_onward(
    round: Round, nodes: np.ndarray, hops: int, arrived: np.ndarray, at_head: np.ndarray
) -> None:
    """These nodes, all as many hops from the base, send their own packets and relay others'."""
    network, tally, thin = round.network, round.tally, round.network.drops_dice.thin
    frames, offered = round.frames[nodes], tally.relay_r[nodes]
    willing = thin(nodes, frames, round.forward[nodes])
    if willing is not frames:
        tally.withheld[nodes] = willing < frames
    own = thin(nodes, willing, round.transmits[nodes])
    incoming = relayed = heard = offered
    if relaying := hops < len(round.levels):
        wanted = offered - tally.refused[nodes]
        willing = thin(nodes, wanted, round.relay[nodes])
        tally.withheld[nodes] += 2 * (willing < wanted)
        relayed = thin(nodes, willing, round.transmits[nodes])
    sent, readings = own + relayed, at_head[nodes]
    if round.scenario.radio.overhearing:  # a radio takes in one packet a slot at most
        free = np.maximum(round.scenario.timing.steady_slots - readings - offered, 0)
        tally.overheard[nodes] = overheard = np.floor(
            np.minimum(_by_others(round, nodes, sent), free)
        )
        heard = offered + overheard

    listening, sending = round.listening[nodes], round.hop_cost[nodes]
    upkeep = frames * round.clustered[nodes] * network.fusing
    if relaying or heard is not offered:
        upkeep += heard * listening * network.data_in
    per_reading = listening * (network.data_in + network.fusing)
    bill = upkeep + sent * sending
    energy, uptime = network.energy[nodes], round.uptime[nodes]
    whole_bill = bill + readings * per_reading
    short = whole_bill > energy
    if np.count_nonzero(short) or (len(nodes) and uptime[uptime.argmin()] < 1):
        lasts = _battery_life(round, nodes, whole_bill, per_reading, arrived)
        flat = short & (lasts < uptime)
        uptime = np.where(flat, lasts, uptime)
        lived = np.floor(uptime * frames + _SLACK)
        round.uptime[nodes] = np.divide(lived, frames, out=uptime, where=frames > 0)
        own, relayed, incoming = np.floor(np.array([own, relayed, offered]) * uptime + _SLACK)
        frames, sent = lived, own + relayed
        if round.scenario.radio.overhearing:  # no more than it was up for, or than were sent
            overheard = np.floor(tally.overheard[nodes] * uptime + _SLACK)
            tally.overheard[nodes] = np.minimum(overheard, _by_others(round, nodes, sent))
        bill = np.where(flat, energy, upkeep * uptime + sent * sending)
    network.energy[nodes] = energy - bill

    across = network.channel_dice.thin(nodes, sent, round.hop_chance[nodes])
    tally.taken[nodes], tally.sent_up[nodes], tally.hops[nodes] = frames, own, hops
    tally.hop_sent[nodes], tally.hop_arrived[nodes] = sent, across
    if relaying:
        tally.relay_r[nodes] = tally.hop_taken[nodes] = incoming
        tally.relay_s[nodes] = relayed
        tally.passed[nodes] = relayed / np.maximum(wanted, 1)
    if hops > 1:
        np.add.at(tally.relay_r, round.next_hop[nodes], across)
        np.add.at(tally.refused, round.next_hop[nodes], across * round.refused[nodes])


def _by_others(round: Round, nodes: np.ndarray, sent: np.ndarray) -> np.ndarray:
    """For each of these nodes, what the rest of them in its run sent."""
    run = round.network.run_of[nodes]
    return np.bincount(run, sent)[run] - sent


def _battery_life(
    round: Round, nodes: np.ndarray, bill: np.ndarray, per_reading: np.ndarray, arrived: np.ndarray
) -> np.ndarray:
    """The share of the phase for which each node can pay, given its bill for all of it."""
    links, energy = round.links, round.network.energy[nodes]
    early = (arrived * (links.span < 1)).nonzero()[0]
    if not len(early):
        return energy / np.maximum(bill, _TINY)
    # A head spends more slowly once a member has died. Newton's method walks along those bends.
    head, packets, span = links.head[early], arrived[early], links.span[early]
    ended = np.zeros(len(early), bool)
    lasts = np.zeros(round.network.size)
    while True:
        sunk = round.total(head, packets * ended)[nodes] * per_reading
        rate = bill + round.total(head, packets / span * ~ended - packets)[nodes] * per_reading
        lasts[nodes] = (energy - sunk) / np.maximum(rate, _TINY)
        ending = ~ended & (span <= lasts[head])
        if not ending.any():
            return lasts[nodes]
        ended |= ending


def _receive_readings(round: Round, arrived: np.ndarray) -> None:
    """Heads take in, and pay for, what arrived while they were up."""
    network, tally, links = round.network, round.tally, round.links
    links.received = arrived
    if round.uptime[round.uptime.argmin()] < 1:
        share = np.minimum(round.uptime[links.head] / np.maximum(links.span, _TINY), 1)
        links.received = np.floor(arrived * share + _SLACK)
    tally.data_r[:] = round.total(links.head, links.received)
    per_reading = network.data_in + network.fusing
    network.energy = np.maximum(network.energy - tally.data_r * round.listening * per_reading, 0)
    kept = links.received * links.kept
    tally.fused[:] = round.total(links.head, kept)
    tally.accepted[round.members] = kept[: len(round.members)]
    if len(round.replays[0]):
        tunnelled = links.via != links.head
        tally.relay_r[:] += round.total(links.via, links.sent * tunnelled)
        tally.relay_s[:] += round.total(links.via, arrived * tunnelled)


def _follow_routes(round: Round) -> None:
    """Work outwards from the base: what share of a head's packets its relays lose, and why."""
    tally = round.tally
    for nodes in round.levels[1:]:
        relay = round.next_hop[nodes]
        crossed = tally.hop_arrived[relay] / np.maximum(tally.hop_sent[relay], 1)
        passed = tally.passed[relay] * ~round.refused[nodes]
        tally.lost_later[nodes] = 1 - passed * crossed * (1 - tally.lost_later[relay])
        tally.withheld[nodes] += 4 * (tally.withheld[relay] >= 2)
