"""What reaches the base station. Names and measurements, and nothing of who really sent."""

from typing import NamedTuple

import numpy as np

from wsnlab.sim.observer.columns import FEATURES, MEASUREMENTS, OWN_BYTES
from wsnlab.sim.radio.air import table

NUMBER = np.float32  # NaN where it was not measured
NAME = np.int32
MOST_ADVERTS = 8  # a witness reports the strongest that it heard
MOST_JOINS = 255  # a watchdog has room for so many of its cluster's

# Places in MEASUREMENTS.
OWN_REPORT, HEADS_REPORT, WATCHDOGS_REPORT = np.arange(3)
ADVERTS, MEMBERS, READINGS, JOINS, SCHEDULES, FORWARDING, CHOICE = np.arange(3, 10)
NODES_ADDED, WITNESSES_ADDED = np.arange(len(MEASUREMENTS))[-2:]

# What the base was set up with, and how many rows of each table it has received in this round.
DESK = table(
    collected=(np.uint8, len(MEASUREMENTS)),  # 1 or 0
    rssi_1m=float,
    exponent=float,
    control_s=float,
    data_s=float,
    arrivals=int,
    own=int,
    testimonies=int,
    sightings=int,
    adverts=int,
)
# The data of one name that came to the base: as a sender's packets, or as a member's readings.
ARRIVAL = table(
    name=NAME,
    head=NAME,  # in whose aggregates they came; -1 from a node without a head
    readings=NUMBER,
    packets=NUMBER,
    contents=NUMBER,  # the readings in those packets
    relayed=NUMBER,  # others' packets that it handed to the base
    hops=NUMBER,
    rssi=NUMBER,
)
OWN = table(name=NAME, **{name: NAME if name == "choice" else NUMBER for name in OWN_BYTES})
# A head's or a watchdog's report. Those of one cluster follow each other, the head's first.
TESTIMONY = table(
    name=NAME,
    head=NAME,
    first_sighting=NAME,
    last_sighting=NAME,
    first_advert=NAME,
    last_advert=NAME,
    schedules=NUMBER,
    schedule_rssi=NUMBER,
    frames=NUMBER,
    listened=NUMBER,
    forwarded=NUMBER,
    relayed=NUMBER,
)
SIGHTING = table(name=NAME, rssi=NUMBER, slot=NUMBER, code=NUMBER, readings=NUMBER)  # of a JOIN
HEARD_ADVERT = table(name=NAME, copies=NUMBER, rssi=NUMBER)

KNOWN = table(**dict.fromkeys(FEATURES, NUMBER), node=NAME, head=NAME, heard_of=bool)


class Reports(NamedTuple):
    """One round's. `desk` says how many rows of each are in use."""

    desk: np.ndarray
    arrivals: np.ndarray
    own: np.ndarray
    testimonies: np.ndarray
    sightings: np.ndarray
    adverts: np.ndarray
