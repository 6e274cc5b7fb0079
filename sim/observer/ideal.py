"""From rounds' tallies to records. Many rounds go at once, so that each NumPy call does more."""

from dataclasses import dataclass

import numpy as np

from wsnlab.sim.records.columns import COLUMNS
from wsnlab.sim.round.network import BASE, Network
from wsnlab.sim.round.state import Tally
from wsnlab.sim.scenario.provenance import network_number

Table = dict[str, np.ndarray]
CODES = 15  # spreading codes, which clusters take in the order of their ADVs


@dataclass(frozen=True)
class Block:
    """Whole rounds of one run. `label` holds places in the scenario's labels."""

    records: Table
    rounds: Table


def record(
    network: Network, place: int, compromised: np.ndarray, first: int, tallies: list[Tally]
) -> Block:
    """The records of the run at this place, for consecutive rounds from `first`."""
    scenario, radio, part = network.scenario, network.scenario.radio, network.part(place)
    initial = network.initial_energy
    table = np.concatenate([tally.table[:, part] for tally in tallies], axis=1)
    living = table[0] > 0
    cell = living.nonzero()[0]
    step, node = np.divmod(cell, network.run_size)
    of = dict(zip(Tally.NAMES, table if living.all() else table.take(cell, axis=1), strict=True))

    member, is_head = of["member"] > 0, of["is_ch"] > 0
    leader = np.where(member, of["head"].astype(int), node)
    lead = (living.cumsum() - 1)[cell - node + leader]  # the row of its head, or its own
    apart = np.abs(network.place[part][node] - network.place[part][leader])
    farthest = np.zeros(len(node))
    np.maximum.at(farthest, lead, apart)
    mean = np.bincount(lead, apart, len(node)) / np.maximum(np.bincount(lead, member, len(node)), 1)

    sent_share = of["sent_up"] / np.maximum(of["taken"], 1)
    accepted = np.where(member, of["accepted"], of["taken"])
    onward = of["hop_arrived"] / np.maximum(of["hop_sent"], 1) * (1 - of["lost_later"])
    delivered = np.rint(accepted * (sent_share * onward)[lead])
    # Bit 1: it dropped packets of its own; 2: of others; 4: a relay on its route did.
    withheld = of["withheld"].astype(int)
    robbed = (withheld[lead] & np.where(member, 5, 4) > 0) & (of["taken"] > 0)
    control = of["adv_s"] + of["join_s"] + of["sch_s"]
    data = of["data_s"] + of["sent_up"] + of["relay_s"]
    of |= {
        "network": np.full(len(node), network_number(scenario.seed, network.runs[place])),
        "site": np.full(len(node), network.site),
        "run": np.full(len(node), network.runs[place]),
        "round": first + step,
        "time": (first + step) * scenario.timing.round_s,
        "node": node,
        "head": np.where(member | is_head, leader, BASE),
        "x": network.x[part][node],
        "y": network.y[part][node],
        "dist_to_ch": apart,
        "send_code": (of["advert"].astype(int) % CODES + 1) * member,
        "data_s": of["data_s"] + of["sent_up"] * ~is_head,
        "data_r": of["data_r"] + of["overheard"] * ~is_head,
        "data_sent_to_bs": of["sent_up"],
        "dist_ch_to_bs": network.to_base[part][node] * (of["sent_up"] > 0),
        "expended_energy": of["energy_before"] - of["energy_left"],
        "rssi": np.where(member, scenario.channel.rssi(of["seems"]), 0),
        "max_dist_to_ch": farthest[lead],
        "mean_dist_to_ch": mean[lead],
        "readings_forwarded": np.rint((of["fused"] + of["taken"]) * sent_share),
        "airtime": control * radio.airtime(radio.control_bytes)
        + data * radio.airtime(radio.data_bytes)
        + of["noise_s"],
        "noise": 1 - of["reception"],
        "compromised": compromised[part][node],
        "effective": (of["effective"] > 0) | (withheld & 3 > 0),
        "victim": (of["victim"] > 0) | robbed,
        "readings_sent": of["taken"],
        "readings_delivered": delivered,
    }
    records = {
        c.name: of[c.name].astype("int16" if c.role == "label" else c.dtype, copy=False)
        for c in COLUMNS
    }
    if (own := initial[part] != network.rated_energy[part]).any():
        # An attacker's own energy would give it away. It reports as if it changed usual batteries.
        rows = own[node] & (of["energy_left"] > 0)
        rated, left = network.rated_energy[part][node[rows]], of["energy_left"].copy()
        left[rows] = rated - (initial[part][node[rows]] - left[rows]) % rated
        records["energy_left"] = left

    # A member's reading waits for the head's first spare slot, and every hop takes one slot.
    waits = (of["frame_slots"][lead] - scenario.timing.spare_slots - of["rank"] + 1) * member
    delay = delivered * (waits + of["hops"][lead]) * scenario.timing.slot_s
    starts = np.searchsorted(step, np.arange(len(tallies)))

    def by_round(values: np.ndarray, dtype: type = int) -> np.ndarray:
        return np.add.reduceat(values, starts, dtype=float).astype(dtype)

    rounds = {
        "run": np.full(len(tallies), network.runs[place]),
        "round": first + np.arange(len(tallies)),
        "alive": np.diff(starts, append=len(node)),
        "deaths": by_round(of["energy_left"] == 0),
        "heads": by_round(is_head),
        "attacking": by_round(of["label"] > 0),
        "readings_sent": by_round(of["taken"]),
        "readings_delivered": by_round(delivered),
        "total_delay": by_round(delay, float),
        "energy_spent": by_round(of["expended_energy"], float),
        "energy_left": by_round(of["energy_left"], float),
    }
    return Block(records, rounds)


def stack(tables: list[Table]) -> Table:
    """Tables with the same columns, one after another."""
    if len(tables) == 1:
        return tables[0]
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
