"""The training rows and the test rows of a cell in one repeat."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import NORMAL
from wsnlab.detect.data.reader import read
from wsnlab.detect.splitting.groups import row_groups
from wsnlab.detect.splitting.plans import TEST_SHARE, strict
from wsnlab.detection.simulated import as_dataset
from wsnlab.sim import stream_runs
from wsnlab.sim.records.blocks import stack
from wsnlab.sim.scenario.provenance import held_out_nodes
from wsnlab.study.cells import Cell, Loaded, digest, scenario_of, seeds
from wsnlab.study.file import StudyError
from wsnlab.study.splits import Split

TRAIN, TEST = 0, 1


@dataclass(frozen=True)
class Side:
    data: Dataset
    groups: np.ndarray  # for each row of `data`
    rows: np.ndarray  # the positions that are on this side
    seed: int  # of the simulation, or of a dataset's split
    observing: float | None = None  # the share of a simulation's energy that the observer took


def side(
    cell: Cell,
    which: int,
    study_seed: int,
    repeat: int,
    datasets: Mapping[str, Loaded],
    features: tuple[str, ...] | None,
) -> Side:
    """A scenario's sides are simulated apart. A dataset's are those of the strict scheme."""
    if cell.train is None:
        seed = seeds(study_seed, cell, repeat)[TRAIN]
        data, test = datasets[cell.name]
        plan = strict(replace(data, features=features or data.features), test, seed=seed)
        data, groups = ((plan.data, plan.groups), (plan.test, plan.test_groups))[which]
        return Side(data, groups, plan.folds[0][which], seed)
    seed = seeds(study_seed, cell, repeat)[which]
    with scenario_of((cell.train, cell.test)[which], cell.plugins, seed) as scenario:
        blocks = [block for run in stream_runs(scenario) for block in run.blocks]
    data = as_dataset(stack([block.records for block in blocks]), scenario, **cell.reading)
    rounds = stack([block.rounds for block in blocks])
    observing = float(rounds["energy_observing"].sum() / (rounds["energy_spent"].sum() or 1))
    if features:
        data = replace(data, features=tuple(name for name in features if name in data.features))
    if features and any("head" not in other.excluded for other, _ in datasets.values()):
        # History would work features out from it, which those datasets cannot have.
        data = replace(data, excluded={k: why for k, why in data.excluded.items() if k != "head"})
    rows = np.arange(len(data))
    # Both sides of a site have the same attackers, so each side gets only its own nodes.
    held = held_out_nodes(scenario, TEST_SHARE, int(digest([study_seed, repeat]), 16))
    if held is not None:
        classes = len(set(data.known_labels))
        rows = np.flatnonzero(held[data.node] == (which == TEST))
        if len(set(data.known_labels[rows])) < min(2, classes):
            raise StudyError("Its attackers are too few to hold one out. Name more of them.")
    return Side(data, row_groups(data), rows, scenario.seed, observing)


def stored_side(cell: Cell, which: int, folder: Path, split: Split) -> Side:
    """The rows as they were exported."""
    normal = NORMAL if cell.reading["binary"] or cell.train else cell.reading["normal"]
    normal = NORMAL if isinstance(normal, list | tuple) and len(normal) > 1 else normal
    path = folder / ("train.csv", "truth.parquet")[which]
    data = read(
        path, label=split.label, normal=normal, merge=False, keep=split.features, holds_normal=False
    )
    data = replace(data, features=split.features)
    seed = (split.train_seed, split.test_seed)[which]
    return Side(data, row_groups(data), np.arange(len(data)), seed)
