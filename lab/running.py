"""`run`: simulate a scenario, detect its attacks, report on both, and replay a run."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect.data.reader import read
from wsnlab.detect.limits import cores
from wsnlab.detect.methods import DEFAULT_METHOD, Method, recipe
from wsnlab.detect.protocols import strict
from wsnlab.detect.training import Settings
from wsnlab.detection import investigate, write_findings
from wsnlab.findings import Findings
from wsnlab.output import Result, output_folder
from wsnlab.progress import progress_bars
from wsnlab.replay.page import Replay, replay_of
from wsnlab.report.detection import detection_page
from wsnlab.report.network import delivery_ratio, network_section
from wsnlab.report.page import Page, write_report
from wsnlab.report.style import percent
from wsnlab.sim import Scenario, load_scenario
from wsnlab.simulation import write_simulation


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
    method = recipe(method)
    with output_folder(out, loaded.name) as output, progress_bars(progress) as report:
        settings = Settings(effort, loaded.seed, cores(jobs), progress=report)
        simulated = write_simulation(loaded, output.draft, jobs=jobs, progress=report)
        page = Page("", "The records hold one class, so there is nothing to detect.", [], [])
        summary: dict[str, Any] = {}
        findings = None
        if sum(count > 0 for count in simulated["classes"].values()) > 1:
            plan = strict(read(output.draft, observable=observable), seed=loaded.seed)
            findings = investigate(plan, method, settings)
            summary, page = write_findings(findings, output.draft), detection_page(findings)
        delivered = ("Delivered", percent(delivery_ratio(simulated)), "of the readings sent")
        page = Page(
            f"Scenario: {loaded.name}",
            f"{method.name}. {page.subtitle}" if summary else page.subtitle,
            [delivered, *page.headlines],
            [network_section(loaded, simulated, output.draft), *page.sections],
        )
        write_report(page, output.draft, report)
        report("Replay", 0, 1)
        _replay(loaded, simulated, findings).save(output.draft)
        report("Replay", 1, 1)
    return Result(output.folder, summary | {"simulation": simulated})


def _replay(scenario: Scenario, simulated: dict[str, Any], findings: Findings | None) -> Replay:
    """The run that the detector saw least of, and among those the one with most kinds of attack."""
    if findings is None:
        return replay_of(scenario, simulated, 0)
    plan = findings.evaluation.plan
    rows = pd.DataFrame({"run": plan.data.table["run"].to_numpy(), "label": plan.data.labels})
    rows["seen"] = np.isin(np.arange(len(rows)), plan.folds[0][0])
    runs = rows.groupby("run").agg(seen=("seen", "mean"), kinds=("label", "nunique"))
    number = int(runs.sort_values(["seen", "kinds"], ascending=[True, False]).index[0])
    training = "The detector was trained on other runs, and never saw this one."
    if seen := runs["seen"][number]:
        training = (
            f"The detector was trained on {seen:.0%} of this run's records, so these verdicts "
            "flatter it. With more runs, the replay shows one that it never saw."
        )
    detector = findings.final.detector
    return replay_of(scenario, simulated, number, detector=detector, training=training)
