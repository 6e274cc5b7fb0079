"""The shipped attacks, by kind."""

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.attacks.blackhole import Blackhole
from wsnlab.sim.attacks.false_data import FalseData
from wsnlab.sim.attacks.flooding import Flooding
from wsnlab.sim.attacks.grayhole import Grayhole
from wsnlab.sim.attacks.hello_flood import HelloFlood
from wsnlab.sim.attacks.jamming import Jamming
from wsnlab.sim.attacks.scheduling import Scheduling
from wsnlab.sim.attacks.selective_forwarding import SelectiveForwarding
from wsnlab.sim.attacks.sinkhole import Sinkhole
from wsnlab.sim.attacks.sybil import Sybil
from wsnlab.sim.attacks.vampire import Vampire
from wsnlab.sim.attacks.wormhole import Wormhole

_SHIPPED: tuple[type[Attack], ...] = (
    *(Blackhole, Grayhole, Flooding, Scheduling),
    *(SelectiveForwarding, Sinkhole, HelloFlood, Wormhole, Sybil, Jamming),
    *(Vampire, FalseData),
)
ATTACKS = {attack.kind: attack for attack in _SHIPPED}

__all__ = ["ATTACKS", "Attack", "Attackers"]
