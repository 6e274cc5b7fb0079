"""What a replay keeps of a run: the engine's own tables, cut down to what a page can hold."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wsnlab.replay.witnesses import sightings, witnesses
from wsnlab.sim import Engine, Round, Scenario
from wsnlab.sim.defence import Guard
from wsnlab.sim.observer.reports import Reports
from wsnlab.sim.records.blocks import Columns, exact, stack

MOST_NODES = 2_000
MOST_ROWS = 150_000  # records and links together: 1,000 nodes for 72 rounds fit
MOST_ROUNDS = 1_000
SET_UP = ("adv_s", "join_s", "join_r", "sch_s", "sch_r")  # summed for each round


@dataclass(frozen=True)
class Footage:
    """Most tables cover the nodes in `nodes` and their false names, in every `step`th round."""

    scenario: Scenario
    run: int
    step: int
    nodes: Columns
    records: Columns
    owners: Columns  # the node behind each false name
    links: Columns  # from members, by the names that they use, to their heads
    uplinks: Columns  # from all who send or relay packets for the base
    reports: dict[str, Columns]  # `witnesses` and `sightings`, unless the observer is ideal
    shunned: Columns | None  # if a defence ran
    rounds: Columns  # every round, and the whole network
    whole: Columns | None  # every record, if asked for

    @property
    def part(self) -> str:
        """Which part of the run this is; nothing if it is all of it."""
        shown, nodes, parts = len(self.nodes["node"]), self.scenario.network.nodes, []
        if shown < nodes:
            parts.append(f"the {shown:,} nodes nearest the middle of the field, of {nodes:,}")
        if self.step > 1:
            parts.append(f"one round in every {self.step:,}, of {len(self.rounds['round']):,}")
        return f"This run is large, so the page shows {', and '.join(parts)}." if parts else ""


def film(
    scenario: Scenario,
    run: int = 0,
    *,
    last: int | None = None,
    whole: bool = False,
    guard: Guard | None = None,
) -> Footage:
    """Simulate a run, up to round `last`. `whole` also keeps the records that are not shown."""
    scenario.check_run(run)
    camera = _Camera(scenario, run, guard, last)
    nodes = _where(camera.nodes() | {"battery": camera.network.rated_energy}, camera.shown)
    kept, step, rounds, everything = camera.kept, 1, [], []
    for block in camera.blocks():
        # The engine's own total of energy would tell of an attacker's larger battery.
        place = block.records["round"] - block.rounds["round"][0]
        names = ("energy_left", *SET_UP)
        sums = {name: np.bincount(place, exact(block.records, name)) for name in names}
        rounds.append(block.rounds | sums)
        if whole:
            everything.append(block.records)
        kept["records"].append(_where(block.records, camera.shown[exact(block.records, "node")]))
        played = int(block.rounds["round"][-1])
        while True:  # how long a run lasts is not known until it ends
            for tables in kept.values():
                table = stack(tables)
                tables[:] = [_where(table, (table["round"] - 1) % step == 0)]
            rows = len(kept["records"][0]["round"]) + len(kept["links"][0]["round"])
            if step >= played or (rows <= MOST_ROWS and played <= MOST_ROUNDS * step):
                break
            step *= 2
    false = np.arange(camera.network.size, len(camera.network.names.owner))
    return Footage(
        scenario,
        run,
        step,
        nodes,
        kept["records"][0],
        {"name": false, "node": camera.network.names.owner[false]},
        kept["links"][0],
        kept["uplinks"][0],
        {name: kept[name][0] for name in ("witnesses", "sightings") if name in kept},
        kept["shunned"][0] if guard else None,
        stack(rounds),
        stack(everything) if whole else None,
    )


class _Camera(Engine):
    """The engine, noting each round's links and reports, which the records leave out."""

    def __init__(self, scenario: Scenario, run: int, guard: Guard | None, last: int | None) -> None:
        super().__init__(scenario, run, guard=guard)
        network, (left, bottom, width, height) = self.network, scenario.network.bounds
        self.last = last
        self.kept: dict[str, list[Columns]] = defaultdict(list)
        middle = left + width / 2, bottom + height / 2
        off_centre = np.maximum(abs(network.x - middle[0]), abs(network.y - middle[1]))
        self.shown = np.zeros(network.size, bool)
        self.shown[off_centre.argsort(kind="stable")[:MOST_NODES]] = True

    def rounds(self) -> Iterator[Round]:
        for round in super().rounds():
            self._note_links(round)
            if self.observation:
                self._note_reports(round, self.observation.reports)
            if self.guard:
                self._keep("shunned", round, {"node": round.shunned}, self.shown[round.shunned])
            yield round
            if round.number == self.last:
                return

    def _note_links(self, round: Round) -> None:
        links, tally = round.links, round.tally
        names = ("identity", "head", "via", "joined", "scheduled", "slot", "collided", "kept")
        table = {name: getattr(links, name) for name in (*names, "due", "sent", "received")}
        self._keep("links", round, table, self.shown[links.head] | self.shown[links.sender])

        nodes = tally["hops"].nonzero()[0]
        hops = round.uplinks[nodes]
        table = {
            "node": nodes,
            "to": hops["head"],
            "members": round.cluster_size[nodes],
            "frames": tally["readings_due"][nodes],
            "own": tally["sent_up"][nodes],
            "due": hops["sent"] + hops["unsent"],
            "sent": hops["sent"],
            "received": hops["received"],
        }
        self._keep("uplinks", round, table, self.shown[nodes])

    def _note_reports(self, round: Round, reports: Reports) -> None:
        clusters = self.shown | round.among(round.links.head[self.shown[round.links.sender]])
        table = witnesses(round, reports)
        self._keep("witnesses", round, table, clusters[table["head"]])
        table = sightings(reports)
        self._keep("sightings", round, table, self.shown[self.network.names.owner[table["name"]]])

    def _keep(self, name: str, round: Round, table: Columns, chosen: np.ndarray) -> None:
        number = np.full(np.count_nonzero(chosen), round.number)
        self.kept[name].append({"round": number} | _where(table, chosen))


def _where(table: Columns, chosen: np.ndarray) -> Columns:
    return {name: column[chosen] for name, column in table.items()}
