"""The outcomes of a study's jobs, as tables. A score that does not exist is NaN."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.sim.layout import HECTARE
from wsnlab.study.cells import Cell, shown
from wsnlab.study.design import Design, Job
from wsnlab.study.file import LOWER_IS_BETTER, SCORES
from wsnlab.study.statistics import Ranking, intervals, rank, stability

PLACE = ["cell", "trained_on", "method"]
CLASS_COLUMNS = ("support", "precision", "recall", "f1", "auc")
HARMS = ("throughput", "delivery_ratio", "energy_per_reading")


@dataclass(frozen=True)
class Results:
    design: Design
    scores: pd.DataFrame  # a row for each cell, place of training, method and repeat
    classes: pd.DataFrame  # the same, for each class of the study
    harm: pd.DataFrame  # a row for each cell, repeat and attack
    chosen: pd.DataFrame  # a row for each feature that each selection was offered
    timings: pd.DataFrame

    def compared(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows that methods are compared on: with `train_on` all, else each cell's own."""
        return table if self.design.study.train_on else table[table["cell"] == table["trained_on"]]

    def complete(self, score: str) -> pd.DataFrame:
        """A column for each method, and a row for each repeat of each cell that all finished."""
        rows = self.compared(self.scores)
        wide = rows.pivot_table(score, ["cell", "trained_on", "repeat"], "method", sort=False)
        wide = wide.dropna()
        return wide[wide.groupby(["cell", "trained_on"]).transform("size") == self.repeats]

    @property
    def repeats(self) -> int:
        return self.design.study.repeats

    def leaderboard(self, score: str) -> pd.DataFrame:
        """Each method's mean over cells, with an interval over repeats, the best first."""
        means = self.complete(score).groupby("repeat").mean()
        board = intervals(means.melt(var_name="method", value_name=score), ["method"], score)
        return board.sort_values("mean", ascending=score in LOWER_IS_BETTER, kind="stable")

    def ranking(self, score: str) -> Ranking | None:
        """Over cells, whose repeats are averaged. Cells that share a model are not independent."""
        if self.design.study.train_on:
            return None
        means, baseline = self.complete(score).groupby("cell").mean(), self.design.study.baseline
        return rank(means, baseline if baseline in means else None, score in LOWER_IS_BETTER)

    def stabilities(self) -> pd.DataFrame:
        """For each method that selects and each cell, its subsets' size and their stability."""
        rows = []
        for (method, cell), part in self.chosen.groupby(["method", "cell"], sort=False):
            subsets = part.pivot_table("chosen", "repeat", "feature").fillna(0).to_numpy(bool)
            rows.append((method, cell, subsets.sum(axis=1).mean(), stability(subsets)))
        table = pd.DataFrame(rows, columns=["method", "cell", "features", "stability"])
        return table.astype({"features": float, "stability": float})


def collect(design: Design, outcomes: Mapping[str, Mapping[str, Any]]) -> Results:
    """Gather the finished jobs, by key, in the design's order whatever order they ended in."""
    done = [(job, outcomes[job.key]) for job in design.jobs if job.key in outcomes]
    tests = [test for _, outcome in done for test in outcome.get("tests", {}).values()]
    names = list(dict.fromkeys(name for test in tests for name in test["all"]["classes"]))
    swept = list(dict.fromkeys(key for cell in design.cells for key in cell.values))
    scores, classes, harm, chosen = [], [], [], []
    for job, outcome in done:
        here = {"cell": job.cell.name, "repeat": job.repeat}
        if job.method is None:
            harm += [here | each for each in outcome["harm"]]
            continue
        for cell in job.tests:
            test, place = outcome["tests"][cell.name], _place(job, cell)
            scores.append(place | _described(cell, swept) | _scores(outcome, test, names))
            classes += [place | _of_class(test, name) for name in names]
        if outcome["selection_fitness"] is not None:
            chosen += [
                here | {"method": job.method.name, "feature": f, "chosen": f in outcome["features"]}
                for f in dict.fromkeys([*outcome["offered"], *outcome["features"]])
            ]
    timings = [(str(job), outcome["seconds"]) for job, outcome in done]
    return Results(
        design,
        _table(scores, [*PLACE, "repeat"], [*SCORES, *(f"f1_{name}" for name in names)]),
        _table(classes, [*PLACE, "repeat", "class"], [*CLASS_COLUMNS]),
        _table(harm, ["cell", "repeat", "attack", "label"], [*HARMS]),
        _table(chosen, ["cell", "repeat", "method", "feature", "chosen"], []),
        pd.DataFrame(timings, columns=["job", "seconds"]),
    )


def _table(rows: list[dict[str, Any]], keys: list[str], numbers: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=keys + numbers)
    return table.astype(dict.fromkeys(numbers, float))


def _place(job: Job, cell: Cell) -> dict[str, Any]:
    method = job.method and job.method.name
    return {"cell": cell.name, "trained_on": job.cell.name, "method": method, "repeat": job.repeat}


def _described(cell: Cell, swept: list[str]) -> dict[str, Any]:
    network = cell.train and cell.train["network"]
    density = network["nodes"] / np.prod(network["field"]) * HECTARE if network else np.nan
    values = {k: v if type(v) in (int, float) else shown(v) for k, v in cell.values.items()}
    named = {"case": cell.case} if cell.case else {}
    return named | {key: values.get(key) for key in swept} | {"nodes_per_hectare": density}


def _scores(
    outcome: Mapping[str, Any], test: Mapping[str, Any], names: list[str]
) -> dict[str, Any]:
    def held(scores: Mapping[str, Any] | None) -> dict[str, float]:
        each = scores["classes"] if scores else {}
        return {name: of_class["f1"] for name, of_class in each.items() if of_class["support"]}

    def figure(rows: str, name: str) -> float | None:
        """A mean over the normal class alone would pass for a perfect detector's."""
        only_normal = name.startswith("macro") and held(test[rows]).keys() <= {test["normal"]}
        return None if only_normal else test[rows].get(name)

    attacks = [f1 for name, f1 in held(test["all"]).items() if name != test["normal"]]
    low, high = (figure("all", "macro_f1") and test["all"]["macro_f1_interval"]) or (np.nan, np.nan)
    return {name: figure("all", name) for name in SCORES} | {
        "macro_f1_low": low,
        "macro_f1_high": high,
        "effective_macro_f1": figure("effective", "macro_f1"),
        "heads_macro_f1": figure("heads", "macro_f1"),
        "attack_f1": np.mean(attacks) if attacks and test["normal"] is not None else None,
        "selection_fitness": outcome["selection_fitness"],
        **{f"f1_{name}": held(test["all"]).get(name) for name in names},
        "absent": " ".join(name for name in names if name not in held(test["all"])),
        "not_in_training": " ".join(test["unseen"]),
        "train_seed": outcome["train_seed"],
        "test_seed": test["test_seed"],
        "train_rows": outcome["train_rows"],
        "test_rows": test["all"]["rows"],
        "features": " ".join(outcome["features"]),
    }


def _of_class(test: Mapping[str, Any], name: str) -> dict[str, Any]:
    scores = test["all"]["classes"].get(name, {"support": 0})
    return {"class": name} | {column: scores.get(column) for column in CLASS_COLUMNS}
