"""The tables that the kernels work on. Each has a row for each node, and a last one for the base.

What lasts, what is planned, what happened, and what is only needed on the way are kept apart.
"""

import numpy as np

from wsnlab.sim.radio.air import table

COUNT = np.int32

NODE = table(
    energy=float,
    x=float,
    y=float,
    shadow=float,  # its own part of each link's stretch
    to_base=float,
    rated_energy=float,  # the battery that it was deployed with
    initial_energy=float,  # an attacker may bring another
    listener=int,  # its row among the air's listeners
    first_link=int,  # and its first among the measured links
    honest=bool,  # not an attacker, even of an attack that is left out
    compromised=bool,
    failing=bool,
)

# What protocols, faults and attacks decide. `Round` says what each means.
PLAN = table(
    adverts=float,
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
    is_head=bool,
    shunned=bool,
    refused=bool,
    gives_up=bool,
)

# What happened. Only the engine writes here, and an observer makes records of it.
TALLY = table(
    energy_before=float,
    energy_left=float,
    to_head=float,  # metres
    adv_power=float,
    advert_apparent=float,  # of the ADV that it answered
    airtime=float,
    noise_s=float,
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
    farthest=float,  # metres to those who chose it
    total_metres=float,
    chosen=COUNT,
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
    received=COUNT,
    wasted=COUNT,  # those whose aggregate did not reach the base
    tunnelled=COUNT,
    latest=int,  # the packet that was received last
    acks=COUNT,
    transmits=float,
    joined=bool,
    scheduled=bool,
    collided=bool,
    kept=bool,
    slot=int,
    identity=int,
    head=int,
    via=int,
    chance=float,
    reply=float,  # the chance of a packet the other way
    clear=float,  # the chance in the worse direction, without noise
)

ADVERT = table(sender=int, head=int, copies=int)  # `head` is the name that it carries
