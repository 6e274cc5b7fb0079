"""Radios: what it costs to send, to receive and to wait."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from wsnlab.sim.scenario.section import Amount, Count, Number, Plugin, Positive, Whole

# The CC2420's power levels in dBm, and the watts that each draws, as Castalia gives them.
LEVELS = {
    0: 57.4e-3, -1: 55.2e-3, -3: 50.7e-3, -5: 46.2e-3,
    -7: 42.2e-3, -10: 36.3e-3, -15: 32.7e-3, -25: 29.0e-3,
}  # fmt: skip
PREAMBLE_BYTES = 6  # that IEEE 802.15.4 sends before a frame
ACK_BYTES = 5


class Radio(Plugin):
    """The `[radio]` table."""

    standby: Amount
    data_bytes: Count
    control_bytes: Whole

    @property
    def gain_db(self) -> float:
        """Its full power, against the power for which the channel is described."""
        return 0

    def airtime(self, size: int) -> float:
        """Seconds for which a packet of `size` bytes is on the air."""
        raise NotImplementedError

    def sending(self, size: int, metres: Any) -> Any:
        """Joules to send a set-up packet of `size` bytes so far."""
        raise NotImplementedError

    def receiving(self, size: int) -> float:
        """Joules to wake up for a packet of `size` bytes."""
        raise NotImplementedError

    def costs(self, metres: float, setup_s: float, slot_s: float) -> dict[str, Any]:
        """Its part of `WORLD`. Set-up packets must cross `metres`."""
        raise NotImplementedError


class FirstOrder(Radio):
    """The textbook radio of LEACH: sending costs more with distance, and waiting is free."""

    kind = "first-order"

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

    def airtime(self, size: int) -> float:
        return 8 * size * self.spreading / self.bit_rate

    def sending(self, size: int, metres: Any) -> Any:
        law = np.where(metres < self.crossover, self.free_space, self.multipath * metres**2)
        return self.receiving(size) + 8 * size * law * metres**2

    def receiving(self, size: int) -> float:
        return 8 * size * self.spreading * self.electronics

    def costs(self, metres: float, setup_s: float, slot_s: float) -> dict[str, Any]:
        bits, control_in = 8 * self.data_bytes, self.receiving(self.control_bytes)
        return {
            "control_in": control_in,
            "control_amplifier": self.sending(self.control_bytes, metres) - control_in,
            "reading_in": self.receiving(self.data_bytes) + bits * self.aggregation,
            "watch_in": self.receiving(self.data_bytes),
            "fusing": bits * self.aggregation,
            "levels": 1,
            "level_joules": self.receiving(self.data_bytes),
            "free_space": bits * self.free_space,
            "multipath": bits * self.multipath,
            "crossover": self.crossover,
            "overhearing": self.overhearing,
        }


class CC2420(Radio):
    """The radio of the TelosB and MicaZ motes: listening costs more than sending."""

    kind = "cc2420"

    power_dbm: Literal[0, -1, -3, -5, -7, -10, -15, -25] = Field(
        default=0, description="The highest power level used: 0, -1, -3, -5, -7, -10, -15 or -25"
    )
    target_dbm: Annotated[Number, Field(ge=-100, le=0)] = Field(
        default=-75.0, description="Data go at the lowest level that should arrive this strong"
    )
    listening: Amount = Field(default=0.062, description="Watts while it listens or receives")
    processor: Amount = Field(default=0.0054, description="Watts while a packet is handled")
    standby: Amount = Field(default=21e-6, description="Watts that every living node draws")
    data_bytes: Count = Field(default=64, le=127, description="Size of a reading's whole frame")
    control_bytes: Whole = Field(default=20, le=127, description="Size of an ADV, JOIN or SCH")

    @property
    def gain_db(self) -> float:
        return self.power_dbm

    def airtime(self, size: int) -> float:
        return 8 * (size + PREAMBLE_BYTES) / 250_000

    def sending(self, size: int, metres: Any) -> Any:
        return (LEVELS[self.power_dbm] + self.processor) * self.airtime(size) + 0 * metres

    def receiving(self, size: int) -> float:
        return (self.listening + self.processor) * self.airtime(size)

    def costs(self, metres: float, setup_s: float, slot_s: float) -> dict[str, Any]:
        levels = [dbm for dbm in LEVELS if dbm <= self.power_dbm]
        unused = [0.0] * (len(LEVELS) - len(levels))
        control_s, data_s = self.airtime(self.control_bytes), self.airtime(self.data_bytes)
        return {
            # It listens throughout the set-up and its members' slots, so packets add little.
            "setup_listening": self.listening * setup_s,
            "slot_listening": self.listening * slot_s,
            "control_in": self.processor * control_s,
            "reading_in": self.processor * data_s,
            "watch_frame": self.listening * slot_s,
            "watch_in": self.processor * data_s,
            "control_amplifier": (LEVELS[self.power_dbm] - LEVELS[-25]) * control_s,
            "levels": len(levels),
            "level_db": [dbm - self.power_dbm for dbm in levels] + unused,
            "level_joules": [(LEVELS[dbm] + self.processor) * data_s for dbm in levels] + unused,
            "target_dbm": self.target_dbm,
        }


RADIOS: dict[str, type[Radio]] = {"first-order": FirstOrder, "cc2420": CC2420}
