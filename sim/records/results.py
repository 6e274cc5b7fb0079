"""What a run came to, and what an attack cost it."""

from dataclasses import dataclass

import numpy as np

from wsnlab.sim.observer.ideal import Table


@dataclass(frozen=True)
class Results:
    """A figure is None if it does not exist: a death that never came, a ratio of nothing."""

    run: int
    rounds: int
    first_death: int | None  # the round in which it happened
    half_death: int | None
    last_death: int | None
    readings_sent: int
    readings_delivered: int
    delivery_ratio: float | None
    throughput: float  # readings delivered per second
    delay: float | None  # mean seconds from a reading's slot to the base
    energy_spent: float  # joules
    energy_per_reading: float | None  # joules for each delivered


@dataclass(frozen=True)
class Harm:
    """One run with an attack, beside the same run without it."""

    attack: str  # its kind, or "all"
    # Each is the attacked run's figure over the spared run's, less 1.
    throughput: float | None
    delivery_ratio: float | None
    energy_per_reading: float | None
    attacked: Results
    spared: Results


def compare(attack: str, attacked: Results, spared: Results) -> Harm:
    """The harm that turned the second run into the first."""

    def change(name: str) -> float | None:
        now, before = getattr(attacked, name), getattr(spared, name)
        return now / before - 1 if before and now is not None else None

    return Harm(
        attack,
        change("throughput"),
        change("delivery_ratio"),
        change("energy_per_reading"),
        attacked,
        spared,
    )


def summarise(rounds: Table, round_s: float) -> Results:
    """The results of one run, from its table of rounds."""
    dead, nodes = rounds["deaths"].cumsum(), rounds["alive"][0]
    sent, delivered = int(rounds["readings_sent"].sum()), int(rounds["readings_delivered"].sum())
    energy = float(rounds["energy_spent"].sum())

    def round_of(deaths: float) -> int | None:
        return int(np.searchsorted(dead, deaths)) + 1 if dead[-1] >= deaths else None

    return Results(
        run=int(rounds["run"][0]),
        rounds=len(dead),
        first_death=round_of(1),
        half_death=round_of(nodes / 2),
        last_death=round_of(nodes),
        readings_sent=sent,
        readings_delivered=delivered,
        delivery_ratio=delivered / sent if sent else None,
        throughput=delivered / (len(dead) * round_s),
        delay=float(rounds["total_delay"].sum()) / delivered if delivered else None,
        energy_spent=energy,
        energy_per_reading=energy / delivered if delivered else None,
    )
