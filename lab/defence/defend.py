"""`simulate --defend`: the defended runs' records, the comparison and its report."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from wsnlab import sim
from wsnlab.defence import compare
from wsnlab.defence.files import DefenceLike, checksums_of, open_defence
from wsnlab.output import output_folder, write_json
from wsnlab.output.progress import Progress
from wsnlab.replay.page import replay_of
from wsnlab.report.defence import defence_page
from wsnlab.report.page import write_report
from wsnlab.report.result import Result
from wsnlab.sim.defence import Shunning
from wsnlab.simulation import DEFAULT_FORMATS, checked_formats, write_simulation
from wsnlab.tables import write_csv


def defend(
    scenario: str | Path | sim.Scenario | Mapping[str, Any],
    model: DefenceLike,
    *,
    flags: int | None = None,
    shun_rounds: int | None = None,
    trusted: Iterable[str] = (),
    out: str | Path | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    overrides: Iterable[str] = (),
    formats: Iterable[str] = DEFAULT_FORMATS,
    replay: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Simulate with a defence at the base, and compare with no defence and with no attack.

    `model` is a model folder, a rule's name, a file that holds a defence, or a `Defence`.
    A node flagged `flags` times is shunned for `shun_rounds`, and twice as long at each further
    flag. The summary is that of `simulate`, with the comparison under "defence". `replay` is a
    defended run to write as replay.html.
    """
    loaded = sim.load_scenario(scenario, overrides, seed)
    if replay is not None:
        loaded.check_run(replay)
    formats, report = checked_formats(formats), progress or (lambda stage, done, total: None)
    if "arff" in formats:
        raise sim.ScenarioError("ARFF is not written with a defence. Use --format csv.")
    defence = open_defence(model, trusted)
    asked = {"flags": flags, "rounds": shun_rounds}
    given = {key: getattr(defence.response, key) if n is None else n for key, n in asked.items()}
    try:
        shunning = Shunning(**given)
    except ValidationError as error:
        first = error.errors()[0]
        option = {"flags": "--flags", "rounds": "--shun-rounds"}[str(first["loc"][0])]
        raise sim.ScenarioError(f"{first['msg'].replace('Input', option)}.") from None
    if shunning.flags > loaded.rounds:
        raise sim.ScenarioError(
            f"--flags cannot be more than the {loaded.rounds} rounds. Lower it."
        )
    with output_folder(out, loaded.name) as output:
        comparison = compare(loaded, defence, shunning, jobs=jobs, progress=report)
        engines = (sim.Engine(loaded, k, guard=comparison.guard(k)) for k in range(loaded.runs))
        runs = (engine.stream() for engine in engines)
        summary = write_simulation(
            loaded, output.draft, jobs=jobs, formats=formats, progress=report, runs=runs
        )
        summary["checksums"] |= checksums_of(model)
        summary["defence"] = comparison.summary()
        write_json(output.draft / "summary.json", summary)
        tables = {f"defence-{k}": getattr(comparison, k) for k in ("rounds", "runs", "nodes")}
        for name, table in tables.items():
            write_csv(table, output.draft / f"{name}.csv")
        page = defence_page(comparison, summary["defence"])
        write_report(page, output.draft, report)
        if replay is not None:
            guard, detector = comparison.guard(replay), getattr(defence, "detector", None)
            replay_of(loaded, summary, replay, detector=detector, guard=guard).save(output.draft)
    return Result(output.folder, summary, page, tables)
