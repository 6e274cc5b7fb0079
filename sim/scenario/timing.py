"""How a round divides into set-up, frames and slots. The defaults are those behind WSN-DS."""

from typing import Self

from pydantic import Field, model_validator

from wsnlab.sim.scenario.section import Amount, Count, Positive, Section, Whole

MOST_SLOTS = 10_000_000


class Timing(Section):
    """How a round divides into set-up, frames and slots."""

    round_s: Positive = Field(default=50.0, ge=0.001, description="Seconds in a round")
    setup_s: Amount = Field(default=1.005, description="Seconds for election, ADV, JOIN and SCH")
    slot_s: Positive = Field(default=0.0336, ge=1e-6, description="Seconds in a TDMA slot")
    spare_slots: Count = Field(
        default=5, description="Slots of each frame kept for the head's uplink"
    )
    guard_slots: Whole = Field(default=10, description="Silent slots at the end of a round")
    direct_slots: Count = Field(
        default=100, description="A node without a cluster sends as if in one of this many members"
    )
    frames: Count | None = Field(
        default=None, le=10**6, description="Frames in every round. Unset: as many as fit"
    )
    most_adverts: Count | None = Field(
        default=None, description="ADVs that a node has time to receive in one set-up. Unset: all"
    )

    @property
    def steady_slots(self) -> float:
        """The slots between the set-up and the guard."""
        return (self.round_s - self.setup_s) / self.slot_s - self.guard_slots

    @property
    def most_frames(self) -> float:
        """Those of a head with one member."""
        return self.frames or self.steady_slots / (1 + self.spare_slots)

    @model_validator(mode="after")
    def _leaves_time_for_data(self) -> Self:
        if self.steady_slots < 1 + self.spare_slots:
            raise ValueError("no frame fits in a round. Raise round_s, or lower setup_s or slot_s")
        if self.steady_slots > MOST_SLOTS:
            raise ValueError(
                f"a round has over {MOST_SLOTS:,} slots. Lower round_s or raise slot_s"
            )
        if (self.frames or 0) * (1 + self.spare_slots) > self.steady_slots:
            raise ValueError(f"{self.frames} frames do not fit in a round. Raise round_s")
        if not self.frames and self.direct_slots + self.spare_slots > self.steady_slots + 1e-9:
            raise ValueError(
                "a node without a cluster would never send. Raise round_s, or lower direct_slots "
                f"to {int(self.steady_slots) - self.spare_slots} or less"
            )
        return self
