"""What the front's chosen features save: the same networks, played again collecting only those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import tomli_w

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import RECORDS
from wsnlab.detect.data.origin import Origin, origin_of
from wsnlab.detect.evaluation.folds import Evaluation
from wsnlab.detect.evaluation.front import Front, collected_for, find_front, scores_with
from wsnlab.detect.model.history import with_history
from wsnlab.detect.notes import note
from wsnlab.detection.simulated import simulated
from wsnlab.sim import Scenario, ScenarioError, load_scenario
from wsnlab.sim.scenario import keys
from wsnlab.simulation import write_simulation

CHOSEN = "chosen.toml"
LIFETIME_RUNS = 10
LIFETIME_ROWS = 500_000  # of one run, if its network does not die first
SKIPPED = "The chosen features were not simulated again"


@dataclass(frozen=True)
class Lifetime:
    """A death is a mean round over runs, among honest nodes. It is None if some run had none."""

    first_death: float | None
    half_death: float | None
    energy_share: float  # of all energy, spent on watching and reporting


@dataclass(frozen=True)
class Saving:
    collected: list[str]
    macro_f1: float | None  # on the new records; None if the test rows are another simulation's
    runs: int  # played for the lifetimes
    rounds: int  # the most in each
    full: Lifetime
    chosen: Lifetime


def front_and_saving(result: Evaluation, folder: Path) -> tuple[Front, Saving | None]:
    """Find the front. If it has prices, write `CHOSEN` into `folder`, and simulate it."""
    data = result.plan.data
    origin = _origin(data)
    front = find_front(result, origin.prices if origin else None)
    if origin is None or front.chosen.price is None:
        return front, None
    if (full := _scenario(origin, data)) is None:
        return front, None
    known = {"head", *(column.name for column in full.columns if column.role == "feature")}
    collected = [name for name in collected_for(front.chosen.features, data) if name in known]
    lean = load_scenario(full, {"observer.features": collected})
    (folder / CHOSEN).write_text(tomli_w.dumps(lean.as_keys()), encoding="utf-8")

    progress, threads = result.settings.progress, result.settings.threads
    progress("Simulating again", 0, 2)
    macro_f1 = _score_again(lean, front.chosen.features, result)
    progress("Simulating again", 1, 2)
    runs = min(full.fewest_runs, LIFETIME_RUNS)
    rounds = max(full.rounds, LIFETIME_ROWS // full.network.nodes)
    lives = [_lifetime(each, runs, rounds, threads) for each in (full, lean)]
    progress("Simulating again", 2, 2)
    return front, Saving(collected, macro_f1, runs, rounds, *lives)


def _origin(data: Dataset) -> Origin | None:
    """Only the records have prices. wsn-ds.csv holds exact values, which nobody reported."""
    if data.format != RECORDS.name:
        return None
    if len(data.checksums) > 1:
        note("The front counts features, since prices belong to one file of one simulation.")
        return None
    return origin_of(Path(*data.checksums), len(data))


def _scenario(origin: Origin, data: Dataset) -> Scenario | None:
    """The scenario of the records, if playing it gives them again and runs nobody's code."""
    folder = origin.rounds.parent
    try:
        found = keys.read("scenario.toml", folder, ())  # with those of its `base`; it runs nothing
        if found.get("plugins"):
            why = "scenario.toml names plug-ins, and detect does not run a dataset's code"
        elif origin.defended:
            why = "these records were made with a defence, which scenario.toml does not hold"
        elif data.label != "label":
            why = f"the label is {data.label}, and not the simulator's"
        else:
            return load_scenario(found)
    except ScenarioError as error:
        why = f"the scenario.toml beside the records cannot be used: {str(error).rstrip('.')}"
    note(f"{SKIPPED}: {why}.")
    return None


def _score_again(lean: Scenario, features: Sequence[str], result: Evaluation) -> float | None:
    """Each node is on the side that it was on, so the choice has seen no test row's network."""
    plan = result.plan
    data = simulated(lean, plan.data.labelling["binary"])
    if history := [name for name in features if name in plan.data.history]:
        data = with_history(data, history)
    by = [name for name in ("network", "node") if getattr(plan.data, name) is not None]

    def places(rows: Dataset) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([getattr(rows, name) for name in by])

    [(rows, held)], here = plan.folds, places(data)
    trained = here.isin(places(plan.data)[rows])
    tested = here.isin(places(plan.test)[held]) & ~trained
    if not tested.any():
        note("The new records have no score: the test rows are not from their simulation.")
        return None
    folds = ((np.flatnonzero(trained), np.flatnonzero(tested)),)
    groups = np.asarray(data.run)
    again = replace(plan, data=data, groups=groups, test=data, test_groups=groups, folds=folds)
    return scores_with(features, again, result).macro_f1


def _lifetime(scenario: Scenario, runs: int, rounds: int, jobs: int) -> Lifetime:
    longer = load_scenario(scenario, {"runs": runs, "rounds": rounds})
    with TemporaryDirectory(prefix="wsnlab-") as scratch:
        summary = write_simulation(longer, Path(scratch), jobs=jobs, formats=())

    def mean(death: str) -> float | None:
        rounds = [run[death] for run in summary["results"]]
        return None if None in rounds else fmean(rounds)

    return Lifetime(mean("first_death"), mean("half_death"), summary["observer"]["energy_share"])
