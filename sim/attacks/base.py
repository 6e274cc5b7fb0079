"""What an attack is: who, when and how eagerly, and the hooks through which it acts."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from wsnlab.sim.draws import Draws, happens, mix
from wsnlab.sim.kernels import kernel
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Coordinate, Count, Plugin, Positive, Share, Whole


class Attackers:
    """The nodes that carry out one attack.

    Attributes
    ----------
    nodes
        Their numbers.
    acting
        Those in a position to act in this round, who get the attack's label.
    rng
        A NumPy generator that the seed fixes.
    draw
        `draw(nodes)` gives each a random number that does not depend on earlier rounds.
    memory
        A dictionary in which the attack keeps its state between rounds.
    """

    __slots__ = ("acting", "draw", "memory", "nodes", "purpose", "rng")

    def __init__(self, nodes: np.ndarray, rng: "np.random.Generator", draws: Draws) -> None:
        self.nodes, self.acting, self.rng, self.draw = nodes, nodes, rng, draws.draw
        self.purpose = draws.purpose
        self.memory: dict[str, Any] = {}


class Attack(Plugin):
    """One `[[attacks]]` table. A subclass sets `kind` and `label`, and overrides some hooks."""

    label: ClassVar[str]
    as_head: ClassVar[bool] = True  # whether a node must be head to act
    team: ClassVar[int] = 1  # the attackers come in groups of this size

    share: Share | None = Field(
        default=None, description="Who: this share of the nodes, or of those in `region`"
    )
    count: Whole | None = Field(default=None, description="Who: this many nodes")
    nodes: tuple[Whole, ...] | None = Field(default=None, description="Who: these nodes")
    region: tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None = Field(
        default=None, description="Who: nodes within [left, bottom, right, top]; alone, all of them"
    )
    start: Count = Field(default=1, description="The first round of the attack")
    stop: Count | None = Field(default=None, description="Its last round. Unset: it never stops")
    cycle: tuple[Count, Whole] | None = Field(
        default=None, description="[rounds on, rounds off], repeated from `start`"
    )
    eagerness: Share = Field(
        default=0.2, description="Chance in each round of making itself head out of turn"
    )
    energy: Positive | None = Field(
        default=None, description="Joules in an attacker's battery. Unset: as any node's"
    )
    disguise: bool = Field(
        default=True, description="Of itself, it reports what an honest node in its place would"
    )
    liars: Share = Field(
        default=0.0, description="Share of the attackers that lie about others too"
    )
    lie: Literal["cover", "frame", "both"] = Field(
        default="both", description="They `cover` for attackers, `frame` honest nodes, or do `both`"
    )
    lie_low: Whole = Field(
        default=0, description="Rounds for which they all stop, whenever one of them is banned"
    )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        given = [key for key in ("share", "count", "nodes") if getattr(self, key) is not None]
        if len(given) > 1 or (self.region and self.nodes is not None):
            raise ValueError("give only one of share, count and nodes, and no region with nodes")
        if not given and not self.region:
            raise ValueError("nobody attacks. Add share, count, nodes or region")
        if self.region and not (
            self.region[0] < self.region[2] and self.region[1] < self.region[3]
        ):
            raise ValueError("region is empty. Write it as [left, bottom, right, top]")
        if self.stop is not None and self.stop < self.start:
            raise ValueError(f"stop is before start. Make it at least {self.start}")
        if len(self.nodes or ()) % self.team or (self.count or 0) % self.team:
            raise ValueError(f"{self.kind} needs a multiple of {self.team} nodes")
        return self

    def wanted(self, candidates: int) -> int:
        """How many attackers there are among so many nodes. A share above 0 gives some."""
        if self.nodes is not None:
            return len(self.nodes)
        if self.count is not None:
            return self.count
        share = 1 if self.share is None else self.share
        teams = min(int(share * candidates / self.team + 0.5), candidates // self.team)
        return self.team * max(teams, share > 0)

    def named_nodes(self) -> tuple[int, ...]:
        """Every node number in the settings, for the scenario to check against its size."""
        return self.nodes or ()

    def elect(self, round: Round, attackers: Attackers) -> None:
        """Edit `round.is_head`. `attackers.acting` is set from it afterwards."""
        if self.eagerness and round.scenario.protocol.clusters:
            _step_up(
                round.network.world,
                attackers.purpose,
                attackers.nodes,
                self.eagerness,
                round.plan,
                round.tally,
            )

    def advertise(self, round: Round, attackers: Attackers) -> None:
        """Edit `round.adverts`, `gain_db`, `replays` or `reception`."""

    def join(self, round: Round, attackers: Attackers) -> None:
        """Edit `round.links` before the JOINs are sent, or `round.route_cost`."""

    def schedule(self, round: Round, attackers: Attackers) -> None:
        """Edit `round.links.slot` and `round.schedules`."""

    def link(self, round: Round, attackers: Attackers) -> None:
        """Edit `round.links.chance` or `round.reception` before the readings are sent."""

    def forward(self, round: Round, attackers: Attackers) -> None:
        """Call `round.withhold`, or edit `round.links.kept`."""


@kernel
def _step_up(
    worlds: np.ndarray,
    purpose: int,
    nodes: np.ndarray,
    eagerness: float,
    plan: np.ndarray,
    tally: np.ndarray,
) -> None:
    """Each of these nodes may make itself head out of turn."""
    world = worlds[0]
    key = mix(world.key, -purpose)
    for node in nodes:
        if not plan[node].is_head and happens(eagerness, key, node):
            plan[node].is_head = tally[node].effective = True
