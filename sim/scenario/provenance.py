"""What a scenario's records must say of themselves, so that a detector is tested fairly."""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from wsnlab.sim.scenario.scenario import Scenario

RUNS_PER_SEED = 1_000_000
ONE_REGION = -1


def network_number(seed: int, run: int) -> int:
    """Runs with one number have the same nodes, attackers and luck, whatever else differs."""
    return seed * RUNS_PER_SEED + run


def site_number(scenario: Scenario) -> int:
    """A number for its positions if the same attackers stand in them in every run.

    Otherwise 0, or `ONE_REGION` if the positions change and the attackers' region does not.
    """
    places = _fixed_places(scenario)
    if places is None:
        return ONE_REGION * any(attack.region for attack in scenario.attacks)
    if not any(attack.nodes or attack.region for attack in scenario.attacks):
        return 0
    return zlib.crc32(places.astype("<f8").tobytes()) % (2**31 - 1) + 1


def held_out_nodes(scenario: Scenario, share: float, seed: int) -> np.ndarray | None:
    """At a site, a mask of the nodes to test on: this share of each attack's, and of the rest."""
    if (places := _fixed_places(scenario)) is None or not site_number(scenario):
        return None
    kind = np.zeros(len(places), int)
    for number, attack in enumerate(scenario.attacks, 1):
        if attack.region:
            inside = (places >= attack.region[:2]) & (places <= attack.region[2:])
            kind[inside.all(axis=1) & (kind == 0)] = number
        kind[list(attack.nodes or ())] = number
    order, held = np.random.default_rng(seed).permutation(len(kind)), np.zeros(len(kind), bool)
    for number in np.unique(kind):
        nodes = order[kind[order] == number]
        held[nodes[: max(round(share * len(nodes)), len(nodes) > 1)]] = True
    return held


def _fixed_places(scenario: Scenario) -> np.ndarray | None:
    layout, trace = scenario.network, scenario.mobility and scenario.mobility.series
    if trace and trace.nodes[-1] >= 0:  # where they start
        places, traced = layout.positions_for(np.random.default_rng(0)), trace.nodes >= 0
        places[trace.nodes[traced]] = np.hstack(trace.at(np.zeros(1)))[traced]
        return places
    if layout.positions or layout.placement == "grid":
        return layout.positions_for(np.random.default_rng(0))
    return None
