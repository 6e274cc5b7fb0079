"""The simulator: a scenario in, labelled node records out."""

from wsnlab.sim.attacks import ATTACKS, Attack, Attackers
from wsnlab.sim.defence import Response
from wsnlab.sim.defence.base import Defence
from wsnlab.sim.engine import Engine
from wsnlab.sim.protocols import PROTOCOLS, Protocol
from wsnlab.sim.protocols.leach import Leach
from wsnlab.sim.radio.fitting import fit_channel
from wsnlab.sim.records.columns import COLUMNS, Column
from wsnlab.sim.records.feature import Feature
from wsnlab.sim.records.results import Harm, Results
from wsnlab.sim.records.runs import Run, measure_harm, play_round, simulate_runs, stream_runs
from wsnlab.sim.round.state import Round
from wsnlab.sim.round.survey import survey_links
from wsnlab.sim.round.trace import topology, trace
from wsnlab.sim.scenario.keys import shipped_scenarios
from wsnlab.sim.scenario.loading import load_scenario
from wsnlab.sim.scenario.scenario import Scenario
from wsnlab.sim.scenario.section import ScenarioError, Share

__all__ = [
    "ATTACKS",
    "COLUMNS",
    "PROTOCOLS",
    "Attack",
    "Attackers",
    "Column",
    "Defence",
    "Engine",
    "Feature",
    "Harm",
    "Leach",
    "Protocol",
    "Response",
    "Results",
    "Round",
    "Run",
    "Scenario",
    "ScenarioError",
    "Share",
    "fit_channel",
    "load_scenario",
    "measure_harm",
    "play_round",
    "shipped_scenarios",
    "simulate_runs",
    "stream_runs",
    "survey_links",
    "topology",
    "trace",
]
