"""LEACH-C (Heinzelman, Chandrakasan and Balakrishnan, 2002)."""

import numpy as np

from wsnlab.sim.protocols.base import Protocol
from wsnlab.sim.radio.hearing import Signals
from wsnlab.sim.round.state import Round

STEPS = 2  # of k-medoids, which stands in for the paper's simulated annealing


class LeachC(Protocol):
    """The base picks well-placed heads among the nodes with at least the mean energy."""

    kind = "leach-c"

    def elect(self, round: Round) -> np.ndarray:
        network, radio = round.network, round.scenario.radio
        report = radio.sending(radio.control_bytes, network.base_metres) + network.control_in
        network.pay(round.alive, report)
        living = network.energy.nonzero()[0]
        if not len(living):
            return round.among(living)
        # The base takes no battery to be larger than the one that the node was deployed with.
        energy, run = (
            np.minimum(network.energy, network.rated_energy)[living],
            network.run_of[living],
        )
        mean = np.bincount(run, energy)[run] / np.bincount(run)[run]
        able = living[energy >= mean * (1 - 1e-12)]
        if len(round.shunned) and len(trusted := np.setdiff1d(able, round.shunned)):
            able = trusted
        wanted = max(1, int(self.head_share * network.run_size + 0.5))
        luck = np.where(round.among(able), network.election_dice.draw(network.nodes), np.inf)
        first = network.per_run(luck).argsort(axis=1)[:, :wanted]
        heads = np.take_along_axis(network.per_run(network.nodes), first, axis=1).ravel()
        heads = heads[luck[heads] < 1]
        ones, x, y = np.ones(len(heads)), network.x[living], network.y[living]
        for _ in range(STEPS):
            signals = Signals(heads, network.place[heads], ones, ones)
            cluster = network.ground.listen(signals, 1e10).strongest
            cluster[heads] = np.arange(len(heads))
            of = cluster[living]
            centre = (np.bincount(of, x) + 1j * np.bincount(of, y)) / np.bincount(of)
            apart = np.abs(network.place[able] - centre[cluster[able]])
            inwards = able[np.argsort(-apart, kind="stable")]
            heads[cluster[inwards]] = inwards  # the last of each cluster is its most central
        return round.among(heads)
