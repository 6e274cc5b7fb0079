"""What a run came to, and what an attack cost it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wsnlab.sim.records.blocks import Columns


@dataclass(frozen=True)
class Results:
    """A figure is None if it does not exist: a death that never came, a ratio of nothing."""

    run: int
    rounds: int
    first_death: int | None  # the round in which it happened, among honest nodes
    half_death: int | None
    last_death: int | None
    readings_sent: int
    readings_delivered: int
    delivery_ratio: float | None
    throughput: float  # readings delivered per second
    delay: float | None  # mean seconds from a reading's slot to the base
    error: float | None  # root mean square, of the aggregates that held the delivered readings
    energy_spent: float  # joules
    energy_observing: float  # the part of that which went on watching and reporting
    energy_per_reading: float | None  # joules for each delivered
    # The same sums over honest nodes alone
    honest_sent: int
    honest_delivered: int
    honest_energy: float
    honest_served: float  # over their rounds, the share of each round's readings that arrived


@dataclass(frozen=True)
class Harm:
    """One run with an attack, beside the same run in which the attackers behave well."""

    attack: str  # its kind, or "all"
    harm: float | None  # the headline: see `harm_of`
    # For honest nodes, the attacked run's figure over the spared run's, less 1.
    throughput: float | None  # readings delivered in the scenario's rounds, however long it lived
    delivery_ratio: float | None
    energy_per_reading: float | None
    attacked: Results
    spared: Results


def harm_of(attacked: Sequence[Any], spared: Sequence[Any], *also: Sequence[Any]) -> float | None:
    """The share of their service that honest nodes lost, for each joule: from 0 to 1.

    Service is the lower of rounds served and readings delivered. A dead node serves no rounds,
    so killing cannot lower the harm. No gain counts, so neither can the readings of extra heads.
    Each argument lists runs with the honest sums of `Results`. Service is measured against
    the best of `spared` and `also`.
    """

    def sums(name: str, *others: Sequence[Any]) -> tuple[float, float]:
        now, *before = (sum(getattr(run, name) for run in runs) for runs in (attacked, *others))
        return now, max(before)

    served, delivered = (sums(f"honest_{name}", spared, *also) for name in ("served", "delivered"))
    energy = sums("honest_energy", spared)
    if not delivered[1]:
        return None
    service = min(1, served[0] / served[1], delivered[0] / delivered[1])
    return 1 - service * (energy[1] / energy[0] if energy[0] > energy[1] else 1)


def compare(attack: str, attacked: Results, spared: Results) -> Harm:
    """The harm that turned the second run into the first."""

    def change(total: str, per: str | None = None) -> float | None:
        now, before = (
            _ratio(getattr(run, total), getattr(run, per) if per else 1)
            for run in (attacked, spared)
        )
        return now / before - 1 if before and now is not None else None

    return Harm(
        attack,
        harm_of([attacked], [spared]),
        change("honest_delivered"),
        change("honest_delivered", "honest_sent"),
        change("honest_energy", "honest_delivered"),
        attacked,
        spared,
    )


def summarise(rounds: Columns, round_s: float) -> Results:
    """The results of one run, from its table of rounds."""
    dead, nodes = rounds["honest_deaths"].cumsum(), rounds["honest_alive"][0]
    sent, delivered = int(rounds["readings_sent"].sum()), int(rounds["readings_delivered"].sum())
    energy = float(rounds["energy_spent"].sum())
    sensed = "squared_error" in rounds
    squared = _ratio(float(rounds["squared_error"].sum()), delivered) if sensed else None

    def round_of(deaths: float) -> int | None:
        return int(np.searchsorted(dead, deaths)) + 1 if 0 < deaths <= dead[-1] else None

    return Results(
        run=int(rounds["run"][0]),
        rounds=len(dead),
        first_death=round_of(1),
        half_death=round_of(nodes / 2),
        last_death=round_of(nodes),
        readings_sent=sent,
        readings_delivered=delivered,
        delivery_ratio=_ratio(delivered, sent),
        throughput=delivered / (len(dead) * round_s),
        delay=_ratio(float(rounds["total_delay"].sum()), delivered),
        error=None if squared is None else squared**0.5,
        energy_spent=energy,
        energy_observing=float(rounds["energy_observing"].sum()),
        energy_per_reading=_ratio(energy, delivered),
        honest_sent=int(rounds["honest_sent"].sum()),
        honest_delivered=int(rounds["honest_delivered"].sum()),
        honest_energy=float(rounds["honest_energy"].sum()),
        honest_served=float(rounds["honest_served"].sum()),
    )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
