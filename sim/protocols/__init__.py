"""The shipped protocols, by kind."""

from wsnlab.sim.protocols.base import Protocol
from wsnlab.sim.protocols.direct import Direct
from wsnlab.sim.protocols.leach import Leach
from wsnlab.sim.protocols.leach_c import LeachC
from wsnlab.sim.protocols.sep import Sep

_SHIPPED: tuple[type[Protocol], ...] = (Leach, LeachC, Sep, Direct)
PROTOCOLS = {protocol.kind: protocol for protocol in _SHIPPED}

__all__ = ["PROTOCOLS", "Protocol"]
