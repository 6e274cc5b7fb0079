"""What a study's report says: its set-up, leaderboards and curves. See also study_details.py."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from wsnlab.report import study_details as details
from wsnlab.report import study_plots as plots
from wsnlab.report.networks import network_sections
from wsnlab.report.page import Page, Plot, Section, Table
from wsnlab.report.ranks import paired_table
from wsnlab.report.search_plots import mean_convergence
from wsnlab.report.study_details import figure, grid, with_interval
from wsnlab.study.file import SCORES
from wsnlab.study.outcomes import Failure
from wsnlab.study.results import ROW_KEYS, StudyResults
from wsnlab.study.statistics import ALPHA, Ranking, fewest_cells, intervals
from wsnlab.study.traces import convergence

MOST_CURVE_FIGURES = 8  # for one score


def study_page(
    results: StudyResults, rankings: Mapping[str, Ranking | None], failures: Sequence[Failure]
) -> Page:
    design, study, sections = results.design, results.design.study, [_setup(results, failures)]
    headlines = [("Jobs", f"{len(design.jobs) - len(failures):,}", f"done, {len(failures)} failed")]
    for score in rankings:
        board = results.leaderboard(score)
        if len(board):
            best, mean = board.iloc[0][["method", "mean"]]
            headlines.append((f"{SCORES[score]}, best mean", figure(mean, score), best))
            sections.append(_leaderboard(results, score, board, rankings[score]))
        if results.scores[score].notna().any():
            sections.append(_by_cell(results, score))
    if len(results.scores):
        parts = (details.transfer, details.price, details.classes, details.harm, details.features)
        sections += filter(None, (part(results) for part in (*parts, _convergence, _times)))
    if results.networks:
        sections += network_sections(results.networks, study)
        sections += filter(None, [details.harm(results)])
    if results.defences["defended_harm"].notna().any():
        sections.append(_defences(results))
    return Page(f"Study: {design.name}", study.description, headlines, sections)


def _setup(results: StudyResults, failures: Sequence[Failure]) -> Section:
    design, study = results.design, results.design.study
    text = list(results.notes)
    if design.datasets:
        text.append(
            "The repeats of a dataset reuse its rows, so their intervals show the effect of the "
            "split and the seed, and not that of new data."
        )
    where = "in each cell, and tested there"
    if study.transfers:
        where = f"in {'; '.join(study.train_on) or 'each cell'}, and tested in every cell"
    methods = ", ".join(method.name for method in design.methods)
    facts = [
        ("Cells", f"{len(design.cells):,}"),
        ("Repeats of each", f"{study.repeats:,}"),
        ("Effort and seed", f"{study.effort}, {study.seed}"),
    ]
    split = "A scenario's two sides are simulated from seeds of their own. A dataset's are strict"
    if methods:
        facts += [("Methods", f"{methods}: trained {where}"), ("Split", split)]
    else:
        facts.append(("Pairing", "Every cell has the same seeds. Tests are Wilcoxon's, over runs"))
    over = "repeats" if methods else "the runs of all repeats"
    facts.append(("Intervals", f"95%, by Student's t over {over}, cut at 0, and a share at 1"))
    for error in dict.fromkeys(failure.error for failure in failures):
        first, *others = (failure.job for failure in failures if failure.error == error)
        facts.append((f"Failed: {first}" + f", and {len(others):,} more" * bool(others), error))
    return Section("What was run", text, [Table(facts)])


def _leaderboard(
    results: StudyResults, score: str, board: pd.DataFrame, ranking: Ranking | None
) -> Section:
    study, title = results.design.study, f"Leaderboard: {SCORES[score]}"
    text = results.coverage(score) or ["Means over all cells."]
    header = ["Method", SCORES[score] + " (95% interval)" * (study.repeats > 1)]
    texts = details.marked(
        [with_interval(row, score) for _, row in board.iterrows()], board, score, []
    )
    rows = [list(row) for row in zip(board["method"], texts, strict=True)]
    units = f"{results.ranked_over}s"
    if ranking:
        board, header = (
            board.assign(rank=board["method"].map(ranking.ranks)),
            [*header, "Mean rank"],
        )
        rows = [[*row, f"{ranking.ranks[row[0]]:.2f}"] for row in rows]
    table = Table(rows, header, file=(f"leaderboard-{score}", board))
    if ranking is None:
        if study.train_on:
            text.append("The cells share trained models, so they are not independent: no tests.")
        elif len(board) > 1:
            needed = fewest_cells(len(board), study.baseline in set(board["method"]))
            text.append(f"Tests of rank need {needed} {units} here, so there are intervals only.")
        return Section(title, text, [table])

    if ranking.friedman_p is not None:
        verdict = "differ" if ranking.friedman_p < ALPHA else "cannot be told apart"
        text.append(f"Friedman's test gives p = {ranking.friedman_p:.2g}: the methods {verdict}.")
    if units == "repeats" and results.design.datasets:
        text.append("The repeats reuse one dataset's rows, so the tests hold for those rows only.")
    told = f"from {ranking.baseline}" if ranking.baseline else "apart"
    diagram = Plot(
        f"critical-difference-{score}",
        f"Mean ranks over {ranking.cells} {units}. A bar joins methods that cannot be told {told}.",
        partial(plots.critical_difference, ranking),
        (7.2, 1.3 + 0.13 * len(board) + 0.08 * len(ranking.groups)),
    )
    tests = paired_table(ranking, f"tests-{score}", units.capitalize())
    return Section(title, text, [table, tests], [diagram])


def _convergence(results: StudyResults) -> Section | None:
    figures = [
        Plot(
            f"convergence-{search}",
            f"The best fitness so far in {search}: the mean over cells and repeats, with its 95% "
            "interval over repeats.",
            partial(mean_convergence, convergence(traces), "method"),
            (7.4, 4.0),
        )
        for search, traces in results.traces.groupby("search", sort=False)
    ]
    text = ["Two methods' fitness can be compared only if they explore with the same classifier."]
    return Section("Convergence", text, plots=figures) if figures else None


def _times(results: StudyResults) -> Section:
    methods = {str(job): job.method.name for job in results.design.jobs if job.method}
    seconds = results.timings.groupby(
        results.timings["job"].map(methods).rename("method"), sort=False
    )
    times = seconds["seconds"].agg(mean="mean", sd="std").reset_index()
    rows = [
        (name, f"{mean:.1f}" + f" ± {sd:.1f}" * pd.notna(sd)) for name, mean, sd in times.to_numpy()
    ]
    text = "A job makes its data, trains and tests, on one core. Some also load libraries."
    return Section(
        "Time", [text], [Table(rows, ("Method", "Seconds a job"), file=("times", times))]
    )


def _by_cell(results: StudyResults, score: str) -> Section:
    design, figures = results.design, list[Plot]()
    means = intervals(results.compared(results.scores), ROW_KEYS, score)
    places = ["cell", "trained_on"] if design.study.train_on else ["cell"]
    entries = details.with_deviation(means, score, places)
    table = grid(f"cells-{score}", means, places, "method", entries)
    methods = list(means.dropna(subset="mean")["method"].unique())
    panels = plots.panels_of(design.cells, design.study.labels)
    sources = means.groupby("trained_on", sort=False) if design.study.train_on else [("", means)]
    for source, part in sources:
        for start in range(0, len(panels), plots.PANELS_A_FIGURE):
            some = panels[start : start + plots.PANELS_A_FIGURE]
            rows, columns = plots.panel_grid(len(some))
            figures.append(
                Plot(
                    f"curves-{score}" + f"-{len(figures) + 1}" * bool(figures),
                    f"{SCORES[score]}{f', trained in {source}' * bool(source)}: the mean over "
                    "repeats, with its 95% interval.",
                    partial(plots.curves, some, part, methods, SCORES[score]),
                    (5.6, 3.9)
                    if len(some) == 1
                    else (max(1 + 2.5 * columns, 7.2), 0.7 + 2.3 * rows),
                )
            )
    text = [f"Only the first {MOST_CURVE_FIGURES} of {len(figures)} figures are drawn."]
    text *= len(figures) > MOST_CURVE_FIGURES
    text.append("The mean ± the standard deviation over repeats. The best in a cell is bold.")
    return Section(f"By cell: {SCORES[score]}", text, [table], figures[:MOST_CURVE_FIGURES])


def _defences(results: StudyResults) -> Section:
    rows, cells = results.defences, [cell for cell in results.design.cells if cell.test]
    undefended = rows.drop_duplicates(["cell", "repeat"]).assign(defence="no defence")
    harms = pd.concat([undefended.assign(defended_harm=undefended["undefended_harm"]), rows])
    tables, means = [], {}
    for name, table in (("defended_harm", harms), ("honest_rounds_shunned", rows)):
        means[name] = intervals(table, ["cell", "defence"], name)
        entries = means[name].apply(with_interval, axis=1, score=name)
        tables.append(grid(name, means[name], ["cell"], "defence", entries))
    drawn = means["defended_harm"].rename(columns={"defence": "method"})
    panels = plots.panels_of(cells, results.design.study.labels)[: plots.PANELS_A_FIGURE]
    draw = partial(plots.curves, panels, drawn, list(drawn["method"].unique()), "Harm")
    down, across = plots.panel_grid(len(panels))
    size = (max(1 + 2.5 * across, 7.2), 1.6 + 2.3 * down)
    text = [
        "The first table has the harm to honest nodes that is left, after all that the defence "
        "costs. The second has the share of their rounds for which they were banned."
    ]
    return Section(
        "Defences", text, tables, [Plot("defences", "The harm that is left.", draw, size)]
    )
