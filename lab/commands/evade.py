"""`wsnlab evade` and `wsnlab harden`."""

from typing import Annotated, Any

from typer import Argument, Option

from wsnlab.commands.options import AsJson, Scenario, finish, taking

Attackers = Annotated[
    int | None, Option(metavar="N", min=1, help="How many attack. Default: as in the scenario.")
]
Only = Annotated[
    list[str] | None, Option("--attack", metavar="KIND", help="Try only this kind. Repeatable.")
]
Without = Annotated[list[str] | None, Option(metavar="KIND", help="Do not try this. Repeatable.")]
Optimiser = Annotated[str, Option(metavar="NAME", help="See wsnlab list.")]
Budget = Annotated[int | None, Option(metavar="N", min=1, help="Attacks to try in a search.")]


@taking("trusted overrides seed jobs out")
def evade(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A model, reputation, sprt, a file of yours, or none.")
    ],
    scenario: Scenario = "long",
    attackers: Attackers = None,
    attack: Only = None,
    without: Without = None,
    optimiser: Optimiser = "gswo",
    budget: Budget = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Find the attack that does most harm against a defence."""
    from wsnlab import api
    from wsnlab.report.evasion import evasion_text

    search = {"attackers": attackers, "attack": attack or (), "without": without or ()}
    options |= search | {"optimiser": optimiser, "budget": budget, "progress": True}
    done = api.evade(model, scenario, **options)
    text = f"{evasion_text(done.summary)}\nReport: {done.folder / 'report.html'}"
    finish(done.summary, text, as_json)


@taking("overrides seed jobs out")
def harden(
    scenario: Scenario = "long",
    defence: Annotated[
        str | None,
        Option(metavar="NAME", help="Tune reputation, sprt or a file of yours, and train nothing."),
    ] = None,
    steps: Annotated[int, Option(metavar="N", min=1, max=100, help="At most so many.")] = 4,
    attackers: Attackers = None,
    attack: Only = None,
    without: Without = None,
    optimiser: Optimiser = "gswo",
    budget: Budget = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train a defence, evade it, and train again on what evaded it."""
    from wsnlab import api
    from wsnlab.report.evasion import hardening_text

    search = {"attackers": attackers, "attack": attack or (), "without": without or ()}
    options |= search | {"optimiser": optimiser, "budget": budget, "progress": True}
    done = api.harden(scenario, defence=defence, steps=steps, **options)
    text = f"{hardening_text(done.summary)}\nReport: {done.folder / 'report.html'}"
    finish(done.summary, text, as_json)
