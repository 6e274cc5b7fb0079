"""What a scenario's records must say of themselves, so that a detector is tested fairly."""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from wsnlab.sim.scenario.scenario import Scenario

RUNS_PER_SEED = 1_000_000
BY_PLACE = (
    *("dist_to_ch", "dist_ch_to_bs", "max_dist_to_ch", "mean_dist_to_ch", "rssi", "adv_r"),
    *("expended_energy", "energy_left", "hops"),
)
BY_NUMBER = ("rank",)  # slots are given in order of node number


def network_number(seed: int, run: int) -> int:
    """Runs with one number have the same nodes, attackers and luck, whatever else differs."""
    return seed * RUNS_PER_SEED + run


def site_number(scenario: Scenario) -> int:
    """A number for its positions if the same attackers stand in them in every run, else 0."""
    places = _fixed_places(scenario)
    if places is None or not any(attack.nodes or attack.region for attack in scenario.attacks):
        return 0
    return zlib.crc32(places.astype("<f8").tobytes()) % (2**31 - 1) + 1


def leaks(scenario: Scenario) -> dict[str, str]:
    """The features that would point to this scenario's attackers even if they did nothing.

    Holding out attackers is of no use if the others are their neighbours.
    """
    places, nodes, found = _fixed_places(scenario), scenario.network.nodes, dict[str, str]()
    for attack in scenario.attacks:
        named = list(attack.nodes or ())
        together = attack.region is not None
        if len(named) > 1 and places is not None:
            box = (places >= places[named].min(axis=0)) & (places <= places[named].max(axis=0))
            together = box.all(axis=1).sum() <= nodes / 2
        if together:
            why = "tells where a node stands, and the attackers all stand in one part of the field"
            found |= dict.fromkeys(BY_PLACE, why)
        # On a grid or a surveyed site, neighbours tend to have neighbouring numbers too.
        if (named and np.ptp(named) < nodes / 2) or (together and places is not None):
            why = "follows a node's number, and the attackers' numbers lie close together"
            found |= dict.fromkeys(BY_NUMBER, why)
    return found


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
    layout = scenario.network
    if layout.positions or layout.placement == "grid":
        return layout.positions_for(np.random.default_rng(0))
    return None
