"""The columns of the ideal observer's records. Files and docs derive from this declaration."""

from dataclasses import dataclass
from typing import Literal

RECORDS_FORMAT = 2
NORMAL = "Normal"


@dataclass(frozen=True)
class Column:
    """`observable` is true if others can see the value, and false if it is the node's own word."""

    name: str
    role: Literal["identifier", "feature", "label", "truth"]
    dtype: str
    unit: str
    observable: bool
    meaning: str
    wsn_ds: str | None = None  # the header in WSN-DS, with its stray spaces
    needs: tuple[str, ...] = ()  # the measurements that nodes must report for it


def _identifier(name: str, dtype: str, unit: str, meaning: str) -> Column:
    return Column(name, "identifier", dtype, unit, True, meaning)


def _seen(name: str, unit: str, meaning: str, wsn_ds: str | None = None) -> Column:
    dtype = "int32" if unit in ("", "packets", "readings") else "float64"
    return Column(name, "feature", dtype, unit, True, meaning, wsn_ds)


def _told(name: str, unit: str, meaning: str, wsn_ds: str | None = None) -> Column:
    return Column(name, "feature", _seen(name, unit, meaning).dtype, unit, False, meaning, wsn_ds)


def _truth(name: str, meaning: str, unit: str = "") -> Column:
    return Column(name, "truth", "int32" if unit else "bool", unit, False, meaning)


COLUMNS = (
    _identifier("network", "int64", "", "Seed x 1,000,000 + run: fixes nodes, attackers and luck"),
    _identifier(
        "site",
        "int32",
        "",
        "Names the positions if attackers keep them; -1 if they keep only a region; else 0",
    ),
    _identifier("run", "int32", "", "The run, from 0"),
    _identifier("round", "int32", "", "The round, from 1"),
    _identifier("time", "float64", "s", "When the round ended"),
    _identifier("node", "int32", "", "The node, from 0"),
    _identifier("head", "int32", "", "The head that it chose; itself if a head; -1 if none"),
    _identifier("x", "float64", "m", "Where it stands, from the left"),
    _identifier("y", "float64", "m", "Where it stands, from the bottom"),
    _seen("is_ch", "", "1 for a cluster head", " Is_CH"),
    _seen("dist_to_ch", "m", "Distance to the head that it chose, else 0", " Dist_To_CH"),
    _seen("adv_s", "packets", "ADVs sent", " ADV_S"),
    _told("adv_r", "packets", "ADVs received", " ADV_R"),
    _seen("join_s", "packets", "JOINs sent", " JOIN_S"),
    _told("join_r", "packets", "JOINs received", " JOIN_R"),
    _seen("sch_s", "packets", "Schedules sent", " SCH_S"),
    _told("sch_r", "packets", "Schedules received that gave it a slot", " SCH_R"),
    _seen("rank", "", "Its slot, from 1, else 0", "Rank"),
    _seen("data_s", "packets", "Readings sent by a node that is not a head", " DATA_S"),
    _told(
        "data_r", "packets", "Readings from members; if it has no head, those overheard", " DATA_R"
    ),
    _seen("data_sent_to_bs", "packets", "Its own packets sent for the base", " Data_Sent_To_BS"),
    _seen("dist_ch_to_bs", "m", "Distance to the base if it sent any, else 0", " dist_CH_To_BS"),
    _seen("send_code", "", "A member's spreading code, 1 to 15, else 0", " send_code "),
    _told("expended_energy", "J", "Energy spent in the round", "Expaned Energy"),
    _told("rssi", "dBm", "Strength of the ADV that it answered, else 0"),
    _seen("max_dist_to_ch", "m", "Largest distance to the head among those who chose it"),
    _seen("mean_dist_to_ch", "m", "Mean distance to the head among those who chose it"),
    _told("energy_left", "J", "Energy in its battery at the end of the round; 0 if it died"),
    _seen("adv_power", "dB", "How much louder than usual it advertised"),
    _seen("readings_forwarded", "readings", "Readings in its own packets for the base"),
    _told("relay_r", "packets", "Packets taken in to pass on for others"),
    _seen("relay_s", "packets", "Packets passed on for others"),
    _seen("hops", "", "Hops to the base, if it sends or relays packets for the base; else 0"),
    _seen("airtime", "s", "Time for which its transmitter was on, noise included"),
    _told("noise", "share", "Chance that noise or the channel took a packet meant for it"),
    Column("label", "label", "str", "", False, "Normal, or its attack", "Attack type"),
    _truth("compromised", "It is an attacker, active or not"),
    _truth("effective", "It really departed from the protocol in this round"),
    _truth("victim", "Another node's attack cost it readings or energy in this round"),
    _truth("faulty", "It has a failing radio, or went down as head"),
    _truth("readings_sent", "Its own readings that were due to go out", "readings"),
    _truth("readings_delivered", "Those that reached the base", "readings"),
    Column("delay", "truth", "float32", "s", False, "Their time from its slot to the base, if any"),
)
