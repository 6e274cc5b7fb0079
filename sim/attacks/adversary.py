"""The attacks: where the attackers are, when they are active, and calling their hooks."""

from collections.abc import Collection, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
import simpy

from wsnlab.sim.attacks import ATTACKS
from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.draws import ATTACK, Draws
from wsnlab.sim.mobility.motion import Motion
from wsnlab.sim.round.columns import HOOKS
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.plugins import blaming
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.scenario import Scenario
from wsnlab.sim.scenario.section import ScenarioError

SHIPPED = frozenset(ATTACKS.values())


@dataclass
class Campaign:
    """One attack under way."""

    attack: Attack
    attackers: Attackers
    code: int  # its label's place in the scenario's labels
    shipped: bool  # what a user's plug-in assigns is checked
    due: bool = False  # its window is open
    hiding: int = 0  # the rounds for which it will still lie low
    active: bool = False

    def switch(self, due: bool, rows: np.ndarray) -> None:
        """Its lies begin and end with it. `rows` is the table of nodes."""
        attack, nodes, self.due = self.attack, self.attackers.nodes, due
        self.active = on = due and not self.hiding
        liars = nodes[: int(attack.liars * len(nodes) + 0.5)]
        rows["disguised"][nodes] = on and attack.disguise
        rows["covers"][liars] = on and attack.lie != "frame"
        rows["frames"][liars] = on and attack.lie != "cover"


class Adversary:
    """Places the attackers. Those of the kinds in `without` keep their batteries, but behave."""

    def __init__(self, network: Network, without: Collection[str] = ()) -> None:
        scenario, rows = network.scenario, network.rows
        attacks = scenario.attacks_in(network.run)
        self.campaigns: list[Campaign] = []
        self._rows = rows
        self.code = np.zeros(network.size, int)  # each node's attack, or 0
        # Those with the least choice choose first.
        for index in sorted(
            attacks, key=lambda i: (not attacks[i].nodes, not attacks[i].region, i)
        ):
            attack, rng = attacks[index], network.rng("attack", index)
            nodes = _recruit(attack, network, rows["honest"][:-1], rng)
            rows["honest"][nodes] = False
            if attack.energy is not None:
                rows["energy"][nodes] = rows["initial_energy"][nodes] = attack.energy
            if attack.kind not in without and len(nodes):
                rows["compromised"][nodes] = True
                self.code[nodes] = code = scenario.labels.index(attack.label)
                nodes.setflags(write=False)
                attackers = Attackers(nodes, rng, Draws(network.world, ATTACK + index))
                self.campaigns.append(Campaign(attack, attackers, code, type(attack) in SHIPPED))
        self._hooks = {
            name: [
                (getattr(campaign.attack, name), campaign)
                for campaign in self.campaigns
                if name == "elect" or getattr(type(campaign.attack), name) != getattr(Attack, name)
            ]
            for name in HOOKS
        }

    def start(self, clock: simpy.Environment, round_ticks: int) -> None:
        """Put each attack's windows on the clock."""
        for campaign in self.campaigns:
            clock.process(_keep_windows(clock, campaign, round_ticks, self._rows))

    def react(self, round: Round, banned: np.ndarray) -> None:
        """Attackers hear the verdicts too, and may lie low when one of their names is `banned`."""
        for campaign in (each for each in self.campaigns if each.attack.lie_low):
            hid, campaign.hiding = campaign.hiding > 0, max(campaign.hiding - 1, 0)
            owners = round.network.names.owner
            if len(banned) and np.isin(owners[banned], campaign.attackers.nodes).any():
                campaign.hiding = campaign.attack.lie_low
            if hid != (campaign.hiding > 0):
                campaign.switch(campaign.due, self._rows)

    def act(self, hook: str, round: Round) -> None:
        """Call this hook of every attack that has a node in a position to act."""
        round.edits.hook = hook
        for method, campaign in self._hooks[hook]:
            attackers = campaign.attackers
            if not campaign.active or not (hook == "elect" or len(attackers.acting)):
                continue
            if campaign.shipped:
                method(round, attackers)
                continue
            round.edits.columns.clear()
            acting = attackers.acting
            acting.setflags(write=False)
            try:
                if method(round, attackers) is not None:
                    raise ValueError("it returned a value. An attack's hook edits `round` instead")
                round.edits.check()
                if attackers.acting is not acting:
                    attackers.acting = _among_own(attackers.acting, self.code, campaign.code)
            except Exception as error:
                raise blaming(campaign.attack, hook, error) from error

    def find_acting(self, round: Round) -> None:
        """Once the heads are known: which attackers are in a position to act."""
        is_head = round.plan["is_head"]
        for campaign in self.campaigns:
            nodes = campaign.attackers.nodes
            able = is_head[nodes] if campaign.attack.as_head else round.network.energy[nodes] > 0
            campaign.attackers.acting = nodes[able]

    def label(self, round: Round) -> None:
        """Label the attackers that were in a position to act."""
        labels = round.tally["label"]
        for campaign in self.campaigns:
            if campaign.active:
                labels[campaign.attackers.acting] = campaign.code


def check_regions(scenario: Scenario) -> None:
    """Place every run's attackers, so that a region with too few nodes shows before any round."""
    if any(attack.region for attack in scenario.attacks):
        for run in range(scenario.fewest_runs):
            network = Network(scenario, run)
            if scenario.mobility:
                Motion(network, scenario.mobility)
            Adversary(network)


def _among_own(acting: Any, codes: np.ndarray, code: int) -> np.ndarray:
    nodes = np.asarray(acting)
    numbers = nodes.ndim == 1 and (nodes.dtype.kind in "iu" or not nodes.size)
    if not numbers or (nodes < 0).any() or (codes[nodes.astype(int)] != code).any():
        raise ValueError("attackers.acting takes the numbers of some of attackers.nodes")
    return nodes.astype(int)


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
            f"{network.run} has {len(candidates)} for it. "
            f"{fix}, or ask for fewer attackers."
        )
    return candidates[:wanted]


def _keep_windows(
    clock: simpy.Environment, campaign: Campaign, round_ticks: int, rows: np.ndarray
) -> Generator[simpy.Event, None, None]:
    """Switch an attack on and off, just before the rounds in which that takes effect."""
    attack = campaign.attack
    end = (attack.stop or float("inf")) * round_ticks
    on, off = attack.cycle or (float("inf"), 0)
    if attack.start > 1:
        yield clock.timeout((attack.start - 1) * round_ticks)
    while clock.now < end:
        campaign.switch(True, rows)
        yield clock.timeout(min(on * round_ticks, end - clock.now))
        if off or clock.now >= end:
            campaign.switch(False, rows)
        if off:
            yield clock.timeout(off * round_ticks)
