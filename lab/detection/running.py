"""`run`: simulate a scenario, detect its attacks, report on both, and replay a run."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from wsnlab.detect.data.reader import read
from wsnlab.detect.limits import cores
from wsnlab.detect.model.methods import DEFAULT_METHOD, Method
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.plans import NoSplitError, strict
from wsnlab.detection.detect import investigate, write_findings
from wsnlab.detection.findings import Findings
from wsnlab.detection.own_method import method_from
from wsnlab.output import output_folder
from wsnlab.output.progress import progress_bars
from wsnlab.replay.page import Replay, replay_of
from wsnlab.report.detection import detection_page
from wsnlab.report.network import delivery_ratio, network_section
from wsnlab.report.page import Page, write_report
from wsnlab.report.result import Result
from wsnlab.report.style import percent
from wsnlab.sim import Scenario, load_scenario
from wsnlab.simulation import write_simulation

TOO_FEW = "No detector was tested: too few attackers or runs to hold one out. Add some."


def run(
    scenario: str | Path | Scenario = "default",
    *,
    method: str | Method | Any = DEFAULT_METHOD,
    overrides: Iterable[str] = (),
    observable: bool = False,
    effort: str = "quick",
    seed: int | None = None,
    jobs: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
) -> Result:
    """Write what `simulate` and `detect` write, with one report and a replay, into one folder.

    The summary is that of `detect`, with that of `simulate` under "simulation". If no record is
    an attack's, there is nothing to detect, and the report shows the network alone.
    """
    loaded = load_scenario(scenario, overrides, seed)
    method = method_from(method)
    with output_folder(out, loaded.name) as output, progress_bars(progress) as report:
        settings = Settings(effort, loaded.seed, cores(jobs), progress=report)
        simulated = write_simulation(loaded, output.draft, jobs=jobs, progress=report)
        page = Page("", "The records hold one class, so there is nothing to detect.", [], [])
        summary: dict[str, Any] = {}
        findings, tables = None, dict[str, Any]()
        if sum(count > 0 for count in simulated["classes"].values()) > 1:
            try:
                plan = strict(read(output.draft, observable=observable), seed=loaded.seed)
            except NoSplitError:
                summary, page = {"notes": [TOO_FEW]}, Page("", TOO_FEW, [], [])
            else:
                findings = investigate(plan, method, settings)
                summary, tables = write_findings(findings, output.draft)
                page = detection_page(findings)
        delivered = ("Delivered", percent(delivery_ratio(simulated)), "of the readings sent")
        page = Page(
            f"Scenario: {loaded.name}",
            f"{method.name}. {page.subtitle}" if findings else page.subtitle,
            [delivered, *page.headlines],
            [network_section(loaded, simulated, output.draft), *page.sections],
        )
        write_report(page, output.draft, report)
        report("Replay", 0, 1)
        _replay(loaded, simulated, findings).save(output.draft)
        report("Replay", 1, 1)
    model = findings.final.detector if findings else None
    return Result(output.folder, summary | {"simulation": simulated}, page, tables, model)


def _replay(scenario: Scenario, simulated: dict[str, Any], findings: Findings | None) -> Replay:
    """A run that the detector did not learn from: of those, the one with most kinds of attack."""
    if findings is None:
        return replay_of(scenario, simulated, 0)
    data, detector = findings.evaluation.plan.data, findings.final.detector
    rows = pd.DataFrame({"run": data.table["run"].to_numpy(), "label": data.labels})
    rows["seen"] = detector.learned.seen(data).rows
    runs = rows.groupby("run").agg(seen=("seen", "mean"), kinds=("label", "nunique"))
    number = int(runs.sort_values(["seen", "kinds"], ascending=[True, False]).index[0])
    return replay_of(scenario, simulated, number, detector=detector)
