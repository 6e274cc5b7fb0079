"""The attacks: where the attackers are, when they are active, and calling their hooks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass

import numpy as np
import simpy

from wsnlab.sim.attacks.base import HOOKS, Attack, Attackers
from wsnlab.sim.round.dice import Dice
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.scenario import Scenario
from wsnlab.sim.scenario.section import ScenarioError


@dataclass
class Campaign:
    """One attack under way."""

    attack: Attack
    attackers: Attackers
    code: int  # its label's place in the scenario's labels
    active: bool = False


class Adversary:
    """Places the attackers. Those of the kinds in `without` are placed, but stay honest."""

    def __init__(self, network: Network, without: Collection[str] = ()) -> None:
        scenario, attacks = network.scenario, network.scenario.attacks
        self.campaigns: list[Campaign] = []
        self.code = np.zeros(network.size, int)  # each node's attack, or 0
        self._hooks: dict[str, list[tuple[Callable[[Round, Attackers], None], Campaign]]] = {}
        free = np.ones(network.size, bool)
        places: dict[int, list[int]] = defaultdict(list)  # of the runs that have each attack
        for place, run in enumerate(network.runs):
            for index in scenario.attacks_in(run):
                places[index].append(place)
        # Those with the least choice choose first.
        for index in sorted(places, key=lambda i: (not attacks[i].nodes, not attacks[i].region, i)):
            attack, dice = attacks[index], network.dice("attack", index)
            nodes = np.concatenate(
                [_recruit(attack, network, p, free, dice) for p in places[index]]
            )
            free[nodes] = False
            if attack.kind in without or not len(nodes):
                continue
            self.code[nodes] = code = scenario.labels.index(attack.label)
            if attack.energy is not None:
                network.energy[nodes] = network.initial_energy[nodes] = attack.energy
            self.campaigns.append(Campaign(attack, Attackers(nodes, dice), code))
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
            Adversary(Network(scenario, range(run, run + 1)))


def _recruit(
    attack: Attack, network: Network, place: int, free: np.ndarray, dice: Dice
) -> np.ndarray:
    """The attackers of the run at this place."""
    part = network.part(place)
    if attack.nodes is not None:
        return part.start + np.array(attack.nodes, int)
    inside = np.ones(network.run_size, bool)
    if attack.region:
        left, bottom, right, top = attack.region
        x, y = network.x[part], network.y[part]
        inside = (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
    order = dice.generators[place].permutation(network.run_size)
    candidates = order[(inside & free[part])[order]]
    wanted = attack.wanted(int(np.count_nonzero(inside)))
    if attack.count is None and len(candidates) >= attack.team:
        # Shares that sum to 1 can round to more nodes than there are.
        wanted = min(wanted, len(candidates) // attack.team * attack.team)
    if wanted > len(candidates):
        fix = "Widen its region" if attack.region else "Add nodes"
        raise ScenarioError(
            f"The {attack.kind} attack needs {wanted} node{'s' * (wanted > 1)}, but run "
            f"{network.runs[place]} has {len(candidates)} for it. "
            f"{fix}, or ask for fewer attackers."
        )
    return part.start + candidates[:wanted]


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
