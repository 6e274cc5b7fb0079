"""Optimisers over the unit cube. They know nothing of data: any can select, and any can tune."""

from wsnlab.detect.optimisers.ant_lion import AntLion
from wsnlab.detect.optimisers.arithmetic import Arithmetic
from wsnlab.detect.optimisers.base import Optimiser
from wsnlab.detect.optimisers.bat import Bat
from wsnlab.detect.optimisers.chimp import Chimp
from wsnlab.detect.optimisers.firefly import Firefly
from wsnlab.detect.optimisers.genetic import Genetic
from wsnlab.detect.optimisers.grey_wolf import GreyWolf
from wsnlab.detect.optimisers.grid import GridSearch
from wsnlab.detect.optimisers.gswo import GSWO
from wsnlab.detect.optimisers.owsa import OWSA
from wsnlab.detect.optimisers.particle_swarm import ParticleSwarm
from wsnlab.detect.optimisers.random_search import RandomSearch
from wsnlab.detect.optimisers.sine_cosine import SineCosine
from wsnlab.detect.optimisers.slime_mould import SlimeMould
from wsnlab.detect.optimisers.tpe import Optuna
from wsnlab.detect.optimisers.whale import Whale

__all__ = ["OPTIMISERS", "Optimiser"]

OPTIMISERS: dict[str, type[Optimiser]] = {
    "gswo": GSWO,
    "firefly": Firefly,
    "grey-wolf": GreyWolf,
    "owsa": OWSA,
    "chimp": Chimp,
    "slime-mould": SlimeMould,
    "whale": Whale,
    "genetic": Genetic,
    "sine-cosine": SineCosine,
    "bat": Bat,
    "particle-swarm": ParticleSwarm,
    "ant-lion": AntLion,
    "arithmetic": Arithmetic,
    "random": RandomSearch,
    "grid": GridSearch,
    "optuna": Optuna,
}
