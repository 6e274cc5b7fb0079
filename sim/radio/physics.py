"""The radio, the channel and the timing of a round. The defaults are those behind WSN-DS."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from wsnlab.sim.scenario.section import (
    Amount,
    Count,
    Decibels,
    Number,
    Positive,
    Settings,
    Share,
    Whole,
)

MOST_SLOTS = 10_000_000


class Radio(Settings):
    """The first-order energy model (Heinzelman, Chandrakasan and Balakrishnan, 2002)."""

    electronics: Amount = Field(default=50e-9, description="J per spread bit, to send or receive")
    free_space: Amount = Field(
        default=9.674e-12, description="Amplifier J/bit/m² below the crossover"
    )
    multipath: Amount = Field(
        default=1.3037e-15, description="Amplifier J/bit/m⁴ from the crossover on"
    )
    crossover: Amount = Field(
        default=86.1, description="Metres at which the amplifier's law changes"
    )
    aggregation: Amount = Field(
        default=5e-9, description="J per bit of each reading that a head fuses"
    )
    standby: Amount = Field(default=0.0, description="Watts that every living node draws")
    spreading: Count = Field(
        default=8, le=1024, description="Bits on the air for each bit of a packet"
    )
    bit_rate: Positive = Field(default=1e6, description="Bits on the air per second")
    data_bytes: Count = Field(
        default=502, le=10**6, description="Size of a reading or an aggregate"
    )
    control_bytes: Whole = Field(default=16, le=10**6, description="Size of an ADV, JOIN or SCH")
    overhearing: bool = Field(
        default=False,
        description="Nodes that stay awake also pay to hear packets meant for the base",
    )

    def receiving(self, size: int) -> float:
        """Joules to receive a packet of `size` bytes."""
        return 8 * size * self.spreading * self.electronics

    def sending(self, size: int, metres: np.ndarray | float) -> np.ndarray:
        """Joules to send the packet so far."""
        squared = metres * metres
        law: np.ndarray | float = 8 * size * self.free_space
        if np.count_nonzero(far := metres >= self.crossover):
            law = np.where(far, 8 * size * self.multipath * squared, law)
        return np.add(squared * law, self.receiving(size))

    def airtime(self, size: int) -> float:
        """Seconds for which the packet is on the air."""
        return 8 * size * self.spreading / self.bit_rate


class Channel(Settings):
    """Who can hear whom, and how often a packet is lost."""

    range: Positive = Field(
        default=141.5,
        description="Metres that an ADV, JOIN or SCH, or a hop between heads, can cross",
    )
    base_range: Positive | None = Field(
        default=None, description="Metres from which the base can be reached. Unset: from anywhere"
    )
    path_loss_exponent: Annotated[Number, Field(ge=1, le=8)] = Field(
        default=2.0,
        description="A signal falls by 10 times this many dB over ten times the distance",
    )
    shadowing_db: Decibels = Field(
        default=0.0, description="Standard deviation of a link's fixed fading"
    )
    loss: Share = Field(default=0.0, description="Chance that a packet in range is lost")

    def stretch(self, gain_db: np.ndarray) -> np.ndarray:
        """The factor on squared distance that this gain amounts to: a loud node seems near."""
        return 10 ** (gain_db * (-0.2 / self.path_loss_exponent))

    def rssi(self, squared_metres: np.ndarray) -> np.ndarray:
        """The dBm of an ADV from so far away, taking -40 dBm at one metre."""
        return -40 - 5 * self.path_loss_exponent * np.log10(np.maximum(squared_metres, 1))


class Timing(Settings):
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

    def frames_of(self, frame_slots: np.ndarray) -> np.ndarray:
        """How many frames of this length a round holds."""
        if self.frames:
            return np.full(len(frame_slots), float(self.frames))
        return np.floor((self.steady_slots + 1e-9) / frame_slots)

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
