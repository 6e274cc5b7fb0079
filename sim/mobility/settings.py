"""The `[mobility]` table."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from wsnlab.sim.scenario.layout import Layout
from wsnlab.sim.scenario.section import Amount, Count, Number, Point, Section, Share
from wsnlab.sim.scenario.series import Series, unpack

Speed = Annotated[Number, Field(ge=0, le=1000)]
WALKING = ("speed", "speed_spread", "pause_s", "share", "warm_up")
MOST_CROSSINGS = 10_000  # of the field, in one round or in the warm-up
MOST_POSITIONS = 50_000_000  # nodes x steps


class Mobility(Section):
    """How the nodes and the base move."""

    kind: Literal["random-waypoint", "trace", "none"] = Field(
        default="random-waypoint",
        description="`random-waypoint`, `trace`, or `none` if only the base moves",
    )
    speed: Speed = Field(default=1.0, description="Metres a second")
    speed_spread: Share = Field(
        default=0.0, lt=1, description="Each leg's speed varies uniformly by this share either way"
    )
    pause_s: Amount = Field(default=0.0, description="Seconds that a node waits at each waypoint")
    share: Share = Field(default=1.0, description="Share of the nodes that move")
    warm_up: Amount = Field(
        default=0.0, description="Metres that those have walked before the first round"
    )
    trace: str | None = Field(
        default=None, description="A table with the columns time, node, x and y. It implies `trace`"
    )
    base_path: tuple[Point, ...] | None = Field(
        default=None, min_length=2, description="Points that the base visits in turn, for ever"
    )
    base_speed: Speed = Field(default=1.0, description="Its metres a second")
    steps: Count = Field(
        default=20, le=1000, description="How often in a round the links are worked out again"
    )

    @model_validator(mode="before")
    @classmethod
    def _implied_kind(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and keys.get("trace"):
            return {"kind": "trace"} | keys
        only_base = isinstance(keys, dict) and keys.keys() <= {"base_path", "base_speed", "steps"}
        return {"kind": "none"} | keys if only_base and "base_path" in keys else keys

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.kind == "trace" and not self.trace:
            raise ValueError("the kind trace needs a file. Name it in mobility.trace")
        changed = [
            key for key in WALKING if getattr(self, key) != Mobility.model_fields[key].default
        ]
        if changed and self.kind != "random-waypoint":
            raise ValueError(f"{changed[0]} is for the kind random-waypoint. Remove it")
        if self.base_path and self.series and self.series.nodes[0] < 0:
            raise ValueError("the trace moves the base too. Remove base_path")
        return self

    @property
    def series(self) -> Series | None:
        """The trace's x and y."""
        return unpack(self.trace, 2) if self.trace else None

    def check(self, layout: Layout, round_s: float) -> None:
        """Refuse what does not fit this network."""
        left, bottom, width, height = layout.bounds
        metres = max(self.speed * round_s, self.warm_up) * (self.kind == "random-waypoint")
        if metres > MOST_CROSSINGS * max(width, height):
            raise ValueError(
                f"mobility: a node would cross the field over {MOST_CROSSINGS:,} times at once. "
                "Lower speed or warm_up"
            )
        if layout.nodes * self.steps > MOST_POSITIONS:
            raise ValueError(f"mobility: nodes x steps is over {MOST_POSITIONS:,}. Lower steps")
        if not (series := self.series):
            return
        nodes = series.nodes[series.nodes >= 0]
        if nodes.max(initial=0) >= layout.nodes:
            raise ValueError(f"mobility.trace has node {nodes.max()}. Raise network.nodes")
        if 0 < len(nodes) < layout.nodes and not layout.positions:
            raise ValueError(
                f"mobility.trace has {len(nodes)} of the {layout.nodes} nodes, and lacks node "
                f"{np.setdiff1d(np.arange(layout.nodes), nodes)[0]}. Add its rows, lower "
                "network.nodes, or give network.positions for the nodes that stand still"
            )
        low, high = series.extent
        inside = (low >= (left, bottom)).all() and (high <= (left + width, bottom + height)).all()
        if not (inside or layout.base_station or self.base_path or series.nodes[0] < 0):
            raise ValueError(
                f"mobility.trace spans x {low[0]:g} to {high[0]:g} and y {low[1]:g} to "
                f"{high[1]:g}, which is beyond the field. Give network.field or base_station"
            )
