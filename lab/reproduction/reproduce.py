"""`reproduce`: each paper's published figure, beside ours under its protocol and under strict."""

import os
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from wsnlab.detect.data.discovery import Copy, discover
from wsnlab.detect.data.files import without_folders
from wsnlab.detect.data.formats import FORMATS
from wsnlab.detect.errors import DataError, choose
from wsnlab.detect.limits import checked, cores
from wsnlab.detect.model.training import Settings
from wsnlab.detect.notes import note, taking_notes
from wsnlab.detect.splitting.papers import CLAIMS, WHOLE_ROWS, Claim
from wsnlab.output import output_folder, versions, write_json
from wsnlab.output.progress import announce, progress_bars
from wsnlab.report.page import write_report
from wsnlab.report.reproduction import reproduction_page
from wsnlab.report.result import Result
from wsnlab.report.typeset import write_tables
from wsnlab.reproduction.experiments import Bench
from wsnlab.reproduction.tables import rows_of
from wsnlab.reproduction.trials import Trial, summarise
from wsnlab.tables import write_csv

FEWEST_ROWS = 5000  # a smaller sample cannot tell 99.5% from 99.9%
RIVALS = ("optuna", "lightgbm", "xgboost")
ONLY_DRAWN = ["selection", "tuning", "rival_selector", "rival_tuner"]


def reproduce(
    data: str | Path,
    methods: Iterable[str] = (),
    *,
    datasets: Iterable[str] = (),
    seeds: int = 3,
    comparisons: bool = True,
    rows: int | None = None,
    effort: str = "normal",
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
) -> Result:
    """Run the papers on the datasets under the folder `data`: all, unless some are named.

    Writes results.csv, summary.json, report.html and tables/. Each method runs with `seeds` seeds,
    from `seed` up. Its variants, and its paper's `comparisons`, run with the first. At literal
    effort, the fast search on the same rows takes their place. `rows` is the most to train on.
    """
    claims = _claims(methods, datasets)
    each_seed = [Settings(effort, seed + k, cores(jobs)) for k in range(checked("seeds", seeds))]
    rows = None if rows is None else checked("rows", rows)
    comparisons = comparisons and not each_seed[0].literal
    with output_folder(out, "reproduce") as output, progress_bars(progress) as report:
        report("Finding datasets", 0, 1)
        trials: list[Trial] = []
        with taking_notes() as notes:
            usable = _usable(discover(Path(data)), claims)
            report("Finding datasets", 1, 1)
            for claim in (claim for claim in claims if claim.format in usable):
                stage, before = f"{claim.method} on {claim.format}", len(trials)
                try:
                    for k, settings in enumerate(each_seed):
                        report(stage, k, seeds)
                        if settings.literal and progress:
                            settings = replace(settings, progress=report, announce=announce)
                        bench = Bench(claim, usable[claim.format], settings, rows)
                        trials += bench.experiments(k == 0, comparisons)
                    report(stage, seeds, seeds)
                except DataError as error:
                    note(f"Skipped {'the rest of ' * (len(trials) > before)}{stage}: {error}")
            if rows:
                note(f"Training had at most {rows:,} rows, so no figure is held against a paper's.")
        if Path(data).name:  # the notes may be published, so they do not say where the data is
            notes = [text.replace(f"{Path(data)}{os.sep}", "") for text in notes]
        if not trials:
            raise DataError("\n".join([f"Nothing under {data} could be run.", *notes]))

        table = pd.DataFrame(map(asdict, trials)).drop(columns=ONLY_DRAWN)
        table["features"] = table["features"].map(" ".join)
        write_csv(table.assign(params=table["params"].map(str)), output.draft / "results.csv")
        partial = [name for name, copy in usable.items() if rows or copy.rows < WHOLE_ROWS[name]]
        lines = summarise(trials, partial)
        done = {(one.method, one.dataset) for one in trials if comparisons}
        not_run = {
            (claim.method, claim.format): [row for row in rows_of(claim) if row.not_run]
            for claim in claims
            if (claim.method, claim.format) in done
        }
        summary = {
            "results": [asdict(line) for line in lines],
            "not_run": [
                {"method": method, "dataset": dataset, "experiment": row.title, "why": row.not_run}
                for (method, dataset), left in not_run.items()
                for row in left
            ],
            "notes": notes,
            "rows": rows,
            "effort": effort,
            "seeds": [settings.seed for settings in each_seed],
            "inputs": without_folders(
                {name: sum_ for copy in usable.values() for name, sum_ in copy.checksums.items()}
            ),
            "versions": versions(RIVALS if comparisons else ()),
        }
        write_json(output.draft / "summary.json", summary)
        page = reproduction_page(lines, trials, notes, effort, not_run)
        write_tables(page, output.draft / "tables")
        write_report(page, output.draft, report)
    return Result(output.folder, summary, page)


def _claims(methods: Iterable[str], datasets: Iterable[str]) -> list[Claim]:
    claims = list(CLAIMS)
    for kind, field, names in (
        ("published method", "method", methods),
        ("dataset of these papers", "format", datasets),
    ):
        known = {getattr(claim, field): getattr(claim, field) for claim in claims}
        listed = [names] if isinstance(names, str) else names
        if wanted := [choose(kind, name, known) for name in listed]:
            claims = [claim for claim in claims if getattr(claim, field) in wanted]
    return claims


def _usable(found: dict[str, Copy], claims: list[Claim]) -> dict[str, Copy]:
    usable = {}
    for name in dict.fromkeys(claim.format for claim in claims):
        known, copy = FORMATS[name], found.get(name)
        users = ", ".join(claim.method for claim in claims if claim.format == name)
        if copy is None or copy.rows < FEWEST_ROWS:
            lack = f"only {copy.rows:,} rows were found" if copy else "it was not found"
            note(f"Skipped {users} on {known.title}: {lack}. It is at {known.source}")
            continue
        usable[name] = copy
        if copy.rows < WHOLE_ROWS[name]:
            note(
                f"Only {copy.rows:,} of the {WHOLE_ROWS[name]:,} rows of {known.title} were found, "
                "so its figures cannot be held against the published ones."
            )
    return usable
