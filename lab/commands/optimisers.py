"""`wsnlab optimisers`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from typer import Option

from wsnlab.commands.options import READING, AsJson, Data, columns, finish, in_range, taking


@taking(f"test binary {READING} seed jobs out")
def optimisers(
    data: Data,
    optimiser: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A name, or a Python file that sets `optimiser`. Repeatable. "
            "If none of ours is named, all of them run.",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(metavar="NAME", help="Test the others against this. Default: yours, or random."),
    ] = None,
    tune: Annotated[
        bool, Option("--tune", help="Compare them as tuners, and not as selectors.")
    ] = False,
    classifier: Annotated[
        str | None, Option(metavar="NAME", help="Gives the fitness. Default: one decision tree.")
    ] = None,
    seeds: Annotated[
        int, Option(metavar="N", callback=in_range, help="Runs of each optimiser.")
    ] = 30,
    budget: Annotated[
        int | None, Option(metavar="N", help="Evaluations in a run. Default: 240, or 60 to tune.")
    ] = None,
    population: Annotated[
        int | None, Option(metavar="N", help="Default: 15, or 6 to tune.")
    ] = None,
    max_features: Annotated[int | None, Option(metavar="N", min=1, help="Select no more.")] = None,
    metric: Annotated[
        Literal["macro_f1", "accuracy", "macro_precision"], Option(help="The score in the fitness.")
    ] = "macro_f1",
    size_weight: Annotated[
        float | None, Option(metavar="W", help="The weight of size in the fitness.")
    ] = None,
    rows: Annotated[
        int, Option(metavar="N", callback=in_range, help="The sample that gives each fitness.")
    ] = 4000,
    exact: Annotated[
        bool | None, Option(help="Score every subset. Default: if there are at most 65,536.")
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Compare optimisers at equal budgets, over many seeds. Each DATA is one dataset."""
    from wsnlab import api

    result = api.optimisers(
        data,
        optimiser or (),
        baseline=baseline,
        tune=tune,
        classifier=classifier,
        seeds=seeds,
        budget=budget,
        population=population,
        max_features=max_features,
        metric=metric,
        size_weight=size_weight,
        rows=rows,
        exact=exact,
        progress=True,
        **options,
    )
    text = [*result.summary["notes"], *_lines(result.summary)]
    finish(result.summary, "\n".join([*text, f"Report: {result.folder / 'report.html'}"]), as_json)


def _lines(summary: Mapping[str, Any]) -> list[str]:
    from wsnlab.report.optimisers import means_table, yardstick

    lines = []
    for name, found in summary["datasets"].items():
        table = means_table(found, "")
        lines += [f"{name}: {yardstick(found)}", *columns([table.header, *table.rows])]
    return lines
