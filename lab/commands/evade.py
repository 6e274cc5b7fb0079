"""`wsnlab evade` and `wsnlab harden`."""

from typing import Annotated, Any

from typer import Argument, Option

from wsnlab.commands.options import AsJson, Scenario, finish, taking

SEARCH = "attackers attack without optimiser budget"


@taking(f"{SEARCH} trusted overrides seed jobs out")
def evade(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A model, reputation, sprt, a file of yours, or none.")
    ],
    scenario: Scenario = "long",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Find the attack that does most harm against a defence."""
    from wsnlab import api
    from wsnlab.report.evasion import evasion_text

    done = api.evade(model, scenario, progress=True, **options)
    text = f"{evasion_text(done.summary)}\nReport: {done.folder / 'report.html'}"
    finish(done.summary, text, as_json)


@taking(f"{SEARCH} overrides seed jobs out")
def harden(
    scenario: Scenario = "long",
    defence: Annotated[
        str | None,
        Option(metavar="NAME", help="Tune reputation, sprt or a file of yours, and train nothing."),
    ] = None,
    steps: Annotated[int, Option(metavar="N", min=1, max=100, help="At most so many.")] = 4,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train a defence, evade it, and train again on what evaded it."""
    from wsnlab import api
    from wsnlab.report.evasion import hardening_text

    done = api.harden(scenario, defence=defence, steps=steps, progress=True, **options)
    text = f"{hardening_text(done.summary)}\nReport: {done.folder / 'report.html'}"
    finish(done.summary, text, as_json)
