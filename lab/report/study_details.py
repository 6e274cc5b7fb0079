"""A study's report on transfer, the observer's cost, classes, harm and features."""

import re
from collections.abc import Sequence
from functools import partial

import pandas as pd

from wsnlab.report import study_plots as plots
from wsnlab.report.page import Best, Plot, Section, Table
from wsnlab.study.cells import shown
from wsnlab.study.file import IN_ROUNDS, LOWER_IS_BETTER, SCORES
from wsnlab.study.outcomes import HARMS
from wsnlab.study.results import ROW_KEYS, StudyResults
from wsnlab.study.statistics import intervals

DRAWN_HARMS = {"throughput": "throughput", "energy_per_reading": "energy a reading"}
MOST_FEATURES_DRAWN = 40


def figure(value: float, score: str = "") -> str:
    """Scores that are near 0 when they are good get a decimal more."""
    decimals = 2 if score in IN_ROUNDS else 4 if score in LOWER_IS_BETTER else 3
    return "n/a" if pd.isna(value) else f"{value:.{decimals}f}"


def with_interval(row: pd.Series, score: str) -> str:
    mean, low, high = (figure(row[name], score) for name in ("mean", "low", "high"))
    return mean if pd.isna(row["low"]) else f"{mean} ({low} to {high})"


def with_deviation(means: pd.DataFrame, score: str, among: list[str]) -> pd.Series:
    """Each row as mean ± SD. The best of the rows that agree in `among` is marked."""
    texts = [
        figure(mean, score) + ("" if pd.isna(sd) else f" ± {figure(sd, score)}")
        for mean, sd in means[["mean", "sd"]].to_numpy()
    ]
    return marked(texts, means, score, among)


def marked(texts: Sequence[str], means: pd.DataFrame, score: str, among: list[str]) -> pd.Series:
    """A text for each row of `means`, of which those with the best mean are set in bold."""
    groups = means.groupby(among or (lambda _: 0))["mean"]
    best = groups.transform("min" if score in LOWER_IS_BETTER else "max") == means["mean"]
    best &= groups.transform("nunique") > 1
    cells = [Best(text) if bold else text for text, bold in zip(texts, best, strict=True)]
    return pd.Series(cells, means.index, object)


def grid(file: str, long: pd.DataFrame, down: list[str], across: str, text: pd.Series) -> Table:
    """The `text` of each row of `long`, laid out in the order in which names first come."""
    lines, columns = dict[tuple, dict](), list(long[across].unique())
    for (*names, column), cell in zip(long[[*down, across]].to_numpy().tolist(), text, strict=True):
        lines.setdefault(tuple(names), {})[column] = cell
    header = [*(name.replace("_", " ").capitalize() for name in down), *columns]
    rows = [[*names, *(line.get(k, "n/a") for k in columns)] for names, line in lines.items()]
    return Table(rows, header, len(down), (file, long))


def transfer(results: StudyResults) -> Section | None:
    design, score = results.design, results.design.study.scores[0]
    if not design.study.transfers or results.scores[score].isna().all():
        return None
    by_method = intervals(results.scores, ROW_KEYS, score).groupby("method", sort=False)
    means, figures = pd.concat([part for _, part in by_method]), []
    entries = means["mean"].apply(figure, score=score)
    table = grid("transfer", means, ["method", "trained_on"], "cell", entries)
    sources = pd.Index([cell.name for cell in design.trained], name="Trained in")
    targets = pd.Index([cell.name for cell in design.cells], name="Tested in")
    size = (min(2.6 + 0.55 * len(targets), 16), min(1.6 + 0.4 * len(sources), 14))
    for k, (method, part) in enumerate(by_method, 1):
        square = part.pivot_table("mean", "trained_on", "cell").reindex(sources, columns=targets)
        square = square.rename(index=_without_tables, columns=_without_tables)
        low, high = min(means["mean"].min(), 0.9), max(means["mean"].max(), 1)
        draw = partial(plots.heat_map, square, low, high)
        figures.append(Plot(f"transfer-{k}", f"{SCORES[score]} of {method}.", draw, size))
    text = [
        f"{SCORES[score]}, with a column for each cell tested in. A class that the training cell "
        "lacks cannot be found, and counts as missed."
    ]
    return Section("Transfer", text, [table], figures)


def price(results: StudyResults) -> Section | None:
    """Only for a study that varies the observer."""
    cells, score = results.design.cells, results.design.study.scores[0]
    rows = results.compared(results.scores).dropna(subset=[score, "observing_share"])
    if rows.empty or not any(key.startswith("observer") for cell in cells for key in cell.values):
        return None
    means = intervals(rows, ROW_KEYS, score)
    means = means.join(rows.groupby(ROW_KEYS)["observing_share"].mean(), ROW_KEYS)
    lines = [
        (row["cell"], row["method"], f"{row['observing_share']:.2%}", with_interval(row, score))
        for _, row in means.iterrows()
    ]
    table = Table(lines, ("Cell", "Method", "Energy share", SCORES[score]), 2, ("price", means))
    means = means.assign(
        case=means["cell"].map({cell.name: cell.case for cell in cells}),
        value=means["cell"].map({c.name: ", ".join(map(shown, c.values.values())) for c in cells}),
    )
    figures = [
        Plot(
            f"price-{k}",
            f"{SCORES[score]} of {method}, with its 95% interval. Each point has its swept value.",
            partial(plots.score_against_energy, part, SCORES[score]),
            (7.6, 4.2),
        )
        for k, (method, part) in enumerate(means.groupby("method", sort=False), 1)
    ]
    text = ["The share of all the nodes' energy that watching and reporting took in the test runs."]
    return Section("What it costs to know", text, [table], figures)


def _without_tables(cell: str) -> str:
    """network.nodes=50 as nodes=50."""
    return re.sub(r"(?<![^ ])(?:[\w*-]+\.)+(?=\w+=)", "", cell)


def classes(results: StudyResults) -> Section:
    means = intervals(results.compared(results.classes), [*ROW_KEYS, "class"], "f1")
    down = ROW_KEYS if results.design.study.train_on else ["cell", "method"]
    text = means["mean"].map(figure).where(means["repeats"] > 0, "absent")
    about = "Each class's F1, as a mean over the repeats whose test rows hold the class."
    return Section("Classes", [about], [grid("classes", means, down, "class", text)])


def harm(results: StudyResults) -> Section | None:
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
    header = ["Cell", "Attack", "Harm", "Throughput", "Delivery", "Energy a reading", *methods]
    in_full = harms.assign(**{f"recall_{name}": caught[name].to_numpy() for name in methods})
    table = Table(rows, header, 2, ("harm", in_full))
    text = [
        "The figures are for honest nodes, against the same test runs if those attackers behave "
        "well. Harm is the share of service lost for each joule."
    ]
    if methods:
        text.append(
            "Under each method is its recall of that attack; for all together, the share of attack "
            "rows called any attack."
        )
    figures = []
    if caught.notna().any(axis=None):
        best = caught.mean().idxmax()
        for name, axis in DRAWN_HARMS.items():
            points = harms.assign(change=harms[name], recall=caught[best].to_numpy())
            caption = f"Each attack in each cell: its harm, and how well {best} caught it."
            draw = partial(plots.harm_against_recall, points.dropna(subset="recall"), axis)
            figures.append(Plot(f"harm-{name}", caption, draw, (6.4, 3.7)))
    return Section("Harm", text, [table], figures)


def _recalls(results: StudyResults) -> pd.DataFrame:
    """By cell and label, a column for each method. The label "" stands for any attack."""
    of_any = results.scores.assign(recall=results.scores["detection_rate"], **{"class": ""})
    columns = [*ROW_KEYS, "class", "recall"]
    both = results.compared(pd.concat([results.classes[columns], of_any[columns]]))
    return both.pivot_table("recall", ["cell", "class"], "method", sort=False)


def features(results: StudyResults) -> Section | None:
    if results.chosen.empty:
        return None
    each = results.stabilities()
    means = each.groupby("method", sort=False)[["features", "stability"]].mean()
    rows = [(method, f"{size:.1f}", figure(index)) for method, size, index in means.itertuples()]
    table = Table(rows, ("Method", "Features chosen", "Stability"), file=("features", each))
    shares = results.chosen.pivot_table("chosen", "feature", "method", sort=False)
    shares = shares.loc[shares.mean(axis=1).nlargest(MOST_FEATURES_DRAWN).index]
    plot = Plot(
        "features",
        "The share of selections, over all cells and repeats, that chose each feature.",
        partial(plots.heat_map, shares.rename_axis(index=None, columns=None), 0, 1),
        (2.8 + 0.5 * shares.shape[1], 1.2 + 0.19 * len(shares)),
    )
    text = [
        "Stability is Nogueira's index over a cell's repeats, as a mean over cells: 1 if every "
        "repeat chose the same features, and about 0 for subsets drawn at random."
    ]
    return Section("Chosen features", text, [table], [plot])
