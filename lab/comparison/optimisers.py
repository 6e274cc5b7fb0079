"""`optimisers`: compare optimisers on some datasets, and write the tables that a paper needs."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from wsnlab.comparison.contest import hold
from wsnlab.comparison.entrants import baseline_of, checksums, entrants
from wsnlab.comparison.problem import Problem, Rules, problem_of
from wsnlab.comparison.tables import LOWER_IS_BETTER, Comparison
from wsnlab.detect.data.files import Paths, Table, listed, without_folders
from wsnlab.detect.errors import DataError, choose
from wsnlab.detect.evaluation.scores import METRICS
from wsnlab.detect.limits import checked, cores
from wsnlab.detect.model.methods import ONE_TREE, Method, recipe
from wsnlab.detect.model.training import TIE_BREAKER
from wsnlab.detect.notes import note, roughly, taking_notes
from wsnlab.detect.optimisers.choice import (
    OptimiserLike,
)
from wsnlab.detect.search.cache import Cache, timed
from wsnlab.detection.planning import read_plans
from wsnlab.output import output_folder, versions, write_json
from wsnlab.output.progress import Progress, announce, progress_bars
from wsnlab.report.optimisers import optimisers_page
from wsnlab.report.page import write_report
from wsnlab.report.result import Result
from wsnlab.report.typeset import write_tables
from wsnlab.tables import write_csv

BUDGET, POPULATION, ROWS = 240, 15, 4000
TUNING_BUDGET, TUNING_POPULATION = 60, 6
USUAL_SUBSETS, MOST_SUBSETS = 2**16, 2**20
MOST_EVALUATIONS = 10**7  # of all runs on one dataset


def optimisers(
    data: Paths,
    optimisers: OptimiserLike | Iterable[OptimiserLike] = (),
    *,
    baseline: OptimiserLike | None = None,
    tune: bool = False,
    classifier: Any = None,
    seeds: int = 30,
    budget: int | None = None,
    population: int | None = None,
    max_features: int | None = None,
    metric: str = "macro_f1",
    size_weight: float | None = None,
    rows: int = ROWS,
    exact: bool | None = None,
    test: Paths | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **reading: Any,
) -> Result:
    """Compare optimisers at equal budgets, and write results.csv, tables/ and report.html.

    Parameters
    ----------
    data : path, DataFrame or Dataset, or a list of them
        Each is one dataset. `test` may give the test rows of a single one.
    optimisers : list of names, Python files or classes
        Your own join ours. If none of ours is named, all of them run.
    baseline : optional
        The one that the others are tested against. Default: your first, or else `random`.
    tune : bool
        Compare them as tuners of the classifier, and not as selectors of features.
    classifier : name or estimator, optional
        What gives the fitness. Default: one decision tree.
    seeds, budget, population : int
        The runs of each optimiser, and the evaluations and the population of each run.
    metric, size_weight, rows, max_features
        The fitness is (1 - size_weight) x (1 - metric) + size_weight x size, on `rows` rows.
    exact : bool, optional
        Whether to score every subset. Default: if there are at most 65,536.
    **reading
        As for `read`.

    Examples
    --------
    >>> optimisers("WSN-DS.csv", ["mine.py", "gswo", "random"], seeds=100)  # doctest: +SKIP
    """
    choose("metric", metric, METRICS)
    rules = Rules(
        tune,
        (TUNING_BUDGET if tune else BUDGET) if budget is None else budget,
        (TUNING_POPULATION if tune else POPULATION) if population is None else population,
        checked("rows", rows),
        metric.lower(),
        TIE_BREAKER[metric.lower()] if size_weight is None else size_weight,
        max_features,
        checked("seed", seed),
    )
    given = [optimisers] if isinstance(optimisers, str | Path | type) else list(optimisers)
    method, paths, threads = _method(classifier, tune), _datasets(data, test), cores(jobs)
    each_seed = range(seed, seed + checked("seeds", seeds))
    with (
        taking_notes() as notes,
        output_folder(out, "optimisers") as output,
        progress_bars(progress) as report,
    ):
        field = entrants(given)
        against = baseline_of(baseline, field)
        evaluations = len(field) * seeds * rules.budget
        _check(rules, exact, evaluations)
        problems, inputs = _problems(paths, test, method, rules, reading, threads, report)
        whole = {name: _is_exact(each, exact, tune, name) for name, each in problems.items()}
        if progress:
            announce(_forecast(problems, whole, evaluations, threads))
        contests = {
            name: hold(each, field, each_seed, whole[name], threads, _within(name, report))
            for name, each in problems.items()
        }
        comparison = Comparison(rules, contests, against)
        modules = [*method.modules, *(need for kind in field.values() for need in kind.needs)]
        summary = _summary(comparison) | {
            "classifier": method.summary,
            "seeds": list(each_seed),
            "notes": notes,
            "inputs": without_folders(inputs | checksums(given)),
            "versions": versions(modules),
        }
        tables = {"results": comparison.results, "convergence": comparison.convergence}
        tables |= {"subsets": subsets} if len(subsets := comparison.subsets()) else {}
        for name, table in tables.items():
            write_csv(table, output.draft / f"{name}.csv", exact=True)
        write_json(output.draft / "summary.json", summary)
        page = optimisers_page(comparison, summary)
        write_tables(page, output.draft / "tables")
        write_report(page, output.draft, report)
    return Result(output.folder, summary, page, tables)


def _method(classifier: Any, tune: bool) -> Method:
    plain = Method("tree", ONE_TREE.summary, ONE_TREE)
    method = recipe(plain, classifier=classifier, tuner="random" if tune else None)
    return Method(method.name, method.classifier.summary, method.classifier)


def _datasets(data: Paths, test: Paths | None) -> dict[str, Table]:
    """By name: that of the file, with as much of its path as tells it from the others."""
    paths = [
        each.resolve() if isinstance(each, Path) else Path(f"table {number}")
        for number, each in enumerate(listed(data), 1)
    ]
    if not paths or len(set(paths)) < len(paths):
        raise DataError("Give one or more datasets, and each only once.")
    if test is not None and len(paths) > 1:
        raise DataError("`test=` holds the test rows of one dataset. Give one, or leave it out.")
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return dict(zip(("/".join(p.parts[-depth:]) for p in paths), listed(data), strict=True))


def _problems(
    paths: Mapping[str, Table],
    test: Paths | None,
    method: Method,
    rules: Rules,
    reading: Mapping[str, Any],
    threads: int,
    report: Progress,
) -> tuple[dict[str, Problem], dict[str, str]]:
    """With the checksums of the files. All are read first, so that a bad one costs no time."""
    problems, inputs = dict[str, Problem](), dict[str, str]()
    for name, path in paths.items():
        report("Reading", len(problems), len(paths))
        plan = read_plans(path, test, method, "strict", 1, rules.seed, reading)[0]
        problems[name] = problem_of(plan, method, rules, threads)
        inputs |= plan.data.checksums | plan.test.checksums
        note(*(f"{name}: " * (len(paths) > 1) + text for text in plan.data.notes + plan.test.notes))
    report("Reading", len(paths), len(paths))
    return problems, inputs


def _within(name: str, report: Progress) -> Progress:
    return lambda stage, done, total: report(f"{name}: {stage}", done, total)


def _check(rules: Rules, exact: bool | None, evaluations: int) -> None:
    if rules.tune and (exact or rules.max_features is not None):
        raise DataError("`exact=True` and `max_features=` are for selection, not for `tune=True`.")
    if not 0 <= rules.size_weight < 1:
        raise DataError(f"`size_weight=` must be 0 or more, and below 1: not {rules.size_weight}.")
    if not 2 <= rules.population <= rules.budget:
        raise DataError(
            f"`population=` ({rules.population}) must be from 2 to `budget=` ({rules.budget})."
        )
    if evaluations > MOST_EVALUATIONS:
        raise DataError(
            f"That is {evaluations:,} evaluations for each dataset, and the limit is "
            f"{MOST_EVALUATIONS:,}. Lower `budget=` or `seeds=`, or name fewer optimisers."
        )


def _is_exact(problem: Problem, exact: bool | None, tune: bool, name: str) -> bool:
    if exact and problem.subset_count > MOST_SUBSETS:
        raise DataError(
            f"{name} has {len(problem.features)} features, and `exact=True` scores at most "
            f"{MOST_SUBSETS:,} subsets. Leave it out, or give a low `max_features=`."
        )
    return not tune and problem.subset_count <= USUAL_SUBSETS if exact is None else exact


def _forecast(
    problems: Mapping[str, Problem], whole: Mapping[str, bool], evaluations: int, jobs: int
) -> str:
    fits, seconds = 0, 0.0
    for name, problem in problems.items():
        count = evaluations
        if whole[name]:
            count = len(Cache(problem.fitness, file=problem.file).unknown(problem.subsets()))
        probes = [timed(problem.fitness, each).seconds for each in problem.search.some(5)]
        fits, seconds = fits + count, seconds + count * fmean(probes[1:]) / jobs
    if not fits:
        return "Every subset's fitness was kept from an earlier comparison."
    text = f"Up to {fits:,} fits will take about {roughly(seconds)}."
    kept = all(problem.file for problem in problems.values())
    return text + " Each is kept, so a later comparison does not repeat it." * kept


def _summary(comparison: Comparison) -> dict[str, Any]:
    datasets = {}
    for name, contest in comparison.contests.items():
        problem, means = contest.problem, comparison.means.query("dataset == @name")
        best = asdict(contest.tested[contest.best]) | {"chosen": problem.described(contest.best)}
        tests = comparison.over_seeds[name]
        datasets[name] = {
            "split": problem.split,
            "features": len(problem.features),
            "subsets_scored": contest.table and len(contest.table),
            "best": best,
            "no_search": asdict(contest.tested[problem.no_search]),
            # By way of JSON, in which a figure that does not exist is null.
            "optimisers": json.loads(
                means.drop(columns="dataset").to_json(orient="records", double_precision=15)
            ),
            "tests": {score: found and asdict(found) for score, found in tests.items()},
        }
    across = None
    if len(datasets) > 1:
        found = {score: comparison.over_datasets(score) for score in LOWER_IS_BETTER}
        across = {s: {"ranks": ranks.to_dict(), "friedman_p": p} for s, (ranks, p) in found.items()}
    return {
        **asdict(comparison.rules),
        "baseline": comparison.baseline,
        "datasets": datasets,
        "over_datasets": across,
    }
