"""Figures that compare searches. Each draws on the axes that it is given."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from wsnlab.report.style import COLOURS, DASHES, GREY, short


def mean_convergence(curves: pd.DataFrame, by: str, axes: Axes, least: float | None = None) -> None:
    """`curves` has `by`, `evaluation`, `mean`, `low` and `high`. With `least`, it shows regret."""
    lines, names = [], []
    for k, (name, own) in enumerate(curves.groupby(by, sort=False)):
        colour, dash = COLOURS[k % len(COLOURS)], DASHES[(k + k // len(COLOURS)) % len(DASHES)]
        mean, low, high = (own[part] - (least or 0) for part in ("mean", "low", "high"))
        lines += axes.plot(own["evaluation"], mean, color=colour, linestyle=dash, lw=1.3)
        axes.fill_between(own["evaluation"], low, high, color=colour, alpha=0.1, lw=0)
        names.append(short(name))
    # The first few evaluations are random, and would leave no room for the rest.
    later = curves[curves["evaluation"] > curves["evaluation"].max() / 16]
    means = later["mean"].to_numpy() - (least or 0)
    if least is not None and (shown := means[means > 1e-12]).size:
        axes.set_yscale("log")
        # The usual labels are formulas, which our style does not typeset.
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.set_ylim(shown.min() / 1.5, shown.max() * 1.5)
    elif margin := np.ptp(means) / 10:
        axes.set_ylim(means.min() - margin, means.max() + margin)
    axes.set(xlabel="Evaluations", ylabel="Best fitness so far" if least is None else "Regret")
    axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(names) // 20)


def boxes(runs: pd.DataFrame, order: list[str], score: str, label: str, axes: Axes) -> None:
    """The spread of `score` over each optimiser's runs."""
    axes.boxplot(
        [runs.loc[runs["optimiser"] == name, score] for name in order],
        patch_artist=True,
        boxprops={"facecolor": "#CFE3F1"},
        medianprops={"color": COLOURS[0], "linestyle": "-"},
        flierprops={"markersize": 3, "markeredgecolor": GREY},
    )
    axes.set_xticks(range(1, len(order) + 1), [*map(short, order)], rotation=45, ha="right")
    axes.set_ylabel(label)
    axes.grid(False, axis="x")


def fitness_against_test(runs: pd.DataFrame, no_search: tuple[float, float], axes: Axes) -> None:
    axes.scatter(runs["fitness"], runs["test_macro_f1"], s=9, alpha=0.3, lw=0, label="One run")
    axes.plot(*no_search, "D", color=COLOURS[1], label="No search")
    axes.set(xlabel="Fitness (lower is better)", ylabel="Test macro-F1")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
