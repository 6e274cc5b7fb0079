"""The simulator: a scenario in, labelled node records out."""

from wsnlab.sim.attacks import ATTACKS, Attack, Attackers
from wsnlab.sim.columns import COLUMNS, Column
from wsnlab.sim.engine import Engine
from wsnlab.sim.inspection import topology, trace
from wsnlab.sim.keys import shipped_scenarios
from wsnlab.sim.loading import load_scenario
from wsnlab.sim.protocols import PROTOCOLS, Protocol
from wsnlab.sim.results import Harm, Results
from wsnlab.sim.runs import Run, measure_harm, play_round, simulate_runs, stream_runs
from wsnlab.sim.scenario import Scenario
from wsnlab.sim.settings import ScenarioError, Share
from wsnlab.sim.state import Round

__all__ = [
    "ATTACKS",
    "COLUMNS",
    "PROTOCOLS",
    "Attack",
    "Attackers",
    "Column",
    "Engine",
    "Harm",
    "Protocol",
    "Results",
    "Round",
    "Run",
    "Scenario",
    "ScenarioError",
    "Share",
    "load_scenario",
    "measure_harm",
    "play_round",
    "shipped_scenarios",
    "simulate_runs",
    "stream_runs",
    "topology",
    "trace",
]
