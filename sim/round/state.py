"""One round, as protocols and attacks see it: the plans that they edit, and what came of them."""

from __future__ import annotations

from typing import Any

import numpy as np

from wsnlab.sim.draws import mix
from wsnlab.sim.kernels import kernel
from wsnlab.sim.radio.air import BASE, zeros
from wsnlab.sim.round.columns import HOOKS, Editable, Edits
from wsnlab.sim.round.last_round import LastRound
from wsnlab.sim.round.messages import Heard, exchange_with_base, tell_neighbours
from wsnlab.sim.round.names import Names
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.tables import CLUSTER, LINK, PLACE, PLAN, TALLY, Tables
from wsnlab.sim.sensing.readings import Readings

NOBODY = np.zeros(0, int)
NOBODY.flags.writeable = False
NO_PLACES = zeros(0, PLACE)


def _fixed(name: str, meaning: str) -> Any:
    return property(lambda self: self._read_only[name], doc=meaning)


class Links:
    """A row for each identity that asks to join a head. The members' own rows come first."""

    __slots__ = ("_members", "_names", "_open", "_read_only", "_rows", "edits")

    def __init__(self, rows: np.ndarray, names: Names, edits: Edits) -> None:
        self._names, self._members, self.edits, self._open = names, len(rows), edits, True
        self._hold(rows)

    def _hold(self, rows: np.ndarray) -> None:
        self._rows, self._read_only = rows, rows[:]
        self._read_only.setflags(write=False)

    sender = _fixed("sender", "The physical node.")
    identity = _fixed("identity", "Who it claims to be.")
    head = _fixed("head", "The head that it chose.")
    via = _fixed("via", "The node whose ADV it heard: the head, or one that replayed it.")
    chance = Editable("That a packet survives, beside what the channel takes.")
    joined = _fixed("joined", "The head heard the JOIN.")
    slot = Editable("From 1. Above the cluster's size, the last.", ("schedule",), 1.0, 1e9, True)
    scheduled = _fixed("scheduled", "The sender heard its slot.")
    collided = _fixed("collided", "Another was given the same slot.")
    kept = Editable("The head puts these readings in its aggregates.")
    sent = _fixed("sent", "The readings that it sent.")
    received = _fixed("received", "Those that the head took in.")

    @property
    def due(self) -> np.ndarray:
        """The frames for which the sender lived."""
        return self._rows["sent"] + self._rows["unsent"]

    def forge(self, rows: np.ndarray, nodes: int | None = None) -> None:
        """Repeat these rows under false names. `nodes`, the network's size, may be left out."""
        if not self._open:
            raise ValueError("identities can be forged only in the join hook")
        for rule, column in self.edits.columns:  # the links' are about to be replaced
            column.setflags(write=rule.name not in vars(Links))
        known = np.arange(len(self._rows))
        self._hold(self._rows.take(np.concatenate([known, known[rows]])))
        forged = self._rows[self._members :]
        forged["identity"] = self._names.false(forged["sender"])

    def by_name(self) -> np.ndarray:
        """The rows in the order in which heads give out slots."""
        if len(self._rows) == self._members:
            return np.arange(self._members)
        return self._names.place[self._rows["identity"]].argsort()

    def close(self) -> np.ndarray:
        """The rows, for the kernels. No more can be added."""
        self._open = False
        return self._rows


class Round:
    """Each array has an entry for every node, living or dead, unless it says otherwise.

    Edit an array in place, or assign to it. `tally["name"]` has what each node has done so far.

    Examples
    --------
    >>> from wsnlab import sim
    >>> round = sim.play_round(sim.load_scenario("default"), 3)
    >>> len(round.is_head), round.number
    (100, 3)
    """

    __slots__ = (
        *("_before", "_last", "_readings", "_replays", "_rows", "clusters", "edits", "engine"),
        *("links", "network", "number", "plan", "scenario", "shunned", "tables", "tally"),
        "uplinks",
    )

    links: Links  # from the join hook on

    def __init__(self, network: Network, number: int, engine: Any) -> None:
        self.network, self.scenario, self.number = network, network.scenario, number
        self.engine, self.edits, self._replays = engine, Edits(), (NOBODY, NOBODY)
        self.shunned = NOBODY  # nodes that nobody joins or relays through
        size, air = network.size, network.air
        self.plan, self.tally = zeros(size + 1, PLAN), zeros(size, TALLY)
        self.clusters, self.uplinks = zeros(size, CLUSTER), zeros(size, LINK)
        self._rows = self.plan[:BASE]
        self.tables = Tables(
            *(air.world, network.rows, air.measured, air.listeners, air.signals),
            *(self.plan, self.tally, self.clusters, self.uplinks, zeros(size, LINK), NO_PLACES),
        )
        _begin(self.tables, number)
        self._before = network.last_tables
        self._last: LastRound | None = None
        self._readings = engine and engine.sensors and engine.sensors.read(number, self.tables)

    def open_links(self, members: int) -> None:
        """So many nodes have chosen a head. Attacks may now add false identities."""
        self.links = Links(self.tables.links[:members], self.network.names, self.edits)

    def close_links(self) -> None:
        """Hand the links over to the kernels."""
        links = self.links.close()
        self.tables = Tables(*self.tables[:-2], links, zeros(len(links), PLACE))

    is_head = Editable("Whether it is a cluster head.", ("elect",))
    adverts = Editable("The ADVs that it means to send.", ("advertise",), high=1e6, whole=True)
    gain_db = Editable("How much louder than usual it advertises.", HOOKS[:2], -100.0, 100.0)
    reception = Editable("The chance that it hears a packet that reaches it.")
    hearing = Editable("Metres within which it answers a link check.", HOOKS[:2], high=np.inf)
    noise = Editable("Under kind rssi: its noise, over the noise floor.", high=np.inf)
    noise_share = Editable("The share of packets that meet that noise.")
    route_cost = Editable("A factor on what routes through it seem to cost.", HOOKS[:4], high=1e12)
    schedules = Editable("The SCHs that it means to send.", ("schedule",), high=1e6, whole=True)
    forward = Editable("The chance that it sends on an aggregate of its own.")
    gives_up = Editable("After one such drop, it sends no more in this round.")
    relay = Editable("The chance that it sends on another head's.")
    refused = Editable("Its relay drops all that it hands over.")
    transmits = Editable("The chance that its radio sends data that are due.")
    listening = Editable("1 if it pays for the data that reach it, else 0.")
    uptime = Editable("The share of the steady phase for which a head is up.")

    @property
    def alive(self) -> np.ndarray:
        """Whether it was alive when the round began."""
        return self.tally["energy_before"] > 0

    @property
    def able(self) -> np.ndarray:
        """Whether it could serve as head: it has energy now, and no defence has banned it."""
        return self.network.alive & ~self._rows["shunned"]

    @property
    def last(self) -> LastRound:
        """What each node remembers of the round before."""
        self._last = self._last or LastRound(self.network, self._before)
        return self._last

    @property
    def readings(self) -> Readings:
        """The values that the nodes sense and report."""
        if not self._readings:
            raise ValueError('readings have no values here. Set sensing = "model"')
        return self._readings

    @property
    def channel(self) -> int:
        """The channel that the network uses in this round: 0, unless a defence makes it hop."""
        return self.network.world["channel"].item()

    @property
    def members(self) -> np.ndarray:
        """From the join hook on: the numbers of the nodes that chose a head."""
        return self.tally["member"].nonzero()[0]

    @property
    def senders(self) -> np.ndarray:
        """From the link hook on: the numbers of the heads, and of the nodes without one."""
        return self.clusters["slots"].nonzero()[0]

    @property
    def cluster_size(self) -> np.ndarray:
        """From the schedule hook on: the JOINs that it took in."""
        return self.clusters["size"].copy()

    @property
    def frames(self) -> np.ndarray:
        """From the link hook on: the frames of a head, or of a node without one; else 0."""
        return self.clusters["frames"].copy()

    @property
    def most_frames(self) -> int:
        """From the link hook on: those of the cluster that has most, and at least 1."""
        return max(int(self.clusters["frames"].max()), 1)

    @property
    def next_hop(self) -> np.ndarray:
        """From the link hook on: the head that relays its packets, or -1 for the base."""
        return self.uplinks["head"].copy()

    @property
    def replays(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that repeat an ADV, and the heads whose ADVs they repeat."""
        return self._replays

    @replays.setter
    def replays(self, pair: tuple[Any, Any]) -> None:
        if self.edits.hook != "advertise":
            raise ValueError("replays can be changed only in advertise")
        replayers, heads = (self.network.nodes[np.asarray(nodes, int)] for nodes in pair)
        named = np.array_equal(replayers, pair[0]) and np.array_equal(heads, pair[1])
        if not named or replayers.shape != (heads.size,) or not self.is_head[heads].all():
            raise ValueError("replays takes two lists of one length: nodes, and heads")
        replayers.flags.writeable = heads.flags.writeable = False  # kernels trust these numbers
        self._replays = replayers, heads

    def broadcast(self, senders: np.ndarray, metres: float) -> Heard:
        """These nodes each send a set-up packet so far. They pay, and so do all who hear it."""
        return tell_neighbours(self.network, self.tables, self.among(senders), metres)

    def exchange_with_base(self) -> None:
        """Every living node pays to send the base a set-up packet, and to receive its answer."""
        exchange_with_base(self.network)

    def withhold(self, nodes: np.ndarray, share: np.ndarray | float) -> None:
        """Make these nodes drop a share of what they should send on, their own or relayed."""
        nodes = self._picked(nodes)
        self.forward[nodes] = self.relay[nodes] = 1 - share

    def blame(self, attackers: np.ndarray, victims: np.ndarray = NOBODY) -> None:
        """Record who really departed from the protocol, and who suffered.

        Drops through `withhold`, `kept` and `refused` are recorded without this.
        """
        self.tally["effective"][self._picked(attackers)] = True
        self.tally["victim"][self._picked(victims)] = True

    def among(self, nodes: np.ndarray) -> np.ndarray:
        """A mask over all nodes that is true for these: `among(nodes)[links.head]`."""
        mask = np.zeros(self.network.size, bool)
        mask[self._picked(nodes)] = True
        return mask

    def _picked(self, nodes: Any) -> Any:
        """A 1 or a 0 for each node is a mask, not the nodes 1 and 0."""
        if (
            type(nodes) is np.ndarray
            and nodes.size == self.network.size > 2
            and nodes.dtype != bool
        ):
            return nodes == 1 if ((nodes == 0) | (nodes == 1)).all() else nodes
        return nodes

    def total(self, nodes: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        """Sum a column of the link table by node."""
        return np.bincount(nodes, amounts, self.network.size)


@kernel
def _begin(t: Tables, number: int) -> None:
    """Until told otherwise, every node means to follow the protocol."""
    world = t.world[0]
    world.round, world.key, world.logged, world.uplinks = number, mix(world.run_key, number), 0, 0
    world.messages = 0
    for own in t.plan:
        own.reception, own.hearing = world.reception, np.inf
        own.route_cost = own.forward = own.relay = own.transmits = own.listening = own.uptime = 1
    for node in range(len(t.tally)):
        t.tally[node].energy_before, t.uplinks[node].head = t.nodes[node].energy, BASE
