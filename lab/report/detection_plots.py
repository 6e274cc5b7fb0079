"""The figures of a detector's report. Each draws on the axes that it is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from wsnlab.detect.evaluation.scores import ClassScores, Scores
from wsnlab.detect.evaluation.verdicts import Verdicts
from wsnlab.report.style import COLOURS, short

if TYPE_CHECKING:
    from wsnlab.detect.evaluation.diagnostics import CurvePoint

MOST_BARS = 20
MOST_NUMBERED_CLASSES = 12


def confusion_matrix(scores: Scores, axes: Axes) -> None:
    matrix, names = np.array(scores.confusion), [short(name) for name in scores.classes]
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, aspect="auto")
    if len(names) <= MOST_NUMBERED_CLASSES:
        size = 9 if len(names) <= 7 else 6.5
        for (row, column), count in np.ndenumerate(matrix):
            colour = "white" if shares[row, column] > 0.4 else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", c=colour, size=size)
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted", ylabel="True")
    axes.grid(False)


def roc_curves(verdicts: Verdicts, scores: Scores, axes: Axes) -> None:
    for name, hits, alarms, each in _curves(verdicts, scores):
        false_alarms = np.r_[0, alarms / (scores.rows - each.support), 1]
        recall = np.r_[0, hits / each.support, 1]
        # The straight line between two points is a curve on this axis, so it needs points too.
        between = np.setdiff1d(np.geomspace(1e-5, 1, 200), false_alarms)
        recall = np.sort(np.r_[recall, np.interp(between, false_alarms, recall)])
        axes.plot(
            np.sort(np.r_[false_alarms, between]), recall, label=f"{name} (AUC {each.auc:.4f})"
        )
    # Good detectors differ only at rates far below 1%.
    axes.set_xscale("symlog", linthresh=1e-4, linscale=0.4)
    axes.set_xticks([0, 1e-4, 1e-3, 0.01, 0.1, 1], ["0", "0.01%", "0.1%", "1%", "10%", "100%"])
    axes.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1.02))
    _legend(axes)


def precision_recall_curves(verdicts: Verdicts, scores: Scores, axes: Axes) -> None:
    for name, hits, alarms, each in _curves(verdicts, scores):
        hits, alarms = hits[1::2], alarms[1::2]
        recall, precision = np.r_[0, hits / each.support], np.r_[1, hits / (hits + alarms)]
        axes.step(recall, precision, where="pre", label=f"{name} (AP {each.average_precision:.4f})")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.01), ylim=(0, 1.02))
    _legend(axes)


def importance(falls: Mapping[str, float], axes: Axes) -> None:
    names = list(falls)[:MOST_BARS]
    axes.barh(range(len(names)), [falls[name] for name in names], color=COLOURS[0])
    axes.set_yticks(range(len(names)), [short(name) for name in names])
    axes.invert_yaxis()
    axes.set_xlabel("Fall in macro-F1 when shuffled")
    axes.grid(False, axis="y")


def convergence(costs: Mapping[str, Sequence[float] | np.ndarray], axes: Axes) -> None:
    for name, values in costs.items():
        best = np.minimum.accumulate(values)
        axes.step(np.arange(1, len(best) + 1), best, where="post", label=name)
    axes.set(xlabel="Evaluations", ylabel="Best fitness so far")
    if len(costs) > 1:
        axes.legend(ncols=1 + len(costs) // 7)


def learning_curve(points: Sequence[CurvePoint], axes: Axes) -> None:
    rows = [point.rows for point in points]
    axes.plot(rows, [point.test.macro_f1 for point in points], marker="o", label="Test")
    axes.plot(rows, [point.training.macro_f1 for point in points], marker="s", label="Training")
    axes.set_xscale("log")
    axes.set_xticks(rows, [f"{count:,}" for count in rows])
    axes.minorticks_off()
    axes.set(xlabel="Training rows", ylabel="Macro-F1")
    axes.legend()


class _Curve(NamedTuple):
    """As a threshold falls: the rows above, and then those down to, each belief of the class."""

    name: str
    hits: np.ndarray
    alarms: np.ndarray
    scores: ClassScores


def _curves(verdicts: Verdicts, scores: Scores) -> list[_Curve]:
    """Of the commonest classes, one for each colour. scikit-learn's would take a second to load."""
    if verdicts.probabilities is None:
        return []
    found = []
    for k, (name, each) in enumerate(scores.classes.items()):
        if each.auc is not None:
            doubt, is_class = -verdicts.probabilities[:, k], verdicts.truth == k
            steps = np.unique(doubt[is_class])
            hits, alarms = (
                np.c_[rows.searchsorted(steps, "left"), rows.searchsorted(steps, "right")].ravel()
                for rows in (np.sort(doubt[is_class]), np.sort(doubt[~is_class]))
            )
            found.append(_Curve(short(name), hits, alarms, each))
    return sorted(found, key=lambda curve: -curve.scores.support)[: len(COLOURS)]


def _legend(axes: Axes) -> None:
    """The lines are named outright, or a class whose name starts with _ would be left out."""
    if lines := axes.get_lines():
        names, columns = [str(line.get_label()) for line in lines], min(len(lines), 2)
        axes.figure.legend(lines, names, loc="outside lower center", ncols=columns, fontsize=7.5)
