"""The `[observer]` table: who measures, what they collect, and how well."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from wsnlab.sim.observer.columns import FEATURES, MEASUREMENTS, NEEDS, OBSERVED
from wsnlab.sim.records.columns import COLUMNS, Column
from wsnlab.sim.scenario.section import Decibels, Number, Section, Share, Whole, suggest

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

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns of the records that it makes."""
        return COLUMNS if self.kind == "ideal" else OBSERVED

    @property
    def known(self) -> tuple[str, ...]:
        """The columns that a defence is given."""
        return tuple(c.name for c in self.columns if c.role in ("identifier", "feature"))

    @property
    def measurements(self) -> tuple[str, ...]:
        """What the nodes measure and report."""
        if self.kind != "watchdogs":
            return ()
        wanted = NEEDS if self.features is None else self.features
        needed = {each for name in wanted for each in NEEDS[name]}
        return tuple(name for name in MEASUREMENTS if name in needed)

    @property
    def uncollected(self) -> tuple[str, ...]:
        """The features that are missing in every record."""
        if self.kind == "ideal":
            return ()
        measured = set(self.measurements)
        wanted = FEATURES if self.features is None else self.features
        return tuple(n for n in FEATURES if n not in wanted or not measured.issuperset(NEEDS[n]))

    @property
    def collected(self) -> set[str]:
        """Those of the known columns that hold values."""
        return set(self.known) - set(self.uncollected)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.kind == "ideal" and self.features is not None:
            raise ValueError("the ideal observer knows all for free. Remove features, or the kind")
        for name in self.features or ():
            if name not in NEEDS:
                raise ValueError(f"'{name}' is no feature. {suggest(name, NEEDS).rstrip('.')}")
            if self.kind == "base" and name != "head" and NEEDS[name]:
                raise ValueError(f"{name} needs reports. Remove it, or use the kind watchdogs")
        return self
