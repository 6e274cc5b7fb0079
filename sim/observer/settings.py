"""The `[observer]` table: who measures, what they collect, and how well."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from wsnlab.sim.scenario.section import Decibels, Number, Section, Share, Whole

MOST_WATCHDOGS = 15


class Observer(Section):
    """How the base station comes to know what happened."""

    kind: Literal["watchdogs", "base", "ideal"] = Field(
        default="watchdogs",
        description="`watchdogs`: nodes report. `base`: only what arrives anyway. "
        "`ideal`: exact and free",
    )
    features: tuple[str, ...] | None = Field(
        default=None, description="Collect, and pay for, only these. Unset: all"
    )
    watchdogs: Whole = Field(
        default=3, le=MOST_WATCHDOGS, description="Members of each cluster that watch its head"
    )
    listening: Share = Field(
        default=0.1, description="Share of the frames in which a watchdog listens to its head"
    )
    rssi_noise_db: Decibels = Field(
        default=0.4,
        description="Standard deviation of an RSSI, which is then rounded to whole dB. 0: exact",
    )
    energy_error: Annotated[Number, Field(ge=0, le=0.25)] = Field(
        default=0.02,
        description="Standard deviation of a node's measure of what it spent, as a share",
    )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.kind == "ideal" and self.features is not None:
            raise ValueError("the ideal observer knows all for free. Remove features, or the kind")
        return self
