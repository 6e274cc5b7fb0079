"""The `[sensing]` table. The defaults of the field are fitted to the Intel Lab's temperatures."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from wsnlab.sim.scenario.section import Amount, Coordinate, Number, Positive, Section, Share
from wsnlab.sim.scenario.series import Series, unpack
from wsnlab.sim.scenario.timing import Timing

MOST_SAMPLES = 64  # in a round
MOST_READINGS = 100_000_000  # nodes x the most frames that a cluster can have
MOST_EVENTS = 1_000_000  # in a run


class Sensing(Section):
    """What the sensors measure, how they fail, and how heads combine their readings."""

    kind: Literal["model", "recorded"] = Field(
        default="model", description="`model`, `recorded`, or `none` for readings without values"
    )
    unit: str = Field(default="°C", max_length=20, description="The unit of a reading")
    aggregate: Literal["mean", "median", "trimmed-mean"] = Field(
        default="mean", description="What a head sends: the `mean`, `median` or `trimmed-mean`"
    )
    trim: Share = Field(
        default=0.2, lt=0.5, description="Share that a trimmed mean leaves out at each end"
    )
    tolerance: Positive = Field(
        default=1.0, description="An aggregate that lies have moved by more than this is spoilt"
    )
    interval_s: Positive = Field(
        default=30.0, description="Seconds between a sensor's samples, unless a file has times"
    )
    start_s: Amount | None = Field(
        default=None,
        description="Seconds into the day or the file at which a run starts. Unset: at random",
    )
    readings: str | None = Field(
        default=None, description="A table of readings to play. It implies `recorded`"
    )
    column: str | None = Field(
        default=None, description="The column to take from `readings`, if it has several"
    )
    level: Coordinate = Field(default=19.8, description="The model's mean value at night")
    daily_rise: Amount = Field(default=6.9, description="How much higher that is at noon")
    night_spread: Amount = Field(
        default=1.3, description="Standard deviation between places at night"
    )
    noon_spread: Amount = Field(default=5.3, description="The same at noon")
    correlation_m: Positive = Field(default=55.0, description="Metres over which places stay alike")
    lasting: Share = Field(
        default=0.57, description="Share of the variance between places that never changes"
    )
    correlation_s: Positive = Field(
        default=5600.0, description="Seconds over which the rest stays alike"
    )
    noise: Amount | None = Field(
        default=None,
        description="Standard deviation of a sample's error. Unset: 0.01, or 0 for a file",
    )
    events: Annotated[Number, Field(ge=0, le=3600)] | None = Field(
        default=None,
        description="Real events an hour in the whole field. Unset: 1, or 0 for a file",
    )
    event_size: Coordinate = Field(default=5.0, description="What one adds at its centre and peak")
    event_m: Positive = Field(
        default=10.0, description="Metres from its centre at which it adds 61% of that"
    )
    event_s: Positive = Field(default=600.0, description="Seconds in which it rises and falls")
    drifting: Share = Field(default=0.0, description="Share of sensors that begin to drift")
    drift: Amount = Field(default=2.0, description="How far they drift in an hour, up or down")
    stuck: Share = Field(default=0.0, description="Share of sensors that get stuck at one value")

    @model_validator(mode="before")
    @classmethod
    def _implied_kind(cls, keys: Any) -> Any:
        return (
            {"kind": "recorded"} | keys if isinstance(keys, dict) and keys.get("readings") else keys
        )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if not self.readings and (self.kind == "recorded" or self.column):
            raise ValueError("there is no file to play. Name it in sensing.readings")
        if self.drifting + self.stuck > 1:
            raise ValueError("drifting and stuck sum to more than 1. Lower one")
        return self

    @property
    def series(self) -> Series | None:
        """The recorded readings."""
        return unpack(self.readings, 1) if self.readings else None

    @property
    def sample_noise(self) -> float:
        """A file has noise of its own."""
        return 0.01 * (not self.readings) if self.noise is None else self.noise

    @property
    def events_an_hour(self) -> float:
        """A file has events of its own."""
        return 1.0 * (not self.readings) if self.events is None else self.events

    def samples(self, round_s: float) -> int:
        """How many a sensor takes in a round."""
        interval_s = self.series.interval_s if self.series else self.interval_s
        return int(np.clip(np.ceil(round_s / interval_s - 1e-9), 1, MOST_SAMPLES))

    def check(self, nodes: int, rounds: int, timing: Timing) -> None:
        """Refuse what does not fit this network."""
        run_s = rounds * timing.round_s
        if nodes * timing.most_frames > MOST_READINGS:
            raise ValueError(
                f"sensing: nodes x frames could be over {MOST_READINGS:,}. Lower timing.frames"
            )
        if self.events_an_hour * (run_s + self.event_s) / 3600 > MOST_EVENTS:
            raise ValueError(f"sensing: a run would have over {MOST_EVENTS:,} events. Lower events")
        if not (series := self.series):
            return
        if len(odd := np.setxor1d(np.arange(nodes), series.nodes)):
            raise ValueError(
                f"sensing.readings has values for {len(series.nodes)} nodes, and the network has "
                f"{nodes}. The first that differs is number {odd[0]}. Give values for each node"
            )
        if (self.start_s or 0) + run_s > series.seconds * (1 + 1e-9):
            most = int((series.seconds - (self.start_s or 0)) / timing.round_s + 1e-9)
            raise ValueError(
                f"sensing.readings covers {series.seconds:g} s, which is too short for {rounds} "
                f"rounds. It has room for {max(most, 0)}. Lower rounds, round_s or start_s"
            )
