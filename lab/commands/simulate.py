"""`wsnlab simulate`."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer
from typer import Option

from wsnlab.commands.options import AsJson, Scenario, finish, taking

OLD_FORMAT = (
    "This scenario was written by wsnlab 0.1.0. It has the same nodes and attackers now, and its "
    "records have the same distributions, but not the same bytes."
)


@taking("trusted overrides seed jobs out")
def simulate(
    scenario: Scenario,
    formats: Annotated[
        list[str] | None,
        Option(
            "--format",
            metavar="NAMES",
            help="Record files to write: parquet, wsn-ds, csv, arff. Default: parquet,wsn-ds.",
        ),
    ] = None,
    harm: Annotated[
        bool, Option("--harm", help="Repeat each run without each attack, and compare.")
    ] = False,
    trace: Annotated[
        int | None, Option(metavar="ROUND", help="Also write this round's packets and topology.")
    ] = None,
    trace_run: Annotated[
        int | None, Option(metavar="RUN", min=0, help="Trace this run, not run 0.")
    ] = None,
    replay: Annotated[
        bool, Option("--replay", help="Also write replay.html, and a copy for students.")
    ] = False,
    replay_run: Annotated[
        int | None, Option(metavar="RUN", min=0, help="Replay this run, not run 0.")
    ] = None,
    split: Annotated[bool, Option(help="Also write training and test sets, split by run.")] = True,
    defend: Annotated[
        str | None,
        Option(metavar="MODEL", help="Defend with a model, reputation, sprt, or a file of yours."),
    ] = None,
    flags: Annotated[
        int | None,
        Option(metavar="N", min=1, help="The flags that get a node shunned."),
    ] = None,
    shun_rounds: Annotated[
        int | None, Option(metavar="N", min=1, help="For how long, at first.")
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Simulate a network under attack, and write labelled records."""
    from wsnlab.sim import ScenarioError, load_scenario

    loaded = load_scenario(scenario, options.pop("overrides", ()), options.pop("seed", None))
    if loaded.format == 1:
        typer.echo(OLD_FORMAT, err=True)
    if defend is None and (flags or shun_rounds or "trusted" in options):
        raise ScenarioError("--flags, --shun-rounds and --trust set a defence. Add --defend MODEL.")
    if trace is None and trace_run is not None:
        raise ScenarioError("--trace-run needs a round. Add --trace ROUND.")
    if defend and (harm or trace is not None):
        raise ScenarioError("--harm and --trace take no defence. Run them without it.")

    from wsnlab import simulation
    from wsnlab.output.progress import progress_bars

    options["formats"] = simulation.checked_formats(formats or simulation.DEFAULT_FORMATS)
    options["replay"] = (replay_run or 0) if replay else replay_run
    with progress_bars() as progress:
        if defend:
            from wsnlab.defence.defend import defend as defended
            from wsnlab.report.defence import defence_text

            done = defended(
                loaded, defend, flags=flags, shun_rounds=shun_rounds, progress=progress, **options
            )
            text = f"{defence_text(done.summary['defence'])}\nReport: {done.folder / 'report.html'}"
        else:
            traced = None if trace is None else (trace_run or 0, trace)
            done = simulation.simulate(
                loaded, harm=harm, trace=traced, split=split, progress=progress, **options
            )
            text = f"{describe(done.summary)}\nWritten to {done.folder}"
    finish(done.summary, text, as_json)


def describe(summary: Mapping[str, Any]) -> str:
    """The class mix, the delivery and any harm measured, for a person to read."""
    records, runs = summary["records"], summary["runs"]
    lines = [f"{records:,} records from {runs:,} run{'s' * (runs != 1)}"]
    for label, count in summary["classes"].items():
        note = "" if count else "  (absent, or never in a position to act)"
        lines.append(f"  {label:<20}{count:>12,}{count / records:>8.1%}{note}")
    sent = sum(result["readings_sent"] for result in summary["results"])
    delivered = sum(result["readings_delivered"] for result in summary["results"])
    lines.append(f"Delivered {delivered:,} of {sent:,} readings")
    if harms := summary.get("harm"):
        lines.append(
            f"{'Mean for honest nodes':<22}{'harm':>12}"
            f"{'throughput':>12}{'delivery':>12}{'J/reading':>12}"
        )
        for kind in dict.fromkeys(harm["attack"] for harm in harms):
            line = f"  {kind:<20}"
            for name in ("harm", "throughput", "delivery_ratio", "energy_per_reading"):
                known = [h[name] for h in harms if h["attack"] == kind and h[name] is not None]
                line += f"{sum(known) / len(known):>+12.1%}" if known else f"{'-':>12}"
            lines.append(line)
    return "\n".join(lines)
