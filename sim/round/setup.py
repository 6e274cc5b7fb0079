"""The set-up of a round: elect, advertise, join, schedule. Each step calls the attacks' hook.

Work that a quiet round does not need is behind an `if`. It must leave a quiet run as it was, since
another run beside it may be the one that needs it.
"""

from collections.abc import Callable

import numpy as np

from wsnlab.sim.radio.hearing import Signals
from wsnlab.sim.round.state import NOBODY, Links, Round

Hook = Callable[[str, Round], None]


def elect(round: Round, hook: Hook, barred: np.ndarray = NOBODY) -> None:
    """The protocol names the heads, of whom the `barred` stand down; eager attackers step up."""
    round.is_head = round.scenario.protocol.elect(round) & round.network.alive
    if len(barred):
        round.is_head[barred] = False
    hook("elect", round)
    round.tally.is_ch[:] = round.is_head
    round.adverts = round.tally.is_ch.copy()


def advertise(round: Round, hook: Hook) -> tuple[np.ndarray, np.ndarray]:
    """Heads broadcast. Returns each ADV's sender and the head that it names, as they arrive."""
    network, tally, channel = round.network, round.tally, round.scenario.channel
    hook("advertise", round)

    replayers, replayed = round.replays
    planned = round.adverts + round.total(replayers) if len(replayers) else round.adverts
    joules: np.ndarray | float = network.control_out
    if loud := np.count_nonzero(round.gain_db):
        extra = np.expm1(round.gain_db * (np.log(10) / 10))
        joules += (network.control_out - network.control_in) * extra
    tally.adv_s[:] = network.pay(planned * network.alive, joules)
    own = np.minimum(tally.adv_s, round.adverts)
    sender = head = own.nonzero()[0]
    network.channel_dice.shuffle(sender)
    copies = own[sender]
    if len(replayers):
        sent = tally.adv_s[replayers] == planned[replayers]
        head = np.concatenate([head, replayed[sent]])
        sender = np.concatenate([sender, replayers[sent]])
        copies = np.concatenate([copies, np.ones(np.count_nonzero(sent))])
        order = network.run_of[sender].argsort(kind="stable")
        sender, head, copies = sender[order], head[order], copies[order]

    stretch = network.fading[sender]
    if loud:
        stretch *= channel.stretch(round.gain_db[sender])
    round.lossy = (round.reception < 1).nonzero()[0]
    if len(round.lossy):
        round.lossy = network.runs_with(round.lossy).nonzero()[0]
    signals = Signals(sender, network.place[sender], stretch, copies)
    conditions = channel.range, round.reception if len(round.lossy) else None, network.channel_dice
    if len(round.shunned):  # their ADVs are received, and paid for, but never answered
        trusted = ~round.among(round.shunned)[head]
        sender, head = sender[trusted], head[trusted]
        round.heard = network.air.listen(signals.take(trusted), *conditions)
        ignored = network.air.listen(signals.take(~trusted), *conditions)
        round.stranded = np.flatnonzero(round.heard.signals == 0)
        round.heard.signals += ignored.signals
        round.heard.copies += ignored.copies
    else:
        round.heard = network.air.listen(signals, *conditions)
    received = round.heard.copies * network.alive
    if most := round.scenario.timing.most_adverts:
        received = np.minimum(received, most)
    tally.adv_r[:] = network.pay(received, network.control_in)
    return sender, head


def join(round: Round, hook: Hook, sender: np.ndarray, head: np.ndarray) -> None:
    """Every other node that heard an ADV answers the strongest."""
    network, tally = round.network, round.tally
    joining = tally.adv_r.astype(bool) & network.alive & ~round.is_head
    if len(round.stranded):
        joining[round.stranded] = False
    round.members = members = joining.nonzero()[0]
    advert = round.heard.strongest[members]
    chosen = head[advert]
    round.links = links = Links(members, chosen, sender[advert], round.reception[chosen])
    tally.member[members], tally.head[members] = 1, network.number[chosen]
    first = network.run_of[sender].searchsorted(np.arange(len(network.runs)))
    tally.advert[members] = advert - first[network.run_of[members]]
    tally.seems[:] = round.heard.seems
    hook("join", round)

    tally.join_s[:] = network.pay(round.total(links.sender), network.control_out)
    links.joined = network.alive[links.sender]
    if len(unsure := np.concatenate([round.lossy, links.sender[links.chance < 1]])):
        rows = network.runs_with(unsure)[links.sender].nonzero()[0]
        links.joined[rows] &= network.channel_dice.draw(links.sender[rows]) < links.chance[rows]
    round.cluster_size = round.total(links.head, links.joined)
    tally.join_r[:] = network.pay(round.cluster_size, network.control_in)


def schedule(round: Round, hook: Hook) -> None:
    """Each head gives every member a slot. Whoever misses the schedule stays silent."""
    network, tally, links, size = round.network, round.tally, round.links, round.cluster_size
    cluster = np.where(links.joined, links.head, -1).astype(network.node_type)
    order = cluster.argsort(kind="stable")
    cluster = cluster[order]
    fair = np.empty(len(order), int)
    fair[order] = np.arange(1, len(order) + 1) - cluster.searchsorted(cluster)
    links.slot = fair.copy()
    round.clustered = np.sign(size)
    round.schedules = round.clustered.astype(float)
    hook("schedule", round)

    tally.sch_s[:] = network.pay(round.schedules, network.control_out)
    hears = network.alive
    if len(lossy := round.lossy):
        hears = hears & ~round.among(
            lossy[network.channel_dice.draw(lossy) >= round.reception[lossy]]
        )
    offered = links.joined & network.alive[links.head] & hears[links.sender]
    tally.sch_r[links.sender[offered]] = 1
    tally.sch_r[:] = network.pay(tally.sch_r, network.control_in)
    links.scheduled = offered & network.alive[links.sender]
    links.kept = links.scheduled.copy()
    links.collided = np.zeros(len(order), bool)
    if np.count_nonzero(links.slot != fair):
        length = size.astype(int)
        links.slot = np.minimum(np.maximum(links.slot, 1), length[links.head])
        place = ((length.cumsum() - length)[links.head] + links.slot) * links.scheduled
        links.collided = (np.bincount(place)[place] > 1) & links.scheduled
    tally.rank[round.members] = (links.slot * links.scheduled)[: len(round.members)]

    timing = round.scenario.timing
    slots = np.where(size, size, timing.direct_slots)
    np.add(slots, timing.spare_slots, out=tally.frame_slots)
    upward = network.alive.copy()
    upward[round.members] = False
    round.frames = timing.frames_of(tally.frame_slots) * upward
    round.levels = [upward.nonzero()[0]]
