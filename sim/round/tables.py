"""The tables that the kernels work on. Each has a row for each node, and a last one for the base.

What lasts, what is planned, what happened, and what is only needed on the way are kept apart.
"""

from typing import NamedTuple

import numpy as np

from wsnlab.sim.radio.air import table

COUNT = np.int32

NODE = table(
    energy=float,
    x=float,
    y=float,
    end_x=float,  # where it will be when the round ends, if anything moves
    end_y=float,
    shadow=float,  # its own part of each link's stretch
    to_base=float,
    rated_energy=float,  # the battery that it was deployed with
    initial_energy=float,  # an attacker may bring another
    listener=int,  # its row among the air's listeners
    first_link=int,  # and its first among the measured links
    verdicts=int,  # how many of the base's it has heard
    honest=bool,  # not an attacker, even of an attack that is left out
    compromised=bool,
    failing=bool,
    # While its attack is on
    disguised=bool,
    covers=bool,
    frames=bool,
)

# What protocols, faults and attacks decide. `Round` says what each means.
PLAN = table(
    adverts=float,
    own_adverts=float,  # those that it would send if it were honest
    gain_db=float,
    reception=float,
    noise=float,
    noise_share=float,
    route_cost=float,
    schedules=float,
    forward=float,
    relay=float,
    transmits=float,
    listening=float,
    uptime=float,
    hearing=float,
    verdict=int,  # the number of the verdict that bans it, or 0
    is_head=bool,
    shunned=bool,
    stands_aside=bool,  # it gives up its turn as head
    refused=bool,
    gives_up=bool,
    relays=bool,  # it is a member on a stretched route
)

# What happened. Only the engine writes here, and an observer makes records of it.
TALLY = table(
    energy_before=float,
    energy_left=float,
    adv_power=float,
    advert_apparent=float,  # of the ADV that it answered
    airtime=float,
    noise_s=float,
    noise_power=float,  # as a share of its full power
    noise_joules=float,
    observing=float,  # joules spent on watching and reporting
    squared_error=float,  # of the aggregates that held its readings, summed
    advert=COUNT,  # that ADV's place in the order of arrival
    head=COUNT,
    rank=COUNT,
    adv_s=COUNT,
    adv_r=COUNT,
    adv_repeats=COUNT,  # those that only repeated another
    join_s=COUNT,
    join_r=COUNT,
    sch_s=COUNT,
    sch_r=COUNT,
    data_s=COUNT,
    data_r=COUNT,
    overheard=COUNT,
    sent_up=COUNT,
    relay_r=COUNT,
    relay_s=COUNT,
    hops=COUNT,
    readings_forwarded=COUNT,
    readings_due=COUNT,
    readings_delivered=COUNT,
    readings_spoilt=COUNT,  # those of them whose aggregate was falsified
    packets_arrived=COUNT,  # its own, at the base
    readings_arrived=COUNT,  # in its own packets, at the base
    relay_arrived=COUNT,  # others' packets that it handed to the base
    label=COUNT,
    member=bool,
    effective=bool,
    victim=bool,
    faulty=bool,
)

# A head's schedule, and how far it has got. A node without a head has one too, with no members.
CLUSTER = table(
    size=int,
    first=np.uint64,  # its links' places in the order of clusters
    last=np.uint64,
    slots=COUNT,  # in a frame
    frames=COUNT,
    frames_up=COUNT,  # before it goes down
    frame=COUNT,  # played so far
    uplinks_seen=int,  # of the packets sent towards the base so far
    slots_used=int,
    watchdog=int,  # the row of its first watchdog's link, plus 1
)

# This one has a row for each identity that joins a head, or for each node's hop towards the base.
LINK = table(
    sender=int,
    cost=float,  # joules for each try
    delivery=float,  # the chance of a try, with all that the channel and attacks do
    luck=float,
    key=int,
    sent=COUNT,  # packets, however many tries each took
    resent=COUNT,
    unsent=COUNT,  # those that were due, but that the living sender kept back
    skipped=COUNT,  # frames in which the protocol had nothing to send
    withheld=COUNT,  # those of them that it dropped on purpose
    received=COUNT,
    wasted=COUNT,  # those whose aggregate did not reach the base
    tunnelled=COUNT,
    latest=int,  # the packet that was received last
    acks=COUNT,
    transmits=float,
    checked=bool,  # it was found to work both ways
    barred=bool,  # the head refuses this name
    joined=bool,
    scheduled=bool,
    collided=bool,
    kept=bool,
    slot=int,
    place=int,  # the slot that an honest head gives it
    identity=int,
    head=int,
    via=int,
    chance=float,
    reply=float,  # the chance of a packet the other way
    clear=float,  # the chance in the worse direction, without noise
    level_db=float,  # against full power
    level=COUNT,  # its place among the radio's
    powered=bool,  # that level is now fixed for the round
    # Of a watchdog
    overhears=float,  # the chance that it hears what its head sends on
    watchdog=COUNT,  # the next one's row, plus 1
    listened=COUNT,  # frames
    forwarded=COUNT,  # its head's own packets that it heard
    relayed=COUNT,
)

ADVERT = table(sender=int, head=int, copies=int)  # `head` is the name that it carries

# The links of each cluster in turn, and how many were given the slot of the same number.
PLACE = table(link=np.uint32, holders=COUNT)

Log = np.ndarray | None  # the trace's packets, if the round is traced


class Tables(NamedTuple):
    """All that a kernel needs of a round. It is called `t` there."""

    world: np.ndarray
    nodes: np.ndarray
    measured: np.ndarray
    listeners: np.ndarray
    signals: np.ndarray
    plan: np.ndarray
    tally: np.ndarray
    clusters: np.ndarray
    uplinks: np.ndarray
    links: np.ndarray
    order: np.ndarray


class Frames(NamedTuple):
    """The steady phase, frame by frame: `f` in the kernels. What is not needed is empty."""

    turns: np.ndarray  # whose frame is played next
    due: np.ndarray  # by node and frame: it has something to send. One column stands for all
    taken: np.ndarray  # by link and frame: the head put the reading in its aggregate
    arrived: np.ndarray  # by sender and frame: its packet reached the base
    path: np.ndarray  # by stage and node: where it is, as x + iy. The first stage is the set-up
    ends: np.ndarray  # by stage: the turns that have been played when it ends
