"""Simulate a scenario into a folder."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomli_w

from wsnlab import sim
from wsnlab.leaks import leaks
from wsnlab.output import output_folder, versions, write_json
from wsnlab.output.progress import Progress
from wsnlab.report.result import Result
from wsnlab.sim.records.blocks import RunStream
from wsnlab.sim.scenario.provenance import site_number
from wsnlab.sim.scenario.section import suggest
from wsnlab.simulation.split import SPLIT_FORMATS, Split

FORMATS = ("parquet", "wsn-ds", "csv", "arff")
DEFAULT_FORMATS = ("parquet", "wsn-ds")
SUMMARY_FORMAT = 1
HARM_RUNS = 40  # between reports of progress


def simulate(
    scenario: str | Path | sim.Scenario | Mapping[str, Any] = "default",
    *,
    out: str | Path | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    overrides: Iterable[str] = (),
    formats: Iterable[str] = DEFAULT_FORMATS,
    harm: bool = False,
    trace: tuple[int, int] | None = None,
    replay: int | None = None,
    split: bool = True,
    progress: Progress | None = None,
) -> Result:
    """Simulate a shipped scenario or a scenario file, and write its records to a new folder.

    `harm` repeats every run without each of its attacks. `trace` is a run and a round whose
    packets and topology are written too. `replay` is a run to write as replay.html.
    `split` writes training and test sets too.
    """
    formats = checked_formats(formats)
    loaded = sim.load_scenario(scenario, overrides, seed)
    if replay is not None:
        loaded.check_run(replay)
    sides = Split(loaded) if split and set(formats) & set(SPLIT_FORMATS) else None
    with output_folder(out, loaded.name) as output:
        summary = write_simulation(
            loaded,
            output.draft,
            jobs=jobs,
            formats=formats,
            split=sides,
            harm=harm,
            trace=trace,
            progress=progress,
        )
        if replay is not None:
            from wsnlab.replay.page import replay_of

            replay_of(loaded, summary, replay).save(output.draft)
        from wsnlab.simulation.publishing import publish

        publish(loaded, summary, output.draft, sides.parts() if sides else [], _threads(jobs))
    return Result(output.folder, summary)


def write_simulation(
    scenario: sim.Scenario,
    folder: Path,
    *,
    jobs: int | None = None,
    formats: Iterable[str] = DEFAULT_FORMATS,
    harm: bool = False,
    trace: tuple[int, int] | None = None,
    progress: Progress | None = None,
    runs: Iterable[RunStream] | None = None,
    split: Split | None = None,
) -> dict[str, Any]:
    """Write what `simulate` writes into a folder that exists, and return the summary.

    `runs` stands in for the scenario's own, such as the same runs with a defence.
    """
    from wsnlab.simulation.run_tables import write_tables  # pyarrow: only for a sound scenario

    started, report = time.perf_counter(), progress or (lambda stage, done, total: None)
    formats = checked_formats(formats)
    if trace:
        _write_round(sim.play_round(scenario, trace[1], trace[0]), folder)
    # Writing the files takes a core of its own.
    runs = runs or sim.stream_runs(
        scenario, max((os.cpu_count() or 1) - 1, 1) if jobs is None else jobs
    )
    written = write_tables(scenario, folder, runs, formats, report, split, _threads(jobs))
    classes, results = written.classes, written.results
    summary: dict[str, Any] = {
        "format": SUMMARY_FORMAT,
        "scenario": scenario.name,
        "seed": scenario.seed,
        "site": site_number(scenario),
        "leaks": leaks(scenario),
        "nodes": scenario.network.nodes,
        "field": list(scenario.network.bounds[2:]),
        "base_station": list(scenario.network.base),
        "runs": len(results),
        "records": sum(classes.values()),
        "false_names": written.false_names,
        "classes": classes,
        "own_features": {
            column.name: {"role": column.role, "observable": column.observable}
            for column in scenario.collection.added_columns
        },
        "observer": _observer(scenario, results, written.prices),
        "results": [asdict(result) for result in results],
    }
    if trace:  # with `records`, only now is it known where they end
        scenario.check_run(trace[0], len(results))
        if trace[1] > (last := results[trace[0]].rounds):
            raise sim.ScenarioError(f"The records end with round {last}. Trace no later a round.")
    if harm:
        summary["harm"] = []
        for first in range(0, len(results), HARM_RUNS):
            some = range(first, min(first + HARM_RUNS, len(results)))
            harms = sim.measure_harm(scenario, some)
            summary["harm"] += [{"run": one.attacked.run} | asdict(one) for one in harms]
            report("Measuring harm", some.stop, len(results))
    inputs = write_scenario(scenario, folder)
    summary |= {
        "checksums": {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in inputs},
        "versions": versions(),
        "seconds": time.perf_counter() - started,
    }
    write_json(folder / "summary.json", summary)
    return summary


def _observer(
    scenario: sim.Scenario, results: list[sim.Results], prices: dict[str, float]
) -> dict[str, Any]:
    """A set of features costs the prices of all the measurements that any of them needs."""
    observer, spent = scenario.observer, sum(run.energy_spent for run in results)
    needs = {
        name: list(needs)
        for name, needs in scenario.collection.needs.items()
        if name not in scenario.collection.uncollected and prices.keys() >= {*needs}
    }
    return {
        "kind": observer.kind,
        "energy_share": sum(run.energy_observing for run in results) / spent if spent else 0.0,
        "prices": prices,
        "needs": {} if observer.kind == "ideal" else needs,
    }


def _threads(jobs: int | None) -> int:
    """With a second core, files are written while the next records are simulated."""
    return 1 if jobs == 1 else 2


def checked_formats(formats: Iterable[str]) -> list[str]:
    """The names of formats, each of which may be several with commas between."""
    text = formats if isinstance(formats, str) else ",".join(formats)
    names, known = list(dict.fromkeys(text.lower().replace(",", " ").split())), FORMATS
    if text and not names:
        raise sim.ScenarioError(f"'{text}' names no format. Choose from {', '.join(known)}.")
    for name in names:
        if name not in known:
            raise sim.ScenarioError(f"'{name}' is not a format. {suggest(name, known)}")
    return names


def write_scenario(scenario: sim.Scenario, folder: Path, name: str = "scenario.toml") -> list[Path]:
    """With copies of its plug-ins, so that it runs elsewhere and after they are edited."""
    copies: list[Path] = []
    for source in map(Path, scenario.plugins):
        copy = folder / "plugins" / source.name
        while copy.exists():
            copy = copy.with_stem(f"{copy.stem}_")
        copy.parent.mkdir(exist_ok=True)
        copies.append(shutil.copyfile(source, copy))
    keys = scenario.as_keys() | {"plugins": [f"plugins/{copy.name}" for copy in copies]}
    (folder / name).write_text(tomli_w.dumps(keys), encoding="utf-8")
    return [folder / name, *copies]


def _write_round(round: sim.Round, folder: Path) -> None:
    import networkx as nx

    sim.trace(round).to_csv(folder / "trace.csv", index=False)
    nx.write_graphml(sim.topology(round), folder / "topology.graphml")
