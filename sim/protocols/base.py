"""What a protocol is: who is head, which head a node joins, and when it sends."""

from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from wsnlab.sim.round.messages import Heard
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Plugin, Share

HOOKS = ("elect", "rate_heads", "wants_to_send")


class Protocol(Plugin):
    """The `[protocol]` table. A subclass sets `kind`, and supplies `elect` and any other hook.

    Examples
    --------
    >>> class Richest(Protocol):
    ...     kind = "richest"
    ...     def elect(self, round):
    ...         round.exchange_with_base()
    ...         return round.among(round.network.energy.argsort()[-5:])
    """

    clusters: ClassVar[bool] = True  # whether nodes listen for ADVs at all
    adverts_kept: ClassVar[int] = 8  # the strongest, among which a node chooses in `rate_heads`

    head_share: Share = Field(
        default=0.05, ge=1e-6, description="Heads wanted, as a share of all nodes"
    )
    multi_hop: bool = Field(
        default=False, description="Heads relay for one another, by least energy"
    )

    @model_validator(mode="after")
    def _keeps_an_advert(self) -> Self:
        if type(self.adverts_kept) is not int or self.adverts_kept < 1:
            raise ValueError("adverts_kept must be a whole number from 1")
        return self

    def elect(self, round: Round) -> np.ndarray:
        """Whether each node is head in this round. Keep state in `round.network.memory`."""
        raise NotImplementedError

    def rate_heads(self, round: Round, adverts: Heard) -> np.ndarray:
        """A cost for each ADV that a node heard. It joins the cheapest, and `inf` refuses one."""
        return adverts.metres

    def wants_to_send(self, round: Round) -> np.ndarray | None:
        """Whether each node sends its reading: in all frames, or with a column for each frame."""
        return None

    @property
    def rates_heads(self) -> bool:
        """Whether it has its own `rate_heads`. If not, the ADVs need not be listed."""
        return type(self).rate_heads is not Protocol.rate_heads
