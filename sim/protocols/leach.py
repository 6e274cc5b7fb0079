"""LEACH (Heinzelman, Chandrakasan and Balakrishnan, 2000 and 2002)."""

import numpy as np
from pydantic import Field

from wsnlab.sim.kernels import kernel
from wsnlab.sim.protocols.base import Protocol
from wsnlab.sim.radio.air import table
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.state import Round

TURN = table(weight=float, epoch_start=int, served=bool)


class Leach(Protocol):
    """Nodes take turns as head, each electing itself once in an epoch."""

    kind = "leach"

    share_of_living: bool = Field(
        default=False, description="Want fewer heads as nodes die, as the paper of 2000 does"
    )

    def weights(self, network: Network) -> np.ndarray:
        """How often each node's turn comes, against the others'."""
        return np.ones(network.size)

    def elect(self, round: Round) -> np.ndarray:
        network = round.network
        weights = None if "leach turns" in network.memory else self.weights(network)
        return take_turns(round, self.head_share, self.share_of_living, weights)


def take_turns(
    round: Round, share: float, of_living: bool, weights: np.ndarray | None
) -> np.ndarray:
    """LEACH's election. Turns come in proportion to `weights`, which last until others come."""
    network, turns = round.network, round.network.memory.get("leach turns")
    if turns is None:
        turns = network.memory["leach turns"] = np.zeros(network.size, TURN)
        turns["epoch_start"] = round.number
    if weights is not None:
        turns["weight"] = weights
    luck, heads = network.election_dice.draw(network.nodes), np.empty(network.size, bool)
    _take_turns(network.world, share, of_living, network.rows, round.plan, turns, luck, heads)
    return heads


@kernel
def _take_turns(
    worlds: np.ndarray,
    share: float,
    of_living: bool,
    nodes: np.ndarray,
    plan: np.ndarray,
    turns: np.ndarray,
    luck: np.ndarray,
    heads: np.ndarray,
) -> None:
    number, living, weight = worlds[0].round, 0, 0.0
    for node in range(len(turns)):
        if nodes[node].energy > 0 and not plan[node].shunned:  # shunned nodes cannot serve
            living, weight = living + 1, weight + turns[node].weight
    wanted = share * (max(living, 1) if of_living else max(len(turns) - worlds[0].excluded, 1))
    for node in range(len(turns)):
        turn = turns[node]
        epoch = weight / (wanted * turn.weight)  # N / k, where all weigh the same
        if number - turn.epoch_start >= int(epoch + 1e-9):
            turn.epoch_start, turn.served = number, False
        heads[node] = not turn.served and luck[node] * (epoch - (number - turn.epoch_start)) < 1
        turn.served |= heads[node]
