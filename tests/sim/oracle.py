"""A slow model of one round, written from the manual: one packet at a time, in plain Python.

It shares no code with the engine, and must not: a fault in both would pass for agreement.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

DATA, CONTROL = 502 * 8, 16 * 8
SPREADING, BIT_RATE = 8, 1e6
ROUND_S, SETUP_S, SLOT_S = 50, 1.005, 0.0336
SPARE_SLOTS, GUARD_SLOTS, DIRECT_SLOTS = 5, 10, 100
NEIGHBOURS = 8
TO_FUSE = DATA * 5e-9
BASE = -1

LABELS = {
    "blackhole": "Blackhole",
    "grayhole": "Grayhole",
    "flooding": "Flooding",
    "scheduling": "TDMA",
    "selective-forwarding": "SelectiveForwarding",
    "sinkhole": "Sinkhole",
    "hello-flood": "HelloFlood",
    "wormhole": "Wormhole",
    "sybil": "Sybil",
    "jamming": "Jamming",
    "vampire": "Vampire",
    "false-data": "FalseData",
}


def to_receive(bits):
    return bits * SPREADING * 50e-9


def to_send(bits, metres, gain_db=0.0):
    amplifier = 9.674e-12 * metres**2 if metres < 86.1 else 0.0013037e-12 * metres**4
    return to_receive(bits) + bits * amplifier * 10 ** (gain_db / 10)


@dataclass
class World:
    """What stays the same all through a run. `place` holds the base too."""

    place: dict
    attack: dict  # an attacker's table from the scenario, with every key that matters spelt out
    names: dict  # where each of a node's names, its own first, stands in a sorted list
    range: float = 141.5
    base_range: float = math.inf
    loss: float = 0.0
    multi_hop: bool = False
    fixed_frames: int | None = None

    def frames(self, members):
        steady_s = ROUND_S - SETUP_S - GUARD_SLOTS * SLOT_S
        return self.fixed_frames or int(steady_s / ((members + SPARE_SLOTS) * SLOT_S))

    def apart(self, a, b):
        return math.dist(self.place[a], self.place[b])


@dataclass
class Cluster:
    """A head, or a node without one, and those who send to it."""

    size: int = 0  # the JOINs that it received, false ones too
    slots: dict = field(default_factory=lambda: defaultdict(list))


class Round:
    """Plays a round. `did` then holds each node's counts, and `energy` what it has left."""

    def __init__(self, world, energy, heads, adverts, ties, rng):
        self.world, self.apart, self.rng = world, world.apart, rng
        self.energy, self.nodes, self.heads = dict(energy), sorted(energy), sorted(heads)
        self.did = defaultdict(Counter)
        self.label, self.gain, self.chose, self.mouth = {}, {}, {}, {}
        self.clusters, self.next_hop, self.dead = {}, {}, set()
        self.seen = Counter()  # rare events, so that a test can show that it met them
        self.jammers = [node for node in self.nodes if self.kind(node) == "jamming"]
        self.jammed_by = {node: self.jammer_at(node) for node in self.nodes}
        self.label.update(dict.fromkeys(self.jammers, "Jamming"))
        self.join(self.advertise(adverts), ties)
        self.schedule()
        self.route()
        self.stretch()
        self.transmit()
        self.pay_for_noise()

    def kind(self, node):
        return self.world.attack.get(node, {}).get("kind")

    def key(self, node, kind, name, otherwise=None):
        return self.world.attack[node][name] if self.kind(node) == kind else otherwise

    def happens(self, chance):
        return chance >= 1 or (chance > 0 and self.rng.random() < chance)

    def spend(self, node, joules, what=None):
        if node in self.dead or self.energy[node] < joules:
            self.energy[node] = 0
            self.dead.add(node)
            return False
        self.energy[node] -= joules
        self.did[node][what] += 1
        return True

    def jammer_at(self, receiver):
        """Where jammers overlap, the nearest counts."""
        near = [
            (self.apart(jammer, receiver), jammer)
            for jammer in self.jammers
            if jammer != receiver
            and self.apart(jammer, receiver) <= self.world.attack[jammer]["radius"]
        ]
        return min(near)[1] if near else None

    def jammed(self, receiver, bits):
        noise = self.world.attack.get(self.jammed_by[receiver])
        if not noise or (noise["mode"] == "reactive" and bits == CONTROL):
            return False
        return self.happens(noise["strength"] * self.duty(noise))

    @staticmethod
    def duty(noise):
        return noise["duty"] if noise["mode"] == "random" else 1

    def arrives(self, receiver, bits, what, extra_joules=0.0):
        if self.happens(self.world.loss):
            return False
        if self.jammed(receiver, bits):
            self.seen["jammed"] += 1
            return False
        return self.spend(receiver, to_receive(bits) + extra_joules, what)

    def broadcast(self, node, what, gain_db=0.0):
        return self.spend(node, to_send(CONTROL, self.world.range, gain_db), what)

    def advertise(self, adverts):
        """For each node, the ADVs that it heard: (metres that it seems away, head, sender)."""
        sent = []
        for head in self.heads:
            kind = self.kind(head)
            if kind not in (None, "scheduling", "wormhole", "sybil", "jamming"):
                self.label[head] = LABELS[kind]
            if kind in ("sinkhole", "hello-flood") or adverts[head] > 1:
                self.gain[head] = self.world.attack[head]["gain_db"]
            gain = self.gain.get(head, 0)
            sent += [
                (head, head) for _ in range(adverts[head]) if self.broadcast(head, "adv_s", gain)
            ]
        for mouth in self.nodes:
            if self.kind(mouth) == "wormhole":
                ends = self.world.attack[mouth]["nodes"]
                far = ends[ends.index(mouth) ^ 1]
                near = [
                    h for h in self.heads if h != far and self.apart(h, far) <= self.world.range
                ]
                head = min(near, key=lambda head: self.apart(head, far), default=mouth)
                if head != mouth and far in self.energy:  # its own ADV would be no replay
                    self.label[mouth] = "Wormhole"
                    if self.broadcast(mouth, "adv_s"):
                        sent.append((head, mouth))
        heard = defaultdict(list)
        for head, sender in sent:
            for node in self.nodes:
                metres = self.seems(sender, node)
                in_range = node != sender and metres <= self.world.range
                if in_range and self.arrives(node, CONTROL, "adv_r"):
                    heard[node].append((metres, head, sender))
        return heard

    def seems(self, sender, node):
        """A signal falls by 20 dB over ten times the distance, so a gain shrinks the distance."""
        return self.apart(sender, node) / 10 ** (self.gain.get(sender, 0) / 20)

    def join(self, heard, ties):
        """A head's own ADV is as strong as one that it replays. Luck, in `ties`, settles that."""
        self.joined, asking = defaultdict(list), []
        for node in self.nodes:
            if node in self.heads or node not in heard or node in self.dead:
                continue
            _, head, self.mouth[node] = min(
                heard[node], key=lambda ad: (ad[0], ad[1] != ties[node])
            )
            self.chose[node] = head
            if self.kind(node) == "sybil":
                self.label[node] = "Sybil"
            # A loud head is heard from further than an ordinary JOIN can go.
            audible = self.apart(node, self.mouth[node]) <= self.world.range
            audible &= self.apart(node, head) <= self.key(head, "hello-flood", "hearing", math.inf)
            for identity in range(1 + self.key(node, "sybil", "identities", 0)):
                asking.append((self.world.names[node][identity], node, identity, head, audible))
        # JOINs and slots go in order of name. A false name can stand anywhere among the others.
        for _, node, identity, head, audible in sorted(asking):
            sent = self.broadcast(node, "join_s")
            if sent and audible and self.arrives(head, CONTROL, "join_r"):
                self.joined[head].append((node, identity))

    def schedule(self):
        for head in self.nodes:
            if head in self.chose:
                continue
            members = self.joined[head]
            cluster = self.clusters[head] = Cluster(len(members))
            clash = self.kind(head) == "scheduling" and bool(members)
            if clash:
                self.label[head] = "TDMA"
            copies = len(members) if clash else min(len(members), 1)
            if not all(self.broadcast(head, "sch_s") for _ in range(copies)):
                continue
            listeners = sorted({member for member, _ in members})
            told = {member for member in listeners if self.arrives(member, CONTROL, "sch_r")}
            for rank, (member, identity) in enumerate(members, 1):
                if member in told:
                    slot = 1 if clash else rank
                    cluster.slots[slot].append((member, identity))
                    if identity == 0:
                        self.did[member]["rank"] = slot

    def route(self):
        """Bellman and Ford's search for each head's path of least energy."""
        world = self.world
        for node in self.clusters:
            if self.apart(node, BASE) <= world.base_range:
                self.next_hop[node] = BASE
        if not world.multi_hop:
            return
        heads = [head for head in self.heads if head not in self.dead]
        hops = [(head, BASE) for head in heads if head in self.next_hop]
        for head in heads:
            near = sorted((self.apart(head, other), other) for other in heads if other != head)
            near = [other for metres, other in near if metres <= world.range]
            self.seen["crowded"] += len(near) > NEIGHBOURS
            hops += [(head, relay) for relay in near[:NEIGHBOURS]]
        cost = {BASE: 0.0}
        for _ in heads:
            for head, relay in hops:
                joules = self.seems_to_cost(head, relay) + cost.get(relay, math.inf)
                if joules < cost.get(head, math.inf):
                    cost[head], self.next_hop[head] = joules, relay

    def stretch(self):
        """A vampire's packets go from member to nearest member. A liar sends as any node does."""
        for head, cluster in self.clusters.items():
            members = [member for owners in cluster.slots.values() for member, _ in owners]
            for node in [head] * (head not in self.dead) + members:
                if self.kind(node) == "false-data":
                    self.label[node] = "FalseData"
            if self.kind(head) != "vampire" or head not in self.heads:
                continue
            self.label[head] = "Vampire" if cluster.size else "Normal"
            free = {node for node in members if not self.kind(node) and self.mouth[node] == head}
            holder, onwards = head, self.next_hop.get(head, BASE)
            for _ in range(min(self.world.attack[head]["detour"], len(free))):
                nearest = min(free, key=lambda node, at=holder: self.apart(at, node))
                free.remove(nearest)
                self.next_hop[holder], holder = nearest, nearest
            self.next_hop[holder] = onwards
        for relay in self.next_hop.keys() - self.clusters.keys():
            self.did[relay]["hops"] = len(self.path(relay))

    def seems_to_cost(self, head, relay):
        """A sinkhole understates each hop that it takes part in. The base receives for free."""
        joules = to_send(DATA, self.apart(head, relay)) + to_receive(DATA) * (relay != BASE)
        gain_db = sum(self.key(end, "sinkhole", "gain_db", 0) for end in (head, relay))
        return joules / 10 ** (gain_db / 10)

    def path(self, node):
        """The stops after `node`, the base last. Empty if it has no way there."""
        stops = []
        while node in self.next_hop:
            node = self.next_hop[node]
            stops.append(node)
        return stops

    def transmit(self):
        ends = []
        for head, cluster in self.clusters.items():
            size = cluster.size or DIRECT_SLOTS
            if head not in self.dead:
                self.did[head]["hops"] = len(self.path(head)) or 1  # with no path, it tries one
            ends += [((n + 1) * (size + SPARE_SLOTS), head) for n in range(self.world.frames(size))]
        for _, head in sorted(ends):
            self.frame(head, self.clusters[head])

    def frame(self, head, cluster):
        readings = []
        for _, owners in sorted(cluster.slots.items()):
            talking = [
                (member, identity)
                for member, identity in owners
                if self.spend(
                    member, to_send(DATA, self.apart(member, self.mouth[member])), "data_s"
                )
            ]
            for member, identity in talking:
                self.did[member]["readings_sent"] += identity == 0
            passed = [self.tunnel(member, head) for member, _ in talking]
            if passed != [True]:
                continue
            self.seen["collision ended"] += len(owners) > 1
            member, identity = talking[0]
            # A reading that the head cannot afford to fuse is not counted as received.
            if not self.arrives(head, DATA, "data_r", TO_FUSE):
                continue
            if member not in self.key(head, "selective-forwarding", "targets", ()):
                readings.append(member if identity == 0 else None)
        if cluster.size:
            self.spend(head, TO_FUSE)
        if head in self.dead:
            return
        all_collide = len(cluster.slots.get(1, ())) == cluster.size > 1
        if all_collide or self.drops(head):
            self.did[head]["readings_sent"] += 1
        elif self.spend(head, self.to_pass_on(head), "data_sent_to_bs"):
            self.did[head]["readings_sent"] += 1
            readings.append(head)
            self.did[head]["data_s"] += head not in self.heads
            self.did[head]["readings_forwarded"] += len(readings)
            if self.reaches_base(head):
                for source in readings:
                    self.did[source]["readings_delivered"] += 1

    def tunnel(self, member, head):
        """Whether a reading gets past the wormhole, if it takes one. That has its own power."""
        mouth = self.mouth[member]
        if mouth == head:
            return True
        self.did[mouth]["relay_r"] += 1
        if self.happens(self.world.attack[mouth]["drop"]):
            return False
        self.did[mouth]["relay_s"] += 1
        return True

    def drops(self, node):
        if node not in self.heads:
            return False
        kind = self.kind(node)
        if kind in ("grayhole", "sinkhole"):
            return self.happens(self.world.attack[node]["drop"])
        return kind == "blackhole"

    def to_pass_on(self, node):
        if node not in self.next_hop:  # in vain, at its full power
            return to_send(DATA, self.world.base_range)
        return to_send(DATA, self.apart(node, self.next_hop[node]))

    def reaches_base(self, head):
        sender = head
        for relay in self.path(head):
            if relay == BASE:
                return not self.happens(self.world.loss)
            was_alive = relay not in self.dead
            refused = sender in self.key(relay, "selective-forwarding", "targets", ())
            passed = (
                self.arrives(relay, DATA, "relay_r")
                and not (refused or self.drops(relay))
                and self.spend(relay, self.to_pass_on(relay), "relay_s")
            )
            if not passed:
                self.seen["died relaying"] += was_alive and relay in self.dead
                self.seen["sent to a dead relay"] += not was_alive
                self.seen[f"stopped at {self.kind(relay)}"] += 1
                return False
            sender = relay
        self.seen["no path"] += 1
        return False

    def airtime(self, node):
        did = self.did[node]
        control = did["adv_s"] + did["join_s"] + did["sch_s"]
        data = max(did["data_s"], did["data_sent_to_bs"]) + did["relay_s"]
        seconds = (control * CONTROL + data * DATA) * SPREADING / BIT_RATE
        return min(seconds + did["noise_s"], ROUND_S)

    def pay_for_noise(self):
        for jammer in self.jammers:
            noise = self.world.attack[jammer]
            seconds = ROUND_S * self.duty(noise)
            if noise["mode"] == "reactive":  # it sends only in the slots of the heads that it jams
                slots = sum(
                    self.world.frames(cluster.size) * len(owners)
                    for head, cluster in self.clusters.items()
                    for owners in cluster.slots.values()
                    if self.jammed_by[head] == jammer
                )
                seconds = min(slots * SLOT_S, ROUND_S)
            self.spend(jammer, noise["watts"] * noise["strength"] * seconds)
            self.did[jammer]["noise_s"] = seconds
