"""`evade`: search for a defence's worst case, confirm it on new runs, and write it down."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from wsnlab.defence.files import (
    DefenceLike,
    check_defence,
    checksums_of,
    defence_or_none,
    described,
)
from wsnlab.defence.learned import own_word
from wsnlab.defence.tactics import Tactics, changed_keys, tactics_in
from wsnlab.defence.together import workers_for
from wsnlab.defence.trials import has_room, reseeded, try_out, under
from wsnlab.defence.worst_case import BUDGET, OPTIMISER, RUNS, Candidate, WorstCase, checked_budget
from wsnlab.detect.limits import cores
from wsnlab.detect.optimisers.choice import OptimiserLike, name_of, optimiser_class
from wsnlab.output import output_folder, versions, write_json
from wsnlab.output.progress import progress_bars
from wsnlab.report.evasion import evasion_page
from wsnlab.report.page import write_report
from wsnlab.report.result import Result
from wsnlab.sim import Defence, Scenario, ScenarioError, load_scenario
from wsnlab.simulation import write_scenario
from wsnlab.tables import write_csv

CONFIRMING_RUNS = 10


def evade(
    model: DefenceLike | None,
    scenario: str | Path | Scenario | Mapping[str, Any] = "long",
    *,
    attackers: int | None = None,
    attack: Iterable[str] = (),
    without: Iterable[str] = (),
    optimiser: OptimiserLike = OPTIMISER,
    budget: int | None = None,
    trusted: Iterable[str] = (),
    overrides: Iterable[str] = (),
    seed: int | None = None,
    jobs: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
) -> Result:
    """Find the attack that does most harm against a defence, and write it as worst.toml.

    Parameters
    ----------
    model
        A model folder, a rule's name, a file that holds a defence, a `Defence`, or "none".
    scenario
        The network. Its attacks only say how many attack, unless `attackers` does.
    attack, without
        The kinds of attack to try, and not to try.
    optimiser, budget
        The optimiser, by its name, its Python file or its class, and how many attacks it may try.

    Examples
    --------
    >>> evade("sprt", without=["jamming"]).summary["harm"]  # doctest: +SKIP
    """
    loaded = load_scenario(scenario, overrides, seed)
    searcher, budget = optimiser_class(optimiser), checked_budget(budget or BUDGET)
    kinds = tactics_in(loaded, attackers, attack, without)
    if defence := defence_or_none(model, trusted):
        check_defence(defence, loaded)
    workers = workers_for(loaded, budget * RUNS, cores(jobs))
    with output_folder(out, f"evade-{loaded.name}") as output, progress_bars(progress) as report:
        search = WorstCase(loaded, defence, jobs=workers, progress=report)
        search.search(kinds, searcher, budget)
        worst, confirmed = confirm(loaded, defence, search.finalists(), workers)
        tried = tried_table(search.tried)
        summary = {
            **described(defence),
            **scope(kinds, defence, loaded),
            "attacks": [changed_keys(each) for each in worst.attacks],
            **confirmed,
            "optimiser": name_of(optimiser),
            "budget": budget,
            "seed": loaded.seed,
            "checksums": checksums_of(model) if defence and model else {},
            "versions": versions(),
        }
        write_scenario(worst, output.draft, "worst.toml")
        write_csv(tried, output.draft / "tried.csv")
        write_json(output.draft / "summary.json", summary)
        page = evasion_page(worst, summary, tried)
        write_report(page, output.draft, report)
    return Result(output.folder, summary, page, {"tried": tried})


def scope(kinds: list[Tactics], defence: Defence | None, scenario: Scenario) -> dict[str, Any]:
    """What a worst case is the worst of, as a summary holds it."""
    trusting = own_word(defence, scenario) if defence else []
    return {
        "attackers": kinds[0].attackers,
        "searched": {each.kind.kind: list(each.own) for each in kinds},
        "upper_bound": bool(trusting),
        "own_word": trusting,
    }


def confirm(
    scenario: Scenario, defence: Defence | None, finalists: Sequence[Candidate], jobs: int
) -> tuple[Scenario, dict[str, Any]]:
    """The first of these as a scenario of new runs, and its figures there."""
    fresh = reseeded(scenario, "confirming", CONFIRMING_RUNS)
    attacks = next((each.attacks for each in finalists if has_room(fresh, each.attacks)), None)
    if attacks is None:
        raise ScenarioError("No attack that was found has room in the new runs. Try another seed.")
    [[defended], [undefended]] = try_out(
        fresh, [defence, None], [(attacks, range(fresh.runs))], jobs
    )
    about = {"name": "worst", "description": "The most harmful attack that evade found"}
    figures = asdict(defended) | {"undefended_harm": undefended.harm, "runs": fresh.runs}
    return under(fresh, attacks).model_copy(update=about), figures


def tried_table(tried: Sequence[Candidate]) -> pd.DataFrame:
    """A row for each attack that was tried, in order."""
    return pd.DataFrame(
        {
            "kinds": each.kinds,
            "harm": each.outcome.harm,
            "caught": each.outcome.caught,
            "honest_banned": each.outcome.honest_banned,
            "attacks": json.dumps([changed_keys(attack) for attack in each.attacks]),
        }
        for each in tried
    )
