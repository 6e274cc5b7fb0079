"""`harden`: the defence whose worst case is least, and the record of each step."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from wsnlab.defence.evade import confirm, scope, tried_table
from wsnlab.defence.files import check_defence, described, open_defence, save_defence
from wsnlab.defence.hardening import Hardening, Step, searched_among
from wsnlab.defence.tactics import changed_keys, tactics_in
from wsnlab.defence.together import workers_for
from wsnlab.defence.trials import reseeded
from wsnlab.defence.worst_case import OPTIMISER, RUNS, checked_budget
from wsnlab.detect.limits import cores
from wsnlab.detect.optimisers.choice import OptimiserLike, name_of, optimiser_class
from wsnlab.output import output_folder, versions, write_json
from wsnlab.output.progress import progress_bars
from wsnlab.report.evasion import hardening_page
from wsnlab.report.page import write_report
from wsnlab.report.result import Result
from wsnlab.sim import Scenario, ScenarioError, load_scenario
from wsnlab.sim.defence.rules import Sprt
from wsnlab.simulation import write_scenario
from wsnlab.tables import write_csv

BUDGET = 160


def harden(
    scenario: str | Path | Scenario | Mapping[str, Any] = "long",
    *,
    defence: str | Path | None = None,
    steps: int = 4,
    attackers: int | None = None,
    attack: Iterable[str] = (),
    without: Iterable[str] = (),
    optimiser: OptimiserLike = OPTIMISER,
    budget: int | None = None,
    overrides: Iterable[str] = (),
    seed: int | None = None,
    jobs: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
) -> Result:
    """Train and evade in turn until the worst case stops falling, and write the best as model/.

    Parameters
    ----------
    scenario, attackers, attack, without, optimiser, budget
        As for `evade`, in each step.
    defence
        A rule's name, or a file that holds a defence. It is tuned, and no model is trained.
    steps
        At most so many.

    Examples
    --------
    >>> api.defend("long", harden().folder)  # doctest: +SKIP
    """
    loaded = load_scenario(scenario, overrides, seed)
    searcher, budget = optimiser_class(optimiser), checked_budget(budget or BUDGET)
    kinds = tactics_in(loaded, attackers, attack, without)
    start = open_defence(defence) if defence else None
    if steps < 1:
        raise ScenarioError(f"`steps=` must be at least 1, not {steps}.")
    check_defence(start or Sprt(), loaded)  # a model needs the watchdogs too
    workers = workers_for(loaded, budget * RUNS, cores(jobs))
    with output_folder(out, f"harden-{loaded.name}") as output, progress_bars(progress) as report:
        done = Hardening(loaded, kinds, searcher, budget, workers, report).steps(start, steps)
        best = min(done, key=lambda step: step.harm)
        worst, confirmed = confirm(
            reseeded(loaded, "hardened", 1), best.defence, best.faced, workers
        )
        summary = {
            **described(best.defence),
            **scope(searched_among(kinds), best.defence, loaded),
            "steps": [_figures(number, step) for number, step in enumerate(done, 1)],
            "chosen_step": done.index(best) + 1,
            "attacks": [changed_keys(each) for each in worst.attacks],
            **confirmed,
            "optimiser": name_of(optimiser),
            "budget": budget,
            "seed": loaded.seed,
            "versions": versions(),
        }
        tried = pd.concat(tried_table(step.tried).assign(step=k) for k, step in enumerate(done, 1))
        program = Path(defence) if defence and Path(defence).suffix.lower() == ".py" else None
        save_defence(best.defence, output.draft / "model", program)
        write_scenario(worst, output.draft, "worst.toml")
        tables = {"steps": pd.DataFrame(summary["steps"]), "tried": tried}
        for name, table in tables.items():
            write_csv(table, output.draft / f"{name}.csv")
        write_json(output.draft / "summary.json", summary)
        page = hardening_page(worst, summary, tried)
        write_report(page, output.draft, report)
    return Result(output.folder, summary, page, tables, getattr(best.defence, "detector", None))


def _figures(number: int, step: Step) -> dict[str, Any]:
    return {
        "step": number,
        "worst_harm": step.worst_harm,
        "worst_kinds": step.faced[0].kinds,
        "mean_harm": step.mean_harm,
        "honest_banned": max(each.outcome.honest_banned for each in step.faced),
    }
