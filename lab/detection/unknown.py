"""`unknown`: the leave-one-attack-out study, and its report."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from wsnlab.detect.data.files import Paths, without_folders
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.unknown import catches
from wsnlab.detect.limits import cores
from wsnlab.detect.model.methods import Method, recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.notes import note, taking_notes
from wsnlab.detection.own_method import method_from
from wsnlab.detection.planning import read_plans
from wsnlab.output import output_folder, versions, write_json
from wsnlab.output.progress import progress_bars
from wsnlab.report.page import write_report
from wsnlab.report.result import Result
from wsnlab.report.unknown import unknown_page
from wsnlab.tables import write_csv


def unknown(
    data: Paths,
    *,
    method: str | Method | Any | None = "catboost",
    false_alarms: float = 0.01,
    test: Paths | None = None,
    folds: int = 1,
    effort: str = "quick",
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **reading: Any,
) -> Result:
    """Test normal-only detectors, and `method` trained without each attack, under strict.

    It writes metrics.json, results.csv and report.html. Other keywords go to `read`.
    """
    plain = recipe("normal-only", false_alarms=false_alarms)
    chosen = None if str(method).lower() == "none" else method_from(method)
    if chosen and chosen.normal_only:
        raise DataError("normal-only always runs. Give --method one that learns attacks, or none.")
    with output_folder(out, "unknown") as output, progress_bars(progress) as report:
        settings = Settings(effort, seed, cores(jobs), progress=report)
        plan = read_plans(data, test, plain, "strict", folds, seed, reading)[0]
        with taking_notes() as notes:
            note(*plan.data.notes, *plan.test.notes)
            found = list(catches(plan, chosen, false_alarms, settings))
        summary = {
            "format": 1,
            "split": plan.description,
            "false_alarms": false_alarms,
            "detectors": [asdict(catch) for catch in found],
            "notes": notes,
            "effort": effort,
            "seed": seed,
            "inputs": without_folders(plan.data.checksums | plan.test.checksums),
            "versions": versions((chosen or plain).modules),
        }
        rows = [
            (catch.detector, attack, share, catch.scores.false_alarm_rate)
            for catch in found
            for attack, share in catch.caught.items()
        ]
        table = pd.DataFrame(rows, columns=["detector", "attack", "caught", "false_alarm_rate"])
        table = table.astype({"false_alarm_rate": float})
        write_csv(table, output.draft / "results.csv")
        write_json(output.draft / "metrics.json", summary)
        page = unknown_page(found, table, summary)
        write_report(page, output.draft, report)
    return Result(output.folder, summary, page, {"results": table})
