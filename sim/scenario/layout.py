"""Where the nodes stand and what batteries they have."""

import math
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError, model_validator

from wsnlab.sim.scenario.section import Amount, Count, Point, Positive, Section, Share

MOST_NODES = 1_000_000
HECTARE = 10_000  # square metres
FAR_FROM_CORNER = 100  # metres


class Bounds(NamedTuple):
    """In metres."""

    left: float
    bottom: float
    width: float
    height: float


class Layout(Section):
    """The `[network]` table."""

    nodes: Count = Field(default=100, le=MOST_NODES, description="Sensor nodes, numbered from 0")
    field: tuple[Positive, Positive] = Field(
        default=(100.0, 100.0), description="Width and height in metres"
    )
    density: Positive | None = Field(
        default=None,
        exclude=True,
        description="Nodes per hectare. With `nodes` it sets a square field; else it sets `nodes`",
    )
    derived: Literal["nodes", "field"] | None = Field(default=None, exclude=True)  # from density
    base_station: Point | None = Field(
        default=None,
        description="Its x and y. Unset: 75 m beyond the middle of the field's top edge",
    )
    placement: Literal["uniform", "grid", "clustered"] = Field(
        default="uniform", description="`uniform`, `grid` or `clustered`"
    )
    clumps: Count = Field(default=5, le=MOST_NODES, description="Centres of a clustered placement")
    clump_radius: Amount = Field(
        default=10.0, description="Standard deviation about a centre, in metres"
    )
    positions: tuple[Point, ...] | None = Field(
        default=None,
        min_length=1,
        description="A CSV file with columns x and y, or a list of pairs. Replaces `placement`",
    )
    initial_energy: Positive = Field(default=5.0, description="Joules in a battery")
    energy_spread: Share = Field(
        default=0.0, lt=1, description="Batteries vary uniformly by this share either way"
    )
    advanced_share: Share = Field(default=0.0, description="Share of nodes with a larger battery")
    advanced_extra: Amount = Field(
        default=1.0, le=1000, description="What those have in addition, in batteries"
    )
    min_alive: Count | None = Field(
        default=None, description="A run ends below this many living nodes. Unset: the heads wanted"
    )

    @model_validator(mode="before")
    @classmethod
    def _derive_size(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        keys = dict(keys)
        if keys.get("positions"):
            if "density" in keys:
                raise ValueError("positions fix the density. Remove one of the two keys")
            try:
                points = TypeAdapter(list[Point]).validate_python(keys["positions"])
            except ValidationError as error:
                raise ValueError(
                    "positions must be a file's name or pairs of numbers, such as "
                    f"[[0, 5], [10, 5]]. Mend {error.errors()[0]['input']!r:.60}"
                ) from None
            extent = np.maximum(np.max(points, axis=0), 1).tolist()
            return {"nodes": len(points), "field": extent} | keys
        if keys.get("density") is None:
            return keys
        if "nodes" in keys and "field" in keys:
            raise ValueError("nodes, field and density are all given. Remove one of them")
        density = keys.pop("density")
        keys.pop("derived", None)
        if type(density) not in (int, float) or not 0 < density <= 1e9:
            raise ValueError(f"density must be a number of nodes per hectare, not {density!r}")
        given = cls(**keys)
        if "nodes" in keys:
            field = [math.sqrt(given.nodes / density * HECTARE)] * 2
            return keys | {"field": field, "density": density, "derived": "field"}
        nodes = round(density * math.prod(given.field) / HECTARE)
        if not 1 <= nodes <= MOST_NODES:
            raise ValueError(
                f"density {density} gives {nodes:,} nodes, outside 1 to {MOST_NODES:,}. "
                "Change the density or the field"
            )
        return keys | {"nodes": nodes, "density": density, "derived": "nodes"}

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.positions and len(self.positions) != self.nodes:
            raise ValueError(
                f"there are {len(self.positions)} positions. Set nodes to that, not {self.nodes}"
            )
        if not self.base_station and self.bounds != (0, 0, *self.field):
            low, high = np.min(self.positions or (), axis=0), np.max(self.positions or (), axis=0)
            raise ValueError(
                f"the positions span x {low[0]:.10g} to {high[0]:.10g} and y {low[1]:.10g} to "
                f"{high[1]:.10g}, so the field does not say where the base is. Give "
                "base_station, or positions within the field, from its bottom left corner"
            )
        if (self.min_alive or 0) > self.nodes:
            raise ValueError(f"min_alive is more than the {self.nodes} nodes. Lower it")
        return self

    def __eq__(self, other: object) -> bool:
        """Layouts are equal however their size was given."""
        return isinstance(other, Layout) and self.model_dump() == other.model_dump()

    def __hash__(self) -> int:
        return hash((self.nodes, self.field))

    def as_given(self) -> dict[str, Any]:
        """Its keys, with the density in place of what that set, so that a change keeps it."""
        keys = self.model_dump(mode="json", exclude_none=True, exclude={str(self.derived)})
        return keys | ({"density": self.density} if self.derived else {})

    @property
    def bounds(self) -> Bounds:
        """The field; or the box around positions that are negative, or are map coordinates."""
        if self.positions:
            low, high = np.min(self.positions, axis=0), np.max(self.positions, axis=0)
            # A field drawn from 0 to such nodes would be mostly empty.
            adrift = (high == self.field) & (low > high - low + FAR_FROM_CORNER)
            if ((low < 0) | (high > self.field) | adrift).any():
                return Bounds(*low.tolist(), *np.maximum(high - low, 1).tolist())
        return Bounds(0, 0, *self.field)

    @property
    def base(self) -> tuple[float, float]:
        """Where the base station stands."""
        return self.base_station or (self.field[0] / 2, self.field[1] + 75)

    def positions_for(self, rng: "np.random.Generator") -> np.ndarray:
        """A row of x and y for each node."""
        field = np.array(self.field)
        if self.positions:
            return np.array(self.positions)
        if self.placement == "grid":
            columns = min(self.nodes, math.ceil(math.sqrt(self.nodes * field[0] / field[1])))
            row, column = np.divmod(np.arange(self.nodes), columns)
            return (np.column_stack([column, row]) + 0.5) * field / (columns, row[-1] + 1)
        if self.placement == "clustered":
            centres = rng.random((self.clumps, 2)) * field
            points = rng.normal(rng.choice(centres, self.nodes), self.clump_radius)
            return field - np.abs(points % (2 * field) - field)  # mirrored back into the field
        return rng.random((self.nodes, 2)) * field

    def charge(self, rng: "np.random.Generator") -> np.ndarray:
        """The joules in each node's battery."""
        joules = self.initial_energy * (1 + self.energy_spread * rng.uniform(-1, 1, self.nodes))
        advanced = rng.permutation(self.nodes)[: round(self.advanced_share * self.nodes)]
        joules[advanced] *= 1 + self.advanced_extra
        return joules
