"""The outcomes of a study's jobs, as tables. A score that does not exist is NaN."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect.evaluation.scores import Scores
from wsnlab.sim.scenario.layout import HECTARE, Layout
from wsnlab.study.cells import Cell, axis_value
from wsnlab.study.design import Design
from wsnlab.study.file import LOWER_IS_BETTER, SCORES
from wsnlab.study.networks import NO_DEFENCE, NetworkResults, gather
from wsnlab.study.outcomes import (
    DEFENDED,
    HARMS,
    NODE_SCORES,
    Defended,
    Harmed,
    Lived,
    Outcome,
    Tested,
    Trained,
)
from wsnlab.study.statistics import Ranking, intervals, rank, stability
from wsnlab.study.traces import traces_of

ROW_KEYS = ["cell", "trained_on", "method"]
CLASS_COLUMNS = ("support", "precision", "recall", "f1", "auc")


@dataclass(frozen=True)
class StudyResults:
    design: Design
    scores: pd.DataFrame  # a row for each cell, place of training, method and repeat
    classes: pd.DataFrame  # the same, for each class of the study
    harm: pd.DataFrame  # a row for each cell, repeat and attack
    chosen: pd.DataFrame  # a row for each feature that each selection was offered
    defences: pd.DataFrame  # a row for each cell, defence and repeat
    traces: pd.DataFrame  # a row for each evaluation of each search
    timings: pd.DataFrame
    notes: list[str]  # the design's, and then the jobs'
    networks: NetworkResults | None  # of a study without methods

    def compared(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows that methods are compared on: with `train_on` all, else each cell's own."""
        return table if self.design.study.train_on else table[table["cell"] == table["trained_on"]]

    def complete(self, score: str) -> pd.DataFrame:
        """A column for each method, and a row for each repeat of each cell that all finished."""
        rows = self.compared(self.scores)
        wide = rows.pivot_table(score, ["cell", "trained_on", "repeat"], "method", sort=False)
        wide, repeats = wide.dropna(), self.design.study.repeats
        return wide[wide.groupby(["cell", "trained_on"]).transform("size") == repeats]

    def leaderboard(self, score: str) -> pd.DataFrame:
        """Each method's mean over cells, with an interval over repeats, the best first."""
        means = self.complete(score).groupby("repeat").mean()
        board = intervals(means.melt(var_name="method", value_name=score), ["method"], score)
        return board.sort_values("mean", ascending=score in LOWER_IS_BETTER, kind="stable")

    def coverage(self, score: str) -> list[str]:
        """What the leaderboard leaves out, if anything."""
        complete, design, notes = self.complete(score), self.design, []
        cells = complete.index.get_level_values("cell").nunique()
        if cells and cells < len(design.cells):
            notes.append(
                f"{score} is a mean over the {cells} of {len(design.cells)} cells "
                "in which every method has it in every repeat."
            )
        if cells and (left := [each.name for each in design.methods if each.name not in complete]):
            notes.append(f"Left out, since they have {score} in no cell: {', '.join(left)}.")
        return notes

    @property
    def ranked_over(self) -> str:
        """Cells, whose repeats are averaged. Or, if there is only one, its repeats."""
        return "cell" if len(self.design.cells) > 1 else "repeat"

    def ranking(self, score: str) -> Ranking | None:
        """None if cells share a model, since they are then not independent."""
        if self.design.study.train_on:
            return None
        means = self.complete(score).groupby(self.ranked_over).mean()
        baseline = self.design.study.baseline
        return rank(means, baseline if baseline in means else None, score in LOWER_IS_BETTER)

    def stabilities(self) -> pd.DataFrame:
        """For each method that selects and each cell, its subsets' size and their stability."""
        rows = []
        for (method, cell), part in self.chosen.groupby(["method", "cell"], sort=False):
            subsets = part.pivot_table("chosen", "repeat", "feature").fillna(0).to_numpy(bool)
            rows.append((method, cell, subsets.sum(axis=1).mean(), stability(subsets)))
        table = pd.DataFrame(rows, columns=["method", "cell", "features", "stability"])
        return table.astype({"features": float, "stability": float})


def collect(design: Design, outcomes: Mapping[str, Outcome]) -> StudyResults:
    """Gather the finished jobs, by key, in the design's order whatever order they ended in."""
    done = [(job, outcomes[job.key]) for job in design.jobs if job.key in outcomes]
    tests = [test for _, each in done if isinstance(each, Trained) for test in each.tests.values()]
    names = list(dict.fromkeys(name for test in tests for name in test.all.classes))
    swept = list(dict.fromkeys(key for cell in design.cells for key in cell.values))
    cells = {cell.name: _described(cell, swept) for cell in design.cells}
    scores, classes, harm, chosen, defences = [], [], [], [], []
    noted: dict[str, dict[str, None]] = {}
    lives = {}
    for job, outcome in done:
        here = {"cell": job.cell.name, "repeat": job.repeat}
        if isinstance(outcome, Harmed):
            harm += [here | asdict(each) for each in outcome.harm]
            continue
        if isinstance(outcome, Lived):
            defence = job.defence.name if job.defence else NO_DEFENCE
            lives[job.cell.name, defence, job.repeat] = outcome
            continue
        if isinstance(outcome, Defended):
            named = here | {"defence": job.defence and job.defence.name} | cells[job.cell.name]
            defences.append(named | {name: getattr(outcome, name) for name in DEFENDED})
            continue
        method = job.method and job.method.name
        for cell, test in outcome.tests.items():
            keys = dict(
                zip(ROW_KEYS, (cell, job.cell.name, method), strict=True), repeat=job.repeat
            )
            scores.append(keys | cells[cell] | _scores(outcome, test, names))
            classes += [keys | _of_class(test.all, name) for name in names]
            for note in test.notes:
                noted.setdefault(note, {})[cell] = None
        if outcome.selection_fitness is not None and outcome.features is not None:
            chosen += [
                here | {"method": method, "feature": name, "chosen": name in outcome.features}
                for name in outcome.offered
            ]
    timings = [(str(job), outcome.seconds) for job, outcome in done]
    numbers = [*SCORES, "observing_share", *(f"f1_{name}" for name in names)]
    return StudyResults(
        design,
        _table(scores, [*ROW_KEYS, "repeat"], numbers),
        _table(classes, [*ROW_KEYS, "repeat", "class"], [*CLASS_COLUMNS]),
        _table(harm, ["cell", "repeat", "attack", "label"], [*HARMS]),
        _table(chosen, ["cell", "repeat", "method", "feature", "chosen"], []),
        _table(defences, ["cell", "repeat", "defence"], [*DEFENDED]),
        traces_of(done),
        pd.DataFrame(timings, columns=["job", "seconds"]),
        design.notes + [_with_cells(note, list(where)) for note, where in noted.items()],
        None if design.methods else gather(design.cells, [d.name for d in design.defences], lives),
    )


def _with_cells(note: str, cells: list[str]) -> str:
    others = f" and {len(cells) - 1:,} more" * (len(cells) > 1)
    return f"In cell {cells[0]}{others}: {note}"


def _table(rows: list[dict[str, Any]], keys: list[str], numbers: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=keys + numbers)
    return table.astype(dict.fromkeys(numbers, float))


def _described(cell: Cell, swept: list[str]) -> dict[str, Any]:
    density = np.nan
    if cell.train:
        layout = Layout(**cell.train["network"])
        ground = layout.bounds
        density = layout.nodes * HECTARE / (ground.width * ground.height)
    values = {key: axis_value(cell.values[key]) if key in cell.values else None for key in swept}
    return ({"case": cell.case} if cell.case else {}) | values | {"nodes_per_hectare": density}


def _scores(outcome: Trained, test: Tested, names: list[str]) -> dict[str, Any]:
    def f1s(scores: Scores) -> dict[str, float]:
        """Of the classes that the rows hold."""
        return {name: each.f1 or 0 for name, each in scores.classes.items() if each.support}

    def macro(scores: Scores | None, name: str = "macro_f1") -> Any:
        """A mean over the normal class alone would pass for a perfect detector's."""
        return getattr(scores, name) if scores and f1s(scores).keys() - {test.normal} else None

    scores, held = test.all, f1s(test.all)
    attacks = [f1 for name, f1 in held.items() if name != test.normal]
    low, high = macro(scores, "macro_f1_interval") or (np.nan, np.nan)
    return {
        "macro_f1": macro(scores),
        "effective_macro_f1": macro(test.effective),
        "heads_macro_f1": macro(test.heads),
        "attack_f1": np.mean(attacks) if attacks and test.normal is not None else None,
        "accuracy": scores.accuracy,
        **{name: macro(scores, name) for name in ("macro_precision", "macro_recall", "macro_auc")},
        "detection_rate": scores.detection_rate,
        "false_alarm_rate": scores.false_alarm_rate,
        **{name: test.by_node and getattr(test.by_node, name) for name in NODE_SCORES},
        "observing_share": test.observing,
        "selection_fitness": outcome.selection_fitness,
        "macro_f1_low": low,
        "macro_f1_high": high,
        **{f"f1_{name}": held.get(name) for name in names},
        "absent": " ".join(name for name in names if name not in held),
        "not_in_training": " ".join(test.unseen),
        "train_seed": outcome.train_seed,
        "test_seed": test.test_seed,
        "train_rows": outcome.train_rows,
        "test_rows": scores.rows,
        "features": "not known" if outcome.features is None else " ".join(outcome.features),
    }


def _of_class(scores: Scores, name: str) -> dict[str, Any]:
    found = vars(scores.classes[name]) if name in scores.classes else {"support": 0}
    return {"class": name} | {column: found.get(column) for column in CLASS_COLUMNS}
