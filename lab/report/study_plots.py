"""The figures of a study's report. Each draws on the axes that it is given."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from wsnlab.report.style import COLOURS, DASHES, GREY, short
from wsnlab.study.cells import Cell, axis_value, shown
from wsnlab.study.statistics import Ranking

MARKERS = "osD^vP*X"
AXES = {
    "network.density": "Nodes a hectare",
    "network.initial_energy": "Initial energy (J)",
    "mobility.speed": "Speed (m/s)",
}
MOST_NUMBERED = 400  # squares of a heat map
PANELS_ACROSS, PANELS_A_FIGURE = 4, 12


@dataclass(frozen=True)
class Panel:
    title: str
    axis: str
    cells: dict[str, float | str]  # each cell's place on the axis


def panels_of(cells: Sequence[Cell], labels: Mapping[str, str]) -> list[Panel]:
    """A case's first swept key is its axis. Cases that sweep nothing share one panel."""
    panels: dict[tuple[str, str], Panel] = {}
    for cell in cells:
        (axis, value), *others = cell.values.items() or [("", cell.name)]
        parts = [cell.case if axis else "", *(f"{key}={shown(v)}" for key, v in others)]
        title = ", ".join(filter(None, parts))
        panel = panels.setdefault(
            (title, axis), Panel(title, labels.get(axis) or _in_words(axis), {})
        )
        panel.cells[cell.name] = axis_value(value)
    return list(panels.values())


def _in_words(key: str) -> str:
    """attacks.grayhole.drop as "Grayhole drop"."""
    words = (
        re.sub(r"^(attacks\.(\*\.|\d+\.)?|network\.)", "", key).replace(".", " ").replace("_", " ")
    )
    return AXES.get(key) or words.capitalize()


def panel_grid(count: int) -> tuple[int, int]:
    rows = math.ceil(count / PANELS_ACROSS)
    return rows, math.ceil(count / rows)


def curves(
    panels: Sequence[Panel], means: pd.DataFrame, methods: Sequence[str], score: str, axes: Axes
) -> None:
    """`means` has `cell`, `method`, `mean`, `low` and `high`. A missing point leaves a gap."""
    figure = axes.figure
    axes.remove()
    grid = figure.subplots(*panel_grid(len(panels)), sharey=True, squeeze=False)
    for panel, each in zip(panels, grid.flat, strict=False):
        lines = _panel(panel, means, methods, each)
    for unused in grid.flat[len(panels) :]:
        unused.remove()
    for first in grid[:, 0]:
        first.set_ylabel(score)
    across = min(len(methods), 3 if len(panels) == 1 else 5)
    figure.legend(lines, [*map(short, methods)], loc="outside upper center", ncols=across)


def _panel(panel: Panel, means: pd.DataFrame, methods: Sequence[str], axes: Axes) -> list:
    numeric = not any(isinstance(place, str) for place in panel.cells.values())
    cells = sorted(panel.cells, key=panel.cells.__getitem__) if numeric else list(panel.cells)
    places = [panel.cells[cell] for cell in cells]
    x, lines = np.array(places, float) if numeric else np.arange(len(cells)), []
    for k, method in enumerate(methods):
        own = means[means["method"] == method].set_index("cell").reindex(cells)
        colour, dash = COLOURS[k % len(COLOURS)], DASHES[k % len(DASHES)] if numeric else ""
        at = x if numeric else x + 0.6 * ((k + 0.5) / len(methods) - 0.5)
        marker = MARKERS[k % len(MARKERS)]
        lines += axes.plot(at, own["mean"], color=colour, linestyle=dash, marker=marker, ms=4)
        if numeric:
            axes.fill_between(at, own["low"], own["high"], color=colour, alpha=0.15, lw=0)
        else:
            axes.vlines(at, own["low"], own["high"], color=colour, lw=1)
    least = x[x > 0].min(initial=np.inf) if numeric else np.inf
    if x.max() >= 8 * least and np.median(x) < 0.4 * x.max():
        axes.set_xscale("symlog", linthresh=least) if x.min() <= 0 else axes.set_xscale("log")
        axes.minorticks_off()
    if len(x) == 1 and not panel.axis:
        axes.set_xticks([])
    elif not numeric:
        axes.set_xticks(x, [*map(short, places)], rotation=30, ha="right")
    elif len(x) <= 8:
        axes.set_xticks(x, [f"{tick:g}" for tick in x])
    axes.set_xlabel(panel.axis)
    axes.set_title(panel.title[:60], size=9.5)
    return lines


def heat_map(table: pd.DataFrame, low: float, high: float, axes: Axes) -> None:
    """Shaded from `low` to `high`. A square with no value is grey."""
    values = table.to_numpy(float)
    colours = mpl.colormaps["Blues"].with_extremes(bad="#EEEEEE")
    image = axes.imshow(values, cmap=colours, vmin=low, vmax=high, aspect="auto")
    if values.size <= MOST_NUMBERED:
        for (row, column), value in np.ndenumerate(values):
            text = "n/a" if np.isnan(value) else f"{value:.2f}"
            colour = "white" if value - low > 0.6 * (high - low) else "black"
            axes.text(column, row, text, ha="center", va="center", c=colour, size=8)
    else:
        axes.figure.colorbar(image, ax=axes)
    axes.set_xticks(range(table.shape[1]), [*map(short, table.columns)], rotation=30, ha="right")
    axes.set_yticks(range(len(table)), [*map(short, table.index)])
    axes.set(xlabel=table.columns.name or "", ylabel=table.index.name or "")
    axes.grid(False)


def harm_against_recall(points: pd.DataFrame, harm: str, axes: Axes) -> None:
    """`points` has `attack`, `change` and `recall`."""
    for k, (attack, part) in enumerate(points.groupby("attack", sort=False)):
        marker, colour = MARKERS[k % len(MARKERS)], COLOURS[k % len(COLOURS)]
        change, recall = 100 * part["change"], part["recall"]
        axes.scatter(change, recall, s=22, c=colour, marker=marker, label=short(attack))
    axes.set(xlabel=f"Change in {harm} (%)", ylabel="Recall", ylim=(-0.03, 1.03))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def score_against_energy(points: pd.DataFrame, score: str, axes: Axes) -> None:
    """`points` has `case`, `value`, `observing_share`, `mean`, `low` and `high`."""
    for k, (case, part) in enumerate(points.groupby("case", sort=False)):
        colour, percent = COLOURS[k % len(COLOURS)], 100 * part["observing_share"]
        marker = MARKERS[k % len(MARKERS)]
        axes.plot(percent, part["mean"], c=colour, ls="-", marker=marker, ms=4, label=short(case))
        axes.vlines(percent, part["low"], part["high"], color=colour, lw=0.6)
        for x, y, value in zip(percent, part["mean"], part["value"], strict=True):
            axes.annotate(short(value), (x, y), (3, 3), textcoords="offset points", size=7)
    axes.set_xscale("symlog", linthresh=0.1)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="Energy spent on watching and reporting (%)", ylabel=score, xlim=(-0.02, None))
    if points["case"].any():
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def critical_difference(ranking: Ranking, axes: Axes) -> None:
    """Demšar's diagram (2006), with bars from the corrected Wilcoxon tests."""
    count, top = len(ranking.ranks), 0.6 + 0.35 * len(ranking.groups)
    half, margin = math.ceil(count / 2), 0.04 * count
    for k, (name, rank) in enumerate(ranking.ranks.items()):
        left = k < half
        depth, end = top + (k if left else count - 1 - k), 1 - margin if left else count + margin
        axes.plot([rank, rank, end], [0, depth, depth], color=GREY, linestyle="-", lw=1)
        text = f" {short(name)} ({rank:.2f}) "
        axes.text(end, depth, text, ha="right" if left else "left", va="center")
    for k, group in enumerate(ranking.groups):
        ends = ranking.ranks[group[0]] - margin / 4, ranking.ranks[group[-1]] + margin / 4
        axes.plot(ends, [0.4 + 0.35 * k] * 2, color="black", linestyle="-", lw=3.5)
        # Against a baseline, a bar can pass a method that is not in its group.
        for name in group:
            axes.plot(ranking.ranks[name], 0.4 + 0.35 * k, "o", color="black", ms=6)
    axes.set(xlim=(1 - margin, count + margin), ylim=(top + half - 0.5, 0), yticks=[])
    axes.set_xticks(range(1, count + 1))
    axes.set_xlabel("Mean rank (1 is best)")
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.grid(False)
