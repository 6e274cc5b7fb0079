"""The training rows and the test rows of a cell in one repeat."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.protocols import strict
from wsnlab.sim import Scenario, load_scenario
from wsnlab.simulated import simulated
from wsnlab.study.cells import Cell, Loaded, seeds

TRAIN, TEST = 0, 1


@dataclass(frozen=True)
class Side:
    data: Dataset
    groups: np.ndarray  # for each row of `data`
    rows: np.ndarray  # the positions that are on this side
    seed: int  # of the simulation, or of a dataset's split


def side(
    cell: Cell,
    which: int,
    study_seed: int,
    repeat: int,
    datasets: Mapping[str, Loaded],
    features: tuple[str, ...] | None,
) -> Side:
    """A scenario's sides are simulated apart. A dataset's are those of the strict protocol."""
    if cell.train is None:
        seed = seeds(study_seed, cell, repeat)[TRAIN]
        data, test = datasets[cell.name]
        plan = strict(replace(data, features=features or data.features), test, seed=seed)
        data, groups = ((plan.data, plan.groups), (plan.test, plan.test_groups))[which]
        return Side(data, groups, plan.folds[0][which], seed)
    with scenario_of(cell, which, study_seed, repeat) as scenario:
        data = simulated(scenario, **cell.reading)
    data = replace(data, features=features or data.features)
    if features and any("head" not in other.excluded for other, _ in datasets.values()):
        # History would work features out from it, which those datasets cannot have.
        data = replace(data, excluded={k: why for k, why in data.excluded.items() if k != "head"})
    # The rows of a lone run must not be one group, or a search would have nothing to validate on.
    rows, run = np.arange(len(data)), data.run
    return Side(data, rows if run is None or not np.ptp(run) else run, rows, scenario.seed)


@contextmanager
def scenario_of(cell: Cell, which: int, study_seed: int, repeat: int) -> Iterator[Scenario]:
    """The scenario of one side. Its plug-ins are in scratch files until the block ends."""
    with TemporaryDirectory(prefix="wsnlab-") as scratch:
        plugins = [Path(scratch, f"plugin_{k}.py") for k in range(len(cell.plugins))]
        for path, text in zip(plugins, cell.plugins, strict=True):
            path.write_text(text, encoding="utf-8")
        own = {"seed": seeds(study_seed, cell, repeat)[which], "plugins": list(map(str, plugins))}
        yield load_scenario(((cell.train, cell.test)[which] or {}) | own)
