"""What a replay keeps of a run: the engine's own tables, cut down to what a page can hold."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wsnlab.sim import Engine, Round, Scenario
from wsnlab.sim.defence import Guard
from wsnlab.sim.records.blocks import Columns, stack

MOST_NODES = 2_000
MOST_ROWS = 150_000  # records and links together: 1,000 nodes for 72 rounds fit
MOST_ROUNDS = 1_000


@dataclass(frozen=True)
class Footage:
    """`records`, `links` and `uplinks` cover the nodes in `nodes`, in every `step`th round."""

    scenario: Scenario
    run: int
    step: int
    nodes: Columns
    records: Columns
    links: Columns  # from members to the heads shown
    uplinks: Columns  # from heads, and nodes without one, towards the base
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
        # As the nodes report it: the true total would tell of an attacker's larger battery.
        told = np.bincount(
            block.records["round"] - block.rounds["round"][0], block.records["energy_left"]
        )
        rounds.append(block.rounds | {"energy_left": told})
        if whole:
            everything.append(block.records)
        kept["records"].append(_where(block.records, camera.shown[block.records["node"]]))
        played = int(block.rounds["round"][-1])
        while True:  # how long a run lasts is not known until it ends
            for tables in kept.values():
                table = stack(tables)
                tables[:] = [_where(table, (table["round"] - 1) % step == 0)]
            rows = len(kept["records"][0]["round"]) + len(kept["links"][0]["round"])
            if step >= played or (rows <= MOST_ROWS and played <= MOST_ROUNDS * step):
                break
            step *= 2
    return Footage(
        scenario,
        run,
        step,
        nodes,
        kept["records"][0],
        kept["links"][0],
        kept["uplinks"][0],
        kept["shunned"][0] if guard else None,
        stack(rounds),
        stack(everything) if whole else None,
    )


class _Camera(Engine):
    """The engine, noting each round's links, which the records leave out."""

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
            links, tally = round.links, round.tally
            names = ("sender", "head", "via", "joined", "scheduled", "slot", "collided", "kept")
            table = {name: getattr(links, name) for name in (*names, "due", "sent", "received")}
            table["round"] = np.full(len(links.sender), round.number)
            self.kept["links"].append(_where(table, self.shown[links.head]))

            nodes, hops = round.senders, round.uplinks[round.senders]
            table = {
                "round": np.full(len(nodes), round.number),
                "node": nodes,
                "to": hops["head"],
                "members": round.cluster_size[nodes],
                "frames": tally["readings_due"][nodes],
                "own": tally["sent_up"][nodes],
                "due": hops["sent"] + hops["unsent"],
                "sent": hops["sent"],
                "received": hops["received"],
            }
            self.kept["uplinks"].append(_where(table, self.shown[nodes]))
            if self.guard:
                nodes = round.shunned[self.shown[round.shunned]]
                self.kept["shunned"].append(
                    {"round": np.full(len(nodes), round.number), "node": nodes}
                )
            yield round
            if round.number == self.last:
                return


def _where(table: Columns, chosen: np.ndarray) -> Columns:
    return {name: column[chosen] for name, column in table.items()}
