"""The shipped protocols, by kind."""

from wsnlab.sim.protocols.base import Protocol
from wsnlab.sim.protocols.deec import Deec
from wsnlab.sim.protocols.direct import Direct
from wsnlab.sim.protocols.heed import Heed
from wsnlab.sim.protocols.leach import Leach
from wsnlab.sim.protocols.leach_c import LeachC
from wsnlab.sim.protocols.sep import Sep
from wsnlab.sim.protocols.teen import Teen

_SHIPPED: tuple[type[Protocol], ...] = (Leach, LeachC, Sep, Deec, Heed, Teen, Direct)
PROTOCOLS = {protocol.kind: protocol for protocol in _SHIPPED}

__all__ = ["PROTOCOLS", "Protocol"]
