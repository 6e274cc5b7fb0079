"""Training a defence's model on the attacks that are known so far."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.defence.learned import ModelDefence
from wsnlab.defence.together import Play, play_all
from wsnlab.defence.trials import Attacks, has_room, reseeded, under
from wsnlab.detect.classifiers import CLASSIFIERS
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import words
from wsnlab.detect.model.history import COUNTS, sources, with_history
from wsnlab.detect.model.methods import Method
from wsnlab.detect.model.training import Settings, train
from wsnlab.detect.splitting.learned import Learned
from wsnlab.detection.simulated import as_dataset
from wsnlab.output.progress import Progress
from wsnlab.sim import Defence, Scenario, ScenarioError
from wsnlab.sim.defence.rules import FULL_RESPONSE
from wsnlab.sim.records.blocks import Columns, stack

# Small, since it judges every record of thousands of runs.
PARAMS = {"iterations": 120, "depth": 5, "learning_rate": 0.15, "border_count": 64}
METHOD = Method(
    "hardened",
    "CatBoost with history, trained on the attacks that evaded it",
    replace(CLASSIFIERS["catboost"].having(PARAMS), rows=60_000),
    history=True,
)
AS_HEAD = words("""
    adv_s sch_s adv_power forwarded unanswered answered reported packets_arrived max_dist_to_ch
    hops reading_gap cluster.arrived cluster.silenced cluster.first_slot cluster.rssi""")
ALWAYS = words("""
    is_ch twin_db close.twin close.replay close.noise cluster.slots_used
    reading_gap reading_shift""")
FEATURES = (*COUNTS, *(f"{name}.as_head" for name in AS_HEAD), *(f"{name}.mean" for name in ALWAYS))
RUNS_AT_ONCE = 24  # whose whole records are held
MEMBER_ROWS = 0.05  # the share that is kept, since a node's history changes little as a member


class Unsuspecting(Defence):
    """It bans nobody, so that the first model sees attackers at work."""

    kind, by_row = "unsuspecting", True

    def evidence(self, records: Columns, memory: dict[str, Any]) -> np.ndarray:
        return np.zeros(len(records["node"]))

    def decide(self, totals: np.ndarray) -> np.ndarray:
        return totals > 0


class Lessons:
    """The records of every step so far. Each step's are made under the last step's defence."""

    def __init__(self, jobs: int) -> None:
        self._jobs, self._parts = jobs, list[Dataset]()

    def teach(
        self, scenario: Scenario, known: list[Attacks], last: Defence | None, progress: Progress
    ) -> Defence:
        """The `last` defence with a new model, or a first defence."""
        gatherer = last or Unsuspecting(response=FULL_RESPONSE.model_copy(update={"twin_db": 0.0}))
        for done in range(0, len(known), RUNS_AT_ONCE):
            progress("Training", done, len(known))
            seeded, some = (
                reseeded(scenario, f"training {done}", RUNS_AT_ONCE),
                known[done:][:RUNS_AT_ONCE],
            )
            possible = (under(seeded, each) for each in some if has_room(seeded, each))
            if not (plays := [Play(attacked, run) for run, attacked in enumerate(possible)]):
                continue
            runs = play_all([(gatherer, plays)], self._jobs, keep_records=True)
            records = stack([played.records for _, played in runs if played.records])
            self._parts.append(_clear_cases(records, [play.scenario for play in plays]))
        data, settings = self._all(), Settings(seed=scenario.seed % 2**31, threads=self._jobs)
        if (data.known_labels == data.normal).all():
            raise ScenarioError(
                "No attack could act in this scenario, so there is nothing to learn."
            )
        rows, networks = np.arange(len(data)), tuple(np.unique(data.table["network"]).tolist())
        detector = train(data, rows, rows, METHOD, settings).detector
        detector = replace(detector, learned=Learned(networks=networks))
        progress("Training", len(known), len(known))
        if last:
            return last.model_copy(update={"detector": detector})
        return ModelDefence(detector=detector, doubt=0.1, response=FULL_RESPONSE)

    def _all(self) -> Dataset:
        table = pd.concat([part.table for part in self._parts], ignore_index=True)
        labels = np.concatenate([part.known_labels for part in self._parts])
        rest: dict[str, Any] = dict.fromkeys(("run", "network", "site", "node", "time", "head"))
        return replace(self._parts[0], table=table, labels=labels, **rest)


def _clear_cases(records: Columns, runs: list[Scenario]) -> Dataset:
    """A name is an attacker from its first misdeed on. Its records before that are left out."""
    name = records["run"].astype(int) * (records["node"].max() + 1) + records["node"]
    began = np.full(name.max() + 1, np.inf)
    scenario, eager = runs[0], np.array([any(a.eagerness for a in run.attacks) for run in runs])
    pushy = records["compromised"] & (records["true_is_ch"] > 0) & eager[records["run"]]
    misdeeds = records["effective"] | pushy  # to be head out of turn gets no label of its own
    np.minimum.at(began, name[misdeeds], records["round"][misdeeds])
    guilty = records["round"] >= began[name]
    data = as_dataset(records | {"label": guilty * 1}, scenario, binary=True)
    given = scenario.collection.collected
    features = tuple(name for name in FEATURES if given.issuperset(sources([name])))
    data = with_history(data, features)
    sampled = np.random.default_rng(scenario.seed).random(len(data)) < MEMBER_ROWS
    data = replace(data, table=data.table[[*features, "network"]], features=features)
    return data.take(
        np.flatnonzero((guilty | ~records["compromised"]) & ((records["is_ch"] > 0) | sampled))
    )
