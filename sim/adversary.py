"""A run's attacks: where the attackers are, when they are active, and calling their hooks."""

from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass

import numpy as np
import simpy

from wsnlab.sim.attacks.base import HOOKS, Attack, Attackers
from wsnlab.sim.network import Network
from wsnlab.sim.scenario import Scenario
from wsnlab.sim.settings import ScenarioError
from wsnlab.sim.state import Round


@dataclass
class Campaign:
    """One attack under way."""

    attack: Attack
    attackers: Attackers
    code: int  # its label's place in the scenario's labels
    active: bool = False


class Adversary:
    """Places a run's attackers. Those of the kinds in `without` are placed, but stay honest."""

    def __init__(self, network: Network, without: Collection[str] = ()) -> None:
        scenario = network.scenario
        self.campaigns: list[Campaign] = []
        self.code = np.zeros(network.size, int)  # each node's attack, or 0
        self._hooks: dict[str, list[tuple[Callable[[Round, Attackers], None], Campaign]]] = {}
        free = np.ones(network.size, bool)
        attacks = scenario.attacks_in(network.run)
        # Those with the least choice choose first.
        for index in sorted(attacks, key=lambda i: (not attacks[i].nodes, not attacks[i].region)):
            attack, rng = attacks[index], network.stream("attack", index)
            nodes = _recruit(attack, network, free, rng)
            free[nodes] = False
            if attack.kind in without or not len(nodes):
                continue
            self.code[nodes] = code = scenario.labels.index(attack.label)
            if attack.energy is not None:
                network.energy[nodes] = attack.energy
            self.campaigns.append(Campaign(attack, Attackers(nodes, rng, network.size), code))
        for name in HOOKS:
            self._hooks[name] = [
                (getattr(campaign.attack, name), campaign)
                for campaign in self.campaigns
                if name == "elect" or getattr(type(campaign.attack), name) != getattr(Attack, name)
            ]

    def start(self, clock: simpy.Environment, round_ticks: int) -> None:
        """Put each attack's windows on the clock."""
        for campaign in self.campaigns:
            clock.process(_keep_windows(clock, campaign, round_ticks))

    def act(self, hook: str, round: Round) -> None:
        """Call this hook of every attack that has a node in a position to act."""
        electing = hook == "elect"
        for method, campaign in self._hooks[hook]:
            if campaign.active and (electing or len(campaign.attackers.acting)):
                method(round, campaign.attackers)
        if electing:
            for campaign in self.campaigns:
                able = round.is_head if campaign.attack.as_head else round.network.alive
                nodes = campaign.attackers.nodes
                campaign.attackers.acting = nodes[able[nodes]]

    def label(self, round: Round) -> None:
        """Label the attackers that were in a position to act."""
        for campaign in self.campaigns:
            if campaign.active:
                round.tally.label[campaign.attackers.acting] = campaign.code


def check_regions(scenario: Scenario) -> None:
    """Place every run's attackers, so that a region with too few nodes shows before any round."""
    if any(attack.region for attack in scenario.attacks):
        for run in range(scenario.fewest_runs):
            Adversary(Network(scenario, run))


def _recruit(
    attack: Attack, network: Network, free: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    if attack.nodes is not None:
        return np.array(attack.nodes, int)
    inside = np.ones(network.size, bool)
    if attack.region:
        left, bottom, right, top = attack.region
        x, y = network.x, network.y
        inside = (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
    order = rng.permutation(network.size)
    candidates = order[(inside & free)[order]]
    wanted = attack.wanted(int(np.count_nonzero(inside)))
    if attack.count is None and len(candidates) >= attack.team:
        # Shares that sum to 1 can round to more nodes than there are.
        wanted = min(wanted, len(candidates) // attack.team * attack.team)
    if wanted > len(candidates):
        fix = "Widen its region" if attack.region else "Add nodes"
        raise ScenarioError(
            f"The {attack.kind} attack needs {wanted} node{'s' * (wanted > 1)}, but run "
            f"{network.run} has {len(candidates)} for it. {fix}, or ask for fewer attackers."
        )
    return candidates[:wanted]


def _keep_windows(
    clock: simpy.Environment, campaign: Campaign, round_ticks: int
) -> Generator[simpy.Event, None, None]:
    """Switch an attack on and off, just before the rounds in which that takes effect."""
    attack = campaign.attack
    end = (attack.stop or float("inf")) * round_ticks
    on, off = attack.cycle or (float("inf"), 0)
    if attack.start > 1:
        yield clock.timeout((attack.start - 1) * round_ticks)
    while clock.now < end:
        campaign.active = True
        yield clock.timeout(min(on * round_ticks, end - clock.now))
        if off or clock.now >= end:
            campaign.active = False
        if off:
            yield clock.timeout(off * round_ticks)
