"""What a study without methods reports: each comparison's table, curves and paired tests."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from wsnlab.report import study_plots as plots
from wsnlab.report.page import Plot, Section, Table
from wsnlab.report.style import COLOURS, DASHES, short
from wsnlab.study.file import LOWER_IS_BETTER, NETWORK_SCORES, StudyFile
from wsnlab.study.networks import Comparison, NetworkResults
from wsnlab.study.statistics import fewest_cells, intervals, rank

CURVES = {
    "alive": "Living nodes",
    "energy_left": "Energy left (J)",
    "readings_delivered": "Readings delivered",
}
MOST_DRAWN = 16  # comparisons
MOST_TESTED = 12  # networks in one comparison, if all pairs are tested


def means_of(results: NetworkResults, scores: Sequence[str]) -> pd.DataFrame:
    """A row for each setting, network and score. `lower_bound`: some death never came."""
    parts = []
    for comparison in results.comparisons:
        for score in scores:
            values, never = results.table(comparison, score)
            if len(values):
                found = intervals(values.melt(value_name=score), ["network"], score)
                bound = found["network"].map(never.any())
                found.loc[bound, ["low", "high"]] = np.nan
                found = found.rename(columns={"repeats": "runs"}).assign(lower_bound=bound)
                parts.append(found.assign(setting=comparison.setting.name, score=score))
    columns = ["setting", "network", "score", "mean", "low", "high", "runs", "lower_bound"]
    return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)


def shown_mean(row: Any) -> str:
    """With its interval, to the digits that its size calls for."""
    if pd.isna(row["mean"]):
        return "n/a"
    decimals = int(np.clip(2 - np.floor(np.log10(abs(row["mean"]) or 1)), 0, 12))
    mean, low, high = (f"{row[name] or 0:,.{decimals}f}" for name in ("mean", "low", "high"))
    if row["lower_bound"]:
        return f"over {mean}"
    return mean if pd.isna(row["low"]) else f"{mean} ({low} to {high})"


def network_sections(results: NetworkResults, study: StudyFile) -> list[Section]:
    scores, baseline = study.scores, study.baseline
    means, sections = means_of(results, scores), []
    for number, comparison in enumerate(results.comparisons, 1):
        own = means[means["setting"] == comparison.setting.name]
        if own.empty:
            continue
        suffix = f"-{number}" * (len(results.comparisons) > 1)
        text = own.assign(text=own.apply(shown_mean, axis=1)).set_index(["network", "score"])[
            "text"
        ]
        rows = [[name, *(text[name, s] for s in scores)] for name in own["network"].unique()]
        header = ["Network", *(NETWORK_SCORES[score] for score in scores)]
        tests, notes = _tests(results, comparison, scores, baseline, suffix)
        if own["lower_bound"].any():
            notes.append(
                '"Over" marks a death that had not come when some run ended. That run counts '
                "with its last round, in the tests too. Raise rounds to see the death."
            )
        figure = Plot(
            f"rounds{suffix}",
            "Honest nodes against rounds: the mean over runs, with its 95% interval.",
            partial(_against_rounds, results.curves, comparison),
            (10.0, 3.4),
        )
        title = "Networks" + f": {comparison.setting.name}" * bool(suffix)
        table = Table(rows, header, file=(f"networks{suffix}", own))
        sections.append(Section(title, notes, [table, *tests], [figure] * (number <= MOST_DRAWN)))
    return sections + _against_settings(results, means, study)


def _tests(
    results: NetworkResults,
    comparison: Comparison,
    scores: Sequence[str],
    baseline: str | None,
    suffix: str,
) -> tuple[list[Table], list[str]]:
    names, found = list(comparison.networks.values()), list[dict[str, Any]]()
    baseline = baseline if baseline in names else None
    if len(names) < 2:
        return [], []
    if baseline is None and len(names) > MOST_TESTED:
        return [], [f"With over {MOST_TESTED} networks, tests need a `baseline`."]
    for score in scores:
        values = results.table(comparison, score)[0].dropna(axis=1, how="all").dropna()
        ranking = rank(values, baseline if baseline in values else None, score in LOWER_IS_BETTER)
        for pair in ranking.comparisons if ranking else ():
            found.append({"score": score} | asdict(pair) | {"runs": len(values)})
    if not found:
        needed = fewest_cells(len(names), baseline is not None)
        return [], [f"Paired tests need {needed} runs of each network here. Raise repeats or runs."]
    rows = [
        (
            NETWORK_SCORES[each["score"]],
            f"{each['first']} against {each['second']}",
            f"{each['difference']:+,.4g}",
            f"{each['wins']} : {each['losses']}",
            f"{each['holm_p']:.2g}",
            "yes" if each["differ"] else "no",
        )
        for each in found
    ]
    header = ("Result", "Pair", "Mean difference", "Runs won : lost", "Holm p", "Differ at 5%")
    return [Table(rows, header, 2, (f"tests{suffix}", pd.DataFrame(found)))], []


def _against_rounds(curves: pd.DataFrame, comparison: Comparison, axes: Axes) -> None:
    figure, lines = axes.figure, {}
    axes.remove()
    grid = dict(zip(CURVES, figure.subplots(1, len(CURVES), sharex=True), strict=True))
    last, parts = 2, dict(list(curves.groupby(["cell", "defence", "quantity"])))
    for k, (keys, name) in enumerate(comparison.networks.items()):
        colour, dash = COLOURS[k % len(COLOURS)], DASHES[k % len(DASHES)]
        for quantity, each in grid.items():
            if (part := parts.get((*keys, quantity))) is not None:
                [lines[name]] = each.plot(part["round"], part["mean"], c=colour, ls=dash)
                each.fill_between("round", "low", "high", data=part, color=colour, alpha=0.2, lw=0)
                changing = part["round"][part["mean"] != part["mean"].iloc[-1]]
                last = max([last, *changing.tail(1) * 1.03])
    for quantity, each in grid.items():
        each.set(xlabel="Round", ylabel=CURVES[quantity], xlim=(0, last), ylim=(0, None))
        each.ticklabel_format(axis="y", scilimits=(-3, 4))
    names = [*map(short, lines)]
    figure.legend(lines.values(), names, loc="outside upper center", ncols=min(len(lines), 7))


def _against_settings(
    results: NetworkResults, means: pd.DataFrame, study: StudyFile
) -> list[Section]:
    """Each result against a swept key that is not the one compared, such as the density."""
    swept = [each.setting for each in results.comparisons if each.setting.values]
    if len(swept) < 2 or means.empty:
        return []
    panels = plots.panels_of(swept, study.labels)[: plots.PANELS_A_FIGURE]
    down, across = plots.panel_grid(len(panels))
    known = means[~means["lower_bound"]].rename(columns={"setting": "cell", "network": "method"})
    figures = [
        Plot(
            f"curves-{score}",
            f"{NETWORK_SCORES[score]}: the mean over runs, with its 95% interval.",
            partial(plots.curves, panels, part, [*part["method"].unique()], NETWORK_SCORES[score]),
            (max(1 + 2.5 * across, 5.6), 1.6 + 2.3 * down),
        )
        for score in study.scores
        if len(part := known[known["score"] == score].dropna(subset="mean"))
    ]
    return [Section("Across the sweep", [], [], figures)] if figures else []
