"""The columns of observed records: what each feature means as known, and what it is made from."""

from dataclasses import replace

from wsnlab.sim.records.blocks import TRUE
from wsnlab.sim.records.columns import COLUMNS, Column

# What a node can tell of itself, and the bytes that each takes in its report.
OWN_BYTES = {
    "choice": 2,
    **dict.fromkeys(("adv_r", "join_r", "data_r", "relay_r", "readings_claimed"), 2),
    **dict.fromkeys(("expended_energy", "energy_left"), 2),
    **dict.fromkeys(("sch_r", "rssi", "noise", "noise_floor"), 1),
}
# The measurements in which added features travel, by who knows them. Each takes so many bytes.
ADDED, ADDED_BYTES = {"node": "added by nodes", "witnesses": "added by witnesses"}, 2
# Each has a price. The first three are the headers of the three kinds of report.
MEASUREMENTS = (
    *("own report", "head's report", "watchdog's report"),
    *("adverts", "members", "readings", "joins", "schedules", "forwarding"),
    *OWN_BYTES,
    *ADDED.values(),
)

_ADVERTS = ("head's report", "watchdog's report", "adverts")
_MEMBERS = ("head's report", "members")
_READINGS = (*_MEMBERS, "readings")
_JOINS = (*_MEMBERS, "watchdog's report", "joins")
_SCHEDULES = ("watchdog's report", "schedules")
_FORWARDING = ("watchdog's report", "forwarding")
_CHOICE = ("own report", "choice")
_EXACT = {column.name: column for column in COLUMNS}


def _known(name: str, meaning: str, *needs: str) -> Column:
    """One of the ideal observer's features, as the base station knows it."""
    return replace(
        _EXACT[name], dtype="float32", meaning=meaning, needs=tuple(dict.fromkeys(needs))
    )


def _own(name: str) -> Column:
    return _known(name, _EXACT[name].meaning, "own report", name)


def _new(name: str, unit: str, meaning: str, *needs: str, observable: bool = True) -> Column:
    needs = tuple(dict.fromkeys(needs))
    return Column(name, "feature", "float32", unit, observable, meaning, needs=needs)


_FEATURES = (
    _known("is_ch", "1 if an ADV was heard in its name", *_ADVERTS),
    _known("dist_to_ch", "Distance to its head, from the RSSI of its JOIN; else 0", *_MEMBERS),
    _known("adv_s", "ADVs heard in its name", *_ADVERTS),
    _own("adv_r"),
    _known("join_s", "JOINs heard in its name", *_JOINS),
    _own("join_r"),
    _known("sch_s", "Schedules heard from it", *_SCHEDULES),
    _own("sch_r"),
    _known("rank", "Its slot, from 1, else 0", *_JOINS, *_SCHEDULES),
    _known("data_s", "Readings that its head, or the base, received from it", *_READINGS),
    _own("data_r"),
    _known("data_sent_to_bs", "Its own packets sent for the base, as estimated", *_FORWARDING),
    _known("dist_ch_to_bs", "Distance to the base, from the RSSI of its packets; else 0"),
    _known("send_code", "A member's spreading code, 1 to 15, else 0", *_MEMBERS),
    _own("expended_energy"),
    _own("rssi"),
    _known("max_dist_to_ch", "Largest `dist_to_ch` in its cluster", *_MEMBERS),
    _known("mean_dist_to_ch", "Mean `dist_to_ch` in its cluster", *_MEMBERS),
    _known("energy_left", "Energy in its battery", "own report", "energy_left"),
    _known("adv_power", "How much louder its ADV was than its schedule", *_ADVERTS, *_SCHEDULES),
    _known("readings_forwarded", "Readings in those of its own packets that reached the base"),
    _own("relay_r"),
    _known("relay_s", "Packets passed on for others, as estimated", *_FORWARDING),
    _known("hops", "Hops that its own packets took to the base; else 0"),
    _known(
        "airtime",
        "Time on the air of the packets counted in its name",
        *(*_ADVERTS, *_JOINS, *_SCHEDULES, *_READINGS, *_FORWARDING),
    ),
    _known("noise", "Share of 32 samples that noise or the channel spoilt", "own report", "noise"),
    _new("packets_arrived", "packets", "Its own packets that reached the base"),
    _new("readings_arrived", "readings", "Its own readings that reached the base"),
    _new(
        "readings_claimed",
        "readings",
        "Its own readings that it says it sent",
        *("own report", "readings_claimed"),
        observable=False,
    ),
    _new(
        "noise_floor",
        "dB",
        "How far noise raised its noise floor",
        *("own report", "noise_floor"),
        observable=False,
    ),
    _new("reported", "", "1 if its own report arrived", "own report"),
    _new("witnesses", "", "Reports that arrived from its cluster's head and watchdogs", *_JOINS),
    _new("watched", "frames", "Frames in which its watchdogs listened, summed", *_FORWARDING),
    _new("forwarded", "share", "Share of those in which they heard it forward", *_FORWARDING),
    _new("disagreement", "share", "Highest less lowest such share among them", *_FORWARDING),
    _new("answered", "", "Nodes that say they answered its ADV", *_CHOICE),
    _new("unanswered", "share", "Share of those that got no schedule", *_CHOICE, "sch_r"),
    _new("twin_db", "dB", "Gap from its fingerprint to the nearest other name's", *_JOINS),
    _new(
        "replay_db",
        "dB",
        "Gap from its fingerprint to the nearest ADV in another name",
        *(*_JOINS, *_ADVERTS),
    ),
    _new("split_db", "dB", "Gap in RSSI between ADVs in its name, at one witness", *_ADVERTS),
    _new(
        "noise_db",
        "dB",
        "Gap from its fingerprint to that of the noise, at any power",
        *(*_JOINS, "own report", "noise_floor"),
    ),
)
_HEAD = replace(
    _EXACT["head"],
    meaning="The head that it chose; itself if a head; -1 if none is known",
    needs=_CHOICE,
)
FEATURES = tuple(column.name for column in _FEATURES)

# The base has no map, so positions are ground truth here.
OBSERVED = (
    *(_EXACT[name] for name in ("network", "site", "run", "round", "time")),
    replace(_EXACT["node"], meaning="The name that it uses: a node's number, or a false one"),
    _HEAD,
    *_FEATURES,
    *(column for column in COLUMNS if column.role in ("label", "truth")),
    *(replace(_EXACT[name], role="truth", observable=False) for name in ("x", "y")),
    *(
        replace(c, name=TRUE + c.name, role="truth", observable=False, wsn_ds=None)
        for c in COLUMNS
        if c.role == "feature" or c.name in ("node", "head")
    ),
)
