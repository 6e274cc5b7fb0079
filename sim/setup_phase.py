"""The set-up of a round: elect, advertise, join, schedule. Each step calls the attacks' hook."""

from collections.abc import Callable

import numpy as np

from wsnlab.sim.hearing import Signals
from wsnlab.sim.state import Links, Round

Hook = Callable[[str, Round], None]
CODES = 15  # spreading codes that clusters share
_NEPERS = np.log(10) / 10  # exp() of this many times a gain in dB is the gain as a factor


def elect(round: Round, hook: Hook) -> None:
    """The protocol names the heads; eager attackers add themselves."""
    round.is_head = round.scenario.protocol.elect(round) & (round.network.energy > 0)
    hook("elect", round)
    round.tally.is_ch[:] = round.is_head
    round.adverts = round.tally.is_ch.copy()


def advertise(round: Round, hook: Hook) -> tuple[np.ndarray, np.ndarray]:
    """Heads broadcast. Returns each ADV's sender and the head that it names, as they arrive."""
    network, tally, channel = round.network, round.tally, round.scenario.channel
    hook("advertise", round)

    replayers, replayed = round.replays
    planned = round.adverts + round.total(replayers) if len(replayers) else round.adverts
    amplifier = (network.control_out - network.control_in) * np.exp(round.gain_db * _NEPERS)
    tally.adv_s[:] = network.pay(planned, network.control_in + amplifier)
    own = np.minimum(tally.adv_s, round.adverts)
    sender = head = own.nonzero()[0]
    network.channel_rng.shuffle(sender)
    copies = own[sender]
    if len(replayers):
        sent = tally.adv_s[replayers] == planned[replayers]
        head = np.concatenate([head, replayed[sent]])
        sender = np.concatenate([sender, replayers[sent]])
        copies = np.concatenate([copies, np.ones(np.count_nonzero(sent))])

    stretch = channel.stretch(round.gain_db[sender]) * network.fading[sender]
    lossy = round.reception[round.reception.argmin()] < 1
    round.heard = network.air.listen(
        Signals(sender, network.place[sender], stretch, copies),
        channel.range,
        round.reception if lossy else None,
        network.channel_rng,
    )
    received = round.heard.copies * (network.energy > 0)
    if most := round.scenario.timing.most_adverts:
        received = np.minimum(received, most)
    tally.adv_r[:] = network.pay(received, network.control_in)
    return sender, head


def join(round: Round, hook: Hook, sender: np.ndarray, head: np.ndarray) -> None:
    """Every other node that heard an ADV answers the strongest."""
    network, tally = round.network, round.tally
    round.members = members = (tally.adv_r * network.energy * ~round.is_head).nonzero()[0]
    advert = round.heard.strongest[members]
    chosen = head[advert]
    round.links = links = Links(members, chosen, sender[advert], round.reception[chosen])
    tally.head[members] = chosen + 1  # 0 is left to mean none
    tally.seems[:] = round.heard.seems
    tally.send_code[members] = advert % CODES + 1
    hook("join", round)

    tally.join_s[:] = network.pay(round.total(links.sender), network.control_out)
    arrives = network.channel_rng.random(len(links.sender)) < links.chance
    links.joined = arrives & (network.energy > 0)[links.sender]
    round.cluster_size = round.total(links.head, links.joined)
    tally.join_r[:] = network.pay(round.cluster_size * (network.energy > 0), network.control_in)


def schedule(round: Round, hook: Hook) -> None:
    """Each head gives every member a slot. Whoever misses the schedule stays silent."""
    network, tally, links, size = round.network, round.tally, round.links, round.cluster_size
    earlier = (size.cumsum() - size)[links.head]  # slots in clusters with a lower number
    order = links.head.argsort(kind="stable")
    links.slot = np.empty(len(order))
    links.slot[order] = links.joined[order].cumsum()
    links.slot -= earlier
    clustered = size > 0
    round.schedules = clustered * 1.0
    hook("schedule", round)

    tally.sch_s[:] = network.pay(round.schedules * (network.energy > 0), network.control_out)
    awake = network.energy > 0
    hears = (network.channel_rng.random(network.size) < round.reception) & awake
    offered = links.joined & awake[links.head] & hears[links.sender]
    tally.sch_r[:] = network.pay(round.total(links.sender, offered) > 0, network.control_in)
    awake = network.energy > 0
    links.scheduled = offered & awake[links.sender]
    links.slot = np.minimum(np.maximum(links.slot, 1), size[links.head]) * links.scheduled
    place = ((earlier + links.slot) * links.scheduled).astype(int)
    links.collided = np.bincount(place, links.scheduled)[place] > 1
    links.kept = links.scheduled.copy()
    tally.rank[round.members] = links.slot[: len(round.members)]

    timing = round.scenario.timing
    tally.frame_slots[:] = np.where(clustered, size, timing.direct_slots) + timing.spare_slots
    awake[round.members] = False
    round.frames = timing.frames_of(tally.frame_slots) * awake
    round.levels = [awake.nonzero()[0]]
