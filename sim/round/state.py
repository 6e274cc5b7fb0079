"""One round's state: the plans that protocols and attacks edit, and what came of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wsnlab.sim.round.network import BASE, Network

if TYPE_CHECKING:
    from wsnlab.sim.radio.hearing import Heard

NOBODY = np.zeros(0, int)


class Links:
    """A row for each identity that asks to join a head. The members' own rows come first."""

    def __init__(
        self, sender: np.ndarray, head: np.ndarray, via: np.ndarray, chance: np.ndarray
    ) -> None:
        self.sender = sender  # the physical node
        self.identity = sender  # who it claims to be
        self.head = head
        self.via = via  # the node whose ADV it heard: the head, or one that replayed it
        self.chance = chance  # that a packet arrives

    # From the schedule on:
    joined: np.ndarray  # the head heard the JOIN
    slot: np.ndarray  # from 1 to the cluster's size
    scheduled: np.ndarray  # the sender heard its slot
    collided: np.ndarray
    kept: np.ndarray  # the head puts these readings in its aggregates
    # After the steady phase:
    span: np.ndarray  # the share of the phase for which the sender lived
    due: np.ndarray  # the frames in that time
    sent: np.ndarray
    received: np.ndarray

    def forge(self, rows: np.ndarray, nodes: int) -> None:
        """Repeat these rows under identities that no node has. Only while nodes are joining."""
        first = nodes + len(self.sender)
        self.identity = np.concatenate([self.identity, np.arange(first, first + len(rows))])
        for name in ("sender", "head", "via", "chance"):
            column = getattr(self, name)
            setattr(self, name, np.concatenate([column, column[rows]]))


class Tally:
    """What each node did in a round. Only the engine writes here, and records derive from it."""

    NAMES = (
        *("energy_before", "energy_left", "is_ch", "member", "head", "advert", "seems", "rank"),
        *("adv_s", "adv_r", "adv_power", "join_s", "join_r", "sch_s", "sch_r", "noise_s"),
        *("data_s", "data_r", "overheard", "sent_up", "relay_r", "relay_s", "frame_slots", "hops"),
        *("taken", "accepted", "fused", "reception"),
        *("hop_taken", "hop_sent", "hop_arrived", "refused", "passed", "lost_later"),
        *("label", "effective", "victim", "withheld", "faulty"),
    )

    def __init__(self, nodes: int) -> None:
        self.table = np.zeros((len(self.NAMES), nodes))
        self.__dict__.update(zip(self.NAMES, self.table, strict=True))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> np.ndarray: ...


class Round:
    """Each array has an entry for every node, living or dead, unless it says otherwise."""

    def __init__(self, network: Network, number: int) -> None:
        self.network, self.scenario, self.number = network, network.scenario, number
        self.tally = Tally(network.size)
        self.tally.energy_before[:] = network.energy
        self.alive = network.alive = network.energy.astype(bool)  # when the round began

        ones = np.empty((6, network.size))
        ones.fill(1)
        self.forward = ones[0]  # the chance that it sends on an aggregate of its own
        self.relay = ones[1]  # the chance that it sends on another head's
        self.transmits = ones[2]  # the chance that its radio sends a data packet that is due
        self.listening = ones[3]  # 1 if it pays for the data that reach it, else 0
        self.uptime = ones[4]  # the share of the steady phase for which a head is up
        self.route_cost = ones[5]  # a factor on what routes through it seem to cost
        self.reception = self.tally.reception  # the chance that it hears a packet in range
        self.reception.fill(1 - self.scenario.channel.loss)
        self.gain_db = self.tally.adv_power  # how much louder than usual it advertises
        self.replays = (NOBODY, NOBODY)  # nodes that repeat an ADV, and whose they repeat
        self.shunned = NOBODY  # nodes that nobody joins or relays through
        self.stranded = NOBODY  # nodes that heard no ADV but theirs

        self.refused = np.zeros(network.size, bool)  # its relay drops all that it hands over
        self.next_hop = np.empty(network.size, int)
        self.next_hop.fill(BASE)
        self.hop_cost, self.hop_chance = network.base_cost, network.base_chance

    # From the election on:
    is_head: np.ndarray
    adverts: np.ndarray  # the ADVs that it means to send
    # From joining on:
    heard: Heard
    lossy: np.ndarray  # the numbers of all nodes of the runs where one may miss a packet in range
    members: np.ndarray  # the numbers of the nodes that chose a head
    links: Links
    # From the schedule on:
    cluster_size: np.ndarray
    clustered: np.ndarray  # 1 for a head that has members, else 0
    schedules: np.ndarray  # the SCHs that it means to send
    frames: np.ndarray  # for heads, and for nodes that have none; else 0
    levels: list[np.ndarray]  # those nodes' numbers, by hops from the base

    def withhold(self, nodes: np.ndarray, share: np.ndarray | float) -> None:
        """Make these nodes drop a share of what they should send on, their own or relayed."""
        self.forward[nodes] = self.relay[nodes] = 1 - share

    def make_noise(self, nodes: np.ndarray, seconds: np.ndarray, watts: float) -> np.ndarray:
        """Charge these nodes for noise, and return the share of it that each could afford."""
        network = self.network
        wanted = seconds * watts
        paid = np.minimum(wanted, network.energy[nodes])
        network.energy[nodes] -= paid
        network.alive = network.alive & ~self.among(nodes[network.energy[nodes] == 0])
        share = np.divide(paid, wanted, out=(wanted == 0) * 1.0, where=wanted > 0)
        self.tally.noise_s[nodes] += seconds * share
        return share

    def blame(self, attackers: np.ndarray, victims: np.ndarray = NOBODY) -> None:
        """Record who really departed from the protocol, and who suffered.

        Drops through `withhold`, and their victims, are recorded without this.
        """
        self.tally.effective[attackers] = 1
        self.tally.victim[victims] = 1

    def among(self, nodes: np.ndarray) -> np.ndarray:
        """A mask over all nodes that is true for these: `among(nodes)[links.head]`."""
        mask = np.zeros(self.network.size, bool)
        mask[nodes] = True
        return mask

    def total(self, nodes: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        """Sum a column of the link table by node."""
        return np.bincount(nodes, amounts, self.network.size)
