"""What the report of `optimisers` says."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from wsnlab.comparison.problem import TESTED_ROWS
from wsnlab.comparison.tables import Comparison
from wsnlab.report import search_plots as plots
from wsnlab.report.page import Page, Plot, Section, Table
from wsnlab.report.ranks import paired_table
from wsnlab.report.style import fraction, input_facts
from wsnlab.study.statistics import ALPHA, fewest_cells

TESTED = {"fitness": "fitness", "test_macro_f1": "test macro-F1"}
COLUMNS = {  # of the table of means: a heading, and a format
    "best_fitness": ("Best", ".5f"),
    "mean_fitness": ("Mean", ".5f"),
    "worst_fitness": ("Worst", ".5f"),
    "fitness_deviation": ("SD", ".5f"),
    "mean_regret": ("Regret", ".5f"),
    "median_rank": ("Median rank", ",.1f"),
    "share_at_best": ("At the best", ".0%"),
    "features": ("Features", ".1f"),
    "validation_macro_f1": ("Validation F1", ".4f"),
    "test_macro_f1": ("Test F1", ".4f"),
    "test_deviation": ("SD", ".4f"),
    "cpu_seconds": ("CPU s", ".2f"),
}


def optimisers_page(comparison: Comparison, summary: Mapping[str, Any]) -> Page:
    datasets, sections = summary["datasets"], [_setup(summary)]
    if summary["over_datasets"]:
        sections.append(_over_datasets(summary))
    headlines = []
    for number, (name, found) in enumerate(datasets.items(), 1):
        suffix = f"-{number}" * (len(datasets) > 1)
        sections.append(_results(comparison, name, found, suffix))
        sections += _tests(comparison, name, len(summary["seeds"]), suffix)
        headlines.append(("Best mean fitness", found["optimisers"][0]["optimiser"], name))
    return Page(
        f"Optimisers compared, as {'tuners' if summary['tune'] else 'selectors of features'}",
        f"{len(summary['seeds'])} runs of each, with {summary['budget']:,} evaluations a run.",
        headlines[:6],
        sections,
    )


def yardstick(found: Mapping[str, Any]) -> str:
    """What regret is measured against, for one dataset of the summary."""
    fitness = f"{found['best']['fitness']:.5f}"
    if count := found["subsets_scored"]:
        return f"All {count:,} subsets were scored, so regret is exact. The best has {fitness}."
    return f"Regret is against the best fitness that any run found, {fitness}."


def means_table(found: Mapping[str, Any], suffix: str) -> Table:
    """A column is left out if it has no figures."""
    means = pd.DataFrame(found["optimisers"])
    shown = {key: style for key, style in COLUMNS.items() if means[key].notna().any()}
    rows = [
        (row["optimiser"], *(format(row[key], style) for key, (_, style) in shown.items()))
        for row in found["optimisers"]
    ]
    header = ("Optimiser", *(title for title, _ in shown.values()))
    return Table(rows, header, file=(f"results{suffix}", means))


def _setup(summary: Mapping[str, Any]) -> Section:
    weight, seeds = summary["size_weight"], summary["seeds"]
    size = "the parameters that cost time" if summary["tune"] else "the share of features kept"
    facts = [
        (
            "Fitness",
            f"{1 - weight:g} x (1 - {summary['metric']}) + {weight:g} x {size}. Lower is better",
        ),
        ("Classifier", summary["classifier"]),
        (
            "Validation",
            f"It learns from half of a sample of at most {summary['rows']:,} training rows, and "
            "is scored on other training rows. Every run has the same rows",
        ),
        (
            "Test",
            "Each run's best is fitted again on at most "
            f"{max(TESTED_ROWS, summary['rows']):,} training rows, and scored on all test rows",
        ),
        ("Population and seeds", f"{summary['population']}; {seeds[0]} to {seeds[-1]}"),
        ("CPU time", "That of one run alone, as if no other had fitted its candidates"),
        *input_facts(summary["inputs"]),
    ]
    return Section("What was run", summary["notes"], [Table(facts)])


def _results(comparison: Comparison, name: str, found: Mapping[str, Any], suffix: str) -> Section:
    best, plain = found["best"], found["no_search"]
    runs = comparison.results[comparison.results["dataset"] == name]
    order = [row["optimiser"] for row in found["optimisers"]]
    curves = comparison.convergence[comparison.convergence["dataset"] == name]
    curves = curves.set_index("optimiser").loc[order].reset_index()
    facts = [
        ("Split", found["split"]),
        ("The best", f"{_scores(best)}: {best['chosen']}"),
        ("No search", _scores(plain)),
    ]
    text = [
        f"{yardstick(found)} Best, mean, worst and SD are of the runs' fitness. F1 is macro-F1.",
        "Where a better fitness brings no better test score, the search has overfitted its "
        "validation rows.",
    ]
    bands, wide = "The mean over seeds, with its 95% interval.", (7.4, 4.0)
    figures = [
        Plot(
            f"convergence{suffix}",
            f"The best fitness so far. {bands}",
            partial(plots.mean_convergence, curves, "optimiser"),
            wide,
        ),
        Plot(
            f"regret{suffix}",
            f"The same, less the best fitness. {bands}",
            partial(plots.mean_convergence, curves, "optimiser", least=best["fitness"]),
            wide,
        ),
        *(
            Plot(
                f"boxes-{score}{suffix}",
                f"The {title} of each run. A box holds the middle half.",
                partial(plots.boxes, runs, order, score, title[0].upper() + title[1:]),
            )
            for score, title in TESTED.items()
        ),
        Plot(
            f"overfitting{suffix}",
            "Each run's fitness beside its test score.",
            partial(plots.fitness_against_test, runs, (plain["fitness"], plain["test_macro_f1"])),
        ),
    ]
    return Section(name, text, [means_table(found, suffix), Table(facts)], figures)


def _scores(tested: Mapping[str, Any]) -> str:
    return f"Fitness {tested['fitness']:.5f}, test macro-F1 {fraction(tested['test_macro_f1'])}"


def _tests(comparison: Comparison, name: str, seeds: int, suffix: str) -> list[Section]:
    count, title = comparison.results["optimiser"].nunique(), f"{name}: tests over seeds"
    rankings = {score: found for score, found in comparison.over_seeds[name].items() if found}
    if not rankings:
        needed = f"Tests need {fewest_cells(count, True)} seeds here, and there are {seeds}."
        return [Section(title, [needed])] if count > 1 else []
    tables = []
    for score, ranking in rankings.items():
        table = paired_table(ranking, f"tests-{score}{suffix}", "Seeds", decimals=5)
        tables.append(replace(table, header=(f"By {TESTED[score]}", *table.header[1:])))
    text = (
        f"Wilcoxon's signed-rank test of each optimiser against {comparison.baseline}, with Holm's "
        "correction. All seeds share one split and one sample, so a difference holds for those "
        "rows. Repeat with another `seed=` to see whether it holds for others."
    )
    return [Section(title, [text], tables)]


def _over_datasets(summary: Mapping[str, Any]) -> Section:
    found, text = summary["over_datasets"], ["The mean rank over datasets. 1 is the best."]
    ranks = pd.DataFrame({score: found[score]["ranks"] for score in TESTED})
    ranks = ranks.sort_values("fitness", kind="stable").rename_axis("optimiser").reset_index()
    for score, title in TESTED.items():
        ranks[f"friedman_p_{score}"] = p = found[score]["friedman_p"]
        if p is not None:
            verdict = "differ" if p < ALPHA else "cannot be told apart"
            text.append(f"By {title}, Friedman's test gives p = {p:.2g}: they {verdict}.")
    rows = [
        (row["optimiser"], *(f"{row[score]:.2f}" for score in TESTED))
        for row in ranks.to_dict("records")
    ]
    header = ("Optimiser", *(f"By {title}" for title in TESTED.values()))
    table = Table(rows, header, file=("ranks", ranks))
    return Section(f"Over {len(summary['datasets'])} datasets", text, [table])
