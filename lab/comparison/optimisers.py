"""`optimisers`: compare optimisers on some datasets, and write the tables that a paper needs."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from wsnlab.comparison.contest import hold
from wsnlab.comparison.problem import Problem, Rules, problem_of
from wsnlab.comparison.tables import LOWER_IS_BETTER, Comparison
from wsnlab.detect.data.files import Paths, listed, without_folders
from wsnlab.detect.errors import DataError, choose
from wsnlab.detect.evaluation.scores import METRICS
from wsnlab.detect.limits import checked, cores
from wsnlab.detect.model.methods import ONE_TREE, Method, recipe
from wsnlab.detect.model.training import TIE_BREAKER
from wsnlab.detect.notes import note, roughly, taking_notes
from wsnlab.detect.optimisers import OPTIMISERS, Optimiser
from wsnlab.detect.optimisers.choice import (
    OptimiserLike,
    is_file,
    name_of,
    optimiser_class,
    try_out,
)
from wsnlab.detect.search.cache import timed
from wsnlab.detection.planning import read_plans
from wsnlab.output import output_folder, versions, write_json
from wsnlab.output.progress import announce, progress_bars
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
    data : path or list of paths
        Each file or folder is one dataset. `test` may give the test rows of a single one.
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
        field = _field(given)
        against = _baseline(baseline, field)
        evaluations = len(field) * seeds * rules.budget
        _check(rules, exact, evaluations)
        problems: dict[str, tuple[Problem, bool]] = {}
        splits, inputs = {}, _checksums(given)
        for name, path in paths.items():  # all are read first, so that a bad one costs no time
            report("Reading", len(problems), len(paths))
            plan = read_plans(path, test, method, "strict", 1, seed, reading)[0]
            problem = problem_of(plan, method, rules, threads)
            problems[name] = problem, _is_exact(problem, exact, tune, name)
            splits[name] = plan.description
            inputs |= plan.data.checksums | plan.test.checksums
            note(*(f"{name}: {text}" for text in (*plan.data.notes, *plan.test.notes)))
        report("Reading", len(paths), len(paths))
        if progress:
            announce(_forecast(list(problems.values()), evaluations, threads))
        contests = {}
        for name, (problem, whole) in problems.items():

            def named(stage: str, done: int, total: int, name: str = name) -> None:
                report(f"{name}: {stage}", done, total)

            contests[name] = hold(problem, field, each_seed, whole, threads, named)
        comparison = Comparison(rules, contests, against)
        modules = [*method.modules, *(need for kind in field.values() for need in kind.needs)]
        summary = _summary(comparison, splits) | {
            "classifier": method.summary,
            "seeds": list(each_seed),
            "notes": notes,
            "inputs": without_folders(inputs),
            "versions": versions(modules),
        }
        _write(comparison, summary, output.draft)
        page = optimisers_page(comparison, summary)
        write_tables(page, output.draft / "tables")
        write_report(page, output.draft, report)
    return Result(output.folder, summary)


def _method(classifier: Any, tune: bool) -> Method:
    plain = Method("tree", ONE_TREE.summary, ONE_TREE)
    method = recipe(plain, classifier=classifier, tuner="random" if tune else None)
    return Method(method.name, method.classifier.summary, method.classifier)


def _datasets(data: Paths, test: Paths | None) -> dict[str, Path]:
    """By name: that of the file, with as much of its path as tells it from the others."""
    paths = [path.resolve() for path in listed(data)]
    if not paths or len(set(paths)) < len(paths):
        raise DataError("Give one or more datasets, and each only once.")
    if test and len(paths) > 1:
        raise DataError("`test=` holds the test rows of one dataset. Give one, or leave it out.")
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return dict(zip(("/".join(p.parts[-depth:]) for p in paths), listed(data), strict=True))


def _field(given: list[OptimiserLike]) -> dict[str, type[Optimiser]]:
    """The user's own come first."""
    own, ours = {}, {}
    for each in given:
        name, kind = name_of(each), optimiser_class(each)
        if OPTIMISERS.get(name) is kind:
            ours[name] = kind
        elif name in own or name in OPTIMISERS:
            raise DataError(f"Two optimisers are called {name}. Rename one file, or one class.")
        else:
            try_out(kind)
            own[name] = kind
    if ours:
        return own | ours
    for name in OPTIMISERS:
        try:
            ours[name] = optimiser_class(name)
        except DataError as error:
            note(f"Left out {name}: {error}")
    return own | ours


def _checksums(given: list[OptimiserLike]) -> dict[str, str]:
    files = [str(each) for each in given if is_file(each)]
    return {file: hashlib.sha256(Path(file).read_bytes()).hexdigest() for file in files}


def _baseline(given: OptimiserLike | None, field: Mapping[str, type[Optimiser]]) -> str:
    if given is None:
        first = next(iter(field))
        return "random" if first in OPTIMISERS and "random" in field else first
    names = {name.lower(): name for name in field}
    return choose("optimiser in this comparison", name_of(given), names)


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


def _forecast(problems: list[tuple[Problem, bool]], evaluations: int, jobs: int) -> str:
    fits, seconds = 0, 0.0
    for problem, exact in problems:
        count = problem.subset_count if exact else evaluations
        probes = [timed(problem.fitness, each).seconds for each in problem.search.some(5)]
        fits, seconds = fits + count, seconds + count * fmean(probes[1:]) / jobs
    text = f"Up to {fits:,} fits will take about {roughly(seconds)}."
    kept = all(problem.file for problem, _ in problems)
    return text + " Each is kept, so a later comparison does not repeat it." * kept


def _summary(comparison: Comparison, splits: Mapping[str, str]) -> dict[str, Any]:
    datasets = {}
    for name, contest in comparison.contests.items():
        problem, means = contest.problem, comparison.means.query("dataset == @name")
        best = asdict(contest.tested[contest.best]) | {"chosen": problem.described(contest.best)}
        tests = comparison.over_seeds[name]
        datasets[name] = {
            "split": splits[name],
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


def _write(comparison: Comparison, summary: Mapping[str, Any], folder: Path) -> None:
    write_csv(comparison.results, folder / "results.csv", exact=True)
    write_csv(comparison.convergence, folder / "convergence.csv", exact=True)
    if len(subsets := comparison.subsets()):
        write_csv(subsets, folder / "subsets.csv", exact=True)
    write_json(folder / "summary.json", summary)
