"""How much harm attacks do against defences, when all meet the same networks and the same luck."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wsnlab.defence.together import Play, Played, Task, play_all
from wsnlab.sim import Attack, Defence, Scenario, ScenarioError
from wsnlab.sim.attacks.adversary import check_regions
from wsnlab.sim.records.results import harm_of

Attacks = tuple[Attack, ...]
Trial = tuple[Attacks, Sequence[int]]
"""Attacks that are made together, and the runs in which to try them."""


@dataclass(frozen=True)
class Outcome:
    """Of one trial, pooled over its runs."""

    harm: float
    harm_range: tuple[float, float]  # over the runs
    caught: float  # the share of the attackers that were banned at some time
    honest_banned: float  # the share of honest nodes' rounds


class _Service(NamedTuple):
    honest_served: float
    honest_delivered: float
    honest_energy: float


def reseeded(scenario: Scenario, purpose: str, runs: int) -> Scenario:
    """With a seed for one purpose. It is above 2**31, out of the way of those that people type."""
    seed = zlib.crc32(f"{scenario.seed} {purpose}".encode()) | 2**31
    return scenario.model_copy(update={"seed": seed, "runs": runs, "records": None})


def under(scenario: Scenario, attacks: Attacks) -> Scenario:
    """The scenario with these attacks in place of its own."""
    return scenario.model_copy(update={"attacks": attacks, "attacks_per_run": "all"})


def identity(attacks: Attacks) -> str:
    """The same for equal attacks. A plug-in may hold a list, and so have no hash."""
    return " ".join(each.kind + each.model_dump_json() for each in attacks)


def has_room(scenario: Scenario, attacks: Attacks) -> bool:
    """Whether each attack's region holds enough nodes in every run."""
    try:
        check_regions(under(scenario, attacks))
    except ScenarioError:
        return False
    return True


def try_out(
    scenario: Scenario, defences: Sequence[Defence | None], trials: Sequence[Trial], jobs: int
) -> list[list[Outcome]]:
    """For each defence, each trial's outcome.

    One run without attackers serves all trials, unless their attackers bring other batteries.
    """

    def baseline(attacks: Attacks, run: int) -> tuple[str, int]:
        return identity(attacks) if any(each.energy for each in attacks) else "", run

    plays = [Play(under(scenario, attacks), run) for attacks, own in trials for run in own]
    calm = {baseline(p.scenario.attacks, p.run): replace(p, spared=True) for p in plays}
    tasks: list[Task] = [(defence, [*calm.values(), *plays]) for defence in defences]
    done: list[list[Played]] = [[] for _ in range(len(tasks) + 1)]
    for place, played in play_all([*tasks, (None, list(calm.values()))], jobs):
        done[place].append(played)
    undefended, outcomes = dict(zip(calm, done.pop(), strict=True)), []
    baselines = [[baseline(attacks, run) for run in own] for attacks, own in trials]
    for own in map(iter, done):
        at_peace = {key: next(own) for key in calm}
        runs = ([(next(own), undefended[k], at_peace[k]) for k in keys] for keys in baselines)
        outcomes.append([*map(_outcome, runs)])
    return outcomes


def _outcome(runs: Sequence[tuple[Played, ...]]) -> Outcome:
    """Each run comes attacked, and then without the attack in one or more ways."""
    services, caught, banned, lived = [], [], 0, 0
    for played in runs:
        honest, fates = played[0].nodes["attack"] == 0, played[0].fates()
        sums = ("served", "delivered", "energy")
        services.append([_Service(*(p.nodes[n][honest].sum() for n in sums)) for p in played])
        caught += list(fates["rounds_shunned"][~honest] > 0)
        banned += fates["rounds_shunned"][honest].sum()
        lived += fates["rounds_lived"][honest].sum()
    harm = harm_of(*zip(*services, strict=True)) or 0
    each = [float(harm_of(*([one] for one in run)) or 0) for run in services]
    return Outcome(
        float(harm), (min(each), max(each)), float(np.mean(caught or 0)), float(banned / lived)
    )
