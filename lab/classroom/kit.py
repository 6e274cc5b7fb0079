"""What the lessons and the playground share: runs as tables, a quick detector, and `show`."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wsnlab.output import output_folder
from wsnlab.replay.page import Replay
from wsnlab.sim import COLUMNS, Scenario, load_scenario, simulate_runs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from wsnlab.detect.model.detector import Detector

FEATURES = [column.name for column in COLUMNS if column.role == "feature"]
ScenarioLike = str | Path | Scenario | Mapping[str, Any]
_shown = count(1)


@dataclass(frozen=True)
class Experiment:
    """All the runs of a scenario."""

    records: pd.DataFrame  # a row for each living node in each round
    rounds: pd.DataFrame  # a row for each round
    results: pd.DataFrame  # a row for each run


def experiment(scenario: ScenarioLike, *overrides: str) -> Experiment:
    """Simulate in memory. Overrides are as for --set, such as "network.nodes=200"."""
    runs = simulate_runs(load_scenario(scenario, overrides))
    return Experiment(
        pd.concat([run.records for run in runs], ignore_index=True),
        pd.concat([run.rounds for run in runs], ignore_index=True),
        pd.DataFrame([asdict(run.results) for run in runs], dtype=float),
    )


def quick_detector(scenario: ScenarioLike, *overrides: str, method: Any = "tree") -> Detector:
    """Train on every run of a scenario, from only what other nodes can see."""
    from wsnlab.detect.evaluation.folds import train_on
    from wsnlab.detect.model.methods import recipe
    from wsnlab.detect.model.training import Settings
    from wsnlab.detect.splitting.groups import row_groups
    from wsnlab.detection.simulated import simulated

    data = simulated(load_scenario(scenario, overrides), observable=True)
    return train_on(
        data, np.arange(len(data)), row_groups(data), recipe(method), Settings("quick")
    ).detector


@contextmanager
def chart(x: str, y: str) -> Iterator[Axes]:
    """Axes to draw on, with these labels. The picture is shown when the block ends."""
    from wsnlab.report.notebook import Picture
    from wsnlab.report.page import drawing

    with drawing((6.4, 3.8)) as figure:
        axes = figure.add_subplot()
        yield axes
        axes.set(xlabel=x, ylabel=y)
        if axes.get_legend_handles_labels()[0]:
            axes.legend()
        picture = Picture.of(figure, f"{y} against {x}")
    show(picture)


def show(thing: Any) -> None:
    """Display something in a notebook. In a script, print it, or save it and print where."""
    from wsnlab.report.notebook import Picture

    ipython = sys.modules.get("IPython")
    if isinstance(thing, pd.DataFrame):
        thing = thing.round(3)
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        ipython.display.display(thing)
    elif isinstance(thing, Replay):
        print(f"Replay: {thing.save(_folder(Path.cwd()) / f'replay-{next(_shown)}')}\n")
    elif isinstance(thing, Picture):
        path = _folder(Path.cwd()) / f"picture-{next(_shown)}.png"
        path.write_bytes(thing.png)
        print(f"Picture: {path}\n")
    else:
        print(thing.to_string() if isinstance(thing, pd.DataFrame) else thing, end="\n\n")


@cache
def _folder(working_directory: Path) -> Path:
    with output_folder(None, "lesson") as output:
        return output.folder
