"""What a study writes once its jobs have ended: the tables, the report and the summary."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wsnlab.detect.data.files import without_folders
from wsnlab.output import versions, write_json
from wsnlab.output.progress import Progress
from wsnlab.report.networks import means_of
from wsnlab.report.page import write_report
from wsnlab.report.result import Result
from wsnlab.report.study import study_page
from wsnlab.report.typeset import write_tables
from wsnlab.study.design import Design
from wsnlab.study.outcomes import Failure, Outcome
from wsnlab.study.results import collect
from wsnlab.study.store import FORMAT, SUMMARY
from wsnlab.tables import write_csv


def conclude(
    design: Design, outcomes: Mapping[str, Outcome], failures: Sequence[Failure], folder: Path
) -> Result:
    """Sum the jobs up. `outcomes` is by job's key. Nothing is written."""
    results, study = collect(design, outcomes), design.study
    scores = study.scores if design.methods else ()
    rankings = {score: results.ranking(score) for score in scores}
    boards = {score: results.leaderboard(score).astype(object) for score in scores}
    parts = [part for both in design.datasets.values() for part in both if part is not None]
    imports = [cell.imports for cell in design.cells] + [each.imports for each in design.methods]
    summary: dict[str, Any] = {
        "format": FORMAT,
        "study": design.name,
        "description": study.description,
        "labels": study.labels,
        "effort": study.effort,
        "seed": study.seed,
        "repeats": study.repeats,
        "cells": [cell.name for cell in design.cells],
        "methods": [method.name for method in design.methods],
        "jobs": len(design.jobs),
        "failures": [asdict(failure) for failure in failures],
        "leaderboard": {
            score: board.where(board.notna(), None).to_dict("records")
            for score, board in boards.items()
        },
        "defences": results.defences.groupby("defence", sort=False)["defended_harm"]
        .mean()
        .dropna()
        .to_dict(),
        "rankings": {score: found and asdict(found) for score, found in rankings.items()},
        "notes": results.notes + [note for each in scores for note in results.coverage(each)],
        "inputs": without_folders(
            {name: sum_ for part in parts for name, sum_ in part.checksums.items()}
        ),
        "versions": versions()
        | {name: version for found in imports for name, version in found.items()},
    }
    if networks := results.networks:
        means = means_of(networks, study.scores).astype(object)
        summary["networks"] = means.where(means.notna(), None).to_dict("records")
    names = ["classes", "harm", "timings", *["defences"] * bool(design.defences)]
    names += ["traces"] * bool(len(results.traces))
    tables = {name: getattr(results, name) for name in names} | {"results": results.scores}
    tables |= {"results": networks.runs, "curves": networks.curves} if networks else {}
    return Result(folder, summary, study_page(results, rankings, failures), tables)


def write_conclusion(result: Result, folder: Path, progress: Progress) -> None:
    """Write its tables, its report and last its summary."""
    assert result.page
    for name, table in result.written.items():  # a swept value may be 1e-11
        write_csv(table, folder / f"{name}.csv", exact=name in ("results", "traces"))
    write_tables(result.page, folder / "tables")
    write_report(result.page, folder, progress)
    write_json(folder / SUMMARY, result.summary)
