"""`study`: run the jobs that a study still lacks, and write its tables and report."""

import sys
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from joblib import cpu_count

from wsnlab.output import Result, versions, write_json
from wsnlab.progress import Progress, progress_bars
from wsnlab.study import workers
from wsnlab.study.design import Design, Job, design
from wsnlab.study.store import FORMAT, SUMMARY, Store


def study(
    study: str | Path,
    *,
    effort: str | None = None,
    seed: int | None = None,
    repeats: int | None = None,
    overrides: Iterable[str] = (),
    data: str | Path | None = None,
    scheduler: str | None = None,
    export: bool = False,
    jobs: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
) -> Result:
    """Run a shipped study or a study file, or resume it, and write results.csv and report.html.

    `data` is the folder of public datasets. `scheduler` is the address of a Dask scheduler.
    `export` writes the splits and trains nothing. Failed jobs are in the summary's `failures`.
    """
    given = {"effort": effort, "seed": seed, "repeats": repeats}
    given = {key: value for key, value in given.items() if value is not None}
    plan = design(study, given, overrides, None if data is None else Path(data))
    if export:
        from wsnlab.study.export import export_splits

        with progress_bars(progress) as report:
            return export_splits(plan, out, report)

    every, store = plan.jobs, Store(plan, out)
    waiting = [job for job in every if store.outcome(job) is None]
    if progress:
        print(_announcement(plan, len(waiting), store.folder), file=sys.stderr, flush=True)
    if not waiting and (summary := store.summary()) and not summary["failures"]:
        return Result(store.folder, summary)

    waiting = _longest_first(plan, waiting)
    if scheduler and waiting:
        finished = workers.on_dask(waiting, plan.datasets, scheduler)
    else:
        finished = workers.locally(waiting, plan.datasets, min(jobs or cpu_count(), cpu_count()))
    failed = {}
    with progress_bars(progress) as report, closing(finished):
        done = len(every) - len(waiting)
        report("Jobs", done, len(every))
        for job, outcome in finished:
            if "error" in outcome:
                failed[job.key] = {"job": str(job)} | outcome
            else:
                store.keep(job, outcome)
            report("Jobs", done := done + 1, len(every))
            if progress and not sys.stderr.isatty():  # a log shows no bar until the end
                ended = "failed" if job.key in failed else "done"
                print(f"{done}/{len(every)} {ended}: {job}", file=sys.stderr, flush=True)
        failures = [failed[job.key] for job in every if job.key in failed]
        return Result(store.folder, _conclude(plan, store, failures, report))


def _longest_first(plan: Design, jobs: list[Job]) -> list[Job]:
    """A long job at the end would leave the other cores idle, and searches are the long ones."""
    built = {method.name: method.build() for method in plan.methods}
    searches = {name: bool(each.selector) + bool(each.tuner) for name, each in built.items()}
    return sorted(jobs, key=lambda job: -searches[job.method.name] if job.method else 1)


def _announcement(plan: Design, waiting: int, folder: Path) -> str:
    total, harm = len(plan.jobs), sum(job.method is None for job in plan.jobs)
    parts = {"cell": len(plan.trained), "method": len(plan.methods), "repeat": plan.study.repeats}
    what = " x ".join(f"{count} {name}{'s' * (count != 1)}" for name, count in parts.items())
    what += f", and {harm:,} that measure harm" * bool(harm)
    lines = [f"{plan.name}: {total:,} jobs at {plan.study.effort} effort ({what}).", *plan.notes]
    if waiting < total:
        lines.append(f"Resuming: {total - waiting:,} are done already.")
    return "\n".join([*lines, f"Results go to {folder}. If stopped, the same command resumes."])


def _conclude(
    plan: Design, store: Store, failures: list[dict[str, Any]], progress: Progress
) -> dict[str, Any]:
    from wsnlab.report.page import write_report
    from wsnlab.report.study import study_page
    from wsnlab.report.typeset import write_tables
    from wsnlab.study.results import collect
    from wsnlab.tables import write_csv

    results = collect(plan, {job.key: found for job in plan.jobs if (found := store.outcome(job))})
    scores = plan.study.scores
    rankings = {score: results.ranking(score) for score in scores}
    boards = {score: results.leaderboard(score).astype(object) for score in scores}
    summary = {
        "format": FORMAT,
        "study": plan.name,
        "effort": plan.study.effort,
        "seed": plan.study.seed,
        "repeats": plan.study.repeats,
        "cells": [cell.name for cell in plan.cells],
        "methods": [method.name for method in plan.methods],
        "jobs": len(plan.jobs),
        "failures": failures,
        "leaderboard": {
            score: board.where(board.notna(), None).to_dict("records")
            for score, board in boards.items()
        },
        "rankings": {score: found and asdict(found) for score, found in rankings.items()},
        "notes": plan.notes,
        "inputs": {
            name: digest
            for parts in plan.datasets.values()
            for part in filter(None, parts)
            for name, digest in part.checksums.items()
        },
        "versions": versions(),
    }
    with store.draft() as draft:
        write_csv(results.scores, draft / "results.csv")
        write_csv(results.classes, draft / "classes.csv")
        write_csv(results.harm, draft / "harm.csv")
        write_csv(results.timings, draft / "timings.csv")
        page, tables = study_page(results, rankings, failures)
        write_tables(tables, draft / "tables")
        write_report(page, draft, progress)
        write_json(draft / SUMMARY, summary)
    return summary
