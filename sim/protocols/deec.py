"""DEEC, distributed energy-efficient clustering (Qing, Zhu and Wang, 2006)."""

import numpy as np

from wsnlab.sim.protocols.base import Protocol
from wsnlab.sim.protocols.leach import take_turns
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.state import Round

LEAST_CHANCE = 1e-9  # so that every epoch has a length


class Deec(Protocol):
    """A node's turns come more often the larger its battery was, and the more it has left."""

    kind = "deec"

    def elect(self, round: Round) -> np.ndarray:
        network = round.network
        network.pay(1, network.world["control_in"].item())  # to hear the mean energy from the base
        able = round.able
        if not able.any():
            return able
        chances = self.chances(network, able)
        return take_turns(round, chances[able].mean(), True, chances)

    def chances(self, network: Network, able: np.ndarray) -> np.ndarray:
        """p x (its battery / the mean battery) x (its energy / the mean energy)."""
        rated, energy = network.rated_energy, network.usual_energy
        chances = self.head_share * rated / rated[able].mean() * energy / energy[able].mean()
        return np.maximum(chances, LEAST_CHANCE)
