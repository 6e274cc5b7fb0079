"""`study`: run the jobs that a study still lacks, and write its tables and report."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from wsnlab.detect.limits import cores
from wsnlab.output.progress import announce, progress_bars
from wsnlab.report.result import Result
from wsnlab.study.design import Design, Job, design


def study(
    study: str | Path,
    *,
    methods: Iterable[str | Path] = (),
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

    `methods` join the study's own: names, Python files, or exported splits with predictions.
    `data` is the folder of public datasets. `scheduler` is the address of a Dask scheduler.
    `export` writes the splits and trains nothing. Failed jobs are in the summary's `failures`.
    """
    given = {"effort": effort and effort.lower(), "seed": seed, "repeats": repeats}
    given = {key: value for key, value in given.items() if value is not None}
    added = [methods] if isinstance(methods, str | Path) else methods
    plan = design(study, given, overrides, None if data is None else Path(data), added)
    if export:  # the rest is imported only now, so that a faulty study is refused at once
        from wsnlab.study.export import export_splits

        with progress_bars(progress) as report:
            return export_splits(plan, out, report)
    return _run(plan, scheduler, cores(jobs), out, progress)


def _run(
    plan: Design, scheduler: str | None, jobs: int, out: str | Path | None, progress: bool
) -> Result:
    from wsnlab.study import workers
    from wsnlab.study.outcomes import Failure
    from wsnlab.study.store import open_store

    def say(text: str) -> None:
        if progress:
            announce(text)

    with open_store(plan, out) as store, progress_bars(progress) as report:
        outcomes = {job.key: found for job in plan.jobs if (found := store.outcome(job))}
        waiting = _longest_first([job for job in plan.jobs if job.key not in outcomes])
        say(_announcement(plan, len(waiting), store.folder))
        before = store.summary() or {}
        written = all(
            before.get(key) == getattr(plan.study, key) for key in ("description", "labels")
        )
        finished = workers.run(waiting, plan.datasets, jobs, scheduler)
        failed, total = dict[str, Failure](), len(plan.jobs)
        report("Jobs", len(outcomes), total)
        with closing(finished):
            for done, (job, outcome) in enumerate(finished, len(outcomes) + 1):
                if isinstance(outcome, Failure):
                    if all(outcome.error != earlier.error for earlier in failed.values()):
                        say(f"Failed: {job}: {outcome.error}")  # the user need not wait for the end
                    failed[job.key] = outcome
                else:
                    store.keep(job, outcome)
                    outcomes[job.key] = outcome
                report("Jobs", done, total)
                if not sys.stderr.isatty():  # a log shows no bar until the end
                    say(f"{done}/{total} {'failed' if job.key in failed else 'done'}: {job}")

        from wsnlab.study.conclusion import conclude, write_conclusion

        failures = [failed[job.key] for job in plan.jobs if job.key in failed]
        result = conclude(plan, outcomes, failures, store.folder)
        if waiting or not written:
            with store.draft() as draft:
                write_conclusion(result, draft, report)
        return result


def _longest_first(jobs: Sequence[Job]) -> list[Job]:
    """A long job at the end would leave the other cores idle, and searches are the long ones."""
    return sorted(jobs, key=lambda job: -job.method.searches if job.method else 1)


def _announcement(plan: Design, waiting: int, folder: Path) -> str:
    def counted(count: int, noun: str) -> str:
        return f"{count:,} {noun}{'s' * (count != 1)}"

    total = len(plan.jobs)
    harm = sum(not (job.method or job.defence or job.lives) for job in plan.jobs)
    parts = {"cell": len(plan.trained), "method": len(plan.methods), "repeat": plan.study.repeats}
    what = " x ".join(counted(count, noun) for noun, count in parts.items() if count)
    what += f", with {counted(len(plan.defences), 'defence')}" * bool(plan.defences)
    what += f", and {harm:,} to measure harm" * bool(harm)
    effort = f"at {plan.study.effort} effort"
    lines = [f"{plan.name}: {counted(total, 'job')} {effort} ({what}).", *plan.notes]
    if waiting < total:
        lines.append(f"Resuming: {total - waiting:,} are done already.")
    return "\n".join([*lines, f"Results go to {folder}. If stopped, the same command resumes."])
