"""A study's report on transfer, classes, harm and features."""

import re
from collections.abc import Sequence
from functools import partial

import pandas as pd

from wsnlab.report import study_plots as plots
from wsnlab.report.page import Plot, Section, Table
from wsnlab.study.file import SCORES
from wsnlab.study.results import HARMS, PLACE, Results
from wsnlab.study.statistics import intervals

Tables = dict[str, tuple[Table, pd.DataFrame]]
"""By file name, each table as it is shown, and the figures behind it."""

DRAWN_HARMS = {"throughput": "throughput", "energy_per_reading": "energy a reading"}


def figure(value: float) -> str:
    return "n/a" if pd.isna(value) else f"{value:.3f}"


def with_interval(row: pd.Series) -> str:
    spread = "" if pd.isna(row["low"]) else f" ({row['low']:.3f} to {row['high']:.3f})"
    return figure(row["mean"]) + spread


def grid(
    long: pd.DataFrame, down: Sequence[str], across: str, text: pd.Series, missing: str
) -> Table:
    """The `text` of each row of `long`, laid out in the order in which names first come."""
    lines: dict[tuple, dict[str, str]] = {}
    for place, column, entry in zip(long[list(down)].to_numpy(), long[across], text, strict=True):
        lines.setdefault(tuple(place), {})[column] = entry
    columns = list(long[across].unique())
    rows = [
        [*place, *(line.get(name, missing) for name in columns)] for place, line in lines.items()
    ]
    return Table(rows, [*(name.replace("_", " ").capitalize() for name in down), *columns])


def transfer(results: Results, tables: Tables) -> Section | None:
    design, score = results.design, results.design.study.scores[0]
    if not design.transfers:
        return None
    means, figures = intervals(results.scores, PLACE, score), []
    table = grid(means, ["method", "trained_on"], "cell", means["mean"].map(figure), "n/a")
    tables["transfer"] = table, means
    sources = pd.Index([cell.name for cell in design.trained], name="Trained in")
    targets = pd.Index([cell.name for cell in design.cells], name="Tested in")
    size = (min(2.6 + 0.55 * len(targets), 16), min(1.6 + 0.4 * len(sources), 14))
    for k, (method, part) in enumerate(means.groupby("method", sort=False), 1):
        square = part.pivot_table("mean", "trained_on", "cell").reindex(sources, columns=targets)
        square = square.rename(index=_without_tables, columns=_without_tables)
        draw = partial(plots.heat_map, square, min(means["mean"].min(), 0.9))
        figures.append(Plot(f"transfer-{k}", f"{SCORES[score]} of {method}.", draw, size))
    text = ["A class that the training cell lacks cannot be found, and counts as missed."]
    return Section("Transfer", text, [table], figures)


def _without_tables(cell: str) -> str:
    """network.nodes=50 as nodes=50."""
    return re.sub(r"(?<![^ ])(?:[\w*-]+\.)+(?=\w+=)", "", cell)


def classes(results: Results, tables: Tables) -> Section:
    means = intervals(results.compared(results.classes), [*PLACE, "class"], "f1")
    down = PLACE if results.design.study.train_on else ["cell", "method"]
    text = means["mean"].map(figure).where(means["repeats"] > 0, "absent")
    table = grid(means, down, "class", text, "absent")
    tables["classes"] = table, means
    about = "Each class's F1, as a mean over the repeats whose test rows hold the class."
    return Section("Classes", [about], [table])


def harm(results: Results, tables: Tables) -> Section | None:
    if results.harm.empty:
        return None
    by = ["cell", "attack", "label"]
    harms = results.harm.fillna({"label": ""}).groupby(by, sort=False)[list(HARMS)].mean()
    harms, recalls = harms.reset_index(), _recalls(results)
    methods = list(recalls.columns)
    caught = recalls.reindex(pd.MultiIndex.from_frame(harms[["cell", "label"]]))
    held = results.classes[results.classes["support"] > 0]
    found, scored = set(zip(held["cell"], held["class"], strict=True)), set(held["cell"])
    rows = []
    for each, values in zip(harms.to_dict("records"), caught.to_numpy(), strict=True):
        changes = ["n/a" if pd.isna(each[name]) else f"{each[name]:+.1%}" for name in HARMS]
        named = each["label"] and each["cell"] in scored and not results.design.study.binary
        absent = named and (each["cell"], each["label"]) not in found
        caught_text = ["absent" if absent else figure(value) for value in values]
        rows.append([each["cell"], each["attack"], *changes, *caught_text])
    header = ["Cell", "Attack", "Throughput", "Delivery", "Energy a reading", *methods]
    table = Table(rows, header)
    tables["harm"] = table, harms.assign(**{f"recall_{m}": caught[m].to_numpy() for m in methods})
    text = [
        "Harm is the change from the same test runs without that attack. Under each method is its "
        "recall of that attack; for all together, the share of attack rows called any attack."
    ]
    figures = []
    if caught.notna().any(axis=None):
        best = caught.mean().idxmax()
        for name, axis in DRAWN_HARMS.items():
            points = harms.assign(change=harms[name], recall=caught[best].to_numpy())
            caption = f"Each attack in each cell: its harm, and how well {best} caught it."
            draw = partial(plots.harm_against_recall, points.dropna(subset="recall"), axis)
            figures.append(Plot(f"harm-{name}", caption, draw, (6.4, 3.7)))
    return Section("Harm", text, [table], figures)


def _recalls(results: Results) -> pd.DataFrame:
    """By cell and label, a column for each method. The label "" stands for any attack."""
    of_any = results.scores.assign(recall=results.scores["detection_rate"], **{"class": ""})
    columns = [*PLACE, "class", "recall"]
    both = results.compared(pd.concat([results.classes[columns], of_any[columns]]))
    return both.pivot_table("recall", ["cell", "class"], "method", sort=False)


def features(results: Results, tables: Tables) -> Section | None:
    if results.chosen.empty:
        return None
    each = results.stabilities()
    means = each.groupby("method", sort=False)[["features", "stability"]].mean()
    rows = [(method, f"{size:.1f}", figure(index)) for method, size, index in means.itertuples()]
    table = Table(rows, ("Method", "Features chosen", "Stability"))
    tables["features"] = table, each
    shares = results.chosen.pivot_table("chosen", "feature", "method", sort=False)
    shares = shares.loc[shares.mean(axis=1).sort_values(ascending=False, kind="stable").index[:40]]
    plot = Plot(
        "features",
        "The share of selections, over all cells and repeats, that chose each feature.",
        partial(plots.heat_map, shares.rename_axis(index=None, columns=None), 0),
        (2.8 + 0.5 * shares.shape[1], 1.2 + 0.19 * len(shares)),
    )
    text = [
        "Stability is Nogueira's index over a cell's repeats, as a mean over cells: 1 if every "
        "repeat chose the same features, and about 0 for subsets drawn at random."
    ]
    return Section("Chosen features", text, [table], [plot])
